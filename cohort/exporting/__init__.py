"""Results as files: the product's own, and the inputs of other tools."""

from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile

import polars as pl

from cohort.delimited import delimited
from cohort.errors import UsageError, unknown
from cohort.exporting import reads, trees
from cohort.exporting.request import Request
from cohort.store import query

__all__ = ["Request", "export"]

_TABLES: dict[str, Callable[[Request], pl.DataFrame]] = {
    "variants": lambda request: request.db.frame(query("export_variants"), patient=request.patient),
    "edges": trees.edges,
    "newick": trees.newick,
    "fishplot": trees.fishplot,
    "revolver": trees.revolver,
    "clonevol": reads.clonevol,
    "pyclone-vi": reads.pyclone_vi,
    "pairtree": reads.pairtree,
}


def export(request: Request, path: Path | None) -> pl.DataFrame:
    if request.what == "pairtree" and (path is None or path.suffix != ".ssm"):
        raise UsageError(
            "Pairtree takes two files. Give -o X.ssm, and X.params.json goes beside it."
        )
    frame = _TABLES.get(request.what, _view)(request)
    if path is None:
        return frame
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"{path} is not a file in a folder that exists.")
    if request.what == "pairtree":
        _write(path.with_suffix(".params.json"), reads.pairtree_parameters(request))
    if request.what == "newick":
        _write(path, "".join(f"{tree}\n" for tree in frame["newick"]))
    elif path.suffix.lower() == ".parquet":
        _write(path, frame)
    elif path.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise UsageError(f"Export writes .tsv, .csv or .parquet, not {path.suffix}.")
    else:
        _write(path, delimited(frame, "," if path.suffix.lower() == ".csv" else "\t"))
    return frame


def _view(request: Request) -> pl.DataFrame:
    views = request.db.frame("SELECT view_name FROM duckdb_views() WHERE NOT internal")["view_name"]
    if request.what not in views:
        raise unknown("export or view", request.what, [*_TABLES, *views])
    if request.patient is None:
        return request.db.frame(f"FROM {request.what} ORDER BY ALL")
    if "patient" not in request.db.frame(f"FROM {request.what} LIMIT 0"):
        raise UsageError(f"{request.what} has no patient column.")
    chosen = f"FROM {request.what} WHERE patient = $patient ORDER BY ALL"
    return request.db.frame(chosen, patient=request.patient)


def _write(path: Path, content: str | pl.DataFrame) -> None:
    """Whole or not at all, and owner-only like the database."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            if isinstance(content, str):
                draft.write(content.encode())
            else:
                content.write_parquet(draft.file)
            draft.close()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
