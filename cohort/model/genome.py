"""Facts about the human genome."""

from functools import cache
from importlib.resources import files

import polars as pl

SEX_CHROMOSOMES = ["X", "Y"]


@cache
def _bases(file: str) -> dict[str, int]:
    """A table of megabases by chromosome."""
    table = (files("cohort.model") / file).read_bytes()
    known = pl.read_csv(table, separator="\t", comment_prefix="#", infer_schema=False)
    return {name: int(megabases) * 10**6 for name, megabases in known.rows()}


def chromosome_lengths() -> dict[str, int]:
    """In bases, and in the usual order."""
    return _bases("chromosomes.tsv")


def arm(chromosome: pl.Expr, position: pl.Expr) -> pl.Expr:
    """Such as 17p. Null without a position, or on a contig with no known centromere."""
    centromeres = _bases("centromeres.tsv")
    centromere = chromosome.replace_strict(centromeres, default=None, return_dtype=pl.Int64)
    side = pl.when(position < centromere).then(pl.lit("p")).when(position >= centromere)
    return chromosome + side.then(pl.lit("q"))


def gene_in(variant: pl.Expr) -> pl.Expr:
    """The gene symbol that starts a name such as `NPM1_W288fs`, `FLT3-ITD` or `TP53`, if any."""
    return variant.str.extract(r"^([A-Z][A-Z0-9]{2,9})(?:$|[ _:.-])")
