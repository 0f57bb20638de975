SELECT patient, subgroup, n_samples FROM patient_subgroups JOIN patient_states USING (patient)
WHERE name = $name ORDER BY patient
