WITH variants AS (
    SELECT patient, cluster, reason, count(*) AS n_variants,
        string_agg(DISTINCT coalesce(gene, variant), ', ' ORDER BY coalesce(gene, variant)) FILTER (is_driver) AS drivers,
        string_agg(name, ', ' ORDER BY name) AS unplaced_genes,
        CASE WHEN bool_or(role = 'tumor') THEN 'tumor' ELSE min(role) END AS role
    FROM variant_clusters
    LEFT JOIN (SELECT variant, name FROM variant_names WHERE patient = $patient) USING (variant)
    WHERE patient = $patient GROUP BY ALL
)
FROM (
    SELECT patient_clusters.*, drivers, genes, role FROM patient_clusters
    LEFT JOIN (SELECT cluster, role FROM variants) USING (cluster)
    LEFT JOIN (
        SELECT node AS cluster, drivers FROM node_labels WHERE patient = $patient AND trees = 'clonal'
    ) USING (cluster)
    LEFT JOIN (SELECT clone AS cluster, genes FROM clone_names WHERE patient = $patient) USING (cluster)
    WHERE patient = $patient
    UNION ALL
    SELECT patient, NULL, n_variants, false, reason, drivers, unplaced_genes, role FROM variants WHERE cluster ISNULL
)
ORDER BY cluster ISNULL, natural_order(cluster), flags
