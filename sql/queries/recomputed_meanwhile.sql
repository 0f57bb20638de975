-- The patients whom another job saved after `grouped` was read.
CREATE TEMP TABLE saved AS
SELECT patient_id FROM current_analyses ANTI JOIN grouped USING (patient_id, run_id)
