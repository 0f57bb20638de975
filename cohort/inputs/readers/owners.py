"""The patient of a file that names none, where its folder or another file of the import tells."""

from collections.abc import Mapping

import polars as pl

from cohort.inputs.readers.batch import Batch, Part
from cohort.inputs.readers.formats import CALLERS
from cohort.inputs.readers.pipelines import Placed
from cohort.inputs.readers.table import Source
from cohort.model.errors import InputError
from cohort.model.phrases import listed

_OWNED: tuple[Part, ...] = ("samples", "variants", "filtered_calls", "segments")


def name_samples(batch: Batch, placed: Mapping[int, Placed]) -> None:
    """sarek calls a tumor `T_vs_N.tumour` in ASCAT's file, and `P_T` in Mutect2's."""
    if "samples" not in batch:
        return
    names = batch["samples"].group_by("source").agg(pl.col("sample").unique())
    renamed = {}
    for index, samples in names.filter(pl.col("source").is_in(list(placed))).sort("source").rows():
        file, stem = placed[index], batch.sources[index].stem
        if file.sample and len(samples) == 1:
            [own] = samples
            is_sareks = own == stem or own.endswith((f"_{file.sample}", ".tumour"))
            if own != file.sample and (file.patient or is_sareks):
                renamed[f"{index} {own}"] = file.sample
                if not file.patient:
                    batch.note(
                        index, f"its name is nf-core/sarek's, so {own} is sample {file.sample}"
                    )
        elif file.patient:
            renamed |= {f"{index} {own}": own.removeprefix(f"{file.patient}_") for own in samples}
    for part in _OWNED if renamed else ():
        if part in batch and "sample" in batch[part]:
            batch[part] = batch[part].with_columns(
                sample=pl.format("{} {}", "source", "sample").replace_strict(
                    renamed, default=pl.col("sample"), return_dtype=pl.String
                )
            )


def find_owners(batch: Batch, owned: set[int]) -> None:
    """Calls, segments and sheets follow their samples. PyClone's output follows its input."""
    if "samples" not in batch:
        return
    _correct_timelines(batch)
    nameless = [source for source in batch.sources if source.layout.column_name("patient") is None]
    nameless = [source for source in nameless if source.index not in owned]
    if not batch.options.patient:
        calls = [s for s in nameless if s.layout.format.name in CALLERS]
        segments = [s for s in nameless if s.layout.format.content == "segments"]
        sheets = [s for s in nameless if s.layout.format.content == "samples"]
        _follow_samples(batch, calls, untold=calls + segments + sheets)
        _follow_samples(batch, segments, untold=segments + sheets)
        _follow_samples(batch, sheets, untold=sheets)
        for source in nameless:
            if source.layout.format.name in ("pyclone", "pyclone-vi") and "variants" in batch:
                _follow_input(batch, source)
        _note_stems(batch, [s for s in nameless if s.layout.format.name not in CALLERS])
    _refuse_namesakes(batch, nameless)


def _note_stems(batch: Batch, sources: list[Source]) -> None:
    """Files named for visits would otherwise become patients unnoticed."""
    indexes = [source.index for source in sources if source.layout.format.content == "measurements"]
    kept = set(batch["samples"].filter(pl.col("source").is_in(indexes))["patient"])
    if names := sorted(kept & {source.patient for source in sources}):
        batch.notes.append(
            f"With no patient column or --patient, a file's name is its patient: {listed(names, 5)}"
        )


def _refuse_namesakes(batch: Batch, nameless: list[Source]) -> None:
    """Files of one name in two folders, or two sheets, may be different patients or samples."""
    measured = {s.index: s for s in nameless if s.layout.format.content == "measurements"}
    if len({source.stem for source in measured.values()}) == len(measured):
        return
    seen: dict[tuple[str, str], Source] = {}
    for row in (
        batch["samples"].filter(pl.col("source").is_in(list(measured))).iter_rows(named=True)
    ):
        source = measured[row["source"]]
        first = seen.setdefault((row["patient"], row["sample"]), source)
        is_guess = row["sample"] == source.stem or (
            row["patient"] == source.stem and not batch.options.patient
        )
        is_namesake = first.path.name == source.path.name or source.path.name.endswith("]")
        if is_guess and is_namesake and first is not source:
            raise InputError(
                source.path,
                f"only its file name makes it sample {row['sample']} of {row['patient']}, "
                f"as {first.path} is too",
                "Import them one by one with --patient and --sample, or add those columns",
            )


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


def _follow_samples(batch: Batch, sources: list[Source], untold: list[Source]) -> None:
    """A file whose stem is a patient of the other files stays theirs."""
    telling = ~pl.col("source").is_in([source.index for source in untold])
    named = set(batch["samples"].filter(telling)["patient"]) if sources else set()
    sources = [source for source in sources if source.patient not in named]
    if not sources:
        return
    follows = pl.col("source").is_in([source.index for source in sources])
    _reassign(batch, follows, _owner(batch, telling))
    left = (
        batch["samples"]
        .filter(follows)
        .group_by("source", "patient")
        .agg(pl.col("sample").n_unique())
    )
    for index, patient, n_samples in left.sort("source").rows():
        source = batch.sources[index]
        if patient == source.patient and (n_samples > 1 or source.layout.format.name != "vcf"):
            batch.note(
                index,
                f"it names no patient, so its samples ({n_samples}) went to {patient}. If that is "
                "wrong, give --patient, or import it together with a sheet of patient and sample",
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
    for part in _OWNED:
        if part in batch and len(batch[part].filter(rows)):
            batch[part] = batch[part].with_columns(
                patient=pl.when(rows).then(patient).otherwise("patient")
            )
