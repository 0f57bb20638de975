"""A grouping's options, and the patients that it takes in."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import polars as pl

from cohort.db.store import Connection, query
from cohort.model.errors import UsageError, unknown
from cohort.model.tree import Kind, Lengths, Method


@dataclass(frozen=True)
class Grouping:
    name: str
    trees: Kind = "clonal"
    k: int | None = None
    where: str | None = None
    method: Method = "ward"
    lengths: Lengths = "linear"

    def __post_init__(self) -> None:
        for what, value, known in (
            ("kind of tree", self.trees, Kind),
            ("method", self.method, Method),
            ("kind of lengths", self.lengths, Lengths),
        ):
            if value not in get_args(known):
                raise unknown(what, value, get_args(known))
        if not self.name.strip():
            raise UsageError("Give the grouping a name.")
        if (self.k or 0) < 0:
            raise UsageError("k must be 1 or more, or 0 to let the gap statistic choose.")


def stored(db: Connection) -> dict[str, Grouping]:
    rows = db.rows("SELECT name, trees, k, filter, method, lengths FROM groupings ORDER BY name")
    return {row[0]: Grouping(*row) for row in rows}


def named(db: Connection, name: str) -> Grouping:
    if not (known := stored(db)):
        raise UsageError("There is no grouping yet. Run `cohort recluster`.")
    if name not in known:
        raise unknown("grouping", name, known)
    return known[name]


def remembered(db: Connection, name: str, **options: Any) -> Grouping:
    """The stored options, overridden by those given. A `k` of 0 or an empty `where` clears."""
    given: dict[str, Any] = {
        option: value or None for option, value in options.items() if value is not None
    }
    grouping = replace(stored(db).get(name, Grouping(name)), **given)
    if grouping.where:
        chosen(db, grouping.where)  # so that a mistake shows before the long work
    return grouping


def chosen(db: Connection, where: str) -> pl.DataFrame:
    """The patients that meet a condition on their attributes and `patient_status`."""
    patients = db.frame("FROM patient_status")
    known = attributes(db)
    db.register("candidates", known.join(patients, "patient", "right", suffix="_status"))
    try:
        return db.user_frame(f"SELECT patient FROM candidates WHERE {where}")
    except UsageError as error:
        hints = [
            f"{column.name} has text such as {odd[0]!r}, so use try_cast({column.name} AS DOUBLE)."
            for column in known
            if column.name in where.lower() and (odd := strays(column))
        ]
        raise UsageError("\n".join([*hints, str(error)])) from error


def read_entries(db: Connection, grouping: Grouping) -> pl.DataFrame:
    """The vectors of the patients in the table `chosen`."""
    return db.frame(query("grouping_vectors"), trees=grouping.trees, lengths=grouping.lengths)


def attributes(db: Connection) -> pl.DataFrame:
    """A column for each attribute, of numbers if all its values are."""
    wide = db.frame("FROM patient_attributes ORDER BY attribute").pivot(
        "attribute", index="patient", values="value"
    )
    numbers = (column.cast(pl.Float64, strict=False) for column in wide.drop("patient"))
    return wide.with_columns(
        column for column in numbers if column.null_count() == wide[column.name].null_count()
    )


def strays(column: pl.Series) -> list[str]:
    """The few values, such as >89, that keep an attribute of many different numbers as text."""
    values = column.drop_nulls()
    is_text = values.cast(pl.Float64, strict=False).is_null()
    is_numeric = 4 * is_text.sum() <= len(values) and values.filter(~is_text).n_unique() > 5
    return sorted(set(values.filter(is_text))) if is_numeric else []
