-- Store `placements`. A move is against where the patient was before the job, which may place them twice.
CREATE OR REPLACE TEMP TABLE moves AS
SELECT placements.*, coalesce(news.was, standing.subgroup) AS was
FROM placements
LEFT JOIN (SELECT name, patient_id, subgroup FROM memberships) AS standing USING (name, patient_id)
LEFT JOIN news USING (name, patient_id, run_id);

DELETE FROM news USING moves
WHERE news.name = moves.name AND news.patient_id = moves.patient_id AND news.run_id = moves.run_id;

INSERT INTO news BY NAME
SELECT patient_id, run_id, name, was, 'subgroup' AS change,
    printf('%s: from subgroup %d to %d', name, was, subgroup) AS detail
FROM moves WHERE subgroup <> was;

DELETE FROM memberships USING moves
WHERE memberships.name = moves.name AND memberships.patient_id = moves.patient_id;

INSERT INTO memberships BY NAME SELECT * EXCLUDE (was) FROM moves;
