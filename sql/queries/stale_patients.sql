-- Failed patients are tried again, since the cause may have been the machine.
SELECT patient_id, n_variants * n_samples AS cells
FROM patient_states
WHERE state IN ('stale', 'failed') AND (len($patients::TEXT[]) = 0 OR patient IN $patients::TEXT[])
ORDER BY patient_id
