"""The known cancer genes, whose protein-changing variants are drivers unless the user says."""

from functools import cache
from importlib.resources import files

# Working choices. Among many variants some hit a cancer gene by chance, and labels are short.
MANY_VARIANTS = 100  # in a patient: more than a gene panel finds
MOST_DRIVERS = 4  # genes in each clone of such a patient


@cache
def cancer_genes() -> list[tuple[str, int, str]]:
    """Each name of a gene, the number of lists that have the gene, and its kind."""
    lines = (files("cohort.model") / "cancer_genes.tsv").read_text("utf-8").splitlines()
    _, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(name, int(lists), kind) for names, lists, kind in rows for name in names.split()]
