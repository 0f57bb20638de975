"""Readers for the sheets that describe samples, patients and treatments."""

import re

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import DAY, NAME, NUMBER
from cohort.inputs.readers.formats import LEVELS, SAMPLE_ROLES, plain
from cohort.inputs.readers.remedies import name_the_columns
from cohort.inputs.readers.table import Table


def read_samples(table: Table, batch: Batch) -> None:
    distinct, keys = table.distinct(("patient", "sample"))
    if table.layout.other_columns and len(distinct.cells) * 2 <= len(keys):
        header = table.layout.header
        unused = [header[index] for index in table.layout.other_columns]
        needs = [LEVELS] if "gene" in map(plain, unused) else ["variant|chr+pos", LEVELS]
        table.refuse(
            ~keys.is_first_distinct(),
            None,
            "samples repeat as in a table of measurements, but its columns are not all known",
            name_the_columns(needs, (), header, unused),
        )
    batch.add("samples", sample_rows(table, batch))


def sample_rows(table: Table, batch: Batch) -> pl.DataFrame:
    """The samples of a sample sheet, or of a table of measurements."""
    samples = _with_numeric_ploidy(table, batch).frame("sample", optional=SAMPLE_ROLES)
    if not table.has("sample"):
        samples = samples.with_columns(sample=pl.lit(batch.options.sample, pl.String))
    if table.has("calls_only"):  # a no is kept apart, so that it clashes with nothing
        samples = samples.with_columns(
            pl.when("calls_only").then("calls_only"),
            denies_calls_only=pl.when(~pl.col("calls_only")).then(True),
        )
    if table.has("vaf_limit"):
        samples = samples.with_columns(limit_has_sign=table.text("vaf_limit").str.ends_with("%"))
    if batch.options.date:
        given = [pl.col("date")] if table.has("date") else []
        samples = samples.with_columns(date=pl.coalesce(*given, pl.lit(batch.options.date)))
    return samples


def _with_numeric_ploidy(table: Table, batch: Batch) -> Table:
    """A `ploidy` column of words, such as diploid and aneuploid, is another thing."""
    if not table.has("ploidy") or "ploidy" in batch.options.columns:
        return table
    cells = table.cells.select(
        "source", text=table.text("ploidy"), is_read=table.can_read("ploidy")
    )
    is_words = ~pl.col("text").str.contains(r"^[-+.,\d]*\d$").any().over("source")
    for source in cells.filter(is_words, ~pl.col("is_read"))["source"].unique().sort():
        batch.note(source, "ploidy is not used, since it holds no numbers")
    return table.with_roles(ploidy=cells.select(pl.when(~is_words).then("text")).to_series())


def read_patients(table: Table, batch: Batch) -> None:
    patients = table.frame()
    nothing = pl.lit(None, pl.String)
    batch.add("attributes", patients.with_columns(attribute=nothing, value=nothing))
    for index in table.layout.other_columns:
        names = {i: _attribute(source.layout.header[index]) for i, source in table.sources.items()}
        values = table.read("value", index, NAME)
        if any(name.endswith("_months") for name in names.values()):
            values = table.read("value", index, NUMBER).cast(pl.String).str.strip_suffix(".0")
        elif any(name.endswith("_status") for name in names.values()):
            # The digit counts, whatever follows it: one public study has `0:Deceased` for censored.
            values = values.str.replace(r"^([01])(:.*|[.,]0)$", "$1")
        elif values.str.contains(r"^-?\d+(,\d+)?$").all():  # numbers, with decimal commas if any
            table.read("value", index, NUMBER)
            values = values.str.replace(",", ".", literal=True)
        attribute = pl.col("source").replace_strict(names, return_dtype=pl.String)
        batch.add("attributes", patients.with_columns(values, attribute=attribute))


def _attribute(column: str) -> str:
    return re.sub(r"[\W_]+", "_", column).strip("_").lower() or column


def read_treatments(table: Table, batch: Batch) -> None:
    """A start or an end is a date, or a day on the scale of the patient's samples."""
    treatments = table.frame("treatment")
    for role in filter(table.has, ("start", "end")):
        index = table.index(role)
        cells = table.text(role)
        is_day = cells.str.contains(r"(?i)^-?\d{1,5}([.,]\d+)?(e[-+]?\d+)?$")
        days = table.with_roles(**{role: cells.set(~is_day, "")}).read(role, index, DAY)
        treatments = treatments.with_columns(
            days.alias(f"{role}_day"),
            table.dates(index, among=~is_day).alias(f"{role}_date"),
        )
    undated = treatments["start_day"].is_null() & treatments["start_date"].is_null()
    table.refuse(undated, table.index("start"), "the start is missing", "Give a date or a day")
    if table.has("end"):
        early = [
            treatments[f"end_{unit}"] < treatments[f"start_{unit}"] for unit in ("day", "date")
        ]
        table.refuse(
            early[0] | early[1], table.index("end"), "{} is before the start", "Correct it"
        )
    batch.add("treatments", treatments)
