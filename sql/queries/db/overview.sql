-- The frames of an Overview, for the grouping $name.

-- name: summary
FROM subgroup_summary WHERE name = $name ORDER BY subgroup;

-- name: nodes
-- Each with its distance from the normal cell.
WITH own AS (
    FROM tree_vectors JOIN (FROM subgroup_members WHERE name = $name) USING (patient_id, trees)
)
SELECT own.patient, own.subgroup, own.position, own.length, round(sum(above.length), 9) AS distance
FROM own JOIN own AS above USING (patient_id)
WHERE starts_with(own.position, above.position)
GROUP BY ALL ORDER BY own.patient, distance, own.position;

-- name: mean_trees
FROM subgroup_mean_trees WHERE name = $name ORDER BY subgroup, position;

-- name: gaps
FROM gap_statistics WHERE name = $name ORDER BY k;

-- name: carriers
SELECT driver, subgroup, count(DISTINCT patient) AS n
FROM patient_drivers JOIN patient_subgroups USING (patient) WHERE name = $name GROUP BY ALL;

-- name: orders
-- These are the whole cohort's.
FROM driver_order ORDER BY precedes DESC, earlier, later
