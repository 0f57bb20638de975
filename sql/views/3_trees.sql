-- Trees, fractions and vectors.

CREATE OR REPLACE VIEW tree_edges AS
SELECT patient, trees, rank, probability, passes_sum_rule, node, parent, length, support
FROM patients
JOIN current_analyses USING (patient_id)
JOIN trees USING (patient_id, run_id)
JOIN edges USING (patient_id, run_id, trees, rank);

CREATE OR REPLACE VIEW node_drivers AS
SELECT patient, unnest(['clonal', 'pruned']) AS trees, cluster AS node,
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
SELECT patient, sample, clone, cluster_ccf, clone_fraction, low, high, p_negative, is_present
FROM patients
JOIN current_analyses USING (patient_id)
JOIN fractions USING (patient_id, run_id)
JOIN samples USING (patient_id, sample_id);

CREATE OR REPLACE VIEW pruned_trees AS
SELECT patient, rank, probability, passes_sum_rule, node AS clone, parent,
    length::INTEGER AS n_variants, support
FROM tree_edges WHERE trees = 'pruned';

-- A sample cannot have seeded an earlier one.
CREATE OR REPLACE VIEW seeding_clones AS
SELECT source.patient, source.sample AS source_sample, target.sample AS target_sample, clone,
    if(count(*) OVER (PARTITION BY source.patient, source_id, target_id) = 1, 'monoclonal', 'polyclonal') AS seeding
FROM (
    SELECT patient_id, target_id, clone, unnest(source_ids) AS source_id
    FROM seedings JOIN current_analyses USING (patient_id, run_id)
) AS seeds
JOIN sample_sheet AS source ON source.patient_id = seeds.patient_id AND source.sample_id = source_id
JOIN sample_sheet AS target ON target.patient_id = seeds.patient_id AND target.sample_id = target_id
WHERE (source.day > target.day) IS NOT TRUE;

CREATE OR REPLACE VIEW tree_history AS
SELECT patient, run_id, started_at AS reported_at, superseded_by ISNULL AS is_current, trees,
    probability, passes_sum_rule, node, parent, length, support, settings, program_version
FROM patients
JOIN analyses USING (patient_id)
JOIN runs USING (run_id)
JOIN trees USING (patient_id, run_id)
JOIN edges USING (patient_id, run_id, trees, rank)
WHERE rank = 1 AND trees <> 'pruned';

CREATE OR REPLACE VIEW registration_edges AS
SELECT patient_id, trees, parent, node, length
FROM current_analyses JOIN edges USING (patient_id, run_id)
WHERE rank = 1 AND trees <> 'pruned';

CREATE OR REPLACE VIEW tree_vectors AS
SELECT patient, trees, position, length, run_id, patient_id
FROM vectors JOIN patients USING (patient_id);
