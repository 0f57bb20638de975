"""The database file: the only code that connects to it, locks it or changes its schema."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb
import polars as pl
from filelock import FileLock, Timeout

from cohort import __version__
from cohort.model import settings
from cohort.model.errors import CohortError, UsageError

WAIT_SECONDS = 600
"""How long a command waits for the others that are using the file."""

_SQL = files("cohort.sql")
_EVERY_CONNECTION = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "allowed_configs": ["enable_progress_bar"],
}
_WRITER = {"storage_compatibility_version": "v1.0.0"}  # so that R and GUI clients can open it
_READER = {"temp_directory": ""}
_CONFIGURING = Lock()  # the readers in one process share their configuration


@cache
def query(name: str) -> str:
    """The text of a query in sql/queries."""
    return (_SQL / "queries" / f"{name}.sql").read_text("utf-8")


def queries(name: str) -> list[str]:
    """The statements of a file in sql/queries that has several."""
    return query(name).split(";\n")


@cache
def _scripts(folder: str) -> list[tuple[str, str]]:
    return sorted((file.name, file.read_text("utf-8")) for file in (_SQL / folder).iterdir())


class _Stream:
    """Shows DuckDB only a frame's Arrow stream, which it reads without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


class Connection:
    """An open database. Keyword arguments fill a statement's `$name` parameters."""

    def __init__(self, raw: duckdb.DuckDBPyConnection) -> None:
        self._raw = raw
        self.discard = False
        """Set to end a write without storing any of it."""

    def run(self, sql: str, **parameters: Any) -> None:
        self._raw.execute(sql, parameters).complete()

    def rows(self, sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
        return self._raw.execute(sql, parameters).fetchall()

    def value(self, sql: str, **parameters: Any) -> Any:
        rows = self.rows(sql, **parameters)
        return rows[0][0] if rows else None

    def frame(self, sql: str, **parameters: Any) -> pl.DataFrame:
        return pl.DataFrame(self._raw.sql(sql, params=parameters))

    def register(self, name: str, frame: pl.DataFrame) -> None:
        self._raw.register(name, _Stream(frame))

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        """Bulk-load rows that have the table's columns, in its order."""
        if rows:
            schema = self.frame(f"FROM {table} LIMIT 0").schema
            frame = pl.DataFrame(rows, schema, orient="row").fill_nan(None)
            self.register("inserted", frame)
            self.run(f"INSERT INTO {table} FROM inserted")

    def start_run(self, command: str) -> int:
        return self.value(query("start_run"), command=command, version=__version__)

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


class Store:
    """Lends short-lived connections to one file.

    DuckDB refuses a writer while any other process has the file open, and a reader while a writer
    has. So everyone queues at a gate, a lock on a side file. A reader leaves the gate once it is
    connected. A writer keeps it, which lets the readers drain and stops new ones from starving it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._held: Connection | None = None

    @contextmanager
    def holding(self) -> Iterator["Store"]:
        """A store whose reads share one connection, and so see one state. It must not write."""
        with self.read() as connection:
            (held := Store(self.path))._held = connection
            yield held

    @contextmanager
    def read(self) -> Iterator[Connection]:
        if self._held:
            yield self._held
            return
        self._require_file()
        with self._reporting():
            with self._gate():
                raw = self._connect(self.path, read_only=True)
            with closing(raw):
                if self._version(Connection(raw)) == len(_scripts("migrations")):
                    yield Connection(raw)
                    return
        with self.write():
            pass  # a writer migrates
        with self.read() as connection:
            yield connection

    @contextmanager
    def write(self, create: bool = False) -> Iterator[Connection]:
        """One transaction. A new database appears only when its first one commits."""
        if not create:
            self._require_file()
        elif not self.path.parent.is_dir():
            raise UsageError(f"There is no folder {self.path.parent} to create the database in.")
        with self._reporting(), self._gate(), _owner_only(), ExitStack() as stack:
            path, is_new = self.path, not self.path.exists()
            if is_new:
                path = stack.enter_context(_drafts(path)) / path.name
            with closing(self._connect(path, read_only=False)) as raw:
                connection = Connection(raw)
                raw.begin()
                _migrate(connection, 0 if is_new else self._version(connection))
                yield connection
                if connection.discard:
                    return
                raw.commit()
                if is_new:
                    connection.run("CHECKPOINT")
            if is_new:
                path.replace(self.path)

    def back_up(self, target: Path) -> None:
        """Copy through DuckDB, since a copy of the file alone lacks what is still in its log."""
        if target.exists() or not target.parent.is_dir():
            raise UsageError(f"{target} must be a new file, in a folder that exists.")
        with self._copied(target.resolve()) as copy:
            copy.replace(target)

    def rewrite(self, edit: Callable[[Connection], None]) -> None:
        """Swap in an edited copy. Unlike a transaction, it leaves no deleted value in the bytes."""
        with self._copied(self.path) as copy:
            fresh = copy.with_name("fresh.duckdb")
            with closing(self._connect(copy, read_only=False)) as raw:
                edit(Connection(raw))
                _copy(Connection(raw), fresh)
            fresh.replace(self.path)

    @contextmanager
    def _copied(self, beside: Path) -> Iterator[Path]:
        """A private copy of the database. Nobody else uses the database until it is given back."""
        with self.read():
            pass  # which migrates it, or refuses it
        with self._reporting(), self._gate(), _owner_only(), _drafts(beside) as folder:
            with closing(self._connect(self.path, read_only=False)) as raw:
                Connection(raw).run("CHECKPOINT")
                _copy(Connection(raw), folder / "copy.duckdb")
            yield folder / "copy.duckdb"

    def _require_file(self) -> None:
        if not self.path.is_file():
            raise UsageError(
                f"There is no database at {self.path}. Check --db, or run `cohort import`."
            )

    @contextmanager
    def _gate(self) -> Iterator[None]:
        with ExitStack() as stack:
            if os.access(self.path.parent, os.W_OK):  # nobody writes in a read-only folder
                gate = FileLock(f"{self.path}.lock", WAIT_SECONDS, 0o600, poll_interval=0.01)
                stack.enter_context(gate)
            yield

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Timeout as error:
            raise CohortError(f"{self.path} is still in use after {WAIT_SECONDS} s.") from error
        except (duckdb.OperationalError, duckdb.FatalException, OSError) as error:
            raise CohortError(f"Could not use {self.path}: {error}") from error

    def _connect(self, path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
        config: dict[str, Any] = _EVERY_CONNECTION | (_READER if read_only else _WRITER)
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                # Without the prefix, a path such as x.csv opens as a database in memory.
                raw = duckdb.connect(f"duckdb:{path}", read_only, config)
                raw.execute("SET enable_progress_bar = false").complete()  # it draws on stdout
                return raw
            except (duckdb.IOException, duckdb.ConnectionException) as error:
                if "not a valid DuckDB" in str(error):
                    raise self._foreign() from error
                busy = "set lock" in str(error) or isinstance(error, duckdb.ConnectionException)
                if not busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _version(self, connection: Connection) -> int:
        try:
            version = connection.value("SELECT max(version) FROM migrations")
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise self._foreign() from error
        if version > len(_scripts("migrations")):
            raise UsageError(
                f"{self.path} has format version {version}, which is newer than this program "
                "knows. Upgrade cohort."
            )
        return version

    def _foreign(self) -> UsageError:
        return UsageError(f"{self.path} is not a cohort database. Check --db.")


def _migrate(connection: Connection, version: int) -> None:
    """Apply the migrations after `version`. The views and the default settings follow them."""
    pending = _scripts("migrations")[version:]
    for number, (name, script) in enumerate(pending, version + 1):
        connection.run(script)
        connection.run(
            "INSERT INTO migrations VALUES ($number, $name, $version, DEFAULT)",
            number=number,
            name=name,
            version=__version__,
        )
    if pending:
        for _, script in _scripts("views"):
            connection.run(script)
        connection.run("DELETE FROM settings WHERE patient_id = -1")
        connection.insert("settings", [(-1, *default) for default in settings.DEFAULTS.items()])


@contextmanager
def _drafts(beside: Path) -> Iterator[Path]:
    """An empty folder. Its name is fixed, so that what a killed command left there goes too."""
    folder = beside.with_name(f"{beside.name}.cohort-draft")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _copy(connection: Connection, target: Path) -> None:
    source = connection.value("SELECT current_database()").replace('"', '""')
    path, version = str(target).replace("'", "''"), _WRITER["storage_compatibility_version"]
    connection.run(
        f"""ATTACH '{path}' AS "the copy" (STORAGE_VERSION '{version}');
        COPY FROM DATABASE "{source}" TO "the copy"; DETACH "the copy";"""
    )


@contextmanager
def _owner_only() -> Iterator[None]:
    """DuckDB creates the database, its log and its spill files by the process's umask."""
    previous = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(previous)
