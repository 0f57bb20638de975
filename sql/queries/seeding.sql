-- From the named source, or else from the earliest sample that holds tumor, to each later one.
WITH tumors AS (
    SELECT sample, day, sample_id FROM sample_sheet
    WHERE patient = $patient AND sample IN (SELECT sample FROM clone_fractions WHERE patient = $patient)
), source AS (
    SELECT sample AS source_sample, day AS source_day FROM tumors
    WHERE sample = coalesce($source, sample) ORDER BY day, sample_id LIMIT 1
)
SELECT $patient AS patient, source_sample, sample AS target_sample,
    coalesce(any_value(seeding), 'none') AS seeding,
    coalesce(list(clone ORDER BY try_cast(clone AS DOUBLE), clone) FILTER (clone NOTNULL), []) AS clones
FROM source
JOIN (SELECT *, sample AS target_sample FROM tumors)
    ON sample <> source_sample AND (source_day > day) IS NOT TRUE
LEFT JOIN (FROM seeding_clones WHERE patient = $patient) USING (source_sample, target_sample)
GROUP BY source_sample, sample, day, sample_id
ORDER BY day, sample_id
