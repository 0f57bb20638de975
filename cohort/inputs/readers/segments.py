"""The reader for copy-number segments."""

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import NUMBER, TYPES
from cohort.inputs.readers.sheets import sample_rows
from cohort.inputs.readers.table import Table


def read_segments(table: Table, batch: Batch) -> None:
    first, last = (table.read(role, table.index(role), TYPES["pos"]) for role in ("start", "end"))
    table.refuse(
        first.is_null() | last.is_null(),
        table.index("start"),
        "a position is missing",
        "Fill it in",
    )
    table.refuse(last < first, table.index("end"), "{} is before the start", "Correct it")
    # PURPLE's estimates are not whole numbers, and can fall just below 0.
    total, major, minor = (
        pl.lit(
            table.read(role, table.index(role), NUMBER) if table.has(role) else None, pl.Float64
        ).clip(0)
        for role in ("total_cn", "major_cn", "minor_cn")
    )
    # With only a total, one copy is the minor allele's if there are two or more.
    minor = pl.coalesce(minor, total - major, (total >= 1.5).cast(pl.Float64))
    samples = sample_rows(table, batch)
    batch.add(
        "samples",
        samples.unique(["source", "patient", "sample"], keep="first", maintain_order=True),
    )
    batch.add(
        "segments",
        samples.select(
            "source",
            "line",
            "patient",
            "sample",
            table.frame("chr")["chr"],
            first=first + (table.layout.format.name == "cnvkit"),  # its starts count from 0
            last=last,
            major_cn=pl.coalesce(major, total - minor),
            minor_cn=minor,
        ),
    )


def assemble_segments(batch: Batch) -> None:
    """One row for each file and sample, since one segmentation replaces another as a whole."""
    owner = ["source", "patient", "sample"]
    spans = batch["segments"].unique(pl.exclude("line")).sort(*owner, "chr", "first", "line")
    overlaps = pl.col("first") < pl.col("last").shift().over(*owner, "chr")
    for row in spans.filter(overlaps).head(1).to_dicts():
        raise batch.error(
            row,
            "start",
            "this segment overlaps another",
            "Give one sample in a file, or name each row's",
        )
    batch["segments"] = spans.group_by(owner, maintain_order=True).agg(
        pl.col("line").min(), spans=pl.struct("chr", "first", "last", "major_cn", "minor_cn")
    )
