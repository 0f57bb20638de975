"""Frames as TSV and CSV text."""

import re
from collections.abc import Iterator

import polars as pl

_FORMULA = r"^([=+@]|-.)"
_ROWS = 100_000  # in one piece of text


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists and other nested values become text, which a cell can hold."""
    flat = []
    for column in frame:
        if column.dtype == pl.List(pl.String):
            column = column.list.join(", ")
        elif column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            texts = [None if value is None else str(value) for value in column.to_list()]
            column = pl.Series(column.name, texts, pl.String)
        flat.append(column)
    return pl.DataFrame(flat)


def delimited(frame: pl.DataFrame, separator: str) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `import` removes."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & text.cast(pl.Float64, strict=False).is_null()
    for start in range(0, max(len(frame), 1), _ROWS):
        safe = as_text(frame.slice(start, _ROWS)).with_columns(
            pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
        )
        safe = safe.rename(lambda name: f"'{name}" if re.match(_FORMULA, name) else name)
        yield safe.write_csv(separator=separator, include_header=start == 0)
