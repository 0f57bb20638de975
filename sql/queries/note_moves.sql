-- Compare the memberships in `placed` with those that they are about to replace.
INSERT INTO news BY NAME
SELECT patient_id, placed.run_id, 'subgroup' AS change,
    printf('%s: from subgroup %d to %d', name, memberships.subgroup, placed.subgroup) AS detail
FROM placed JOIN memberships USING (name, patient_id)
WHERE placed.subgroup <> memberships.subgroup
