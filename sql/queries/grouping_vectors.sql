-- The trees of the patients in `chosen`, alternatives included.
SELECT patient, patient_id, run_id, rank, coalesce(probability, 1) AS probability, position,
    if($lengths = 'sqrt', sqrt(length), length) AS length
FROM vectors
SEMI JOIN chosen USING (patient_id)
JOIN patients USING (patient_id)
JOIN trees USING (patient_id, run_id, trees, rank)
WHERE trees = $trees
ORDER BY patient, rank
