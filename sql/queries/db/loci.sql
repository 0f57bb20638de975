-- Each measurement of $patient in $samples whose variant has a position, for the figure `genome`.
SELECT sample, chr, pos, coalesce(vaf, ccf) AS level, vaf ISNULL AS is_ccf, major_cn, minor_cn,
    cluster, role, is_driver, coalesce(gene, variant) AS gene,
    variant IN (SELECT variant FROM variant_losses WHERE patient = $patient) AS is_lost
FROM (FROM variant_reads WHERE patient = $patient AND sample IN $samples::TEXT[])
JOIN (FROM variant_clusters WHERE patient = $patient AND chr NOTNULL AND pos NOTNULL) USING (variant)
WHERE coalesce(vaf, ccf) NOTNULL
ORDER BY natural_order(cluster), variant, sample
