UPDATE variants SET variant = fuller, pos = fuller_pos
FROM (
    SELECT patient_id, variant, fuller, fuller_pos
    FROM aliases JOIN patients USING (patient) SEMI JOIN variants USING (patient_id, variant)
    QUALIFY count(*) OVER (PARTITION BY patient_id, fuller) = 1
) AS renamed
WHERE variants.patient_id = renamed.patient_id AND variants.variant = renamed.variant
    AND (renamed.patient_id, fuller) NOT IN (SELECT (patient_id, variant) FROM variants)
