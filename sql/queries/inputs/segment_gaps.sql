SELECT patient, sample, count(variant_id) AS measured, measured - count(segment_copies.variant_id) AS missed
FROM (FROM segments WHERE patient_id IN $patients)
JOIN sample_sheet USING (patient_id, sample_id)
LEFT JOIN measurements USING (patient_id, sample_id)
LEFT JOIN segment_copies USING (patient_id, sample_id, variant_id)
GROUP BY patient, sample HAVING missed > 0 OR measured = 0 ORDER BY ALL
