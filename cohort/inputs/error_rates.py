"""Whether an `error_rate` in a table of measurements is its sample's, or its row's own."""

import polars as pl

from cohort.inputs.readers.batch import Batch

_SAMPLE = ["patient", "sample"]


def gives_error_rates(batch: Batch) -> bool:
    return "measurements" in batch and "error_rate" in batch["samples"]


def place_error_rates(batch: Batch, stored_by_site: pl.DataFrame | None = None) -> None:
    """Move the rates of a sample to its measurements, if they differ between its rows in a file.

    `stored_by_site` is the patient and sample of those that already have rates by variant. A later
    file's rates join these, even if it has one row. A sample sheet's rate is always the sample's.
    """
    samples, rate = batch["samples"], pl.col("error_rate")
    of_measurements = samples.filter(pl.col("key").is_not_null(), rate.is_not_null())
    by_site = of_measurements.filter(rate.n_unique().over("source", *_SAMPLE) > 1).select(_SAMPLE)
    if stored_by_site is not None:
        by_site = pl.concat([by_site, stored_by_site])
    moved = of_measurements.join(by_site, _SAMPLE, "semi").unique("key")
    if moved.is_empty():
        return

    # Rows that differ in their rate have different sample keys, so the key tells the rate.
    measurements = batch["measurements"]
    own_rate = pl.col("sample_key").replace_strict(moved["key"], moved["error_rate"], default=None)
    stated = ["site_error_rate"] if "site_error_rate" in measurements else []
    batch["measurements"] = measurements.with_columns(
        site_error_rate=pl.coalesce(*stated, own_rate)
    )
    is_moved = pl.col("key").is_in(moved["key"].implode()).fill_null(False)
    batch["samples"] = samples.with_columns(pl.when(~is_moved).then(rate))
