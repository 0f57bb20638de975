INSERT INTO {table} BY NAME
SELECT {columns} {numbering} FROM (
    FROM incoming AS a ANTI JOIN repeated AS b ON {same_key}
    UNION ALL
    SELECT * EXCLUDE (clashes) FROM resolved WHERE arrival >= 0
)
