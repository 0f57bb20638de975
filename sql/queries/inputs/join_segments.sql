DELETE FROM segment_copies WHERE patient_id IN $patients;

-- FACETS' cell_share counts normal cells too, so a change in every tumor cell has the purity as its
-- share, and FACETS lets none be higher. With no purity given, the highest share therefore stands
-- in. Below 0.2 (a working choice) that may well be a subclone's, and the sample is taken as pure:
-- if it is not, so faint a change hardly moves a VAF. X and Y stay as called, since the copies of
-- their other cells depend on the patient's sex.
INSERT INTO segment_copies BY NAME
WITH called AS (
    SELECT * REPLACE (CASE WHEN chr NOT IN ('X', 'Y') THEN cell_share END AS cell_share)
    FROM (SELECT sample_id, unnest(spans, recursive := true) FROM segments WHERE patient_id IN $patients)
), shared AS (
    SELECT called.*,
        max(cell_share) OVER (PARTITION BY sample_id) AS highest_share,
        CASE WHEN purity > 0 THEN purity::FLOAT WHEN highest_share >= 0.2 THEN highest_share ELSE 1 END AS clonal_share,
        CASE WHEN cell_share < clonal_share THEN cell_share / clonal_share END AS subclonal_share
    FROM called JOIN samples USING (sample_id)
), averaged AS (
    SELECT sample_id, chr, first, last, log2_ratio,
        coalesce(1 + subclonal_share * (major_cn - 1), major_cn) AS major_cn,
        coalesce(1 + subclonal_share * (minor_cn - 1), minor_cn) AS minor_cn
    FROM shared
)
SELECT site.patient_id, site.sample_id, variant_id, span.major_cn, span.minor_cn, span.log2_ratio
FROM (
    SELECT patient_id, sample_id, variant_id, chr, pos
    FROM measurements JOIN variants USING (patient_id, variant_id)
    WHERE patient_id IN $patients
    UNION  -- a variant that was not called may have been lost with its segment
    SELECT patient_id, sample_id, variant_id, chr, pos
    FROM samples SEMI JOIN segments USING (sample_id) JOIN variants USING (patient_id)
    WHERE patient_id IN $patients AND calls_only
) AS site
ASOF JOIN averaged AS span
    ON site.sample_id = span.sample_id AND site.chr = span.chr AND site.pos >= span.first
WHERE site.pos <= span.last AND coalesce(span.major_cn, span.log2_ratio) NOTNULL;
