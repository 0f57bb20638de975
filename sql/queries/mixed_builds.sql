SELECT patient, list(DISTINCT build ORDER BY build) AS builds
FROM samples JOIN touched USING (patient_id) JOIN patients USING (patient_id)
WHERE build NOTNULL GROUP BY patient HAVING len(builds) > 1 ORDER BY patient
