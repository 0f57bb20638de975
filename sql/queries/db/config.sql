SELECT name AS setting, coalesce(own.value, shared.value) AS value,
    CASE WHEN own.value NOTNULL THEN 'patient' WHEN is_set THEN 'cohort' ELSE 'default' END AS set_by
FROM cohort_settings AS shared
LEFT JOIN (FROM settings WHERE patient_id = $patient_id AND patient_id > 0) AS own USING (name)
ORDER BY name
