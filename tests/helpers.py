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
