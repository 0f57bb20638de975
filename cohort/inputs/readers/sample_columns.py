"""Which columns of a wide table belong to a sample. A column of numbers alone is no evidence."""

import re
from collections.abc import Collection, Iterable, Mapping

from cohort.inputs.readers.cells import DATE, MATERIALS, MISSING, NEGATIVE, NOT_TESTED
from cohort.inputs.readers.formats import ANNOTATIONS, LEVELS, PREFIXES, meets, plain
from cohort.inputs.readers.header import Header

Samples = dict[str, dict[str, list[int]]]
"""The indexes of columns, by sample and role."""

VARIANT_ROWS = "variant|chr+pos|gene+protein|gene+cluster|cluster+is_driver"
"""The roles which show that a table's rows are variants. A gene alone may have an expression."""

_GAP = re.compile(r"(?<=[^-._ ])[-._ ]+")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", re.IGNORECASE)
_SAMPLE_WORD = re.compile(
    "|".join(MATERIALS)
    + r"|diag(nosis|nostic)?|dx|baseline|screening|presentation|initial|(pre|post)(op|tx)?"
    r"|(pre|post)(treatment|therapy|transplant)|induction|consolidation|remission|rem|cr|mrd|eot"
    r"|relapsed?|rel|recurrence|recurrent|rec|progression|refractory|transformation|followup|fu"
    r"|primary|prim?|metastasis|metastatic|mets?|xenograft|pdx|organoid|autopsy|resection"
    r"|sample|region|visit|timepoint|day|week|month|year|cycle|before|after|early|late"
    r"|liver|lung|brain|bone|node|ln|lymphnode|skin|breast|colon|ovary|kidney|adrenal|pancreas"
    r"|prostate|spleen|omentum|peritoneum|pleura|ascites|csf|urine|serum|saliva|buccal"
)
_SAMPLE_CODE = re.compile(r"[A-Z]|(?!(?i:pc|log|chi|dim))[A-Za-z]{0,5}[-_. ]?\d[-\w.]*")
"""Such as A, R1, LN1a and PD4120_b."""
_STATISTIC = re.compile(r"mean|median|min|max|sd|se|low(er)?|high|upper|limit|fwd|rev|.*allele")


def suffixed(header: Header, free: Iterable[int], suffixes: Mapping[str, str]) -> Samples:
    """Columns such as `<sample>.vaf`."""
    found = []
    for index in free:
        name = header.names[index]
        for gap in _GAP.finditer(name):
            if role := suffixes.get(plain(name[gap.end() :])):
                found.append((name[: gap.start()], role, index))
                break
    return _grouped(found)


def prefixed(header: Header, free: Iterable[int], is_declared: bool) -> Samples:
    """Columns such as `vaf_<sample>`, if the user declared a wide table or some name a sample."""
    found = []
    for index in free:
        name = header.names[index]
        for gap in reversed(list(_GAP.finditer(name))):
            role, sample = PREFIXES.get(plain(name[: gap.start()])), name[gap.end() :]
            if role and _holds_levels(header, index) and not _STATISTIC.fullmatch(plain(sample)):
                found.append((sample.strip("()"), role, index))
                break
    samples = {
        name: own
        for name, own in _grouped(found).items()
        if is_sample_name(name) or (meets(own, LEVELS) and not ANNOTATIONS.fullmatch(plain(name)))
    }
    is_evident = any(is_sample_name(name) and meets(own, LEVELS) for name, own in samples.items())
    return samples if is_declared or is_evident else {}


def bare(header: Header, free: Iterable[int], role: str) -> Samples:
    """The columns that could each hold one sample's levels."""
    samples: Samples = {}
    for index in free:
        name = header.names[index]
        is_annotation = ANNOTATIONS.fullmatch(plain(name))
        if not is_annotation and (DATE.search(name) or _holds_levels(header, index)):
            samples.setdefault(name, {role: []})[role].append(index)
    return samples


def are_samples(header: Header, columns: Samples, roles: Collection[str], has_units: bool) -> bool:
    """Whether the rows are evidently variants, and each of these bare columns a sample."""
    if not meets(roles, f"{VARIANT_ROWS}|gene"):
        return False
    rows_are_variants = meets(roles, VARIANT_ROWS)

    def is_sample(name: str) -> bool:
        if DATE.search(name):
            return True
        cells = header.cells(header.names.index(name))
        has_vaf_cell = any("%" in cell or NEGATIVE.fullmatch(cell) for cell in cells)
        return rows_are_variants and (is_sample_name(name) or has_vaf_cell)

    return has_units or all(map(is_sample, columns))


def is_sample_name(name: str) -> bool:
    words = [*re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name), name]
    return bool(
        DATE.search(name)
        or _SAMPLE_CODE.fullmatch(name)
        or any(_SAMPLE_WORD.fullmatch(plain(word)) for word in words)
    )


def _holds_levels(header: Header, index: int) -> bool:
    cells = header.cells(index)
    n_levels = sum(
        bool(cell.lower() in MISSING + NOT_TESTED or _NUMBER.fullmatch(cell))
        or bool(NEGATIVE.fullmatch(cell) or re.match(r"[<≤]\s*\d", cell))
        for cell in cells
    )
    return 2 * n_levels > len(cells)


def _grouped(columns: Iterable[tuple[str, str, int]]) -> Samples:
    """From (sample, role, index). A depth with no other column is no sample."""
    spelling: dict[str, str] = {}
    samples: Samples = {}
    for sample, role, index in columns:
        name = spelling.setdefault(sample.casefold(), sample)
        samples.setdefault(name, {}).setdefault(role, []).append(index)
    return {name: own for name, own in samples.items() if own.keys() != {"total_reads"}}
