SELECT patient, patient_id, run_id FROM tree_shapes WHERE trees = $trees ORDER BY patient
