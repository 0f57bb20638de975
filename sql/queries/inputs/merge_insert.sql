INSERT INTO {table} BY NAME
SELECT {columns} {numbering} FROM (
    FROM incoming ANTI JOIN repeated ON hash({keys}) = key_hash
    UNION ALL
    SELECT * EXCLUDE (clashes) FROM resolved WHERE arrival >= 0
)
