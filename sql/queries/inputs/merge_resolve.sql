-- Make one row of all the rows, new or stored, that share a key.
CREATE OR REPLACE TEMP VIEW rivals AS
FROM (FROM incoming UNION ALL FROM stored) WHERE hash({keys}) IN (FROM repeated);

INSERT INTO resolved
SELECT {keys}, {choices}, min(arrival), min(place), coalesce({clashes}, false)
FROM rivals GROUP BY {keys};
