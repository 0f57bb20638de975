"""From the top of a file to its layout: the format, and each column's role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cohort.inputs.readers import remedies, sample_columns
from cohort.inputs.readers.cells import DATE, DATE_SERIAL, MATERIALS, MISSING, clean_name
from cohort.inputs.readers.formats import (
    FORMATS,
    LAB_NAMES,
    LEVELS,
    NEEDS,
    OWN_NAMES,
    ROLES,
    SUFFIXES,
    SYNONYMS,
    VALUE_ROLES,
    Format,
    meets,
    plain,
)
from cohort.inputs.readers.header import Header, find_header, is_paired
from cohort.inputs.readers.options import Options
from cohort.inputs.readers.sample_columns import VARIANT_ROWS, Samples
from cohort.model.errors import InputError

MAX_COLUMNS = 20_000
VCF_COLUMNS = {"line": "", "sample": "", "chr": "CHROM", "pos": "POS", "ref": "REF", "alt": "ALT"}
VCF_COLUMNS |= {"alt_reads": "AD", "total_reads": "AD", "build": "", "calls_only": ""}
VCF_COLUMNS |= {"gene": "INFO", "consequence": "INFO", "protein": "INFO"}
"""The table that a VCF becomes: its roles, and what the file calls each."""

Columns = tuple[tuple[str, int], ...]
"""(role, column index) pairs."""

_BARE_ROLES = {"wide": "vaf", "clonevol": "vaf", "lichee": "vaf", "wide-ccf": "ccf"}
"""The formats in which a bare column of numbers is a sample, and what it then holds."""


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
        is_own = format is None or format.name in ("long", "wide", "wide-ccf")
        if is_own and meets(roles, "gene|variant|chr+pos"):
            roles |= self._lab_roles(roles)
        samples = self._samples(roles, format)
        format = format or self._own_format(roles, samples)
        wanted = (*ROLES[format.content], *format.names.values())
        columns = self._single({role: roles[role] for role in wanted if role in roles})
        others = [i for i, name in enumerate(self.names) if name and i not in columns.values()]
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

    def _free(self, roles: Mapping[str, list[int]]) -> list[int]:
        taken = {index for indexes in roles.values() for index in indexes}
        return [index for index, name in enumerate(self.names) if name and index not in taken]

    def _lab_roles(self, roles: dict[str, list[int]]) -> dict[str, list[int]]:
        """What a lab's own names add, in a table that is not complete without them."""
        free = {plain(self.names[index]): index for index in self._free(roles)}
        is_long = "sample" in roles or bool(self.options.sample)
        is_wide = not is_long and bool(
            sample_columns.suffixed(self.header, free.values(), SUFFIXES)
        )
        if meets(roles, "variant|chr+pos") and (is_wide or (is_long and meets(roles, LEVELS))):
            return {}
        found: dict[str, list[int]] = {}
        for name in filter(free.__contains__, LAB_NAMES):
            role = LAB_NAMES[name]
            cells = [cell for cell in self.header.cells(free[name]) if cell.lower() not in MISSING]
            is_dated = all(DATE.fullmatch(cell) or DATE_SERIAL.fullmatch(cell) for cell in cells)
            if role == "sample" and cells and is_dated:
                role = "date"
            if role == "protein" and "gene" not in roles:
                continue
            if role == "material" and not any(plain(cell) in MATERIALS for cell in cells):
                continue  # such as Primary and Metastasis
            if role not in roles:
                found.setdefault(role, [free[name]])
        is_long |= meets(roles | found, "sample|date") or bool(self.options.date)
        if is_wide or not is_long or meets(roles, LEVELS):
            found.pop("vaf", None)
        if is_wide or not meets(roles | found, LEVELS):
            return {role: found[role] for role in ("patient", "protein") if role in found}
        return found

    def _samples(self, roles: Mapping[str, list[int]], format: Format | None) -> Samples:
        """The columns of each sample, if this is a wide table."""
        if format and format.content != "measurements":
            return {}
        if meets(roles, "sample|vaf|ccf|alt_reads"):
            return {}
        free, suffixes = self._free(roles), SUFFIXES | (format.suffixes if format else {})
        samples = sample_columns.suffixed(self.header, free, suffixes)
        bare_role = _BARE_ROLES.get(format.name) if format else None
        if samples or (format and not bare_role):
            return samples
        is_clinical = "patient" in roles and not meets(roles, VARIANT_ROWS)
        if format or (meets(roles, f"{VARIANT_ROWS}|gene") and not is_clinical):
            samples = sample_columns.prefixed(self.header, free, is_declared=bool(format))
        if samples or (not format and roles.keys() & VALUE_ROLES):
            return samples
        samples = sample_columns.bare(self.header, free, bare_role or "vaf")
        if not format and meets(roles, "gene+protein"):
            self._refuse_date_serials(samples)
        has_units = bool(self.options.units) and not is_clinical
        is_evident = format or sample_columns.are_samples(self.header, samples, roles, has_units)
        return samples if is_evident else {}

    def _refuse_date_serials(self, samples: Samples) -> None:
        for name in filter(DATE_SERIAL.fullmatch, samples):
            cause = f"{name} looks like a date that a spreadsheet saved as a number"
            remedy = "Write dates as 2026-03-17, or add --from wide if it is a sample's name"
            raise InputError(self.path, cause, remedy, self.header.line, name)

    def _own_format(self, roles: Mapping[str, object], samples: Mapping[str, object]) -> Format:
        if "parent" in roles and "child" in roles:
            return FORMATS["trees"]
        if samples:
            is_bare = samples.keys() <= set(self.names)
            is_clonevol = "cluster" in roles and not meets(roles, "variant|pos") and not is_bare
            return FORMATS["clonevol" if is_clonevol else "wide"]
        is_lab_sheet = meets(roles, "gene+protein") or (
            meets(roles, "gene+date") and meets(roles, LEVELS)
        )
        if "patient" in roles and not (
            is_lab_sheet or meets(roles, "sample|variant|pos|treatment")
        ):
            return FORMATS["patients"]  # whose attributes may have any name
        if is_lab_sheet or {"variant", "chr", "pos", "cluster", *VALUE_ROLES} & roles.keys():
            return FORMATS["long"]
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
        if format.name == "long" and ("date" in columns or self.options.date):
            present.add("sample")  # named by its date
        for sample, own in samples.items():
            if not meets(own, LEVELS):
                cause = f"sample {sample} has no VAF, CCF or complete read counts"
                remedy = f"Add {sample}.var.count with {sample}.ref.count, or {sample}.vaf"
                raise InputError(
                    self.path, cause, remedy, self.header.line, self.names[min(own.values())]
                )
        needs = [] if samples else (format.needs or NEEDS[format.content]).split()
        if missing := [need for need in needs if not meets(present, need)]:
            raise self._refusal(format, columns, present, missing)

    def _refusal(
        self, format: Format, columns: Mapping[str, int], present: set[str], missing: list[str]
    ) -> InputError:
        free = self._free({role: [index] for role, index in columns.items()})
        lacks = "; ".join(m.replace("|", ", or ").replace("+", " with ") for m in missing)
        cause = f"the nearest format is {format.name}, but columns are missing: {lacks}"
        unused = [self.names[index] for index in free]
        remedy = remedies.name_the_columns(missing, present, self.names, unused)
        may_be_wide = format.name == "long" and not columns.keys() & {"sample", *VALUE_ROLES}
        numeric = list(sample_columns.bare(self.header, free, "vaf")) if may_be_wide else []
        if numeric and meets(columns, f"{VARIANT_ROWS}|gene|cluster"):
            cause = "nothing shows that its columns of numbers are samples"
            remedy = f"{remedies.declare_wide(numeric)}. {remedy}"
        elif numeric and not columns:
            remedy += f". {remedies.declare_wide(numeric)}"
        if may_be_wide and "patient" in columns and not meets(columns, "variant|pos"):
            remedy += ". If each row describes a patient, add --from patients"
        return InputError(self.path, cause, remedy, self.header.line)
