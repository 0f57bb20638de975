"""REVOLVER's input: a row for each variant, with its CCFs written as `Pri:1;Met:0.95`."""

from dataclasses import replace

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.table import Table

_PAIR = r"[^:;]*[^:;\s]\s*:[^:;]+"


def as_long(table: Table, batch: Batch) -> Table:
    """A row for each variant and sample. An id that repeats gets a number."""
    cells = table.text("ccf").str.strip_suffix(";")
    table.refuse(
        ~cells.str.contains(f"^{_PAIR}(;{_PAIR})*$"),
        table.index("ccf"),
        "{} is not a list of samples and their CCFs",
        "Write it as Pri:1;Met:0.95",
    )
    rows = table.frame("variant", optional=["is_driver"])
    id, same_id = pl.col("variant"), ("source", "patient", "variant")
    number = pl.int_range(1, pl.len() + 1).over(same_id)
    is_driver = pl.col("is_driver") if "is_driver" in rows else pl.lit(False)
    names = rows.select(
        variant=pl.when(number > 1).then(pl.format("{}#{}", id, number)).otherwise(id),
        gene=pl.when(is_driver).then(id).otherwise(pl.lit("")),
    )
    pairs = cells.str.split(";")
    table = table.with_roles(
        variant=names["variant"],
        gene=table.text("gene") if table.has("gene") else names["gene"],
        sample=pairs.list.eval(pl.element().str.extract("^(.*):")),
        ccf=pairs.list.eval(pl.element().str.extract(":(.*)$")),
    )
    return replace(table, cells=table.cells.explode(pl.selectors.list()))
