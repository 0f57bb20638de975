-- The merge_* files are templates, which cohort/inputs/merge.py fills in for each table.
-- Its steps share temporary views, so that millions of rows are never copied.
-- `arrival` orders rows by file and line, with stored rows first. `place` orders those of one line.

CREATE OR REPLACE TEMP VIEW incoming AS
SELECT {typed}, (source::BIGINT << 32) + line AS arrival, place FROM ({rows});

CREATE OR REPLACE TEMP VIEW stored AS
SELECT {columns}, -1 AS arrival, 0 AS place FROM {table}
WHERE patient_id IN ({patients});

-- A key's hash is narrower than the key. If two keys share one, they only take the slower way.
CREATE OR REPLACE TEMP TABLE repeated AS
SELECT hash({keys}) AS key_hash FROM (FROM incoming UNION ALL FROM stored)
GROUP BY ALL HAVING count(*) > 1;

CREATE OR REPLACE TEMP TABLE resolved AS
SELECT *, false AS clashes FROM incoming LIMIT 0;
