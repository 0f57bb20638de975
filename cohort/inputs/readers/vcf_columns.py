"""Which columns of a VCF are tumors, and which are normals."""

from dataclasses import dataclass
from typing import Any

from cohort.inputs.readers.cells import clean_name
from cohort.inputs.readers.table import Source
from cohort.inputs.readers.vcf_alleles import COUNT_FIELDS
from cohort.model.errors import InputError

# The places of the normal and the tumor, for callers that declare neither. A header key or a
# FORMAT field tells the caller: VD is VarDict's.
_PLACES = {
    "sageVersion": (0, 1),
    "purpleVersion": (0, 1),
    "DRAGENCommandLine": (0, 1),
    "VD": (1, 0),
}
_DECLARE = "a ##normal_sample=NAME line, or a ##tumor_sample=NAME line for each tumor"
CHOOSE_COLUMN = f"Name the tumor's column with --sample NAME. Or add {_DECLARE}"


@dataclass(frozen=True)
class Columns:
    tumors: dict[str | None, str]
    """Each one's sample. The column is None in a file that has no columns."""
    normals: list[str]
    is_by_place: bool = False
    """Whether only their order tells them apart, so that the reads must bear it out."""


def find_columns(source: Source, header: Any, named: str | None) -> Columns:
    """`named` chooses the column of that name, or else names the one tumor."""
    names = list(header.samples)
    if not names and "DP4" in header.info:
        return Columns({None: clean_name(named or source.stem)}, [])
    normals = [n for n in names if n in _stated(header, "normal_sample") or n.upper() == "NORMAL"]
    others = [name for name in names if name not in normals]
    if not others or not COUNT_FIELDS & set(header.formats):
        cause = "there is no tumor column with read counts (AD, or a known caller's own fields)"
        raise InputError(source.path, cause, "Use the VCF that a somatic caller wrote")
    if named in normals:
        cause = f"--sample is {named}, but that column is the normal"
        raise InputError(source.path, cause, "Leave --sample out")

    declared = _stated(header, "tumor_sample")
    is_open = len(others) > 1 and not declared and not normals
    if is_open and is_unfiltered(header):
        cause = f"it is not filtered, and nothing says which of {', '.join(names)} is the normal"
        raise InputError(source.path, cause, f"Add {_DECLARE}")
    if named and named in others:
        return Columns({named: clean_name(named)}, normals)
    if is_open:
        normal, tumor = _by_place(source, header)
        return Columns({tumor: _sample(source, tumor, named)}, [normal], is_by_place=True)
    tumors = [name for name in others if name in declared] or others
    if len(tumors) == 1:
        return Columns({tumors[0]: _sample(source, tumors[0], named)}, normals)
    if named:
        cause = f"--sample names one sample, but the file has {', '.join(tumors)}"
        raise InputError(source.path, cause, "Leave --sample out, or name one of those")
    return Columns({name: name for name in tumors}, normals)


def is_unfiltered(header: Any) -> bool:
    """Whether the header says that FILTER tells nothing. freebayes filters nothing itself."""
    return any("unfiltered" in status for status in _stated(header, "filtering_status")) or any(
        caller.lower().startswith("freebayes") for caller in _stated(header, "source")
    )


def _stated(header: Any, key: str) -> set[str]:
    return {record.value for record in header.records if record.key == key and record.value}


def _sample(source: Source, column: str, named: str | None) -> str:
    return clean_name(named or (source.stem if column.upper() in ("TUMOR", "TUMOUR") else column))


def _by_place(source: Source, header: Any) -> tuple[str, str]:
    """The normal and the tumor. Other columns must be RNA, unless the file is named for it."""
    names = list(header.samples)
    marks = {record.key for record in header.records} | set(header.formats)
    for normal, tumor in (places for mark, places in _PLACES.items() if mark in marks):
        is_named = source.path.name.startswith(f"{names[tumor]}.")
        if is_named or all("RNA" in name.upper() for name in names[2:]):
            return names[normal], names[tumor]
    cause = f"nothing says whether any of {', '.join(names)} is the normal"
    raise InputError(source.path, cause, CHOOSE_COLUMN)
