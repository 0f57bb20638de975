-- The trees of the patients in `chosen`, alternatives included.
SELECT patient, patient_id, run_id, rank, coalesce(probability, 1) AS probability, position, length
FROM scaled_vectors
SEMI JOIN chosen USING (patient_id)
JOIN patients USING (patient_id)
JOIN trees USING (patient_id, run_id, trees, rank)
WHERE trees = $trees AND lengths = $lengths
ORDER BY patient, rank
