-- The trees of some patients, alternatives included.
SELECT patient, patient_id, run_id, rank, coalesce(probability, 1) AS probability, position, length, level
FROM vectors
JOIN patients USING (patient_id)
JOIN trees USING (patient_id, run_id, trees, rank)
WHERE trees = $trees AND patient_id IN $patients
ORDER BY patient, rank
