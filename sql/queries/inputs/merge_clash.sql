-- One clash: its column, the values in order of arrival, and its key.
WITH clashing AS (
    SELECT struct_pack({keys}) AS key, arrival, {as_text}
    FROM rivals AS a
    SEMI JOIN (FROM resolved WHERE clashes ORDER BY arrival, {keys} LIMIT 1) AS b ON {same_key}
)
SELECT name, list(struct_pack(arrival, text) ORDER BY arrival), key
FROM clashing UNPIVOT (text FOR name IN ({values}))
GROUP BY name, key HAVING min(text) <> max(text)
ORDER BY name LIMIT 1
