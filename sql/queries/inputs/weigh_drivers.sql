-- The evidence for a protein-changing variant in a cancer gene is the number of lists that have the
-- gene. A truncated oncogene is likely a passenger, and comes last. The user's flags rule all this out.
UPDATE variants SET driver_evidence = evidence
FROM (
    SELECT variant_id, CASE WHEN is_driver ISNULL AND flagged.patient_id ISNULL THEN
        CASE protein_effect(consequence, protein)
            WHEN 'alters' THEN lists
            WHEN 'truncates' THEN CASE WHEN kind = 'oncogene' THEN 0 ELSE lists END
        END
    END AS evidence
    FROM variants
    LEFT JOIN cancer_genes AS known ON upper(variants.gene) = known.gene
    LEFT JOIN (SELECT DISTINCT patient_id FROM variants WHERE is_driver) AS flagged USING (patient_id)
    WHERE patient_id IN $patients AND (known.gene NOTNULL OR driver_evidence NOTNULL)
) AS weighed
WHERE variants.variant_id = weighed.variant_id AND driver_evidence IS DISTINCT FROM evidence
