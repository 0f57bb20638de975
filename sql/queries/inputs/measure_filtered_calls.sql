-- A variant known only by its place takes a sample's filtered call there, if it has just one.
INSERT INTO measurements BY NAME
SELECT patient_id, sample_id, variant_id, alt_reads, total_reads, true AS is_filtered
FROM (
    SELECT patient_id, sample_id, variant_id, alt_reads, total_reads
    FROM filtered_calls AS calls JOIN variants USING (patient_id, chr, pos)
    WHERE patient_id IN $patients AND (calls.ref = variants.ref AND calls.alt = variants.alt) IS NOT FALSE
    QUALIFY count(*) OVER (PARTITION BY sample_id, variant_id) = 1
)
ANTI JOIN measurements USING (sample_id, variant_id)
