"""From the top of a file to its layout: the format, and each column's role."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from cohort.inputs.readers.cells import MISSING, clean_name
from cohort.inputs.readers.formats import (
    ANNOTATIONS,
    FORMATS,
    LEVELS,
    NEEDS,
    OWN_NAMES,
    ROLES,
    SUFFIXES,
    SYNONYMS,
    VALUE_ROLES,
    Format,
    plain,
)
from cohort.inputs.readers.header import Header, find_header, is_paired
from cohort.inputs.readers.options import Options
from cohort.model.errors import InputError

MAX_COLUMNS = 20_000
VCF_COLUMNS = {"line": "", "sample": "", "chr": "CHROM", "pos": "POS", "ref": "REF", "alt": "ALT"}
VCF_COLUMNS |= {"alt_reads": "AD", "total_reads": "AD", "build": "", "calls_only": ""}
VCF_COLUMNS |= {"gene": "INFO", "consequence": "INFO", "protein": "INFO"}
"""The table that a VCF becomes: its roles, and what the file calls each."""

Columns = tuple[tuple[str, int], ...]
"""(role, column index) pairs."""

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
        columns = dict(self.columns + own)
        if role == "site_error_rate" and role not in columns:
            role = "error_rate"
        index = columns.get(role)
        return None if index is None else self.header[index]


def recognize(path: Path, top: Sequence[str], options: Options) -> Layout:
    """The layout of a file, from its first lines."""
    opening = "".join(top).lstrip()
    if not opening:
        raise InputError(path, "the file is empty", "Check that it was saved or copied whole")
    if options.format == "vcf" or opening.startswith("##fileformat=VCF"):
        columns = tuple((role, index) for index, role in enumerate(VCF_COLUMNS))
        return Layout(
            FORMATS["vcf"], "\t", columns, width=len(columns), header=tuple(VCF_COLUMNS.values())
        )
    found = find_header(top, frozenset(options.columns.values()))
    if options.format == "newick" or (found.n_known < 2 and opening[0] in "(["):
        return Layout(FORMATS["newick"])
    if len(found.names) > MAX_COLUMNS:
        cause = f"{len(found.names):,} columns is past the limit of {MAX_COLUMNS:,}"
        raise InputError(path, cause, "Use a long table", found.line)
    return _Roles(path, found, options).layout()


@dataclass(frozen=True)
class _Roles:
    path: Path
    header: Header
    options: Options

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names

    def layout(self) -> Layout:
        format = FORMATS[self.options.format] if self.options.format else self._marked_format()
        if format is FORMATS["calder"]:
            return self._calder()
        roles = self._roles(format)
        samples = {} if "sample" in roles else self._suffixed(roles, format)
        format = format or self._own_format(roles, samples)
        wanted = (*ROLES[format.content], *format.names.values())
        columns = self._single({role: roles[role] for role in wanted if role in roles})
        others = [i for i, name in enumerate(self.names) if name and i not in columns.values()]
        if format.content != "measurements":
            samples = {}
        elif not samples and not {"sample", *VALUE_ROLES} & roles.keys():
            samples = self._bare(others)
        by_sample = {clean_name(name): self._single(own) for name, own in samples.items()}
        self._check(format, columns, by_sample)
        taken = {index for own in by_sample.values() for index in own.values()}
        return Layout(
            format,
            self.header.separator,
            tuple(columns.items()),
            tuple(tuple(own.items()) for own in by_sample.values()),
            tuple(index for index in others if index not in taken),
            len(self.names),
            self.names,
            self.header.line,
            tuple(by_sample),
        )

    def _marked_format(self) -> Format | None:
        present = set(map(plain, self.names))
        if self.header.is_cbioportal:
            return FORMATS["cbioportal-samples" if "sampleid" in present else "cbioportal-patients"]
        if is_paired(self.names):
            return FORMATS["calder"]
        return next((format for format in FORMATS.values() if format.is_marked_by(present)), None)

    def _calder(self) -> Layout:
        """The transpose of a wide table, so the layout's samples are the variants."""
        if not is_paired(self.names):
            cause = "CALDER has a column of samples, then two columns of one name for each variant"
            raise InputError(self.path, cause, "Mend the header", self.header.line)
        pairs = tuple(
            (("ref_reads", i), ("alt_reads", i + 1)) for i in range(1, len(self.names), 2)
        )
        return Layout(
            FORMATS["calder"],
            self.header.separator,
            (("sample", 0),),
            pairs,
            (),
            len(self.names),
            self.names,
            self.header.line,
            self.names[1::2],
        )

    def _roles(self, format: Format | None) -> dict[str, list[int]]:
        """The columns that claim each role. The user's word beats a format's, then our own."""
        chosen = {name: role for role, name in self.options.columns.items()}
        exact = format.exact_names if format else {}
        roles: dict[str, list[int]] = {}
        free = dict(enumerate(self.names))
        own = [] if format and not format.own_names else [OWN_NAMES, SYNONYMS]
        spare = format.spare_names if format else {}
        if self.options.sample:
            spare = {name: role for name, role in spare.items() if role != "sample"}
        for names in (chosen, exact, format.names if format else {}, *own, spare):
            settled = set(roles)
            for index, name in list(free.items()):
                if role := names.get(name if names is chosen or names is exact else plain(name)):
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

    def _bare(self, others: list[int]) -> dict[str, dict[str, list[int]]]:
        """The columns that hold mostly numbers, as the VAFs of a sample each."""
        samples: dict[str, dict[str, list[int]]] = {}
        for index in others:
            cells = [
                row[index] for row in self.header.rows if index < len(row) and row[index] != ""
            ]
            numbers = sum(c.lower() in MISSING or bool(_NUMBER.fullmatch(c)) for c in cells)
            if 2 * numbers > len(cells) and not ANNOTATIONS.fullmatch(plain(self.names[index])):
                samples.setdefault(self.names[index], {"vaf": []})["vaf"].append(index)
        return samples

    def _own_format(self, roles: Mapping[str, object], samples: Mapping[str, object]) -> Format:
        if "parent" in roles and "child" in roles:
            return FORMATS["trees"]
        if samples:
            is_clonevol = "cluster" in roles and not {"variant", "pos"} & roles.keys()
            return FORMATS["clonevol" if is_clonevol else "wide"]
        if "patient" in roles and not {"sample", "variant", "pos", "treatment"} & roles.keys():
            return FORMATS["patients"]  # whose attributes may have any name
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
                raise InputError(self.path, cause, remedy, self.header.line, self.names[indexes[1]])
        return {role: indexes[0] for role, indexes in roles.items()}

    def _check(
        self, format: Format, columns: Mapping[str, int], samples: Mapping[str, Mapping[str, int]]
    ) -> None:
        """Refuse a table that lacks a column which its format needs."""
        present = {*columns, *(["sample"] if self.options.sample else [])}
        for sample, own in samples.items():
            if not _meets(set(own), LEVELS):
                cause = f"sample {sample} has no VAF, CCF or complete read counts"
                remedy = f"Add {sample}.var.count with {sample}.ref.count, or {sample}.vaf"
                raise InputError(
                    self.path, cause, remedy, self.header.line, self.names[min(own.values())]
                )
        needs = [] if samples else (format.needs or NEEDS[format.content]).split()
        if missing := [need for need in needs if not _meets(present, need)]:
            lacks = "; ".join(m.replace("|", ", or ").replace("+", " with ") for m in missing)
            nearest = (
                max(map(_parts, m.split("|")), key=lambda way: len(way & present)) - present
                for m in missing
            )
            first = [role for roles in nearest for role in sorted(roles)]
            raise InputError(
                self.path,
                f"the nearest format is {format.name}, but columns are missing: {lacks}",
                "Name them with "
                + " ".join(f"--column {role}={self._likeliest(role, columns)}" for role in first)
                + (" (or --sample, if the file holds one sample)" if "sample" in first else "")
                + f". The header has: {', '.join(self.names[:30])[:400]}",
                self.header.line,
            )

    def _likeliest(self, role: str, columns: Mapping[str, int]) -> str:
        """The unused column whose name is most like one of the role's, if any is."""
        unused = {
            plain(name): name for i, name in enumerate(self.names) if i not in columns.values()
        }
        spellings = [name for name, meant in (OWN_NAMES | SYNONYMS).items() if meant == role]
        close = (match for name in spellings for match in get_close_matches(name, unused, 1, 0.7))
        return shlex.quote(unused.get(next(close, "?"), "NAME"))


def _meets(roles: set[str], need: str) -> bool:
    return any(_parts(way) <= roles for way in need.split("|"))


def _parts(way: str) -> set[str]:
    return set(way.split("+"))
