"""Rows to stdout; messages and progress to stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from cohort.model.phrases import cell

if TYPE_CHECKING:
    import polars as pl

Format = Literal["table", "tsv", "csv", "json"]


def say(message: str) -> None:
    print(message, file=sys.stderr)


def out_of_date(status: dict[str, Any]) -> str:
    """What to add to the title of a patient's result. `status` is from `Cohort.patients`."""
    if status["state"] == "failed":
        return " [OUT OF DATE: this is the last good result, and a later update failed]"
    return f" [OUT OF DATE: {status['note']}]" if status["state"] == "stale" else ""


def show(frame: "pl.DataFrame", format: Format) -> None:
    from cohort.outputs.delimited import delimited

    if format == "json":
        print(json.dumps(frame.fill_nan(None).to_dicts(), default=_json, ensure_ascii=False))
    elif format == "table":
        print(table(frame))
    else:
        sys.stdout.writelines(delimited(frame, "\t" if format == "tsv" else ","))


def _json(value: Any) -> Any:
    if hasattr(value, "as_integer_ratio"):  # a Decimal, which is what DuckDB's sums are
        return int(value) if value == int(value) else float(value)
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def table(frame: "pl.DataFrame") -> str:
    """Aligned columns, never wrapped or cut, so that each row stays one line for grep."""
    columns = []
    for column in frame:
        cells = [column.name, *map(cell, column.to_list())]
        width = max(map(len, cells))
        align = str.rjust if column.dtype.is_numeric() else str.ljust
        columns.append([align(text, width) for text in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A function that advances a bar of patients, which only a terminal shows."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda done, total: bar.update(
            task, description="Patients", completed=done, total=total
        )
