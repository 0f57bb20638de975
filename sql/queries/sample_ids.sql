SELECT DISTINCT key AS sample_key, patient_id, sample_id
FROM new_samples JOIN patients USING (patient) JOIN samples USING (patient_id, sample)
WHERE key NOTNULL
