"""One patient from a frame, by the readers that `import` uses but with nothing stored."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from cohort.inputs import readers
from cohort.inputs.error_rates import gives_error_rates, place_error_rates
from cohort.inputs.readers.options import Options
from cohort.model import patient as model
from cohort.model.errors import UsageError
from cohort.model.settings import Settings


def read_patient(
    frame: pl.DataFrame, options: Options, settings: Settings
) -> tuple[model.Patient, list[str]]:
    """The patient, and the names of their variants in order."""
    batch = readers.read_frame(frame, options)
    if "measurements" not in batch:
        raise UsageError("The frame holds no measurements of variants.")
    if (n_patients := batch["variants"]["patient"].n_unique()) > 1:
        raise UsageError(f"The frame holds {n_patients} patients. Give one at a time.")
    if gives_error_rates(batch):
        place_error_rates(batch)

    samples = batch["samples"].with_columns(sample_id=pl.col("sample").rank("dense"))
    variants = batch["variants"].with_columns(variant_id=pl.col("variant").rank("dense"))
    measurements = (
        batch["measurements"]
        .join(samples.select("sample_id", sample_key="key").unique(), "sample_key")
        .join(variants.select("variant_id", variant_key="key"), "variant_key")
    )
    samples = _merged(samples, ["sample_id"], model.SAMPLE_COLUMNS | {"date": pl.Date})
    variants = _merged(variants, ["variant_id"], model.VARIANT_COLUMNS)
    measurements = _merged(measurements, ["sample_id", "variant_id"], model.MEASUREMENT_COLUMNS)
    [patient] = model.from_tables(_as_sheet(samples), variants, measurements, {0: settings}, {})
    return patient, variants["variant"].sort().to_list()


def _merged(rows: pl.DataFrame, keys: list[str], columns: Mapping[str, Any]) -> pl.DataFrame:
    """A row for each key, with every column. Rows fill in what others lack, and may not differ."""
    given = [name for name in columns if name in rows]
    groups = rows.group_by(keys)
    counts = groups.agg(pl.col(given).drop_nulls().n_unique(), pl.col("line").max())
    for name in given:
        for line in counts.filter(pl.col(name) > 1)["line"].sort().head(1):
            raise UsageError(f"frame, line {line}: its {name} differs from an earlier line's.")
    merged = groups.agg(pl.col(given).drop_nulls().first())
    typed = (
        (pl.col(name) if name in given else pl.lit(None)).cast(kind).alias(name)
        for name, kind in columns.items()
    )
    return merged.select(*keys, *typed, patient_id=0)


def _as_sheet(samples: pl.DataFrame) -> pl.DataFrame:
    """With what the view `sample_sheet` fills in."""
    date, day = pl.col("date").cast(pl.Float64), pl.col("day")
    zero = pl.when(day.count() == 0).then(date.min()).otherwise((date - day.floor()).min())
    is_normal = pl.col("sample").str.to_lowercase().is_in(["normal", "germline"])
    return samples.with_columns(
        day=pl.coalesce(day, date - zero),
        material=pl.coalesce("material", pl.when(is_normal).then(pl.lit("normal"))),
        calls_only=pl.col("calls_only").fill_null(False),
    )
