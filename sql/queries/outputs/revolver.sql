-- Each variant takes its cluster's fitted CCF, since REVOLVER reduces a cluster to one value anyway.
SELECT variant AS Misc, patient AS patientID, coalesce(gene, variant) AS variantID, cluster,
    if(is_driver, 'TRUE', 'FALSE') AS "is.driver", if(parent ISNULL, 'TRUE', 'FALSE') AS "is.clonal", CCF
FROM variant_clusters
JOIN (SELECT patient, clone AS cluster, parent FROM clone_trees WHERE rank = 1) USING (patient, cluster)
JOIN (
    SELECT patient, clone AS cluster,
        string_agg(translate(sample, ':;', '__') || ':' || round(coalesce(cluster_ccf, 0), 4), ';' ORDER BY sample) AS CCF
    FROM (SELECT DISTINCT patient, sample FROM clone_fractions)
    JOIN (SELECT patient, clone FROM clone_trees WHERE rank = 1) USING (patient)
    LEFT JOIN clone_fractions USING (patient, sample, clone)
    GROUP BY ALL
) USING (patient, cluster)
WHERE patient = coalesce($patient, patient)
ORDER BY patient, cluster, variant
