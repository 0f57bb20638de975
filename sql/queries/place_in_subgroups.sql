-- Give each patient in `saved` the standing subgroup whose mean tree is nearest.
-- A grouping with a filter takes in new patients only when it is next reclustered.
CREATE OR REPLACE TEMP TABLE placed AS
WITH means AS (
    SELECT name, subgroup, trees, filter, sum(length * length) AS norm
    FROM mean_trees JOIN groupings USING (name) GROUP BY ALL
), distances AS (  -- squared, and less the patient's own norm, which is the same for every subgroup
    SELECT name, patient_id, saved.run_id, subgroup,
        norm - 2 * coalesce(sum(vectors.length * mean_trees.length), 0) AS distance
    FROM saved
    JOIN vectors USING (patient_id)
    JOIN means USING (trees)
    LEFT JOIN mean_trees USING (name, subgroup, position)
    WHERE filter ISNULL OR (name, patient_id) IN (SELECT (name, patient_id) FROM memberships)
    GROUP BY name, patient_id, saved.run_id, subgroup, norm
)
SELECT name, patient_id, run_id, first(subgroup ORDER BY distance, subgroup) AS subgroup
FROM distances GROUP BY ALL
