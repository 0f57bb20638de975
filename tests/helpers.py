import numpy as np

from cohort.reads import Reads


def edges(cohort, patient, rank=1):
    """A clonal tree as a set such as {"1>2"}. A clone that arises from normal cells is ">1"."""
    rows = cohort.tree(patient, rank=rank, trees="clonal").select("parent", "clone").rows()
    return {f"{parent or ''}>{clone}" for parent, clone in rows}


def tree(text):
    return set(text.split())


def rows(cohort, view, columns="*"):
    return cohort.sql(f"SELECT {columns} FROM {view} ORDER BY ALL").rows()


def results(cohort):
    return [
        rows(cohort, "tree_edges"),
        rows(cohort, "clone_fractions"),
        rows(cohort, "tree_vectors", "patient, trees, position, length"),
    ]


def reads_of(alt_reads, total_reads, **given):
    n_variants, n_samples = alt_reads.shape
    nothing = np.full(alt_reads.shape, np.nan)
    cells = ("ccf", "ccf_sd", "major_cn", "minor_cn", "normal_cn", "var_read_prob")
    defaults = dict.fromkeys(cells, nothing) | {
        "vaf": alt_reads / total_reads,
        "depth": total_reads * 1.0,
        "on_sex_chromosome": np.zeros(n_variants, dtype=bool),
        "purity": np.full(n_samples, np.nan),
        "error_rate": np.full(n_samples, np.nan),
    }
    return Reads(**defaults | given)
