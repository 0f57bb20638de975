DELETE FROM assignments WHERE patient_id IN (
    SELECT patient_id FROM saved JOIN analyses USING (patient_id, run_id) WHERE failure ISNULL
)
