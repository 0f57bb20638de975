DELETE FROM memberships WHERE name IN (
    SELECT name FROM groupings
    WHERE name = $name AND (trees <> $trees OR k IS DISTINCT FROM $k::INTEGER OR filter IS DISTINCT FROM $filter::TEXT)
)
