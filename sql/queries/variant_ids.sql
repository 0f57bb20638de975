SELECT key AS variant_key, variant_id
FROM new_variants JOIN patients USING (patient) JOIN variants USING (patient_id, variant)
