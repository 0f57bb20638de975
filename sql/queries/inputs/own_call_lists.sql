-- The samples whose own tables list only their calls, with how many listed variants each lacks.
-- cohort/inputs/own_calls.py gives the rule.
WITH lists AS (
    SELECT patient_id, sample_id, samples.calls_only NOTNULL AS is_stated, count(*) AS n_rows
    FROM samples
    JOIN sample_sheet AS sheet USING (patient_id, sample_id)
    JOIN measurements USING (patient_id, sample_id)
    WHERE patient_id IN $patients
        AND coalesce(sheet.material, '') NOT IN ('normal', 'plasma') AND sheet.assay IS DISTINCT FROM 'panel'
        AND (samples.calls_only OR (has_own_table AND denies_calls_only ISNULL))
    GROUP BY ALL
    HAVING is_stated OR (
        bool_and(coalesce(alt_reads, vaf, ccf, 0) > 0)
        AND (coalesce(median(total_reads), 0) < $targeted_depth OR any_value(sheet.assay) NOTNULL)
    )
), listed AS (
    SELECT patient_id, count(DISTINCT variant_id) AS n_listed
    FROM measurements JOIN lists USING (patient_id, sample_id) GROUP BY patient_id
)
SELECT sample_id, patient, sample, n_listed - n_rows AS n_missing, n_listed
FROM lists JOIN listed USING (patient_id) JOIN sample_sheet USING (patient_id, sample_id)
WHERE NOT is_stated
QUALIFY max(n_missing) OVER (PARTITION BY patient_id) >= greatest($many_missing, $missing_share * n_listed)
ORDER BY patient, sample
