-- From the named source, or else from the default one, to each later sample.
WITH tumors AS (
    FROM seeding_sources WHERE patient = $patient
), source AS (
    SELECT sample AS source_sample, day AS source_day FROM tumors
    WHERE sample = coalesce($source, sample) ORDER BY place LIMIT 1
)
SELECT $patient AS patient, source_sample, sample AS target_sample,
    coalesce(any_value(seeding), 'none') AS seeding,
    coalesce(list(clone ORDER BY natural_order(clone)) FILTER (clone NOTNULL), []) AS clones,
    (SELECT verdict FROM current_analyses JOIN patients USING (patient_id) WHERE patient = $patient) AS verdict
FROM source
JOIN (SELECT *, sample AS target_sample FROM tumors)
    ON sample <> source_sample AND (source_day > day) IS NOT TRUE
LEFT JOIN (FROM seeding_clones WHERE patient = $patient) USING (source_sample, target_sample)
GROUP BY source_sample, sample, place
ORDER BY place
