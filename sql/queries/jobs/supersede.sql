-- Retire some patients' results. History keeps each best tree and its calls.
DELETE FROM edges WHERE rank > 1 AND patient_id IN $patients;
DELETE FROM trees WHERE rank > 1 AND patient_id IN $patients;
DELETE FROM vectors WHERE patient_id IN $patients;
DELETE FROM shapes WHERE patient_id IN $patients;
DELETE FROM assignments WHERE patient_id IN $patients;
DELETE FROM inferred_roles WHERE patient_id IN $patients;
DELETE FROM variant_calls WHERE patient_id IN $patients;
DELETE FROM variant_changes WHERE patient_id IN $patients;
DELETE FROM likeliest_clones WHERE patient_id IN $patients;
DELETE FROM losses WHERE patient_id IN $patients;
UPDATE analyses SET superseded_by = $run WHERE superseded_by ISNULL AND patient_id IN $patients;
