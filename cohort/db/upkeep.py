"""Checking a database, and erasing a patient from it."""

import polars as pl

from cohort.db import groupings
from cohort.db.connection import Connection, query

_OWNERS = {
    "patient_id": "patients",
    "sample_id": "samples",
    "variant_id": "variants",
    "run_id": "runs",
}


def check(db: Connection) -> pl.DataFrame:
    """A row for each kind of fault found. There are no foreign keys, so references are queried."""
    counts = db.rows(query("db/check"))
    for table, column in _columns(db):
        if _OWNERS.get(column, table) != table:
            strays = f"FROM {table} ANTI JOIN {_OWNERS[column]} USING ({column}) WHERE {column} > 0"
            problem = f"{table} refer to {_OWNERS[column]} that do not exist"
            counts.append((problem, db.value(f"SELECT count(*) {strays}")))
    found = pl.DataFrame(counts, {"problem": pl.String, "n_rows": pl.Int64}, orient="row")
    return found.filter(pl.col("n_rows") > 0)


def erase(db: Connection, patient_id: int, patient: str) -> None:
    """Delete the patient's rows, their part in the centers, and any grouping that names them."""
    from cohort.db.memberships import refresh_centers  # it loads scipy.sparse

    columns = _columns(db)
    naming = "SELECT name FROM groupings WHERE contains(filter, $quoted)"
    for (name,) in db.rows(naming, quoted="'" + patient.replace("'", "''") + "'"):
        for table in ("groupings", "gaps", "centers", "flows", "memberships", "news"):
            db.run(f"DELETE FROM {table} WHERE name = $name", name=name)
    emptier = db.column(f"SELECT name FROM memberships WHERE patient_id = {patient_id}")
    for table in (table for table, column in columns if column == "patient_id"):
        db.run(f"DELETE FROM {table} WHERE patient_id = {patient_id}")
    for name in emptier:
        refresh_centers(db, groupings.named(db, name))


def _columns(db: Connection) -> list[tuple[str, str]]:
    return db.rows(
        "SELECT table_name, column_name FROM duckdb_columns() "
        "WHERE table_oid IN (SELECT table_oid FROM duckdb_tables() WHERE NOT temporary)"
    )
