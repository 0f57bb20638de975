"""cBioPortal studies: which files of the folder to read, and their timelines."""

from pathlib import Path

import polars as pl

from cohort.inputs.readers import gene_panels, sheets
from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.gene_panels import read_settings
from cohort.inputs.readers.table import Table
from cohort.inputs.readers.tools import first_given
from cohort.model.errors import InputError

_READ = ("MAF", "SAMPLE_ATTRIBUTES", "PATIENT_ATTRIBUTES", "TIMELINE", "SEG")
_PANEL_MATRIX = "GENE_PANEL_MATRIX"
_SAMPLE_EVENTS = ("SAMPLE ACQUISITION", "SPECIMEN", "SEQUENCING")  # in the order that they happen
_TREATMENT_NAMES = ("agent", "subtype", "treatment", "event")


def is_study(folder: Path) -> bool:
    return (folder / "meta_study.txt").is_file()


def study_files(folder: Path, batch: Batch) -> list[Path]:
    """The mutations, segments, clinical data and timelines that the study's meta files name."""
    files = []
    for meta in _metas(folder):
        file = _data_file(folder, meta)
        if meta.get("datatype") in _READ and meta.get("stable_id") != "mutations_uncalled":
            files.append(file)
        elif file != folder and meta.get("datatype") != _PANEL_MATRIX:
            batch.notes.append(f"{file}: not read, being {meta.get('datatype')} data")
    if not files:
        raise InputError(folder, "no meta file names mutations or clinical data", "Name the files")
    return files


def _metas(folder: Path) -> list[dict[str, str]]:
    return [read_settings(path) for path in sorted(folder.glob("meta_*.txt"))]


def _data_file(folder: Path, meta: dict[str, str]) -> Path:
    return folder / Path(meta.get("data_filename", "")).name


def mark_sequenced(table: Table, batch: Batch) -> Table:
    """A sequenced sample with no calls has no mutation rows. With no case list, all count."""
    sequenced = table.constant("true")
    for index, source in table.sources.items():
        if (listing := source.path.parent / "case_lists" / "cases_sequenced.txt").is_file():
            listed = read_settings(listing).get("case_list_ids", "").split()
            sequenced = sequenced.set(
                (table.cells["source"] == index) & ~table.text("sample").is_in(listed), ""
            )
    return table.with_roles(calls_only=sequenced)


def read_timeline(table: Table, batch: Batch) -> None:
    """Times are days. An event that names a sample gives that sample's day."""
    event = table.text("event").str.to_uppercase().str.replace_all("_", " ")
    is_treatment = event == "TREATMENT"
    is_specimen = event.is_in(_SAMPLE_EVENTS) & (first_given(table, ["sample"]) != "")
    is_undated = is_treatment & (first_given(table, ["start"]) == "")
    table.leave_out(
        ~is_treatment & ~is_specimen, "a " + event + " event, which is no treatment or sample"
    )
    table.leave_out(is_undated, "a treatment with no start")
    for delay, name in enumerate(_SAMPLE_EVENTS):
        specimens = table.only(is_specimen & (event == name))
        if len(specimens.cells):
            rows = sheets.sample_rows(specimens.with_roles(day=specimens.text("start")), batch)
            batch.add("samples", rows.with_columns(event_delay=delay))
    if (is_treatment & ~is_undated).any():
        named = table.with_roles(treatment=first_given(table, _TREATMENT_NAMES))
        sheets.read_treatments(named.only(is_treatment & ~is_undated), batch)


def complete_studies(batch: Batch) -> None:
    """What takes all of a study's files, once each sample has its patient."""
    if "samples" in batch and "event_delay" in batch["samples"]:
        _keep_nearest_days(batch)
    mafs = [source for source in batch.sources if source.layout.format.name == "maf"]
    for folder in sorted({source.path.parent for source in mafs}):
        if is_study(folder) and "measurements" in batch:
            for meta in _metas(folder):
                if meta.get("datatype") == _PANEL_MATRIX:
                    own = [source.index for source in mafs if source.path.parent == folder]
                    gene_panels.mark_uncovered(batch, own, _data_file(folder, meta))


def _keep_nearest_days(batch: Batch) -> None:
    """Of a sample's events, the one nearest to when it was taken gives the day."""
    delay = pl.when(pl.col("day").is_not_null()).then("event_delay")
    is_later = (delay > delay.min().over("patient", "sample")).fill_null(False)
    for source, line in batch["samples"].filter(is_later)["source", "line"].rows():
        reason = "an event nearer to the taking of the sample gives its day"
        batch.sources[source].left_out.append((line, reason))
    batch["samples"] = batch["samples"].filter(~is_later).drop("event_delay")
