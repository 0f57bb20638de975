"""An open database, and the queries that run on it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import TYPE_CHECKING, Any

import duckdb
import polars as pl

from cohort.model.errors import UsageError

if TYPE_CHECKING:
    from cohort.model.rows import Rows

SQL = files("cohort.sql")
_CONFIGURING = Lock()  # the readers in one process share their configuration


@cache
def query(name: str) -> str:
    """The text of a file in sql/queries, such as `api/tree`."""
    return (SQL / "queries" / f"{name}.sql").read_text("utf-8")


def queries(name: str) -> dict[str, str]:
    """The statements of a file in which each follows a line `-- name: NAME`."""
    _, *parts = re.split(r"(?m)^-- name: (\w+)$", query(name))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def of_patients(view: str, ids: Sequence[int]) -> str:
    """A query for some patients' rows. The range lets DuckDB skip the rest of a large table."""
    listed = ", ".join(map(str, ids))
    within = f"patient_id BETWEEN {min(ids)} AND {max(ids)}"
    return f"FROM {view} WHERE {within} AND patient_id IN ({listed})"


class _Stream:
    """Shows DuckDB only a frame's Arrow stream, which it reads without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


class Connection:
    """A keyword argument fills the parameter `$name`; a frame becomes the table `name`."""

    def __init__(self, raw: duckdb.DuckDBPyConnection) -> None:
        self._raw = raw
        self.discard = False
        """Set to end a write without storing any of it."""

    def run(self, sql: str, /, **arguments: Any) -> None:
        """One statement, or several."""
        with self._tables(arguments):
            for statement in self._raw.extract_statements(sql):
                self._raw.execute(statement, _parameters(statement, arguments)).complete()

    def rows(self, sql: str, /, **arguments: Any) -> list[tuple[Any, ...]]:
        [statement] = self._raw.extract_statements(sql)
        with self._tables(arguments):
            return self._raw.execute(statement, _parameters(statement, arguments)).fetchall()

    def value(self, sql: str, /, **arguments: Any) -> Any:
        """The first cell, or None if there is no row."""
        rows = self.rows(sql, **arguments)
        return rows[0][0] if rows else None

    def column(self, sql: str, /, **arguments: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **arguments)]

    def frame(self, sql: str, /, **arguments: Any) -> pl.DataFrame:
        [statement] = self._raw.extract_statements(sql)
        with self._tables(arguments):
            return pl.DataFrame(self._raw.sql(statement, params=_parameters(statement, arguments)))

    def register(self, name: str, frame: pl.DataFrame) -> None:
        """Make a frame a table for as long as the connection lasts."""
        self._raw.register(name, _Stream(frame))

    @contextmanager
    def _tables(self, arguments: Mapping[str, Any]) -> Iterator[None]:
        frames = {name: it for name, it in arguments.items() if isinstance(it, pl.DataFrame)}
        for name, frame in frames.items():
            self.register(name, frame)
        yield
        for name in frames:
            self._raw.unregister(name)

    def insert(self, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
        """Bulk-load columns by name. The table's others get their default, and NaN is NULL."""
        types = self.frame(f"FROM {table} LIMIT 0").schema
        frame = pl.DataFrame(columns, {name: types[name] for name in columns}).fill_nan(None)
        self.run(f"INSERT INTO {table} BY NAME FROM inserted", inserted=frame)

    def insert_all(self, rows: "Rows") -> None:
        for table, columns in rows.tables.items():
            self.insert(table, columns)
        for table in rows.blocks:
            frame = pl.DataFrame(rows.joined(table)).fill_nan(None)
            self.run(f"INSERT INTO {table} BY NAME FROM inserted", inserted=frame)

    def user_frame(self, sql: str) -> pl.DataFrame:
        """Run one query that a user wrote. Only a reading connection is safe for it."""
        try:
            with _CONFIGURING:
                if not self.value("SELECT current_setting('lock_configuration')"):
                    self.run("SET enable_external_access = false; SET lock_configuration = true")
            statements = self._raw.extract_statements(sql)
            # A PIVOT is a MULTI statement, which first makes a temporary type for its columns.
            reads = [s.type.name for s in statements] in (["SELECT"], ["EXPLAIN"], ["MULTI"])
            if not reads or (result := self._raw.sql(sql)) is None:
                raise UsageError("Give one query that only reads, such as a SELECT.")
            # Selecting by position numbers repeated names. polars has no interval type.
            columns = [
                f"#{position}::TEXT AS {duckdb.ColumnExpression(name)}"
                if str(kind) == "INTERVAL"
                else f"#{position}"
                for position, (name, kind) in enumerate(
                    zip(result.columns, result.types, strict=True), 1
                )
            ]
            return pl.DataFrame(result.project(", ".join(columns)))
        except (duckdb.Error, pl.exceptions.ComputeError) as error:
            raise UsageError(str(error)) from error


def _parameters(statement: duckdb.Statement, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in statement.named_parameters}
