"""cBioPortal studies: which files of the folder to read, and their timelines."""

from pathlib import Path

import polars as pl

from cohort.inputs.readers import sheets
from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.table import Table
from cohort.inputs.readers.text import open_text
from cohort.model.errors import InputError

_READ = ("MAF", "SAMPLE_ATTRIBUTES", "PATIENT_ATTRIBUTES", "TIMELINE")


def is_study(folder: Path) -> bool:
    return (folder / "meta_study.txt").is_file()


def study_files(folder: Path, batch: Batch) -> list[Path]:
    """The mutations, clinical data and timelines that the study's meta files name."""
    files = []
    for meta in map(_settings, sorted(folder.glob("meta_*.txt"))):
        name = Path(meta.get("data_filename", "")).name
        if meta.get("datatype") in _READ and meta.get("stable_id") != "mutations_uncalled":
            files.append(folder / name)
        elif name:
            batch.notes.append(f"{folder / name}: not read, being {meta.get('datatype')} data")
    if not files:
        raise InputError(folder, "no meta file names mutations or clinical data", "Name the files")
    return files


def _settings(path: Path) -> dict[str, str]:
    with open_text(path) as stream:
        pairs = (line.partition(":") for line in stream)
        return {key.strip(): value.strip() for key, _, value in pairs}


def mark_sequenced(table: Table, batch: Batch) -> Table:
    """A sequenced sample with no calls has no mutation rows. With no case list, all count."""
    sequenced = table.constant("true")
    for index, source in table.sources.items():
        if (listing := source.path.parent / "case_lists" / "cases_sequenced.txt").is_file():
            listed = _settings(listing).get("case_list_ids", "").split()
            sequenced = sequenced.set(
                (table.cells["source"] == index) & ~table.text("sample").is_in(listed), ""
            )
    return table.with_roles(calls_only=sequenced)


def read_timeline(table: Table, batch: Batch) -> None:
    """Times are days. An event that names a sample gives that sample's day."""
    event = table.text("event").str.to_uppercase()
    is_treatment = event == "TREATMENT"
    is_specimen = event.is_in(["SPECIMEN", "SAMPLE ACQUISITION"]) & (table.text("sample") != "")
    table.leave_out(
        ~is_treatment & ~is_specimen, "a " + event + " event, which is no treatment or sample"
    )
    if is_specimen.any():
        specimens = table.only(is_specimen)
        sheets.read_samples(specimens.with_roles(day=specimens.text("start")), batch)
    if is_treatment.any():
        names = [
            table.text(role).replace("", None).alias(role)
            for role in ("agent", "subtype", "treatment", "event")
        ]
        named = table.with_roles(treatment=pl.select(pl.coalesce(names)).to_series())
        sheets.read_treatments(named.only(is_treatment), batch)
