SELECT new_measurements.*, patient_id, sample_id, variant_id
FROM new_measurements
JOIN (
    SELECT DISTINCT key AS sample_key, patient_id, sample_id
    FROM new_samples JOIN patients USING (patient) JOIN samples USING (patient_id, sample)
) USING (sample_key)
JOIN (
    SELECT key AS variant_key, variant_id
    FROM new_variants JOIN patients USING (patient) JOIN variants USING (patient_id, variant)
) USING (variant_key)
