"""What users record about patients."""

import polars as pl


def strays(column: pl.Series) -> list[str]:
    """The few values, such as >89, that keep an attribute of many different numbers as text."""
    values = column.drop_nulls()
    is_text = values.cast(pl.Float64, strict=False).is_null()
    is_numeric = 4 * is_text.sum() <= len(values) and values.filter(~is_text).n_unique() > 5
    return sorted(set(values.filter(is_text))) if is_numeric else []
