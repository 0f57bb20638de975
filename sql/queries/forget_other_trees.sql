-- Subgroups of another kind of tree do not continue the old ones.
DELETE FROM memberships WHERE name IN (SELECT name FROM groupings WHERE name = $name AND trees <> $trees)
