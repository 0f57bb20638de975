"""From the top of a file to its layout: the header, the format and each column's role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from cohort.errors import InputError
from cohort.readers import text
from cohort.readers.cells import MISSING
from cohort.readers.formats import (
    ALL_ROLES,
    ANNOTATIONS,
    FORMATS,
    ROLES,
    SUFFIXES,
    SYNONYMS,
    VALUE_ROLES,
    Format,
    plain,
)
from cohort.readers.options import Options

Columns = tuple[tuple[str, int], ...]
"""(role, column index) pairs."""

_OWN_NAMES = {plain(role): role for role in ALL_ROLES}
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Files with equal layouts are parsed together, whatever their samples are called."""

    format: Format
    separator: str = ""
    columns: Columns = ()
    sample_columns: tuple[Columns, ...] = ()
    other_columns: tuple[int, ...] = ()
    width: int = 0
    header: tuple[str, ...] = field(default=(), compare=False)
    header_line: int = field(default=0, compare=False)
    samples: tuple[str, ...] = field(default=(), compare=False)

    def column_name(self, role: str, sample: str | None = None) -> str | None:
        own = self.sample_columns[self.samples.index(sample)] if sample in self.samples else ()
        index = dict(self.columns + own).get(role)
        return None if index is None else self.header[index]


def recognize(path: Path, top: Sequence[str], options: Options) -> Layout:
    """The layout of a file, from its first lines."""
    if not "".join(top).strip():
        raise InputError(path, "the file is empty", "Check that it was saved or copied whole")
    given = frozenset(options.columns.values())
    start, separator, known = _find_header(top, given)
    if options.format == "newick" or (known < 2 and "".join(top).lstrip()[0] in "(["):
        return Layout(FORMATS["newick"])
    header = text.split(top[start], separator)
    rows = [row for line in top[start + 1 :] if any(row := text.split(line, separator))]
    if rows and all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows):
        header.insert(0, "")  # R gives its row names no header
    while header and not header[-1]:
        header.pop()
    return _Header(path, tuple(header), start + 1, options).layout(separator, rows)


def _find_header(top: Sequence[str], given: frozenset[str]) -> tuple[int, str, int]:
    """The line that has the most known column names, its separator, and how many it has."""
    best, start, separator = (-1, False, 0), 0, "\t"
    for number, line in enumerate(top):
        merit, candidate = _merit(line, given)
        if merit > best:
            best, start, separator = merit, number, candidate
        if merit[0] >= 4 and merit[1]:
            break
    return start, separator, best[0]


@lru_cache(maxsize=256)
def _merit(line: str, given: frozenset[str]) -> tuple[tuple[int, bool, int], str]:
    marks = {name for format in FORMATS.values() for name in format.names}
    names = _OWN_NAMES.keys() | SYNONYMS.keys() | marks
    ends = tuple({end for format in FORMATS.values() for end in SUFFIXES | format.suffixes})

    def merit(separator: str) -> tuple[int, bool, int]:
        cells = text.split(line[:100_000], separator)
        known = sum(c in given or plain(c) in names or plain(c).endswith(ends) for c in cells)
        return known, separator != " ", len(cells) if known else 0

    separators = [separator for separator in "\t;,|" if separator in line]
    return max((merit(separator), separator) for separator in separators or "\t ")


@dataclass(frozen=True)
class _Header:
    path: Path
    names: tuple[str, ...]
    line: int
    options: Options

    def layout(self, separator: str, rows: list[list[str]]) -> Layout:
        columns_present = set(map(plain, self.names))
        marked = (format for format in FORMATS.values() if format.is_marked_by(columns_present))
        format = FORMATS[self.options.format] if self.options.format else next(marked, None)
        roles = self._roles(format.names if format else {})
        samples = {} if "sample" in roles else self._suffixed(roles, format)
        format = format or self._own_format(roles, samples)
        columns = self._single({r: roles[r] for r in ROLES[format.content] if r in roles})
        others = [i for i, name in enumerate(self.names) if name and i not in columns.values()]
        if format.content != "measurements":
            samples = {}
        elif not samples and not {"sample", *VALUE_ROLES} & roles.keys():
            samples = self._bare(others, rows)
        by_sample = {name: self._single(own) for name, own in samples.items()}
        self._check(format, columns, by_sample)
        taken = {index for own in by_sample.values() for index in own.values()}
        return Layout(
            format,
            separator,
            tuple(columns.items()),
            tuple(tuple(own.items()) for own in by_sample.values()),
            tuple(index for index in others if index not in taken),
            len(self.names),
            self.names,
            self.line,
            tuple(by_sample),
        )

    def _roles(self, format_names: Mapping[str, str]) -> dict[str, list[int]]:
        """The columns that claim each role. The user's word beats a format's, then our own."""
        chosen = {name: role for role, name in self.options.columns.items()}
        roles: dict[str, list[int]] = {}
        free = dict(enumerate(self.names))
        for names in (chosen, format_names, _OWN_NAMES, SYNONYMS):
            settled = set(roles)
            for index, name in list(free.items()):
                if role := names.get(name if names is chosen else plain(name)):
                    del free[index]
                    if role not in settled:
                        roles.setdefault(role, []).append(index)
        return roles

    def _suffixed(
        self, roles: Mapping[str, list[int]], format: Format | None
    ) -> dict[str, dict[str, list[int]]]:
        """Columns such as `<sample>.vaf`, by sample and role."""
        if roles.keys() & {"vaf", "ccf", "alt_reads"}:
            return {}
        suffixes = SUFFIXES | (format.suffixes if format else {})
        taken = {index for indexes in roles.values() for index in indexes}
        spelling: dict[str, str] = {}
        samples: dict[str, dict[str, list[int]]] = {}
        for index, name in enumerate(self.names):
            for gap in () if index in taken else re.finditer(r"(?<=[^-._ ])[-._ ]+", name):
                if role := suffixes.get(plain(name[gap.end() :])):
                    sample = name[: gap.start()]
                    sample = spelling.setdefault(sample.casefold(), sample)
                    samples.setdefault(sample, {}).setdefault(role, []).append(index)
                    break
        return {name: own for name, own in samples.items() if own.keys() != {"total_reads"}}

    def _bare(self, others: list[int], rows: list[list[str]]) -> dict[str, dict[str, list[int]]]:
        """The columns that hold mostly numbers, as the VAFs of a sample each."""
        samples: dict[str, dict[str, list[int]]] = {}
        for index in others:
            cells = [row[index] for row in rows if index < len(row) and row[index] != ""]
            numbers = sum(c.lower() in MISSING or bool(_NUMBER.fullmatch(c)) for c in cells)
            if 2 * numbers > len(cells) and plain(self.names[index]) not in ANNOTATIONS:
                samples.setdefault(self.names[index], {"vaf": []})["vaf"].append(index)
        return samples

    def _own_format(self, roles: Mapping[str, object], samples: Mapping[str, object]) -> Format:
        if "parent" in roles and "child" in roles:
            return FORMATS["trees"]
        if samples:
            is_clonevol = "cluster" in roles and not {"variant", "pos"} & roles.keys()
            return FORMATS["clonevol" if is_clonevol else "wide"]
        if {"variant", "chr", "pos", "cluster", *VALUE_ROLES} & roles.keys():
            return FORMATS["long" if {"sample", *VALUE_ROLES} & roles.keys() else "wide"]
        if "parent" in roles or "child" in roles:
            return FORMATS["trees"]
        if "sample" in roles:
            return FORMATS["samples"]
        if "treatment" in roles and "start" in roles:
            return FORMATS["treatments"]
        return FORMATS["patients" if "patient" in roles else "long"]

    def _single(self, roles: Mapping[str, list[int]]) -> dict[str, int]:
        for role, indexes in roles.items():
            if len(indexes) > 1:
                cause = f"columns {indexes[0] + 1} and {indexes[1] + 1} both give {role}"
                remedy = "Remove or rename one of them"
                raise InputError(self.path, cause, remedy, self.line, self.names[indexes[1]])
        return {role: indexes[0] for role, indexes in roles.items()}

    def _check(
        self, format: Format, columns: Mapping[str, int], samples: Mapping[str, Mapping[str, int]]
    ) -> None:
        """Refuse a table that lacks a column which its format needs."""
        present = {*columns, *(["sample"] if self.options.sample or format.names_samples else [])}
        levels = "alt_reads+total_reads|alt_reads+ref_reads|vaf|ccf"
        for sample, own in samples.items():
            if not _meets(set(own), levels):
                cause = f"sample {sample} has no VAF, CCF or complete read counts"
                remedy = f"Add {sample}.var.count with {sample}.ref.count, or {sample}.vaf"
                raise InputError(self.path, cause, remedy, self.line, self.names[min(own.values())])
        needs = {
            "measurements": [] if samples else ["sample", "variant|chr+pos", levels],
            "samples": ["sample"],
            "patients": ["patient"],
            "treatments": ["treatment", "start"],
            "trees": ["parent", "child"],
        }[format.content]
        if missing := [need for need in needs if not _meets(present, need)]:
            lacks = "; ".join(m.replace("|", " or ").replace("+", " with ") for m in missing)
            first = [next(r for r in re.split("[|+]", m) if r not in present) for m in missing]
            raise InputError(
                self.path,
                f"the nearest format is {format.name}, but columns are missing: {lacks}",
                "Name them with "
                + " ".join(f"--column {role}=NAME" for role in first)
                + (" (or --sample, if the file holds one sample)" if "sample" in first else "")
                + f". The header has: {', '.join(self.names[:30])[:400]}",
                self.line,
            )


def _meets(roles: set[str], need: str) -> bool:
    return any(roles.issuperset(way.split("+")) for way in need.split("|"))
