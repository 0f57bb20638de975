WITH variants AS (
    SELECT patient, cluster, reason, count(*) AS n_variants,
        string_agg(DISTINCT coalesce(gene, variant), ', ' ORDER BY coalesce(gene, variant)) FILTER (is_driver) AS drivers
    FROM variant_clusters WHERE patient = $patient GROUP BY ALL
)
FROM (
    SELECT patient_clusters.*, drivers FROM patient_clusters LEFT JOIN variants USING (patient, cluster)
    WHERE patient = $patient
    UNION ALL
    SELECT patient, NULL, n_variants, false, reason, drivers FROM variants WHERE cluster ISNULL
)
ORDER BY cluster ISNULL, natural_order(cluster), flags
