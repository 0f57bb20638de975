"""What copy-number callers say about a whole sample: purity, ploidy and the patient's sex."""

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.sheets import sample_rows
from cohort.inputs.readers.table import Table

_INTERVAL_ROWS = 3  # of Sequenza's confints_CP.txt: the lower bound, the estimate, the upper bound


def sequenza(table: Table, batch: Batch) -> Table:
    """Only the middle row is an estimate."""
    fits = pl.DataFrame({"source": table.cells["source"], "sample": table.text("sample")})
    rows = fits.select(
        count=pl.len().over(fits.columns), place=pl.int_range(pl.len()).over(fits.columns)
    )
    table.refuse(
        ~rows["count"].is_in([1, _INTERVAL_ROWS]),
        None,
        "Sequenza gives a sample three rows: a lower bound, the estimate and an upper bound",
        "Copy the file again, or keep only the row of the estimate",
    )
    return table.only(rows["place"] == rows["count"] // 2)


def purple(table: Table, batch: Batch) -> Table:
    """Where PURPLE finds no tumor it still writes a purity and a ploidy, which mean nothing."""
    if not table.has("sex"):
        table.refuse(
            ~table.distinct(("patient", "sample"))[1].is_first_distinct(),
            None,
            "this is PURPLE's list of all the purities that it tried",
            "Leave it out, and import X.purple.purity.tsv",
        )
    samples = sample_rows(table, batch).select("source", "line", "patient", "sample")
    batch.add("samples", samples.with_columns(sex=table.text("sex").str.to_lowercase()))
    no_tumor = table.text("fit_status") == "NO_TUMOR"
    return table.leave_out(no_tumor, "PURPLE's status is NO_TUMOR, so its purity is not stored")


def record_sex(batch: Batch) -> None:
    """A `sex` beside a sample is an attribute of the sample's patient, once that is known."""
    if "samples" in batch and "sex" in batch["samples"]:
        stated = batch["samples"].filter(pl.col("sex") != "")
        batch.add(
            "attributes",
            stated.select("source", "line", "patient", attribute=pl.lit("sex"), value="sex"),
        )
