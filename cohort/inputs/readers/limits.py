"""A sample's `vaf_limit`: from its own column, or from VAFs such as `<0.1`."""

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import BELOW

_LEAST_PERCENT = 1  # no lab's limit is 100%, so a bare 1 is 1%
_LEAST_DOUBTFUL = 0.1  # a bare 0.1 may be 10%, and is as likely 0.1%


def split_bounds(cells: pl.Series, vaf: pl.Series) -> dict[str, pl.Series]:
    """Set apart the cells such as `<0.1`.

    One that shows its own unit becomes a VAF of 0 and a `bound`. Any other stays a VAF, marked
    `is_below`, until the file's unit is settled.
    """
    is_bound = cells.str.contains(BELOW) & (vaf > 0).fill_null(False)
    if not is_bound.any():
        return {}
    is_percent = is_bound & (vaf < 100) & (cells.str.contains("%") | (vaf >= _LEAST_PERCENT))
    return {
        "vaf": vaf.set(is_percent, 0),
        "bound": (vaf / 100).round(12).set(~is_percent, None),
        "is_below": is_bound & ~is_percent,
    }


def settle_limits(batch: Batch) -> None:
    """Turn `vaf_limit` into a fraction. The units of the files' VAFs must be settled by now.

    A limit is small in either unit, so each cell must settle its own.
    """
    if "vaf_limit" in batch["samples"]:
        _convert(batch)
    if "measurements" in batch and "is_below" in batch["measurements"]:
        _read_bounds(batch)


def _convert(batch: Batch) -> None:
    samples, limit, source = batch["samples"], pl.col("vaf_limit"), pl.col("source")
    exports = [s.index for s in batch.sources if s.layout.format.name == "export"]
    in_percent = [
        s.index for s in batch.sources if s.units.get("vaf", batch.options.units) == "percent"
    ]
    is_bare = ~pl.col("limit_has_sign")
    is_percent = ~is_bare | (limit >= _LEAST_PERCENT)
    is_beside_percent = source.is_in(in_percent) | (is_bare & is_percent).any().over("source")
    is_open = ~is_percent & (limit > 0) & (is_beside_percent | (limit >= _LEAST_DOUBTFUL))
    for row in samples.filter(is_open, ~source.is_in(exports)).head(1).to_dicts():
        stated = row["vaf_limit"]
        cause = f"a vaf_limit of {stated:g} may be {stated:g}% or {100 * stated:g}%"
        raise batch.error(row, "vaf_limit", cause, "Write it with a % sign")
    for row in samples.filter(limit >= 100).head(1).to_dicts():
        cause = f"{row['vaf_limit']:g}% is too large for the lowest VAF that a lab reports"
        raise batch.error(row, "vaf_limit", cause, "Correct it")
    fraction = pl.when(is_percent).then(limit / 100).otherwise(limit)
    batch["samples"] = samples.with_columns(vaf_limit=fraction.round(12))


def _read_bounds(batch: Batch) -> None:
    """`<0.1` is a negative. A sample's highest such bound is its limit, unless one is given."""
    measurements, samples = batch["measurements"], batch["samples"]
    own = pl.when("is_below").then("vaf").otherwise("bound")
    bounds = measurements.group_by("sample_key").agg(bound=own.max())
    bound = pl.col("key").replace_strict(bounds["sample_key"], bounds["bound"], default=None)
    given = [pl.col("vaf_limit")] if "vaf_limit" in samples else []
    limits = (limit.max().over("patient", "sample") for limit in (*given, bound))
    batch["samples"] = samples.with_columns(vaf_limit=pl.coalesce(*given, *limits))
    batch["measurements"] = measurements.with_columns(
        vaf=pl.when("is_below").then(0.0).otherwise("vaf")
    ).drop("is_below", "bound")
