-- Settings, and which patients are stale.

CREATE OR REPLACE VIEW cohort_settings AS
SELECT name, arg_max(value, patient_id) AS value, max(patient_id) = 0 AS is_set
FROM settings WHERE patient_id <= 0 GROUP BY name;

-- Each patient's settings, as one JSON object. Patient 0 stands for those who have none of their own.
CREATE OR REPLACE VIEW settings_in_force AS
SELECT scopes.patient_id,
    '{' || string_agg('"' || shared.name || '":' || coalesce(own.value, shared.value), ','
        ORDER BY shared.name) || '}' AS settings
FROM (SELECT DISTINCT greatest(patient_id, 0) AS patient_id FROM settings) AS scopes
CROSS JOIN (FROM cohort_settings WHERE name <> 'driver_genes') AS shared  -- no result depends on it
LEFT JOIN settings AS own ON own.patient_id = scopes.patient_id AND own.name = shared.name
GROUP BY scopes.patient_id;

CREATE OR REPLACE VIEW current_analyses AS
SELECT * EXCLUDE (superseded_by) FROM analyses WHERE superseded_by ISNULL;

CREATE OR REPLACE VIEW patient_states AS
WITH inputs AS (
    SELECT patients.*, coalesce(n_samples, 0) AS n_samples,
        coalesce(settings, (SELECT settings FROM settings_in_force WHERE patient_id = 0)) AS settings
    FROM patients
    LEFT JOIN settings_in_force USING (patient_id)
    LEFT JOIN (
        SELECT patient_id, count(*) FILTER (NOT is_normal) AS n_samples
        FROM analysis_samples GROUP BY patient_id
    ) USING (patient_id)
)
SELECT inputs.*, analysis.* EXCLUDE (patient_id, fingerprint, settings),
    CASE
        WHEN inputs.fingerprint ISNULL THEN 'empty'
        WHEN inputs.fingerprint IS DISTINCT FROM analysis.fingerprint THEN 'stale'
        WHEN inputs.settings <> analysis.settings THEN 'stale'
        WHEN failure NOTNULL THEN 'failed'
        ELSE 'current'
    END AS state,
    inputs.fingerprint = analysis.fingerprint AS same_inputs
FROM inputs LEFT JOIN current_analyses AS analysis USING (patient_id);

CREATE OR REPLACE VIEW sum_rule_conflicts AS
SELECT patient, samples.sample, parent, children, excess, p_negative, other.sample AS reversed_in,
    resolving_clusters, resolving_samples
FROM patients
JOIN current_analyses USING (patient_id)
JOIN conflicts USING (patient_id, run_id)
JOIN samples USING (patient_id, sample_id)
LEFT JOIN samples AS other ON other.sample_id = conflicts.reversed_in;

CREATE OR REPLACE VIEW patient_status AS
SELECT patient, state, n_samples, n_variants, coalesce(n_clusters, 0) AS n_clusters,
    origin, search, n_passing,
    CASE
        WHEN state = 'empty' THEN 'no measurements and no tree'
        WHEN state = 'failed' THEN failure
        WHEN state = 'current' THEN nullif(concat_ws('; ',
            note,
            CASE WHEN n_passing = 0 THEN 'no tree passes the sum rule' END,
            CASE WHEN n_flagged > 0 THEN 'a cluster is flagged' END,
            CASE WHEN looks_swapped THEN 'a sample looks swapped' END
        ), '')
        WHEN same_inputs ISNULL THEN 'not yet analysed'
        WHEN same_inputs THEN 'the settings changed'
        ELSE 'the data changed'
    END AS note
FROM patient_states
LEFT JOIN (
    SELECT patient_id, run_id, count(*) AS n_clusters, count(flag) AS n_flagged FROM clusters GROUP BY ALL
) USING (patient_id, run_id)
LEFT JOIN (
    SELECT DISTINCT patient_id, run_id, looks_swapped FROM burdens WHERE looks_swapped
) USING (patient_id, run_id);
