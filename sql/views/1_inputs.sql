-- What users gave.
-- Views must run in DuckDB 1.1, so they say CASE: if() is stored as a function that it lacks.

-- Day 0 is set by a sample that has both a date and a day, or else by the first date. Dates cannot
-- be placed among days that no sample ties to one.
CREATE OR REPLACE VIEW day_zero AS
SELECT patient_id, CASE WHEN count(day) = 0 THEN min(date) ELSE min(date - floor(day)::INTEGER) END AS zero
FROM samples GROUP BY patient_id;

CREATE OR REPLACE VIEW sample_sheet AS
SELECT patient, sample, date, coalesce(day, date - zero) AS day,
    site,
    coalesce(material, CASE WHEN lower(sample) IN ('normal', 'germline') THEN 'normal' END) AS material,
    assay, purity, error_rate, build, coalesce(calls_only, seems_calls_only, false) AS calls_only,
    patient_id, sample_id, vaf_limit, ploidy
FROM samples JOIN patients USING (patient_id) JOIN day_zero USING (patient_id);

CREATE OR REPLACE VIEW patient_attributes AS
SELECT patient, attribute, value FROM attributes JOIN patients USING (patient_id);

CREATE OR REPLACE VIEW patient_treatments AS
SELECT patient, treatment, start_date, coalesce(start_day, start_date - zero) AS start_day,
    end_date, coalesce(end_day, end_date - zero) AS end_day
FROM treatments JOIN patients USING (patient_id) LEFT JOIN day_zero USING (patient_id);

-- Copy number in a variant's own row wins over its segment's.
CREATE OR REPLACE VIEW analysis_measurements AS
SELECT own.* REPLACE (
    coalesce(own.major_cn, segment.major_cn) AS major_cn,
    CASE WHEN own.major_cn ISNULL THEN segment.minor_cn ELSE own.minor_cn END AS minor_cn,
    coalesce(own.log2_ratio, segment.log2_ratio) AS log2_ratio
)
FROM measurements AS own
LEFT JOIN segment_copies AS segment USING (patient_id, sample_id, variant_id);

-- The copy number of the sites at which a sample has no row.
CREATE OR REPLACE VIEW uncalled_copies AS
SELECT segment_copies.* FROM segment_copies ANTI JOIN measurements USING (sample_id, variant_id);

-- A depth of 0 is no measurement, whatever VAF or CCF stands beside it.
CREATE OR REPLACE VIEW measured_levels AS
SELECT * REPLACE (
    CASE WHEN total_reads = 0 THEN NULL ELSE coalesce(alt_reads / total_reads, vaf) END AS vaf,
    CASE WHEN total_reads = 0 THEN NULL ELSE ccf END AS ccf
), vaf AS reported_vaf
FROM analysis_measurements;

CREATE OR REPLACE VIEW analysis_variants AS
SELECT variants.*, coalesce(cluster, nullif(label, '')) AS earlier
FROM variants LEFT JOIN assignments USING (patient_id, variant_id);

CREATE OR REPLACE VIEW analysis_names AS
SELECT patient_id, list(DISTINCT cluster ORDER BY cluster) AS names FROM clusters GROUP BY patient_id;

CREATE OR REPLACE VIEW all_reads AS
SELECT patient, sample, variant, alt_reads, total_reads, vaf, reported_vaf, ccf,
    major_cn, minor_cn, material IS NOT DISTINCT FROM 'normal' AS is_normal, log2_ratio
FROM measured_levels
JOIN sample_sheet USING (patient_id, sample_id)
JOIN variants USING (patient_id, variant_id);

CREATE OR REPLACE VIEW variant_reads AS
SELECT * EXCLUDE (is_normal) FROM all_reads WHERE NOT is_normal;

CREATE OR REPLACE VIEW chosen_genes AS
SELECT unnest(regexp_extract_all(upper(value), '[^][", ]+')) AS gene FROM settings WHERE name = 'driver_genes';

-- The drivers where the user names none: protein-changing variants in known cancer genes. With many
-- variants a clone keeps its likeliest genes, which are those on the most lists. A truncated oncogene
-- is likely a passenger, and comes last.
CREATE OR REPLACE VIEW default_drivers AS
SELECT patient_id, variant_id FROM (
    SELECT patient_id, variant_id, known.gene, n_variants,
        CASE WHEN label NOTNULL AND overrides IS NOT TRUE THEN nullif(label, '') ELSE cluster END AS clone,
        CASE protein_effect(consequence, protein)
            WHEN 'alters' THEN lists
            WHEN 'truncates' THEN CASE WHEN kind = 'oncogene' THEN 0 ELSE lists END
        END AS evidence,
        max(evidence) OVER (PARTITION BY patient_id, clone, known.gene) AS gene_evidence
    FROM variants
    JOIN cancer_genes AS known ON upper(variants.gene) = known.gene
    JOIN patients USING (patient_id)
    LEFT JOIN assignments USING (patient_id, variant_id)
    LEFT JOIN inferred_roles AS inferred USING (patient_id, variant_id)
    WHERE is_driver ISNULL AND coalesce(consequence, protein) NOTNULL
        AND coalesce(variants.role, inferred.role, 'tumor') IN ('tumor', 'clonal_hematopoiesis')
        AND patient_id NOT IN (SELECT patient_id FROM variants WHERE is_driver)
        AND NOT EXISTS (FROM chosen_genes)
), driver_limits
WHERE evidence NOTNULL
QUALIFY n_variants <= many_variants
    OR dense_rank() OVER (PARTITION BY patient_id, clone ORDER BY gene_evidence DESC, gene) <= most_drivers;

CREATE OR REPLACE VIEW variant_clusters AS
SELECT patient, variant, chr, pos, CASE WHEN is_given THEN nullif(label, '') ELSE cluster END AS cluster, ref, alt,
    nullif(gene, '') AS gene,
    driver_reason NOTNULL AS is_driver, nullif(label, '') AS label,
    CASE
        WHEN is_given THEN CASE WHEN label <> '' THEN 1 END
        WHEN cluster NOTNULL OR is_outlier THEN probability
    END AS probability,
    CASE
        WHEN is_given THEN CASE WHEN label = '' THEN 'left out by the tool that made the labels' END
        WHEN is_outlier THEN 'an outlier: its levels fit no cluster'
        WHEN cluster NOTNULL THEN NULL
        WHEN known_role NOT IN ('tumor', 'clonal_hematopoiesis') THEN 'its role is ' || known_role
        WHEN assigned_in ISNULL THEN 'not yet clustered'
        ELSE 'no level in any sample in use'
    END AS reason,
    known_role AS role, CASE WHEN role NOTNULL THEN 'given' ELSE inferred_reason END AS role_reason,
    protein, consequence, driver_reason
FROM (
    SELECT variants.*, patient, cluster, probability, is_outlier, assignments.run_id AS assigned_in,
        label NOTNULL AND overrides IS NOT TRUE AS is_given,
        coalesce(variants.role, inferred.role, 'tumor') AS known_role, inferred.reason AS inferred_reason,
        CASE
            WHEN is_driver THEN 'given'
            WHEN upper(gene) IN (FROM chosen_genes) THEN 'driver_genes'
            WHEN default_drivers.variant_id NOTNULL THEN 'cancer gene'
        END AS driver_reason
    FROM variants
    JOIN patients USING (patient_id)
    LEFT JOIN assignments USING (patient_id, variant_id)
    LEFT JOIN inferred_roles AS inferred USING (patient_id, variant_id)
    LEFT JOIN default_drivers USING (patient_id, variant_id)
);
