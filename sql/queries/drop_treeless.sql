DELETE FROM memberships WHERE patient_id IN (SELECT patient_id FROM saved) AND (name, patient_id) NOT IN (
    SELECT (name, patient_id) FROM groupings JOIN shapes USING (trees) SEMI JOIN saved USING (patient_id)
)
