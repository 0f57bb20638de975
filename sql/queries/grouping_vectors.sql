SELECT patient, patient_id, run_id, position, length FROM tree_vectors WHERE trees = $trees
