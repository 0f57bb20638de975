-- Trees, fractions and vectors.

CREATE OR REPLACE VIEW tree_edges AS
SELECT patient, trees, rank, probability, passes_sum_rule, node, parent, length, support
FROM patients
JOIN current_analyses USING (patient_id)
JOIN trees USING (patient_id, run_id)
JOIN edges USING (patient_id, run_id, trees, rank);

CREATE OR REPLACE VIEW node_drivers AS
SELECT patient, 'clonal' AS trees, cluster AS node,
    string_agg(DISTINCT coalesce(gene, variant), ', ' ORDER BY coalesce(gene, variant)) AS drivers
FROM variant_clusters WHERE is_driver GROUP BY patient, cluster
UNION ALL
SELECT patient, 'imported', edge.child, edge.gene
FROM (SELECT patient, unnest(edges) AS edge FROM imported_trees JOIN patients USING (patient_id))
WHERE edge.gene NOTNULL;

CREATE OR REPLACE VIEW clone_trees AS
SELECT patient, rank, probability, passes_sum_rule, node AS clone, parent,
    length::INTEGER AS n_variants, support, drivers
FROM tree_edges LEFT JOIN node_drivers USING (patient, trees, node)
WHERE trees = 'clonal';

CREATE OR REPLACE VIEW clone_fractions AS
SELECT patient, sample, clone, cluster_ccf, clone_fraction, low, high, p_negative
FROM patients
JOIN current_analyses USING (patient_id)
JOIN fractions USING (patient_id, run_id)
JOIN samples USING (patient_id, sample_id);

CREATE OR REPLACE VIEW tree_history AS
SELECT patient, run_id, started_at AS reported_at, superseded_by ISNULL AS is_current, trees,
    probability, passes_sum_rule, node, parent, length, support, settings, program_version
FROM patients
JOIN analyses USING (patient_id)
JOIN runs USING (run_id)
JOIN trees USING (patient_id, run_id)
JOIN edges USING (patient_id, run_id, trees, rank)
WHERE rank = 1;

CREATE OR REPLACE VIEW registration_edges AS
SELECT patient_id, trees, parent, node, length
FROM current_analyses JOIN edges USING (patient_id, run_id)
WHERE rank = 1;

CREATE OR REPLACE VIEW tree_vectors AS
SELECT patient, trees, position, length, run_id, patient_id
FROM vectors JOIN patients USING (patient_id);
