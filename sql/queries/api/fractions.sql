SELECT clone_fractions.*
FROM clone_fractions JOIN sample_sheet USING (patient, sample)
WHERE patient = $patient
ORDER BY day, sample_id, natural_order(clone)
