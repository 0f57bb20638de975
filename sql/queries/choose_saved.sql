CREATE OR REPLACE TEMP TABLE chosen AS
SELECT patient_id FROM saved
WHERE NOT $is_filtered OR patient_id IN (SELECT patient_id FROM memberships WHERE name = $name)
