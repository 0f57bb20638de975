-- Clones take turns to pick their best variant. An origin picks twice, as it sets the detection limit.
WITH clones AS (
    SELECT clone, parent FROM clone_trees WHERE patient = $patient AND rank = 1
), members AS (
    SELECT *, cluster AS clone FROM variant_clusters
    WHERE patient = $patient AND variant NOT IN (SELECT variant FROM hot_sites WHERE patient = $patient)
        AND variant NOT IN $excluded::TEXT[]
), strays AS (  -- from the cluster's VAF, in roots so that noise where it is absent counts too
    SELECT variant, avg(stray) AS stray FROM (
        SELECT variant, abs(sqrt(level) - sqrt(median(level) OVER (PARTITION BY sample, clone))) AS stray
        FROM (SELECT sample, variant, coalesce(vaf, ccf / 2) AS level FROM variant_reads WHERE patient = $patient)
        JOIN members USING (variant)
    ) GROUP BY variant
), ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY clone
        ORDER BY probability < 0.9, is_driver DESC, coalesce(chr IN ('X', 'Y'), false), stray, variant
    ) AS place
    FROM members JOIN clones USING (clone) LEFT JOIN strays USING (variant)
)
SELECT patient, variant, clone, chr, pos, ref, alt, gene, is_driver FROM ranked
ORDER BY (place - 1) / if(parent ISNULL, 2, 1), parent NOTNULL, natural_order(clone)
LIMIT $size
