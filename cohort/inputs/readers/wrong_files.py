"""Files that tools write beside the one to import, and that could pass for it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cohort.inputs.readers.header import find_header
from cohort.model.errors import InputError


class _WrongFile(NamedTuple):
    marks: str
    """Columns that together tell it from the right file, each as a regular expression."""
    what: str
    right_file: str


_WRONG_FILES = (
    _WrongFile(
        "cellularity ploidy SLPP",
        "Sequenza's list of alternative solutions, of which only one fits its segments",
        "X_confints_CP.txt",
    ),
    _WrongFile(
        "#?chromosome start end tumorCopyNumber|observedTumorRatio|germlineStatus",
        "PURPLE's list of regions before smoothing, and not its copy number",
        "X.purple.cnv.somatic.tsv",
    ),
    _WrongFile(
        r"chr start end .+\.copy\.number .+\.event .+\.logR",
        "ichorCNA's list of bins, which are too noisy to stand for segments",
        "X.seg.txt",
    ),
    _WrongFile(
        "sample_label anatomical_site_label character_label f-|f_lb",
        "MACHINA's table of frequency intervals, which holds no reads",
        "its table of reads, with the columns ref and var",
    ),
)


def refuse_wrong_file(path: Path, top: Sequence[str]) -> None:
    if not top or top[0].startswith("##fileformat"):
        return
    header = find_header(top, frozenset())
    for file in _WRONG_FILES:
        marks = (re.compile(mark, re.IGNORECASE) for mark in file.marks.split())
        if all(any(map(mark.fullmatch, header.names)) for mark in marks):
            remedy = f"Leave it out, and import {file.right_file}"
            raise InputError(path, f"this is {file.what}", remedy, header.line)
