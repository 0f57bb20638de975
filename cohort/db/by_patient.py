"""Run a read model's queries for many patients at once, and hand each patient their rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from cohort.db.connection import Connection, queries


def read_by_patient(
    db: Connection, file: str, heading: str, patients: Sequence[str], **arguments: Any
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each patient's one row of the query `heading`, and their frames of the others, by name."""
    frames = {
        part: db.frame(sql, patients=list(patients), **arguments)
        for part, sql in queries(file).items()
    }
    headings = frames.pop(heading)
    parts = {part: it.partition_by("patient", as_dict=True) for part, it in frames.items()}
    for row in headings.iter_rows(named=True):
        key = (row["patient"],)
        yield row, {part: parts[part].get(key, it.clear()) for part, it in frames.items()}
