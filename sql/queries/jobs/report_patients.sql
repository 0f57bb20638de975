-- The cohort page's table. The subgroup is that of `main`, or else of the first grouping.
SELECT patient, subgroup, confidence, n_samples AS samples, n_variants AS variants, clones,
    probability AS "tree probability", verdict, latest AS "latest tumor fraction", drivers, state, note,
    CASE WHEN verdict <> 'sound' THEN verdict_reason END AS doubt, verdict_remedy AS "to settle it"
FROM patient_status
LEFT JOIN (
    FROM patient_subgroups WHERE name = (SELECT name FROM groupings ORDER BY name <> 'main', name LIMIT 1)
) USING (patient)
LEFT JOIN (
    SELECT patient, count(*) AS clones, any_value(probability) AS probability
    FROM tree_edges WHERE trees = 'clonal' AND rank = 1 GROUP BY patient
) USING (patient)
LEFT JOIN (
    SELECT patient, arg_max(if(status = 'detected', tumor_fraction, 0), (day, sample)) AS latest
    FROM sample_burden WHERE day NOTNULL AND status <> 'not_measured' GROUP BY patient
) USING (patient)
LEFT JOIN (
    SELECT patient, string_agg(DISTINCT driver, ', ' ORDER BY driver) AS drivers FROM patient_drivers GROUP BY patient
) USING (patient)
ORDER BY patient
