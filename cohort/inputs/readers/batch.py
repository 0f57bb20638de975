"""The frames that every reader fills, and that the one write path stores."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from cohort.inputs.readers.options import Options
from cohort.inputs.readers.table import Source
from cohort.model.errors import InputError

Part = Literal[
    "samples",
    "variants",
    "measurements",
    "filtered_calls",
    "segments",
    "attributes",
    "treatments",
    "imported_trees",
]


@dataclass
class Batch:
    """All that one import holds. Each row keeps its `source` and `line`.

    A frame has only the columns that some file gave. Samples and variants have a `key`, to which
    a measurement's `sample_key` and `variant_key` refer. Every other frame names its `patient`.
    """

    options: Options
    sources: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _pieces: dict[Part, list[pl.DataFrame]] = field(default_factory=dict)

    @contextmanager
    def told(self, **options: Any) -> Iterator[None]:
        """Files that are read meanwhile have these options in place of the user's."""
        given, self.options = self.options, replace(self.options, **options)
        try:
            yield
        finally:
            self.options = given

    def add(self, part: Part, frame: pl.DataFrame) -> None:
        if len(frame):
            self._pieces.setdefault(part, []).append(frame)

    def parts(self) -> list[Part]:
        return list(self._pieces)

    def __contains__(self, part: Part) -> bool:
        return part in self._pieces

    def __getitem__(self, part: Part) -> pl.DataFrame:
        self[part] = pl.concat(self._pieces[part], how="diagonal", rechunk=False)
        return self._pieces[part][0]

    def __setitem__(self, part: Part, frame: pl.DataFrame) -> None:
        self._pieces[part] = [frame]

    def note(self, source: int, message: str) -> None:
        self.notes.append(f"{self.sources[source].path}: {message}")

    def column_name(self, row: Mapping[str, Any], role: str) -> str | None:
        """What the row's file calls the column in which it gave this role."""
        sample = row.get("sample")
        if "sample_key" in row:
            sample = self["samples"].filter(pl.col("key") == row["sample_key"])["sample"][0]
        return self.sources[row["source"]].layout.column_name(role, sample)

    def error(self, row: Mapping[str, Any], role: str, cause: str, remedy: str) -> InputError:
        path = self.sources[row["source"]].path
        return InputError(path, cause, remedy, row["line"], self.column_name(row, role))
