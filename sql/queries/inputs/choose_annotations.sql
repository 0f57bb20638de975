-- The annotation to keep where a variant's rows differ. Without $replace, order of arrival plays no part.
WITH rivals AS (
    SELECT patient, variant, pos, gene, consequence, protein, source::INTEGER AS source, line FROM annotated
    UNION ALL
    SELECT patient, variant, pos, gene, consequence, protein, -1, 0
    FROM variants JOIN patients USING (patient_id) WHERE patient_id IN $patients
), disputed AS (
    SELECT patient, variant, max(gene) AS any_gene FROM rivals GROUP BY patient, variant
    HAVING (min(gene) <> max(gene) OR min(consequence) <> max(consequence) OR min(protein) <> max(protein))
        -- With no position, two genes, or two changes in one file, may be two variants of one name.
        AND (count(pos) > 0 OR (
            (min(gene) = max(gene)) IS NOT FALSE
            AND count(DISTINCT (source, protein)) FILTER (protein NOTNULL) = count(DISTINCT source) FILTER (protein NOTNULL)
        ))
)
SELECT patient, variant, coalesce(gene, any_gene) AS gene, consequence, protein
FROM rivals JOIN disputed USING (patient, variant)
WHERE coalesce(gene, consequence, protein) NOTNULL
QUALIFY row_number() OVER (
    PARTITION BY patient, variant
    ORDER BY CASE WHEN $replace THEN source END DESC,
        protein_effect(consequence, protein) ISNULL,
        coalesce(upper(rivals.gene), '') NOT IN (SELECT gene FROM cancer_genes),
        protein ISNULL, consequence ISNULL, rivals.gene, protein, consequence
) = 1
