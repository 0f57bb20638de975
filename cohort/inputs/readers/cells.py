"""From the text of a column to its values. A parser gives null for a cell that it cannot read."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from cohort.inputs.readers.protein import short_form

MISSING = (
    *("", "na", "n/a", "#n/a", "nan", ".", "null", "<na>", "[not available]", "[unknown]"),
    *("[not applicable]", "[pending]", "[discrepancy]", "[completed]", "[null]"),
)

NOT_TESTED = ("-", "not done", "not tested", "not measured", "not covered", "nt", "failed")
NEGATIVE = re.compile(
    r"(?i)n\.?\s?d\.?|neg\.?|negative|not[\s_-]?detect(ed|able)|undetect(ed|able)|(<|below)\s*lod"
)
"""A lab's word for a variant that it looked for and did not find."""
BELOW = r"^\s*(<=?|≤)\s*"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    r"(?i)(?<!\d)(?P<day>(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d"
    rf"|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?(?:st|nd|rd|th)?[- ]{_MONTH}[- ](?:\d\d){{1,2}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})(?:[ T]\d\d?:[\d:.]+Z?)?(?!\d)"
)
"""A date within other text, such as a column's header."""
DATE_SERIAL = re.compile(r"4\d{4}")
"""A date from 2009 to 2036, as a spreadsheet shows it once its format is lost."""


@dataclass(frozen=True)
class CellType:
    expects: str
    parse: Callable[[pl.Expr, str], pl.Expr]
    """Takes the trimmed cells and the file's separator."""
    plain: type[pl.DataType] | None = None
    """A type whose cast reads the usual spelling, which spares most cells the parser."""
    high: float = 1e12
    also_missing: tuple[str, ...] = ()


def _name(cells: pl.Expr, separator: str) -> pl.Expr:
    # An apostrophe before a formula sign is how a spreadsheet, and our own output, marks text.
    name = cells.str.normalize("NFC").str.replace(r"^'([=+@-])", "$1")
    return pl.when(~name.str.contains(r"\p{Cc}") & (name.str.len_chars() <= 10_000)).then(name)


def clean_name(name: str) -> str:
    """As `_name`, for one that comes from a header, a file's name or an option."""
    return re.sub(r"^'(?=[=+@-])", "", unicodedata.normalize("NFC", name.strip()))


def _label(cells: pl.Expr, separator: str) -> pl.Expr:
    """pandas writes 1 as `1.0` in a column that has a missing value."""
    return _name(cells, separator).str.replace(r"^(\d+)[.,]0$", "$1")


def _chromosome(cells: pl.Expr, separator: str) -> pl.Expr:
    name = _label(cells, separator).str.replace(r"(?i)^chr(.)", "$1")
    usual = {"23": "X", "24": "Y", "X": "X", "Y": "Y", "M": "MT", "MT": "MT"}
    return name.str.to_uppercase().replace_strict(usual, default=name)


def _build(cells: pl.Expr, separator: str) -> pl.Expr:
    name = _name(cells, separator)
    number = name.str.extract(r"(?i)^(?:grch|ncbi|hg|b)?(18|19|36|37|38)(?:\.\w+)?$")
    builds = {"18": "GRCh36", "36": "GRCh36", "19": "GRCh37", "37": "GRCh37", "38": "GRCh38"}
    return number.replace_strict(builds, default=name)


def _real(cells: pl.Expr, separator: str) -> pl.Expr:
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _share(cells: pl.Expr, separator: str) -> pl.Expr:
    return _real(cells.str.strip_suffix("%").str.strip_chars_end(), separator)


def _vaf(cells: pl.Expr, separator: str) -> pl.Expr:
    """`ND` is 0. `<0.1` is 0.1 until the file's unit is settled: see limits.py."""
    is_negative = cells.str.contains(f"^(?:{NEGATIVE.pattern})$")
    return pl.when(is_negative).then(0.0).otherwise(_share(cells.str.replace(BELOW, ""), separator))


def _purity(cells: pl.Expr, separator: str) -> pl.Expr:
    return _share(cells, separator) / pl.when(cells.str.ends_with("%")).then(100).otherwise(1)


def _real_between(what: str, low: float, high: float) -> CellType:
    def parse(cells: pl.Expr, separator: str) -> pl.Expr:
        number = _real(cells, separator)
        return pl.when(number.is_between(low, high)).then(number)

    return CellType(f"{what} from {low:g} to {high:g}", parse, also_missing=("-",))


def _amount(cells: pl.Expr, separator: str) -> pl.Expr:
    """A real number that may be large, so that `1,234` has two readings."""
    ambiguous = cells.str.contains(r"^-?[1-9]\d{0,2},\d{3}$") & (separator != ";")
    return pl.when(~ambiguous).then(_real(cells, separator))


def _whole(cells: pl.Expr, separator: str) -> pl.Expr:
    """A whole number, perhaps written `1e+05`, `12.0` or in groups of three digits."""
    grouping, decimal = (r"\.", ",") if separator == ";" else (",", r"\.")
    grouped = cells.str.contains(rf"^[1-9]\d{{0,2}}(([\s']|{grouping})\d{{3}})+$")
    grouped |= cells.str.contains(r"^[1-9]\d{0,2}([.,]\d{3}){2,}$")
    ambiguous = cells.str.contains(rf"^[1-9]\d{{0,2}}{decimal}000$")
    digits = pl.when(grouped).then(cells.str.replace_all(r"\D", "")).when(~ambiguous).then(cells)
    number = _real(digits, separator)
    return pl.when(number == number.round()).then(number).cast(pl.Int64, strict=False)


def _words(spellings: dict[str, str]) -> dict[str, str]:
    return {
        word: value
        for value, words in spellings.items()
        for word in (value.replace("_", ""), *words.split())
    }


def _choice(**spellings: str) -> CellType:
    known = _words(spellings)

    def parse(cells: pl.Expr, separator: str) -> pl.Expr:
        word = cells.str.to_lowercase().str.replace_all(r"[ _-]", "")
        return word.replace_strict(known, default=None)

    return CellType(f"one of {', '.join(spellings)}", parse)


def _flag(cells: pl.Expr, separator: str) -> pl.Expr:
    return _choice(true="t yes y 1", false="f no n 0").parse(cells, separator) == "true"


def _dates(*formats: str) -> CellType:
    def parse(cells: pl.Expr, separator: str) -> pl.Expr:
        day = cells.str.replace(r"(?i)[ T]\d\d?:\d\d.*$", "").str.replace(
            r"(\d)(st|nd|rd|th)", "$1"
        )
        day = day.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
        day = day.str.replace_all(r"[-/., ]+", " ").str.replace(r"(?i)\b([a-z]{3})[a-z]+", "$1")
        shapes = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": r"\d\d?", "%d": r"\d\d?", "%b": r"\D{3}"}
        return pl.coalesce(
            pl.when(day.str.contains(f"^{' '.join(shapes[part] for part in format.split())}$"))
            .then(day)
            .str.to_date(format, strict=False)
            for format in (*formats, "%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y")
        )

    return CellType("a date such as 2026-03-17", parse)


NAME = CellType("a name of at most 10,000 characters, none of them a control character", _name)
DAY_FIRST = _dates("%d %m %Y", "%d %m %y")
MONTH_FIRST = _dates("%m %d %Y", "%m %d %y")
NUMBER = CellType("a number, with no thousands mark", _amount)
DAY = CellType("a number of days, with no thousands mark", _amount)

_COUNT = CellType("a whole number from 0 to 2,000,000,000", _whole, pl.Int64, 2e9, ("-",))
_SHARE = CellType("a fraction or a percentage", _share, pl.Float64, 10_000, ("-",))
_RATE = CellType("a fraction from 0 to 1", _real, pl.Float64, 1, ("-",))
_COPIES = CellType("a copy number from 0 to 10,000", _real, pl.Float64, 10_000, ("-",))
_ALLELE = CellType("an allele", lambda cells, separator: _name(cells, separator).str.to_uppercase())
_MATERIALS = {
    "tissue": "tumor tumour ffpe biopsy",
    "marrow": "bonemarrow bm bma bonemarrowaspirate",
    "blood": "peripheralblood wholeblood pb pbmc pbmcs",
    "plasma": "cfdna ctdna",
    "normal": "germline",
}
MATERIALS = _words(_MATERIALS)

TYPES = {
    **dict.fromkeys(("patient", "sample", "variant", "site", "treatment"), NAME),
    **dict.fromkeys(("parent", "child"), CellType(NAME.expects, _label)),
    "gene": CellType(NAME.expects, _name, also_missing=("-",)),
    "consequence": replace(NAME, also_missing=("-",)),
    "cluster": CellType(NAME.expects, _label, also_missing=("-",)),
    **dict.fromkeys(("alt_reads", "ref_reads", "total_reads"), _COUNT),
    **dict.fromkeys(("ccf", "ccf_sd", "vaf_limit"), _SHARE),
    "vaf": replace(_SHARE, parse=_vaf, also_missing=NOT_TESTED),
    "protein": CellType(
        NAME.expects,
        lambda cells, separator: short_form(_name(cells, separator)),
        also_missing=("-", "?", "p.?", "p.(?)"),
    ),
    "purity": replace(_SHARE, parse=_purity),
    **dict.fromkeys(("major_cn", "minor_cn", "normal_cn"), _COPIES),
    "ploidy": _real_between("a ploidy", 0.5, 20),
    "log2_ratio": _real_between("a log2 ratio", -100, 100),
    "cell_share": _RATE,
    **dict.fromkeys(("error_rate", "site_error_rate", "var_read_prob"), _RATE),
    **dict.fromkeys(("ref", "alt"), _ALLELE),
    "chr": CellType("a chromosome", _chromosome),
    "pos": CellType("a position, as a whole number", _whole, pl.Int64),
    "day": DAY,
    "build": CellType("a genome build", _build),
    "length": CellType("a length of 0 or more, with no thousands mark", _amount, pl.Float64),
    **dict.fromkeys(
        ("is_driver", "calls_only"), CellType("TRUE or FALSE", _flag, also_missing=("-",))
    ),
    "material": _choice(**_MATERIALS),
    "role": replace(
        _choice(
            tumor="tumour somatic cancer leukemia leukaemia",
            germline="inherited constitutional",
            clonal_hematopoiesis="clonalhaematopoiesis ch chip arch",
            donor="donorderived",
            artefact="artifact",
        ),
        also_missing=("-", "?", "unknown"),
    ),
    "assay": _choice(genome="wgs", exome="wes wxs", panel="targeted amplicon"),
}
