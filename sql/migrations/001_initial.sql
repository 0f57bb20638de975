-- There are no foreign keys: in DuckDB they block most ALTERs and delete-then-insert.
-- The large tables have no primary key either, because its index would dominate loading and
-- saving. Their key is named in a comment, and the one write path keeps it unique.

CREATE TABLE migrations (
    version INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    program_version TEXT NOT NULL,
    applied_at TIMESTAMP NOT NULL DEFAULT timezone('UTC', now())
);

CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY,
    command TEXT NOT NULL,
    program_version TEXT NOT NULL,
    started_at TIMESTAMP NOT NULL DEFAULT timezone('UTC', now()),
    is_finished BOOLEAN NOT NULL DEFAULT false  -- true for a job that ran to its end
);

CREATE TABLE settings (
    patient_id INTEGER NOT NULL,  -- 0 is the cohort, and -1 the program's default
    name TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    PRIMARY KEY (patient_id, name)
);

-- What users gave ---------------------------------------------------------------------------------

CREATE TABLE patients (
    patient_id INTEGER PRIMARY KEY,
    patient TEXT NOT NULL UNIQUE,
    fingerprint UBIGINT,  -- of all that analysis reads; NULL while there is nothing to analyse
    n_variants INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE attributes (  -- key: patient_id, attribute
    patient_id INTEGER NOT NULL,
    attribute TEXT NOT NULL,
    value TEXT NOT NULL
);

CREATE TABLE treatments (  -- key: patient_id, treatment, start_date, start_day
    patient_id INTEGER NOT NULL,
    treatment TEXT NOT NULL,
    start_date DATE,
    start_day DOUBLE,
    end_date DATE,
    end_day DOUBLE
);

CREATE TABLE samples (
    sample_id INTEGER PRIMARY KEY,  -- rises in order of arrival
    patient_id INTEGER NOT NULL,
    sample TEXT NOT NULL,
    date DATE,
    day DOUBLE,
    site TEXT,
    material TEXT CHECK (material IN ('tissue', 'marrow', 'blood', 'plasma', 'normal')),
    assay TEXT CHECK (assay IN ('genome', 'exome', 'panel')),
    purity DOUBLE CHECK (purity BETWEEN 0 AND 1),
    error_rate DOUBLE CHECK (error_rate BETWEEN 0 AND 1),
    build TEXT,
    calls_only BOOLEAN  -- true if it came from a file that has no row for a variant not called
);

CREATE TABLE variants (  -- key: variant_id; also patient_id, variant
    variant_id INTEGER NOT NULL,
    patient_id INTEGER NOT NULL,
    variant TEXT NOT NULL,
    chr TEXT,
    pos BIGINT,
    ref TEXT,
    alt TEXT,
    gene TEXT,
    is_driver BOOLEAN,
    label TEXT  -- the user's cluster; '' where their tool left the variant out, NULL if unlabelled
);

CREATE TABLE measurements (  -- key: sample_id, variant_id
    patient_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    variant_id INTEGER NOT NULL,
    alt_reads INTEGER CHECK (alt_reads BETWEEN 0 AND total_reads),
    total_reads INTEGER,
    vaf DOUBLE CHECK (vaf BETWEEN 0 AND 1),
    ccf DOUBLE CHECK (ccf >= 0),
    ccf_sd DOUBLE,
    major_cn FLOAT,
    minor_cn FLOAT,
    normal_cn FLOAT,
    var_read_prob FLOAT  -- the VAF if every cell carried the variant
);

CREATE TABLE segments (
    sample_id INTEGER PRIMARY KEY,
    patient_id INTEGER NOT NULL,
    spans STRUCT(chr TEXT, first BIGINT, last BIGINT, major_cn FLOAT, minor_cn FLOAT)[] NOT NULL
);

-- Each measurement that lies in a segment. An import rebuilds this for the patients it touches.
CREATE TABLE segment_copies (  -- key: sample_id, variant_id
    patient_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    variant_id INTEGER NOT NULL,
    major_cn FLOAT NOT NULL,
    minor_cn FLOAT NOT NULL
);

CREATE TABLE imported_trees (
    patient_id INTEGER PRIMARY KEY,
    edges STRUCT(child TEXT, parent TEXT, length DOUBLE, gene TEXT)[] NOT NULL
);

-- What analysis derived, per patient --------------------------------------------------------------

CREATE TABLE analyses (  -- key: patient_id, run_id
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    fingerprint UBIGINT NOT NULL,
    settings TEXT NOT NULL,  -- JSON, the seed included
    failure TEXT,
    note TEXT,
    origin TEXT,
    search TEXT,
    n_passing INTEGER,
    resolving_clusters TEXT[],  -- if no tree passes: the smallest exclusion with which one does
    resolving_samples TEXT[],
    superseded_by INTEGER  -- NULL for the current analysis
);

CREATE TABLE clusters (  -- key: patient_id, run_id, cluster
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    cluster TEXT NOT NULL,
    n_variants INTEGER NOT NULL,
    flag TEXT
);

-- The variants that clustering placed, or tried to.
CREATE TABLE assignments (  -- key: variant_id
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    variant_id INTEGER NOT NULL,
    cluster TEXT,
    probability DOUBLE NOT NULL,
    is_outlier BOOLEAN NOT NULL,
    overrides BOOLEAN NOT NULL  -- the user asked for this in place of their label
);

CREATE TABLE trees (  -- key: patient_id, run_id, trees, rank
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    trees TEXT NOT NULL CHECK (trees IN ('clonal', 'pruned', 'parsimony', 'imported')),
    rank INTEGER NOT NULL,
    probability DOUBLE,
    passes_sum_rule BOOLEAN
);

CREATE TABLE edges (  -- key: that of trees, and node
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    trees TEXT NOT NULL,
    rank INTEGER NOT NULL,
    parent TEXT,  -- NULL is the normal cell
    node TEXT NOT NULL,
    length DOUBLE NOT NULL,
    support DOUBLE
);

CREATE TABLE fractions (  -- key: patient_id, run_id, sample_id, clone
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    clone TEXT NOT NULL,
    cluster_ccf DOUBLE,
    clone_fraction DOUBLE,
    low DOUBLE,
    high DOUBLE,
    p_negative DOUBLE,
    is_present BOOLEAN NOT NULL
);

CREATE TABLE seedings (  -- key: patient_id, run_id, target_id, clone
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    target_id INTEGER NOT NULL,
    clone TEXT NOT NULL,
    source_ids INTEGER[] NOT NULL
);

CREATE TABLE conflicts (  -- key: patient_id, run_id, sample_id, parent
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    parent TEXT,
    children TEXT[] NOT NULL,
    excess DOUBLE NOT NULL,
    p_negative DOUBLE NOT NULL,
    reversed_in INTEGER  -- a sample in which a lone child is clearly below the parent
);

CREATE TABLE burdens (  -- key: patient_id, run_id, sample_id
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    status TEXT NOT NULL,
    tumor_fraction DOUBLE,
    low DOUBLE,
    high DOUBLE,
    detection_limit DOUBLE,
    day DOUBLE,  -- this and the material as they were then, since a sample may be corrected
    material TEXT,
    looks_swapped BOOLEAN NOT NULL
);

CREATE TABLE detections (  -- key: patient_id, run_id, sample_id, clone
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    clone TEXT NOT NULL,
    status TEXT NOT NULL,
    prevalence DOUBLE,
    low DOUBLE,
    high DOUBLE,
    detection_limit DOUBLE,
    event TEXT,
    earlier_id INTEGER  -- the sample that the event is against
);

CREATE TABLE growths (  -- key: patient_id, run_id, clone, last_id
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    clone TEXT NOT NULL,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    rate DOUBLE NOT NULL,
    low DOUBLE NOT NULL,
    high DOUBLE NOT NULL
);

CREATE TABLE hot_measurements (  -- key: run_id, sample_id, variant_id
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    sample_id INTEGER NOT NULL,
    variant_id INTEGER NOT NULL
);

-- What each job found that the one before had not.
CREATE TABLE news (
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    change TEXT NOT NULL,
    sample_id INTEGER,
    clone TEXT,
    detail TEXT,
    name TEXT,  -- for a move: the grouping, and the subgroup that the patient was in
    was INTEGER
);

CREATE TABLE vectors (  -- key: patient_id, trees, rank, position
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    trees TEXT NOT NULL,
    rank INTEGER NOT NULL,
    position TEXT NOT NULL,
    length DOUBLE NOT NULL CHECK (length > 0),
    level INTEGER NOT NULL  -- 1 for an edge from the normal cell
);

CREATE TABLE shapes (  -- key: patient_id, trees
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    trees TEXT NOT NULL,
    trunk_share DOUBLE NOT NULL,
    n_branches INTEGER NOT NULL,
    depth INTEGER NOT NULL
);

-- What analysis derived, for the cohort -----------------------------------------------------------

CREATE TABLE groupings (
    name TEXT PRIMARY KEY,
    trees TEXT NOT NULL,
    k INTEGER,  -- NULL lets the gap statistic choose
    filter TEXT,
    method TEXT NOT NULL,
    lengths TEXT NOT NULL,
    run_id INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,  -- of the options, the seed and the vectors that were grouped
    note TEXT
);

CREATE TABLE gaps (  -- key: name, k
    name TEXT NOT NULL,
    k INTEGER NOT NULL,
    gap DOUBLE NOT NULL,
    se DOUBLE NOT NULL
);

CREATE TABLE centers (  -- key: name, resample, subgroup, position
    name TEXT NOT NULL,
    resample INTEGER NOT NULL,  -- 0 is the cohort itself
    subgroup INTEGER NOT NULL,
    position TEXT NOT NULL,
    length DOUBLE NOT NULL
);

CREATE TABLE memberships (  -- key: name, patient_id
    name TEXT NOT NULL,
    patient_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    subgroup INTEGER NOT NULL,
    confidence DOUBLE NOT NULL,
    distance DOUBLE NOT NULL
);

-- How many patients each recluster took from one subgroup to another.
CREATE TABLE flows (  -- key: name, run_id, was, subgroup
    name TEXT NOT NULL,
    run_id INTEGER NOT NULL,
    was INTEGER,  -- NULL for patients who were in none
    subgroup INTEGER NOT NULL,
    n_patients INTEGER NOT NULL
);
