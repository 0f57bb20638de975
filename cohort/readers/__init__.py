"""From the files that users bring to one checked batch of frames."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from cohort.errors import InputError, UsageError
from cohort.readers import checks, identity, pairtree, sheets, text, trees
from cohort.readers.batch import Batch
from cohort.readers.formats import Content
from cohort.readers.layout import Layout, recognize
from cohort.readers.measurements import read_measurements
from cohort.readers.options import Options
from cohort.readers.table import Source, Table

_TOP_LINES = 40  # searched for the header
_NOT_DATA = ("readme*", "license*", "*.md", "*.duckdb", "*.duckdb.*", ".*", "~$*")
_READERS: dict[Content, Callable[[Table, Batch], None]] = {
    "measurements": read_measurements,
    "samples": sheets.read_samples,
    "patients": sheets.read_patients,
    "treatments": sheets.read_treatments,
    "trees": trees.read_edges,
}
_RESHAPERS: dict[str, Callable[[Table], Table]] = {"pairtree": pairtree.as_long}

Block = tuple[Source, int, str]


def read(paths: Iterable[Path], options: Options) -> Batch:
    batch = Batch(options)
    files = dict.fromkeys(map(pairtree.main_file, _files(paths)))
    blocks = (block for path in files for block in _read_file(path, batch))
    for table in _tables(blocks):
        format = table.layout.format
        _READERS[format.content](_RESHAPERS.get(format.name, lambda same: same)(table), batch)
    _check_use(batch)
    if "measurements" in batch:
        identity.name_variants(batch)
        checks.drop_impossible_counts(batch)
    checks.settle_units(batch)
    if "imported_trees" in batch:
        trees.assemble_trees(batch)
    return batch


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the data files directly in it."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = [file for file in sorted(path.iterdir()) if file.is_file()]
        files = [file for file in files if not any(map(Path(file.name.lower()).match, _NOT_DATA))]
        if not files:
            raise InputError(path, "the folder holds no data files", "Check the path")
        yield from files


def _read_file(path: Path, batch: Batch) -> Iterator[Block]:
    with text.open_text(path) as stream:
        top = [stream.readline(text.BLOCK) for _ in range(_TOP_LINES)]
        layout = recognize(path, [line.rstrip("\n") for line in top], batch.options)
        stem = unicodedata.normalize("NFC", Path(path.name.removesuffix(".gz")).stem)
        source = Source(len(batch.sources), path, layout, batch.options.patient or stem)
        batch.sources.append(source)
        stream.seek(0)
        if layout.format.name == "newick":
            trees.read_newick(source, stream.read(), batch)
            return
        list(islice(iter(stream.readline, ""), layout.header_line))
        for line, block in text.blocks(path, stream, layout.separator, layout.header_line + 1):
            yield source, line, block


def _tables(blocks: Iterable[Block]) -> Iterator[Table]:
    """Tables of a bounded size: a large file makes many, and many small files make one."""
    waiting: dict[Layout, list[Block]] = {}
    size = 0
    for block in blocks:
        waiting.setdefault(block[0].layout, []).append(block)
        size += len(block[2])
        if size >= text.BLOCK:
            yield from map(Table.parse, waiting.values())
            waiting, size = {}, 0
    yield from map(Table.parse, waiting.values())


def _check_use(batch: Batch) -> None:
    """Refuse a file that gave nothing, and a `--column` that named nothing."""
    if not batch.sources:
        raise UsageError("Name at least one file to import.")
    filled = {source for part in batch.parts() for source in batch[part]["source"].unique()}
    for source in batch.sources:
        if source.index not in filled:
            raise InputError(source.path, "there are no rows", "Check that it was copied whole")
    for role, name in batch.options.columns.items():
        if not any(name in source.layout.header for source in batch.sources):
            raise UsageError(f"--column {role}={name}: no file has a column {name!r}.")
