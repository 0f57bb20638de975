"""Input for DPClust and PyClone, which take a file for each sample and name none inside it."""

import re
from pathlib import Path

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import NUMBER, clean_name
from cohort.inputs.readers.table import Source, Table

_FORMATS = ("dpclust", "pyclone-input")
_DPCLUST_ENDING = re.compile(r"(?<=.)_(allDirichletProcessInfo|dp_input)$")
_HIGHEST_CCF = 10  # above this, a file's CCFs would be taken for percentages
_SHARED_BY_ONE_PATIENT = 0.5  # of each file's variants, a working choice


def with_sample(table: Table, batch: Batch) -> Table:
    """The sample is the file's name, unless a column or `--sample` gives it."""
    if table.has("sample") or batch.options.sample:
        return table
    if table.has("variant"):
        table.refuse(
            ~table.distinct(("patient", "variant"))[1].is_first_distinct(),
            table.index("variant"),
            "{} repeats, but no column names the sample",
            "Name that column with --column sample=NAME, or remove the repeat",
        )
    return table.with_roles(sample=table.per_source(lambda s: _DPCLUST_ENDING.sub("", s.stem)))


def dpclust(table: Table, batch: Batch) -> Table:
    """Copies are Battenberg's one or two states. A CCF is infinite where the tumor has no copy."""
    ccf = table.text("ccf")
    is_unbounded = (ccf.cast(pl.Float64, strict=False) > _HIGHEST_CCF).fill_null(False)
    if table.has("ccf"):
        table = table.with_roles(ccf=ccf.set(is_unbounded, ""))
    if all(map(table.has, ("major_cn", "minor_cn", "second_major", "second_minor", "share"))):
        share = table.read("share", table.index("share"), NUMBER).clip(0, 1)
        for role, second_role in (("major_cn", "second_major"), ("minor_cn", "second_minor")):
            first, second = (table.read(r, table.index(r), NUMBER) for r in (role, second_role))
            mean = (first + share * (second - first)).fill_null(first).clip(0)
            table = table.with_roles(**{role: mean.cast(pl.String).fill_null("")})
    return with_sample(table, batch)


def join_folders(batch: Batch) -> None:
    """Such files of one folder are one patient, named after it, if they list the same variants."""
    if batch.options.patient or batch.options.sample or "variants" not in batch:
        return
    folders: dict[Path, list[int]] = {}
    for source in filter(_names_nobody, batch.sources):
        folders.setdefault(source.path.absolute().parent, []).append(source.index)
    for folder, sources in folders.items():
        is_inside = pl.col("source").is_in(sources)
        if len(sources) > 1 and _share_variants(batch["variants"].filter(is_inside)):
            name = clean_name(folder.resolve().name)
            patient = pl.when(is_inside).then(pl.lit(name)).otherwise("patient")
            batch["samples"] = batch["samples"].with_columns(patient=patient)
            batch["variants"] = batch["variants"].with_columns(patient=patient)
            batch.notes.append(
                f"{folder}: {len(sources)} files list the same variants, so they are samples of "
                f"one patient, {name}. Give --patient for another name"
            )


def _names_nobody(source: Source) -> bool:
    layout = source.layout
    return layout.format.name in _FORMATS and not {"patient", "sample"} & set(dict(layout.columns))


def _share_variants(variants: pl.DataFrame) -> bool:
    identity = [name for name in ("variant", "chr", "pos") if name in variants]
    in_all = pl.col("source").n_unique().over(identity) == variants["source"].n_unique()
    shares = variants.with_columns(in_all=in_all).group_by("source").agg(pl.col("in_all").mean())
    return len(shares) > 1 and (shares["in_all"] > _SHARED_BY_ONE_PATIENT).all()
