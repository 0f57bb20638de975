-- The samples whose error rate differs by variant.
SELECT patient, sample FROM samples JOIN patients USING (patient_id)
WHERE sample_id IN (
    SELECT sample_id FROM measurements WHERE patient_id IN $patients AND site_error_rate NOTNULL
)
