FROM new_segments JOIN patients USING (patient) JOIN samples USING (patient_id, sample)
