"""Samples that go by a date: in a column's header, in a date column, or as the sample's name."""

import re
from dataclasses import replace

import polars as pl

from cohort.inputs.readers.cells import DATE, MATERIALS
from cohort.inputs.readers.formats import plain
from cohort.inputs.readers.options import Options
from cohort.inputs.readers.table import Table

_ISO_DATE = r"^\d{4}-\d\d-\d\d$"
_NO_COLUMN = -1


def name_by_date(samples: pl.DataFrame, table: Table, options: Options) -> pl.DataFrame:
    """Fill in the name of a long table's samples from their date, or the date from their name."""
    if table.has("sample") or options.sample:
        if "date" in samples or "day" in samples:
            return samples
        name = pl.col("sample")
        date = pl.when(name.str.contains(_ISO_DATE)).then(name).str.to_date("%F", strict=False)
        return samples.with_columns(date=date)
    if table.has("date"):
        cause = "the date is missing, and no column names the sample"
        table.refuse(samples["date"].is_null(), table.index("date"), cause, "Fill it in")
    return samples.with_columns(sample=_name(samples))


def header_samples(table: Table) -> list[pl.DataFrame]:
    """For each group of columns in a wide table, each file's `sample`, `date` and `material`."""
    schema = {"source": pl.UInt32, "line": pl.UInt32, "slot": pl.UInt32}
    schema_of_text = dict.fromkeys(("sample", str(_NO_COLUMN), "material"), pl.String)
    headers = pl.DataFrame(
        [
            (index, source.layout.header_line, slot, *_parts(name))
            for index, source in table.sources.items()
            for slot, name in enumerate(source.layout.samples)
        ],
        schema | schema_of_text,
        orient="row",
    )
    if headers[str(_NO_COLUMN)].is_null().all():
        return headers.select("source", "slot", "sample").partition_by("slot", include_key=False)
    headers = headers.with_columns(date=replace(table, cells=headers).dates(_NO_COLUMN))
    return headers.select(
        "source", "slot", "date", "material", sample=pl.coalesce("sample", _name(headers))
    ).partition_by("slot", include_key=False)


def _name(samples: pl.DataFrame) -> pl.Expr:
    parts = [pl.col(role).cast(pl.String) for role in ("date", "material") if role in samples]
    return pl.concat_str(parts, separator="_", ignore_nulls=True)


def _parts(header: str) -> tuple[str | None, str | None, str | None]:
    """A header's name, date and material. It is no name if it holds only the other two."""
    found = DATE.search(header)
    if not found:
        return header, None, None
    rest = header.replace(found[0], " ")
    if plain(rest) in MATERIALS or plain(rest) in ("", "x"):  # R puts an X before a digit
        return None, found["day"], MATERIALS.get(plain(rest))
    words = (MATERIALS.get(plain(word)) for word in re.split(r"[\W_]+", rest))
    return header, found["day"], next(filter(None, words), None)
