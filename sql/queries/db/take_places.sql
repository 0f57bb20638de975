-- Store `placements`, each with the subgroup that the patient `was` in, and report those who moved.
DELETE FROM news WHERE name = $name AND (patient_id, run_id) IN (SELECT (patient_id, run_id) FROM placements);

INSERT INTO news BY NAME
SELECT patient_id, run_id, $name AS name, was, 'subgroup' AS change,
    printf('%s: from subgroup %d to %d', $name, was, subgroup) AS detail
FROM placements WHERE subgroup <> was;

DELETE FROM memberships WHERE name = $name AND patient_id IN (SELECT patient_id FROM placements);

INSERT INTO memberships BY NAME
SELECT $name AS name, patient_id, run_id, subgroup, confidence, distance FROM placements;
