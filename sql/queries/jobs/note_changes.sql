-- What the results of a run say that each patient's analysis before it did not.
INSERT INTO news BY NAME
WITH earlier AS (
    SELECT patient_id, max(run_id) AS run_id FROM analyses
    WHERE patient_id IN $patients AND run_id < $run GROUP BY patient_id
), told AS (
    FROM alerts SEMI JOIN earlier USING (patient_id, run_id)
), calls AS (  -- each sample's call, now and before
    SELECT patient_id, sample_id, least(new.day, old.day) AS first_day, new.day,
        old.sample_id NOTNULL AND old.checksum ISNULL AS is_from_format_1,
        new.status IS DISTINCT FROM old.status AS has_new_status,
        (new.checksum, new.day, new.material) IS DISTINCT FROM (old.checksum, old.day, old.material) AS has_new_data
    FROM (FROM burdens WHERE run_id = $run AND patient_id IN $patients) AS new
    FULL JOIN (FROM burdens SEMI JOIN earlier USING (patient_id, run_id)) AS old USING (patient_id, sample_id)
), open_samples AS (
    -- Clones merge and split as visits arrive. That alone is no news of an earlier sample.
    FROM calls
    QUALIFY has_new_status OR has_new_data
        OR day >= min(CASE WHEN has_new_data THEN first_day END) OVER (PARTITION BY patient_id)
), shapes AS (
    SELECT patient_id, run_id,
        string_agg(coalesce(parent, 'normal') || '>' || node, ', ' ORDER BY node) AS shape
    FROM edges WHERE patient_id IN $patients AND trees = 'clonal' AND rank = 1 GROUP BY ALL
)
SELECT patient_id, run_id, change, sample_id, clone, detail
FROM alerts AS new JOIN open_samples USING (patient_id, sample_id)
WHERE run_id = $run AND NOT EXISTS (
    FROM told
    WHERE told.sample_id = new.sample_id
        -- A clone's name tells two alerts apart only in a sample that was itself corrected.
        AND (is_from_format_1 OR NOT has_new_data OR told.clone IS NOT DISTINCT FROM new.clone)
        AND CASE
            WHEN new.change IN ('declined', 'cleared') THEN told.change IN ('declined', 'cleared')
            WHEN new.change = 'expanded' THEN told.change IN ('returned', 'emerged', 'expanded')
            WHEN new.change IN ('returned', 'emerged', 'detected')
                OR (is_from_format_1 AND new.change IN ('new_variant', 'confirmed'))
                THEN told.change IN ('returned', 'emerged', 'expanded', 'detected')
            ELSE told.change = new.change
        END
)
UNION ALL BY NAME
SELECT patient_id, $run AS run_id, 'tree' AS change,
    coalesce(new.shape, 'no tree') || ' (was ' || old.shape || ')' AS detail
FROM (FROM shapes SEMI JOIN earlier USING (patient_id, run_id)) AS old
LEFT JOIN (FROM shapes WHERE run_id = $run) AS new USING (patient_id)
WHERE old.shape IS DISTINCT FROM new.shape
