-- Compare the memberships in `placed` with those from before the job, which may place a patient twice.
CREATE OR REPLACE TEMP TABLE moves AS
SELECT patient_id, run_id, name, placed.subgroup, coalesce(news.was, standing.subgroup) AS was
FROM placed
JOIN (SELECT name, patient_id, subgroup FROM memberships) AS standing USING (name, patient_id)
LEFT JOIN news USING (name, patient_id, run_id);

DELETE FROM news USING moves
WHERE news.name = moves.name AND news.patient_id = moves.patient_id AND news.run_id = moves.run_id;

INSERT INTO news BY NAME
SELECT patient_id, run_id, name, was, 'subgroup' AS change,
    printf('%s: from subgroup %d to %d', name, was, subgroup) AS detail
FROM moves WHERE subgroup <> was;
