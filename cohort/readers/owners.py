"""The patient of a file that names none, where another file of the same import tells."""

import polars as pl

from cohort.readers.batch import Batch, Part
from cohort.readers.table import Source


def find_owners(batch: Batch) -> None:
    """MAFs and segments follow their samples, and PyClone's output follows its input."""
    if "samples" not in batch:
        return
    _correct_timelines(batch)
    if batch.options.patient:
        return
    nameless = [source for source in batch.sources if source.layout.column_name("patient") is None]
    following = [
        s
        for s in nameless
        if s.layout.format.name == "maf" or s.layout.format.content == "segments"
    ]
    if following:
        _follow_samples(batch, following)
    for source in nameless:
        if source.layout.format.name in ("pyclone", "pyclone-vi") and "variants" in batch:
            _follow_input(batch, source)


def _correct_timelines(batch: Batch) -> None:
    """In a cBioPortal study a sample's id is unique, and the clinical file says whose it is."""
    timeline, clinical = (
        pl.col("source").is_in([s.index for s in batch.sources if s.layout.format.name == name])
        for name in ("cbioportal-timeline", "cbioportal-samples")
    )
    samples, owner = batch["samples"], _owner(batch, clinical)
    for row in (
        samples.with_columns(owner=owner).filter(timeline, pl.col("patient") != owner).to_dicts()
    ):
        batch.note(
            row["source"],
            f"line {row['line']} gives {row['sample']} to {row['patient']}, but the clinical "
            f"file gives it to {row['owner']}, and that stands",
        )
    batch["samples"] = samples.with_columns(
        patient=pl.when(timeline).then(owner).otherwise("patient")
    )


def _owner(batch: Batch, telling: pl.Expr) -> pl.Expr:
    """The one patient that these rows of the samples give a row's sample, else the row's own."""
    known = batch["samples"].filter(telling).select("sample", "patient").unique()
    owners = dict(known.filter(pl.col("sample").is_unique()).rows())
    return pl.col("sample").replace_strict(
        owners, default=pl.col("patient"), return_dtype=pl.String
    )


def _follow_samples(batch: Batch, sources: list[Source]) -> None:
    follows = pl.col("source").is_in([source.index for source in sources])
    _reassign(batch, follows, _owner(batch, ~follows))
    described = batch["samples"].filter(~follows)["patient"]
    for source in sources:
        left = (
            batch["samples"]
            .filter(source=source.index, patient=source.patient)["sample"]
            .n_unique()
        )
        if left > 1 and source.patient not in described:
            batch.note(
                source.index,
                f"its {left} samples were taken as one patient, {source.patient}. If they are not, "
                "import it together with a sheet of patient and sample",
            )


def _follow_input(batch: Batch, output: Source) -> None:
    inputs = [
        source.index for source in batch.sources if source.layout.format.name == "pyclone-input"
    ]
    ids = batch["variants"].filter(source=output.index)["variant"].unique()
    shared = batch["variants"].filter(
        pl.col("source").is_in(inputs), pl.col("variant").is_in(ids.implode())
    )
    holders = shared.group_by("patient").agg(pl.col("variant").n_unique()).filter(variant=len(ids))
    if len(holders) == 1:
        _reassign(batch, pl.col("source") == output.index, pl.lit(holders["patient"][0]))


def _reassign(batch: Batch, rows: pl.Expr, patient: pl.Expr) -> None:
    parts: tuple[Part, ...] = ("samples", "variants", "segments")
    for part in parts:
        if part in batch and len(batch[part].filter(rows)):
            batch[part] = batch[part].with_columns(
                patient=pl.when(rows).then(patient).otherwise("patient")
            )
