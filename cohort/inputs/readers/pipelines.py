"""A pipeline's output folder: which of its files to read, and whose each one is."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.pipeline_names import (
    FOLDERS,
    ONCOANALYSER,
    TOOLS,
    Kind,
    Output,
    output,
)
from cohort.inputs.readers.pipeline_sheets import Row, Sheet, read_sheet
from cohort.model.errors import InputError
from cohort.model.phrases import listed, plural

_MARKS = (
    *("variant_calling/*", "annotation/*/*.ann.vcf*", "annotation/*/*/*.ann.vcf*"),
    *("purple/*.purple.*", "sage*/somatic/*.sage.*"),
    *("*/purple/*.purple.*", "*/sage*/somatic/*.sage.*"),
)
_SHEET_FOLDERS = (".", "pipeline_info", "csv", "preprocessing/csv")
_SCRATCH = "work"  # Nextflow's, with a copy of everything
_NO_FIT_SIZE = 8  # bytes: where ASCAT finds no solution, its segments have not even a header
_MOST_LISTED = 12


@dataclass(frozen=True)
class Placed:
    """A file to read, with what its name and folder say of it."""

    path: Path
    patient: str | None = None
    sample: str | None = None

    @property
    def told(self) -> dict[str, str]:
        """The options that it is read with. Outside its folder, a VCF's columns speak first."""
        is_loose_vcf = self.patient is None and ".vcf" in self.path.suffixes
        options = {"patient": self.patient, "sample": None if is_loose_vcf else self.sample}
        return {name: value for name, value in options.items() if value}


@dataclass(frozen=True)
class _Candidate:
    file: Output
    patient: str | None
    sample: str | None
    """None for calls that were made jointly in all of the patient's samples."""
    rows: list[Row]

    @property
    def rank(self) -> tuple[bool, int, str]:
        """Calls against a normal come first, whatever their caller."""
        is_alone = self.sample is not None and not self.file.is_paired
        return is_alone, TOOLS.index(self.file.tool), self.file.id


def is_output(folder: Path, own_files: Iterable[Path]) -> bool:
    """A folder with data files of its own stands for those, unless Nextflow has marked it."""
    if not any(next(folder.glob(mark), None) for mark in _MARKS):
        return False
    sheets = map(read_sheet, own_files)
    return (folder / "pipeline_info").is_dir() or all(s and s.is_pipelines for s in sheets)


def choose_files(
    folder: Path, given: Sequence[Sheet], batch: Batch
) -> tuple[list[Placed], list[Row]]:
    """The files to read, and the rows of their samples in the pipeline's sample sheets."""
    if batch.options.sample:
        raise InputError(folder, "a pipeline's output names its own samples", "Leave --sample out")
    files = list(_walk(folder))
    inside = (f for name in _SHEET_FOLDERS for f in sorted((folder / name).glob("*.?sv")))
    own = [sheet for sheet in map(read_sheet, inside) if sheet and sheet.is_pipelines]
    sheets = sorted(given, key=lambda sheet: not sheet.is_pipelines) + own
    candidates = [_place(file, sheets, batch) for file in _outputs(folder, files)]
    calls = _best(candidates, "calls")
    called = {(c.patient, c.sample) for c in calls}
    copies = [  # sarek has CNVkit's segments for the normals too
        c
        for c in _best(candidates, "copy number")
        if c.file.tool.name != "CNVkit" or c.file.is_paired or (c.patient, c.sample) in called
    ]
    if not (chosen := calls + copies):
        names = ", ".join(tool.name for tool in TOOLS if tool.kind == "calls")
        cause = f"this is a pipeline's output, but it has no filtered somatic calls of {names}"
        raise InputError(folder, cause, "Name the files to import")
    for unowned in (c for c in chosen if c.patient is None):
        raise InputError(
            unowned.file.path,
            f"no sample sheet says whose sample {unowned.file.tumor} is",
            "Import the folder together with the run's sample sheet, or give --patient",
        )
    readable = {sheet.path for sheet in sheets if sheet.is_pipelines}
    rows = [row for c in chosen for row in c.rows if row.sheet in readable]
    _summarize(folder, chosen, set(files) - {row.sheet for row in rows}, batch)
    return [Placed(c.file.path, c.patient, c.sample) for c in chosen], rows


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != _SCRATCH and name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def _outputs(folder: Path, files: Iterable[Path]) -> list[Output]:
    found = [
        file
        for file in filter(None, map(output, files))
        if FOLDERS[file.tool.pipeline].fullmatch(file.path.parent.relative_to(folder).as_posix())
    ]
    ascat = (file for file in found if file.tool.name == "ASCAT" and file.path.exists())
    unfitted = {(file.tool, file.id) for file in ascat if file.path.stat().st_size <= _NO_FIT_SIZE}
    return [file for file in found if (file.tool, file.id) not in unfitted]


def _place(file: Output, sheets: Sequence[Sheet], batch: Batch) -> _Candidate:
    """The first sheet that lists the sample decides. sarek's own may list only the pair."""
    group = _group(file) if file.tool.pipeline == ONCOANALYSER else None
    is_joint = _is_joint(file, sheets, batch)
    sample = None if is_joint else file.tumor
    for name in (file.tumor, file.id):
        for sheet in sheets:
            rows = [r for r in sheet.rows if r.cells["patient" if is_joint else "sample"] == name]
            rows = [row for row in rows if row.cells.get("group") == group] or rows
            if len(patients := sorted({row.cells["patient"] for row in rows})) > 1:
                cause = f"sample {name} is listed for both {patients[0]} and {patients[1]}"
                remedy = "Keep only the row of the patient whose files these are"
                raise InputError(sheet.path, cause, remedy, rows[-1].line)
            if rows:
                return _Candidate(file, patients[0], sample, rows if name == file.tumor else [])
    return _Candidate(file, batch.options.patient or group, sample, [])


def _group(file: Output) -> str:
    """oncoanalyser has a folder for each group, with the tools' folders in it."""
    parents = (file.path.parent.resolve() / file.path.name).parents
    return parents[2 if file.tool.name == "SAGE" else 1].name


def _is_joint(file: Output, sheets: Sequence[Sheet], batch: Batch) -> bool:
    """With --joint_mutect2, sarek names the file after the patient."""
    if file.tool.name != "Mutect2" or file.is_paired:
        return False
    for sheet in sheets:
        if samples := {r.cells["sample"] for r in sheet.rows if r.cells["patient"] == file.id}:
            return file.id not in samples or len(samples) == 1
    return file.id == batch.options.patient


def _best(candidates: Sequence[_Candidate], kind: Kind) -> list[_Candidate]:
    """One tool's files for each sample, each in its most annotated copy. VEP's is preferred."""
    ranked = sorted(
        (c for c in candidates if c.file.tool.kind == kind),
        key=lambda c: (c.rank, "VEP" not in c.file.annotators, -len(c.file.annotators)),
    )
    joint = {c.patient for c in ranked if c.sample is None}
    ranks: dict[tuple[str | None, str | None], object] = {}
    files: dict[tuple[str | None, str | None, str], _Candidate] = {}
    for c in ranked:
        is_covered = c.sample is not None and c.patient in joint
        if not is_covered and ranks.setdefault((c.patient, c.sample), c.rank) == c.rank:
            files.setdefault((c.patient, c.sample, c.file.ending), c)
    return list(files.values())


def _summarize(folder: Path, chosen: Sequence[_Candidate], files: set[Path], batch: Batch) -> None:
    pipeline = chosen[0].file.tool.pipeline
    uses: dict[str, dict[str, None]] = {}
    for c in chosen:
        owner = f"{c.sample or 'all samples'} of {c.patient}"
        uses.setdefault(f"{c.file.tool.name}'s {c.file.tool.kind}", {})[owner] = None
    batch.notes += [
        f"{folder} ({pipeline}): used {use} for {listed(list(owners), _MOST_LISTED)}"
        for use, owners in uses.items()
    ]
    groups = sorted({str(c.patient) for c in chosen if not c.rows})
    if groups and pipeline == ONCOANALYSER and not batch.options.patient:
        batch.notes.append(
            f"{folder}: with no sample sheet or --patient, a group's folder names its patient: "
            + listed(groups, _MOST_LISTED)
        )
    unused = sorted(files - {c.file.path for c in chosen})
    rivals = [f for f in unused if output(f) or f.name.endswith((".vcf", ".vcf.gz"))]
    if rivals:
        names = listed([file.name for file in rivals], _MOST_LISTED)
        batch.notes.append(f"{folder}: passed over other calls and copy number: {names}")
    others = Counter(file.relative_to(folder).parts[0] for file in set(unused) - set(rivals))
    if others:
        places = listed(sorted(others), _MOST_LISTED)
        batch.notes.append(
            f"{folder}: passed over {plural(others.total(), 'other file')}: {places}"
        )
