"""The sample sheets of nf-core/sarek and nf-core/oncoanalyser, which say whose each sample is."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cohort.inputs.readers import text
from cohort.inputs.readers.cells import clean_name
from cohort.inputs.readers.formats import SAMPLE_ROLES, plain

_SUFFIXES = (".csv", ".tsv")
_NAMES = {
    "patient": ("subjectid", "patient", "patientid"),
    "sample": ("sample", "sampleid"),
    "group": ("groupid",),
    "sex": ("sex",),
    **{role: (plain(role),) for role in SAMPLE_ROLES},
}
_PIPELINE_COLUMNS = {"fastq1", "spring1", "bam", "cram", "vcf", "filepath"}
_SEXES = {"XX": "female", "XY": "male", "NA": ""}


@dataclass(frozen=True)
class Row:
    sheet: Path
    line: int
    cells: dict[str, str]
    """By role."""

    @property
    def sex(self) -> str:
        stated = self.cells.get("sex", "")
        return _SEXES.get(stated.upper(), stated.lower())


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: list[Row]
    is_pipelines: bool
    """Whether it lists the pipeline's input files. Any other sheet is read as usual."""


def read_sheet(path: Path) -> Sheet | None:
    """None unless the file starts with columns for a patient and a sample."""
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return None
    with text.open_text(path) as stream:
        first = stream.readline(text.BLOCK)
        separator = max(",\t;", key=first.count)
        header = list(map(plain, text.split(first, separator)))
        columns = {
            role: header.index(name)
            for role, names in _NAMES.items()
            for name in reversed(names)
            if name in header
        }
        if not {"patient", "sample"} <= columns.keys():
            return None
        rows = []
        for line, cells in enumerate(csv.reader(stream, delimiter=separator), 2):
            cells += [""] * (len(header) - len(cells))
            row = {role: clean_name(cells[index]) for role, index in columns.items()}
            if row["patient"] and row["sample"]:
                rows.append(Row(path, line, row))
    return Sheet(path, rows, bool(_PIPELINE_COLUMNS & set(header)))


def as_table(rows: Collection[Row]) -> str:
    """Rows of one sheet as the product's own sheet of samples, each still on its line."""
    roles = [role for role in next(iter(rows)).cells if role not in ("group", "sex")]
    lines = {1: roles} | {row.line: [row.cells[role] for role in roles] for row in rows}
    return "".join("\t".join(lines.get(line + 1, ())) + "\n" for line in range(max(lines)))


def sexes(rows: Collection[Row], source: int) -> pl.DataFrame:
    """As rows of the patients' attributes."""
    return pl.DataFrame(
        [(source, row.line, row.cells["patient"], "sex", row.sex) for row in rows if row.sex],
        {"source": pl.UInt32, "line": pl.UInt32}
        | dict.fromkeys(("patient", "attribute", "value"), pl.String),
        orient="row",
    )
