CREATE TEMP TABLE saved AS
SELECT patient_id, analyses.run_id
FROM grouped JOIN analyses USING (patient_id)
WHERE superseded_by ISNULL AND analyses.run_id <> grouped.run_id
