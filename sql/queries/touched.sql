CREATE TEMP TABLE touched AS SELECT patient_id FROM patients SEMI JOIN new_patients USING (patient)
