-- After a run, from a date, or else by the last job and any just before it that were cut short.
FROM cohort_changes LEFT JOIN clone_names USING (patient, clone)
WHERE CASE
    WHEN $date::DATE NOTNULL THEN reported_at >= $date::DATE
    ELSE run_id > coalesce($run::INTEGER, (
        SELECT max(run_id) FROM runs
        WHERE is_finished AND run_id < (SELECT max(run_id) FROM runs WHERE command <> 'import')
    ), 0)
END
ORDER BY urgency, patient, run_id, sample, clone, detail
