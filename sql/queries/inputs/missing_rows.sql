-- The tumor samples that have no row for many of their patient's variants, unless the user has
-- said what that means for a panel or with calls_only false, or the import has judged it.
WITH listed AS (
    SELECT patient_id, count(*) AS n_listed FROM variants WHERE patient_id IN $patients GROUP BY ALL
), own AS (
    SELECT sample_id, count(*) AS n_rows FROM measurements WHERE patient_id IN $patients GROUP BY ALL
)
SELECT sheet.calls_only, patient, sheet.sample, n_listed - n_rows AS n_missing, n_listed
FROM samples
JOIN sample_sheet AS sheet USING (patient_id, sample_id)
JOIN listed USING (patient_id)
JOIN own USING (sample_id)
WHERE sheet.material IS DISTINCT FROM 'normal' AND denies_calls_only ISNULL AND seems_calls_only ISNULL
    AND NOT (sheet.calls_only AND sheet.assay IS NOT DISTINCT FROM 'panel')
    AND n_listed - n_rows >= $missing_share * n_listed
    AND (n_listed - n_rows >= $many_missing OR n_listed <= $few_variants)
ORDER BY ALL
