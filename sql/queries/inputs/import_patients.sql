INSERT INTO patients (patient_id, patient)
SELECT (SELECT coalesce(max(patient_id), 0) FROM patients)
    + row_number() OVER (ORDER BY min(source), patient), patient
FROM new_patients ANTI JOIN patients USING (patient)
GROUP BY patient
