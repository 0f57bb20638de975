SELECT state, note, count(*) AS n_patients, sum(n_samples)::BIGINT AS n_samples,
    sum(n_variants)::BIGINT AS n_variants, list(patient ORDER BY patient) AS patients
FROM patient_status
GROUP BY state, note
ORDER BY list_position(['failed', 'stale', 'current', 'empty'], state), note NULLS FIRST
