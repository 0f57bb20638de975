FROM (
    FROM patient_clusters WHERE patient = $patient
    UNION ALL
    SELECT patient, NULL, count(*), false, reason
    FROM variant_clusters WHERE patient = $patient AND cluster ISNULL GROUP BY ALL
)
ORDER BY cluster ISNULL, try_cast(cluster AS DOUBLE), cluster, flags
