-- Retire the results of the patients in `saved`. History keeps each best tree and its calls.
DELETE FROM edges WHERE rank > 1 AND patient_id IN (SELECT patient_id FROM saved);
DELETE FROM trees WHERE rank > 1 AND patient_id IN (SELECT patient_id FROM saved);
DELETE FROM vectors WHERE patient_id IN (SELECT patient_id FROM saved);
DELETE FROM shapes WHERE patient_id IN (SELECT patient_id FROM saved);

DELETE FROM analyses
WHERE failure NOTNULL AND superseded_by ISNULL AND patient_id IN (SELECT patient_id FROM saved);

UPDATE analyses SET superseded_by = saved.run_id
FROM saved WHERE analyses.patient_id = saved.patient_id AND superseded_by ISNULL;
