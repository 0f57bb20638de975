-- Make one row of all the rows, new or stored, that share a key.
CREATE OR REPLACE TEMP VIEW rivals AS
FROM (FROM incoming UNION ALL FROM stored) AS a SEMI JOIN repeated AS b ON {same_key};

INSERT INTO resolved
SELECT {keys}, {choices}, min(arrival), min(place), coalesce({clashes}, false)
FROM rivals GROUP BY {keys};
