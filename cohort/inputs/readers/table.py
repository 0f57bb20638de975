"""Rows of text cells from files of one layout, which know the file and line that they came from."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from cohort.inputs.readers.cells import DAY_FIRST, MISSING, MONTH_FIRST, TYPES, CellType
from cohort.inputs.readers.layout import Layout
from cohort.inputs.readers.text import CELL
from cohort.model.errors import InputError


@dataclass(eq=False)
class Source:
    """One file of an import."""

    index: int
    path: Path
    layout: Layout
    stem: str
    patient: str
    """The patient of rows that name none."""
    left_out: list[tuple[int, str]] = field(default_factory=list)
    """The line and the reason of each row that was not stored as it stood."""
    percent_signs: set[str] = field(default_factory=set)
    """The roles that had a cell such as `45%`."""
    units: dict[str, str] = field(default_factory=dict)
    """The unit that was used, by role."""


@dataclass(frozen=True)
class Table:
    layout: Layout
    sources: Mapping[int, Source]
    cells: pl.DataFrame
    """`source`, `line`, and the columns that have a role, named by their index."""

    @classmethod
    def parse(cls, blocks: Sequence[tuple[Source, int, str]]) -> "Table":
        """From (source, first line number, text). Rows that hold nothing are left out."""
        layout = blocks[0][0].layout
        rows = [(s.index, line, text, CELL.join(s.layout.header)) for s, line, text in blocks]
        schema = {"source": pl.UInt32, "line": pl.UInt32, "text": pl.String, "header": pl.String}
        text, line = pl.col("text"), pl.col("line")
        lines = (
            pl.DataFrame(rows, schema, orient="row")
            .with_columns(text.str.split("\n"))
            .with_columns(pl.int_ranges(line, line + text.list.len(), dtype=pl.UInt32))
            .explode("line", "text")
            .filter(
                text.str.contains(r"[\p{L}\p{N}]"),
                text != pl.col("header"),  # repeated where files were joined end to end
                ~text.str.contains(rf"^#[^{CELL}]*{CELL}*$"),
            )
            .with_columns(width=text.str.count_matches(CELL, literal=True) + 1)
        )
        table = cls(layout, {source.index: source for source, _, _ in blocks}, lines)
        table._check_widths()
        table._check_totals()
        used = {index for own in (layout.columns, *layout.sample_columns) for _, index in own}
        used.update(layout.other_columns if layout.format.content == "patients" else ())
        cells = pl.scan_csv(
            io.BytesIO(lines["text"].str.join("\n").item().encode()),
            has_header=False,
            separator=CELL,
            quote_char=None,
            schema={str(index): pl.String for index in range(layout.width)},
            empty_string_is_null=False,
            truncate_ragged_lines=True,
            extra_columns="ignore",
            raise_if_empty=False,
        )
        cells_used = cells.select(map(str, used)).collect()
        return replace(table, cells=lines.select("source", "line").hstack(cells_used))

    def _check_widths(self) -> None:
        width = self.layout.width
        extra = pl.col("text").str.split(CELL).list.slice(width).list.join("").str.strip_chars()
        uneven = self.cells.filter(pl.col("width") != width)
        for row in uneven.filter((pl.col("width") < width) | (extra != "")).head(1).to_dicts():
            remedy = (
                "Copy the file again if it was cut short, or give the line a cell for each column"
                if row["width"] < width
                else "Quote any cell that holds the separator, or name the extra column"
            )
            cause = f"the line has {row['width']} cells, but the header has {width}"
            raise self.error(row, row["width"] if row["width"] < width else None, cause, remedy)

    def _check_totals(self) -> None:
        """A spreadsheet's last row may sum up the others, and pass for a patient or a variant."""
        is_total = pl.col("text").str.contains(rf"(?i)^{CELL}*(total|sum|mean|average):?{CELL}")
        source = pl.col("source")
        last_rows = self.cells.filter(source.ne_missing(source.shift(-1)))
        for row in last_rows.filter(is_total).to_dicts():
            if len(self.cells.filter(source == row["source"], is_total)) == 1:
                raise self.error(row, None, "this looks like a row of totals", "Remove it")

    def error(
        self, row: Mapping[str, Any], index: int | None, cause: str, remedy: str
    ) -> InputError:
        source = self.sources[row["source"]]
        column = None if index is None or index < 0 else source.layout.header[index]
        return InputError(source.path, cause, remedy, row["line"], column)

    def text(self, role: str) -> pl.Series:
        """A role's trimmed cells, which are all empty if it has no column."""
        if not self.has(role):
            return self.constant("")
        return self.cells[str(self.index(role))].str.strip_chars()

    def constant(self, text: str) -> pl.Series:
        return pl.repeat(text, len(self.cells), eager=True)

    def only(self, kept: pl.Series) -> "Table":
        return replace(self, cells=self.cells.filter(kept))

    def leave_out(self, dropped: pl.Series, reason: str | pl.Series) -> "Table":
        """This table without some rows, whose reason their source keeps."""
        rows = self.cells.select("source", "line", reason=pl.lit(reason)).filter(dropped)
        for source, line, why in rows.iter_rows():
            self.sources[source].left_out.append((line, why))
        return self.only(~dropped)

    def with_roles(self, **columns: pl.Series) -> "Table":
        """This table with text for some roles, in place of their columns or beside the others."""
        unused = min([0, *dict(self.layout.columns).values()]) - 1
        indexes = {role: unused - number for number, role in enumerate(columns)} | dict(
            self.layout.columns
        )
        cells = self.cells.with_columns(
            text.alias(str(indexes[role])) for role, text in columns.items()
        )
        return Table(replace(self.layout, columns=tuple(indexes.items())), self.sources, cells)

    def has(self, role: str) -> bool:
        return role in dict(self.layout.columns)

    def index(self, role: str) -> int:
        return dict(self.layout.columns)[role]

    def per_source(self, value: Callable[[Source], str]) -> pl.Series:
        values = {index: value(source) for index, source in self.sources.items()}
        return self.cells["source"].replace_strict(values, return_dtype=pl.String)

    def slot_names(self, slot: int) -> pl.Series:
        """What each row's file calls one of the groups of columns in a wide table."""
        return self.per_source(lambda source: source.layout.samples[slot])

    def distinct(self, roles: Sequence[str]) -> tuple["Table", pl.Series]:
        """The first of the rows that agree in these roles, with a `key`; and every row's key."""
        columns = [str(self.index(role)) for role in roles if self.has(role)]
        keyed = self.cells.select(
            "source", "line", *columns, key=pl.struct("source", *columns).hash()
        )
        return replace(self, cells=keyed.filter(pl.col("key").is_first_distinct())), keyed["key"]

    def frame(self, *required: str, optional: Sequence[str] = ()) -> pl.DataFrame:
        """`source`, `line`, `patient`, and the values of those roles that have a column."""
        roles = [role for role in ("patient", *required, *optional) if self.has(role)]
        frame = self.cells.select("source", "line", patient=self.per_source(lambda s: s.patient))
        frame = frame.with_columns(self.read(role, self.index(role)) for role in roles)
        for role in (role for role in roles if role == "patient" or role in required):
            self.refuse(
                frame[role].is_null(), self.index(role), f"the {role} is missing", "Fill it in"
            )
        return frame

    def refuse(self, faulty: pl.Series, index: int | None, cause: str, remedy: str) -> None:
        """Raise for the first faulty row. `{}` in the cause stands for the cell."""
        for row in self.cells.filter(faulty).head(1).to_dicts():
            cell = repr(row.get(str(index), "").strip()[:60])
            raise self.error(row, index, cause.replace("{}", cell), remedy)

    def read(self, role: str, index: int, kind: CellType | None = None) -> pl.Series:
        """A column's values, with null for missing ones. Any other unreadable cell is an error."""
        if role == "date":
            return self.dates(index).alias(role)
        kind = kind or TYPES[role]
        cells = self.cells[str(index)].alias(role)
        if kind.plain is None:
            values, unreadable = self._parse(cells, kind)
        else:
            values = cells.cast(kind.plain, strict=False)
            unreadable = pl.repeat(False, len(cells), eager=True)
            if len(unusual := (values.is_null() | ~values.is_finite()).arg_true()):
                mended, failed = self._parse(cells[unusual], kind)
                values.scatter(unusual, mended)
                unreadable.scatter(unusual, failed)
                # A workbook holds 41% as 0.41, so the text <0.1% beside it tells only its own unit.
                signed = unusual.filter(cells[unusual].str.contains("^[^<≤]*%"))
                for source in self.cells["source"][signed].unique():
                    self.sources[source].percent_signs.add(role)
            unreadable |= ~values.is_between(0, kind.high).fill_null(True)
        self._refuse_unreadable(unreadable, index, kind)
        return values

    def can_read(self, role: str) -> pl.Series:
        """Whether each of a role's cells can be read. Null for a missing value."""
        values, unreadable = self._parse(self.text(role), TYPES[role])
        return (~unreadable).set(values.is_null() & ~unreadable, None)

    def _refuse_unreadable(self, unreadable: pl.Series, index: int, kind: CellType) -> None:
        remedy = "Correct it, or write NA if it is unknown"
        self.refuse(unreadable, index, f"{{}} is not {kind.expects}", remedy)

    def _parse(self, cells: pl.Series, kind: CellType) -> tuple[pl.Series, pl.Series]:
        """Values, and which cells were unreadable. Each distinct cell is parsed once."""
        cell, value = pl.col("cell"), pl.col("value")
        missing = cell.str.to_lowercase().is_in(MISSING + kind.also_missing)
        parsed = (
            cells.unique()
            .to_frame("text")
            .with_columns(cell=pl.col("text").str.strip_chars())
            .with_columns(pl.when(~missing).then(cell))
            .with_columns(value=kind.parse(cell, self.layout.separator))
        )
        if parsed["value"].dtype.is_float():
            parsed = parsed.with_columns(pl.when(value.is_finite()).then(value))
        parsed = parsed.select("text", value, unreadable=cell.is_not_null() & value.is_null())
        rows = cells.to_frame("text").join(
            parsed, "text", "left", maintain_order="left", nulls_equal=True
        )
        return rows["value"].alias(cells.name), rows["unreadable"]

    def dates(self, index: int, among: pl.Series | None = None) -> pl.Series:
        """Dates, with day or month first as the rest of the file's column settles it."""
        cells = self.cells[str(index)]
        cells = cells if among is None else cells.set(~among, None)
        (day_first, not_day), (month_first, not_month) = (
            self._parse(cells, kind) for kind in (DAY_FIRST, MONTH_FIRST)
        )
        self._refuse_unreadable(not_day & not_month, index, DAY_FIRST)
        ruled_out = self.cells.select(
            day=pl.lit(not_day).any().over("source"),
            month=(pl.lit(not_month) | pl.lit(cells).str.contains(r"^\s*\d\d?\."))
            .any()
            .over("source"),
        )
        remedy = "Write dates as 2026-03-17"
        mixed = "{} has the month first, but other dates have the day first"
        self.refuse(ruled_out["month"] & not_day, index, mixed, remedy)
        open_to_both = ~ruled_out["day"] & ~ruled_out["month"] & (day_first != month_first)
        self.refuse(open_to_both, index, "{} may have the day or the month first", remedy)
        return month_first.zip_with(ruled_out["day"], day_first)
