"""The reader for copy-number segments.

A span has each allele's copies, or else a log2 ratio. Copies are averages over the tumor cells,
unless the span has a `cell_share`. That needs the purity, so `join_segments.sql` applies it.
"""

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import NUMBER, TYPES, CellType
from cohort.inputs.readers.overlaps import without_overlaps
from cohort.inputs.readers.sheets import sample_rows
from cohort.inputs.readers.table import Table

_SPAN = ("chr", "first", "last", "major_cn", "minor_cn", "cell_share", "log2_ratio")

# Working choices. A genome's log2 ratios center on 0, plain ratios on 1 and copies on 2.
_SEGMENTS_OF_A_GENOME = 20
_HIGHEST_MEDIAN_RATIO = 0.8


def read_segments(table: Table, batch: Batch) -> None:
    first, last = (table.read(role, table.index(role), TYPES["pos"]) for role in ("start", "end"))
    table.refuse(
        first.is_null() | last.is_null(),
        table.index("start"),
        "a position is missing",
        "Fill it in",
    )
    table.refuse(last < first, table.index("end"), "{} is before the start", "Correct it")
    major, minor = _mean_of_states(table, *_allele_copies(table))
    is_altered = (major != 1) | (minor != 1)
    cell_share = _values(table, "cell_share")  # FACETS writes 1 where it has no estimate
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
            major_cn=major,
            minor_cn=minor,
            cell_share=pl.when(is_altered, cell_share < 1).then(cell_share),
            log2_ratio=pl.when(major.is_null()).then(_log2_ratios(table)),
        ),
    )


def _values(table: Table, role: str, kind: CellType | None = None) -> pl.Expr:
    """A role's numbers, which are all missing if it has no column."""
    values = table.read(role, table.index(role), kind) if table.has(role) else None
    return pl.lit(values, pl.Float64)


def _amounts(table: Table, role: str) -> pl.Expr:
    """Fitted copies and shares can fall just below 0."""
    return _values(table, role, NUMBER).clip(0)


def _allele_copies(table: Table) -> tuple[pl.Expr, pl.Expr]:
    """Major and minor. With only a total, one copy is the minor allele's if there are two."""
    total, major, minor = (_amounts(table, role) for role in ("total_cn", "major_cn", "minor_cn"))
    minor = pl.coalesce(minor, total - major, (total >= 1.5).cast(pl.Float64))
    return pl.coalesce(major, total - minor), minor


def _mean_of_states(table: Table, major: pl.Expr, minor: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Battenberg gives a subclonal segment two states, each in a share of the tumor cells."""
    if not table.has("second_major"):
        return major, minor
    first_share = _amounts(table, "first_share")
    second_share = pl.coalesce(_amounts(table, "second_share"), 1 - first_share).clip(0, 1)
    mean_major = major + second_share * (_amounts(table, "second_major") - major)
    mean_minor = minor + second_share * (_amounts(table, "second_minor") - minor)
    return pl.coalesce(mean_major, major), pl.coalesce(mean_minor, minor)


def _log2_ratios(table: Table) -> pl.Expr:
    """A file that gives copies needs no ratios, so they cannot be the cause of its refusal."""
    if table.has("total_cn") or table.has("major_cn"):
        return pl.lit(None, pl.Float64)
    table.refuse(
        table.per_source(lambda source: source.path.name).str.contains(r"(?i)\.cnr(\.gz)?$"),
        None,
        "a .cnr file holds CNVkit's bins, which are too noisy to stand for segments",
        "Import the .cns file that `cnvkit segment` makes of it",
    )
    return _values(table, "log2_ratio")


def assemble_segments(batch: Batch) -> None:
    """One row for each file and sample, since one segmentation replaces another as a whole."""
    owner = ["source", "patient", "sample"]
    spans = batch["segments"].unique(pl.exclude("line")).sort(*owner, "chr", "first", "line")
    spans = without_overlaps(spans, batch)
    _check_scale(spans, batch)
    batch["segments"] = spans.group_by(owner, maintain_order=True).agg(
        pl.col("line").min(), spans=pl.struct(_SPAN)
    )


def _check_scale(spans: pl.DataFrame, batch: Batch) -> None:
    """Some tools write copies or plain ratios under the name of a log2 ratio."""
    ratio = pl.col("log2_ratio")
    files = spans.group_by("source", maintain_order=True).agg(
        pl.col("line").min(), n=ratio.count(), lowest=ratio.min(), median=ratio.median()
    )
    unlogged = files.filter(
        pl.col("n") >= _SEGMENTS_OF_A_GENOME,
        pl.col("lowest") >= 0,
        pl.col("median") > _HIGHEST_MEDIAN_RATIO,
    )
    for file in unlogged.head(1).to_dicts():
        raise batch.error(
            file,
            "log2_ratio",
            f"these are no log2 ratios: none is below 0, and their median is {file['median']:g}",
            "Take their log2, or name a column of copies with --column total_cn=NAME",
        )
