-- Groupings of the cohort.

CREATE OR REPLACE VIEW patient_subgroups AS
SELECT name, patient, subgroup, confidence FROM memberships JOIN patients USING (patient_id);

CREATE OR REPLACE VIEW subgroup_mean_trees AS
SELECT name, subgroup, position, length FROM mean_trees;

CREATE OR REPLACE VIEW subgroup_summary AS
SELECT name, subgroup, trees, count(patient) AS n_patients, variance,
    coalesce(list(patient ORDER BY patient) FILTER (patient NOTNULL), []) AS patients, note
FROM subgroups JOIN groupings USING (name) LEFT JOIN patient_subgroups USING (name, subgroup)
GROUP BY ALL;

CREATE OR REPLACE VIEW gap_statistics AS
SELECT name, k, gap, se FROM gaps;
