-- Work out again the subgroups in `emptier`, from the members that they have left.
DELETE FROM mean_trees WHERE (name, subgroup) IN (SELECT (name, subgroup) FROM emptier);
DELETE FROM subgroups WHERE (name, subgroup) IN (SELECT (name, subgroup) FROM emptier);

CREATE TEMP TABLE moments AS
SELECT name, subgroup, position, sum(length) / size AS mean, sum(length * length) / size AS square
FROM (
    SELECT name, subgroup, patient_id, count(*) OVER (PARTITION BY name, subgroup) AS size
    FROM memberships SEMI JOIN emptier USING (name, subgroup)
)
JOIN groupings USING (name)
JOIN vectors USING (patient_id, trees)
GROUP BY name, subgroup, position, size;

INSERT INTO mean_trees SELECT name, subgroup, position, mean FROM moments;
INSERT INTO subgroups
SELECT name, subgroup, greatest(sum(square - mean * mean), 0) FROM moments GROUP BY ALL;
