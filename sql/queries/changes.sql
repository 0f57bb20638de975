-- After a run, from a date, or else by the last job.
FROM cohort_changes
WHERE CASE
    WHEN $run::INTEGER NOTNULL THEN run_id > $run::INTEGER
    WHEN $date::DATE NOTNULL THEN reported_at >= $date::DATE
    ELSE run_id = (SELECT max(run_id) FROM runs WHERE command <> 'import')
END
ORDER BY urgency, patient, run_id, sample, clone
