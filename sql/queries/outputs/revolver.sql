-- REVOLVER allows one clonal cluster. So of several founders, only the one with the most variants in
-- its tree is kept, with the samples that hold it.
WITH RECURSIVE best AS (
    FROM clone_trees WHERE rank = 1 AND patient = coalesce($patient, patient)
), lineages AS (
    SELECT patient, clone, clone AS founder, 0 AS depth, n_variants FROM best WHERE parent ISNULL
    UNION ALL
    SELECT best.patient, best.clone, founder, depth + 1, best.n_variants
    FROM best JOIN lineages ON best.patient = lineages.patient AND best.parent = lineages.clone
), founders AS (
    SELECT patient, founder FROM lineages GROUP BY patient, founder
    QUALIFY row_number() OVER (PARTITION BY patient ORDER BY sum(n_variants) DESC, founder) = 1
), tumors AS (
    SELECT patient, founder, sample
    FROM founders JOIN clone_fractions USING (patient)
    WHERE clone = founder
    QUALIFY is_present OR NOT bool_or(is_present) OVER (PARTITION BY patient)
), clusters AS (
    SELECT patient, clone AS cluster, depth, list(sample ORDER BY sample) AS samples,
        list(round(coalesce(cluster_ccf, 0)::DOUBLE, 4) ORDER BY sample) AS ccfs
    FROM tumors JOIN lineages USING (patient, founder)
    LEFT JOIN clone_fractions USING (patient, sample, clone)
    GROUP BY ALL
)
SELECT patient, variant, coalesce(gene, variant) AS name, cluster, is_driver, depth, samples, ccfs
FROM variant_clusters JOIN clusters USING (patient, cluster)
