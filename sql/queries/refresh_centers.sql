-- Work out the centers of the groupings in `emptier` from the members that they have left.
DELETE FROM centers WHERE name IN (SELECT name FROM emptier);

INSERT INTO centers
SELECT name, 0, subgroup, position, sum(if(lengths = 'sqrt', sqrt(length), length)) / size
FROM member_vectors SEMI JOIN emptier USING (name)
GROUP BY name, subgroup, position, size;
