SELECT DISTINCT patient || ' ' || sample AS name
FROM (SELECT sample_id, unnest(spans, recursive := true) FROM segments WHERE patient_id IN $patients)
JOIN sample_sheet USING (sample_id)
WHERE cell_share NOTNULL AND coalesce(purity, 0) = 0
ORDER BY name
