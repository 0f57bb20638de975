SELECT patient, n_variants * n_samples FROM patient_states
WHERE patient = coalesce($patient, patient) ORDER BY patient
