-- Failed patients are tried again, since the cause may have been the machine.
SELECT patient_id, n_variants * n_samples AS cells, run_id
FROM patient_states
WHERE (state IN ('stale', 'failed') OR ($all AND state = 'current'))
    AND ($patients::TEXT[] ISNULL OR patient IN $patients::TEXT[])
ORDER BY patient_id
