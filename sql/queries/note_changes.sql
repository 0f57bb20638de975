-- What the results just saved say that each patient's last good analysis did not.
CREATE TEMP TABLE compared AS
SELECT patient_id, saved.run_id, max(analyses.run_id) FILTER (superseded_by NOTNULL) AS last_run,
    max(failure) FILTER (superseded_by ISNULL) AS failure
FROM saved JOIN analyses USING (patient_id) GROUP BY ALL;

INSERT INTO news BY NAME
WITH calls AS (
    SELECT patient_id, compared.run_id, detections.run_id = compared.run_id AS is_new, sample_id, clone,
        event AS change,
        if(event = 'cleared', printf('below %.2g', detection_limit), printf('prevalence %.3g', prevalence)) AS detail
    FROM compared JOIN detections USING (patient_id)
    WHERE event NOTNULL AND detections.run_id IN (compared.run_id, last_run)
    UNION ALL
    -- A positive is news after a negative or as a material's first, even if it makes no event.
    SELECT patient_id, compared.run_id, burdens.run_id = compared.run_id, sample_id, NULL,
        if(looks_swapped, 'swap', 'detected'),
        if(looks_swapped, 'tumor of its own, and none of the trunk', printf('tumor fraction %.3g', tumor_fraction))
    FROM compared JOIN burdens USING (patient_id)
    WHERE burdens.run_id IN (compared.run_id, last_run) AND status <> 'not_measured'
    QUALIFY looks_swapped OR (status = 'detected'
        AND day > min(day) OVER (PARTITION BY patient_id, burdens.run_id)
        AND lag(status) OVER (PARTITION BY patient_id, burdens.run_id, material ORDER BY day, status)
            IS DISTINCT FROM 'detected'
        AND (burdens.run_id, sample_id) NOT IN (
            SELECT (run_id, sample_id) FROM detections SEMI JOIN saved USING (patient_id)
            WHERE event IN ('returned', 'emerged')
        ))
), shapes AS (
    SELECT patient_id, compared.run_id, edges.run_id = compared.run_id AS is_new,
        string_agg(coalesce(parent, 'normal') || '>' || node, ', ' ORDER BY node) AS shape
    FROM compared JOIN edges USING (patient_id)
    WHERE trees = 'clonal' AND rank = 1 AND edges.run_id IN (compared.run_id, last_run)
    GROUP BY ALL
)
SELECT patient_id, run_id, change, sample_id, clone, any_value(detail) AS detail
FROM calls GROUP BY ALL HAVING bool_and(is_new)
UNION ALL BY NAME
SELECT patient_id, old.run_id, 'tree' AS change, coalesce(new.shape, 'no tree') || ' (was ' || old.shape || ')' AS detail
FROM (FROM shapes WHERE NOT is_new) AS old
LEFT JOIN (FROM shapes WHERE is_new) AS new USING (patient_id)
SEMI JOIN (FROM compared WHERE failure ISNULL) USING (patient_id)
WHERE old.shape IS DISTINCT FROM new.shape
UNION ALL BY NAME
SELECT patient_id, run_id, 'failed' AS change, failure AS detail FROM compared WHERE failure NOTNULL;
