"""Frames as TSV and CSV text."""

import re

import polars as pl

_FORMULA = r"^([=+@]|-.)"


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


def delimited(frame: pl.DataFrame, separator: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `import` removes."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & text.cast(pl.Float64, strict=False).is_null()
    safe = as_text(frame).with_columns(
        pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    )
    safe = safe.rename(lambda name: f"'{name}" if re.match(_FORMULA, name) else name)
    return safe.write_csv(separator=separator)
