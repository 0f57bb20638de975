"""What only a whole file can settle: its units, and whether its read counts are possible."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from cohort.inputs.readers.batch import Batch, Part
from cohort.model.errors import InputError

IMPOSSIBLE_SHARE = 0.01
"""More impossible counts than this share of a file's rows means mixed-up columns."""

_LARGEST_FRACTION = {"vaf": 1, "ccf": 10, "purity": 1}  # noise and copy number push a CCF past 1


def drop_impossible_counts(batch: Batch) -> None:
    """Keep a few rows with more variant reads than depth as not measured. Refuse many."""
    measurements = batch["measurements"]
    if not {"alt_reads", "total_reads"} <= set(measurements.columns):
        return
    is_impossible = pl.col("alt_reads") > pl.col("total_reads")
    impossible = measurements.filter(is_impossible).sort("source", "line")
    if impossible.is_empty():
        return
    for (source,), rows in impossible.group_by("source", maintain_order=True):
        first, size = rows.row(0, named=True), (measurements["source"] == source).sum()
        if len(rows) > IMPOSSIBLE_SHARE * size:
            alt, total = (batch.column_name(first, role) for role in ("alt_reads", "total_reads"))
            cause = (
                f"{alt} is above {total} ({first['alt_reads']} > {first['total_reads']}) "
                f"in {len(rows):,} of {size:,} measurements"
            )
            remedy = (
                f"If they are swapped, add --column alt_reads={total} --column total_reads={alt}"
            )
            raise batch.error(first, "alt_reads", cause, remedy)
        reason = "more variant reads than depth, so stored as not measured"
        batch.sources[source].left_out += [(line, reason) for line in rows["line"].unique()]
    levels = pl.col(r"^(alt_reads|total_reads|vaf|ccf|ccf_sd)$")
    batch["measurements"] = measurements.with_columns(
        pl.when(~is_impossible.fill_null(False)).then(levels)
    )


def settle_units(batch: Batch) -> None:
    """Turn VAF, CCF and purity into fractions, or refuse a file whose unit is open."""
    if "measurements" in batch:
        _convert(batch, "measurements", "vaf")
        _convert(batch, "measurements", "ccf", "ccf_sd")
    if "samples" in batch:
        _convert(batch, "samples", "purity")


def _convert(batch: Batch, part: Part, role: str, *followers: str) -> None:
    frame = batch[part]
    if role not in frame:
        return
    value, known = pl.col(role), pl.lit(None, pl.Float64)
    if role == "ccf" and "vaf" in frame:
        known = pl.col("vaf")
    if {"alt_reads", "total_reads"} <= set(frame.columns):
        counted = pl.col("alt_reads") / pl.col("total_reads").replace(0, None)
        known = pl.coalesce(counted, known)
    files = (
        frame.lazy()
        .select("source", value, known=known)
        .filter(value.is_not_null())
        .group_by("source")
        .agg(
            largest=value.max(),
            smallest=value.filter(value > 0).min(),
            stated=value.filter(pl.col("known").is_not_null()).sum(),
            known=pl.col("known").sum(),
        )
        .sort("source")
        .collect()
    )
    for file in files.iter_rows(named=True):
        batch.sources[file["source"]].units[role] = _unit(batch, role, file)
    in_percent = pl.col("source").is_in(
        [s.index for s in batch.sources if s.units.get(role) == "percent"]
    )
    # Rounding makes 41.72 percent the very number that 0.4172 is.
    frame = frame.with_columns(
        (pl.col(name) / pl.when(in_percent).then(100).otherwise(1)).round(12)
        for name in (role, *followers)
        if name in frame
    )
    for row in frame.filter(value > (100 if role == "ccf" else 1)).head(1).iter_rows(named=True):
        unit = batch.sources[row["source"]].units[role]
        stated = row[role] * (100 if unit == "percent" else 1)
        remedy = "Correct it" if unit == "percent" else "Correct it, or give --units percent"
        raise batch.error(row, role, f"{stated:g} is too large for a {role} as a {unit}", remedy)
    batch[part] = frame


def _unit(batch: Batch, role: str, file: Mapping[str, Any]) -> str:
    source, asked = batch.sources[file["source"]], batch.options.units
    too_large = file["largest"] > _LARGEST_FRACTION[role]
    if role == "purity":
        if too_large and file["smallest"] < 1:
            cause = f"purity runs from {file['smallest']:g} to {file['largest']:g}, in no one unit"
            column = source.layout.column_name(role)
            raise InputError(source.path, cause, "Write fractions, or % signs", None, column)
        return "percent" if too_large else "fraction"
    ratio = file["stated"] / file["known"] if file["stated"] and file["known"] else None
    proven = None
    if role in source.percent_signs:
        proven = "percent"
    elif role == "vaf" and ratio:
        proven = "percent" if ratio > 10 else "fraction"
    elif role == "ccf" and too_large:
        proven = "percent"
    elif role == "ccf" and ratio and ratio < 50:  # as a percentage it would be far below the VAF
        proven = "fraction"
    if role == "vaf" and proven and asked and proven != asked:
        cause = f"--units is {asked}, but the file's own counts or % signs show a VAF as a {proven}"
        raise InputError(source.path, cause, "Leave --units out")
    unit = proven or asked or source.layout.format.units or source.units.get("vaf")
    if unit is None and not too_large and file["largest"] > 0:
        sample = next(iter(source.layout.samples), None)
        raise InputError(
            source.path,
            f"the largest {role} is stored as {file['largest']:g}, and no counts settle its unit",
            f"Add --units fraction if that means {100 * file['largest']:g}%, or --units percent",
            source.layout.header_line,
            source.layout.column_name(role, sample),
        )
    return unit or ("percent" if too_large else "fraction")
