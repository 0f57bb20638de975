-- Work out the centers of the groupings in `emptier` from the members that they have left.
DELETE FROM centers WHERE name IN (SELECT name FROM emptier);

INSERT INTO centers
SELECT name, 0, subgroup, position, sum(length) / size
FROM subgroup_members SEMI JOIN emptier USING (name) JOIN scaled_vectors USING (patient_id, trees, lengths)
WHERE rank = 1
GROUP BY name, subgroup, position, size;
