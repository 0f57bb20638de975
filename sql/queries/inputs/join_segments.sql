DELETE FROM segment_copies WHERE patient_id IN $patients;

INSERT INTO segment_copies BY NAME
SELECT site.patient_id, site.sample_id, variant_id, span.major_cn, span.minor_cn
FROM (
    SELECT patient_id, sample_id, variant_id, chr, pos
    FROM measurements JOIN variants USING (patient_id, variant_id)
    WHERE patient_id IN $patients
) AS site
ASOF JOIN (
    SELECT sample_id, unnest(spans, recursive := true) FROM segments WHERE patient_id IN $patients
) AS span ON site.sample_id = span.sample_id AND site.chr = span.chr AND site.pos >= span.first
WHERE site.pos <= span.last AND span.major_cn NOTNULL;
