SELECT patient, n_variants, count(*) AS n_samples
FROM samples JOIN touched USING (patient_id) JOIN patients USING (patient_id)
GROUP BY patient, n_variants HAVING n_variants * n_samples > $limit
