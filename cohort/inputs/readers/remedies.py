"""What to tell the user about a table whose columns fit no format."""

import re
import shlex
from collections.abc import Collection, Sequence

from cohort.inputs.readers.formats import plain
from cohort.model.phrases import listed

_READS = "(reads?|counts?|depth|cov|coverage)"
_HINTS = {
    "sample": "(sample|specimen|biopsy|library)(id|name)?",
    "variant": "(mut|mutation|variant|var|snv)(id|name|key)?",
    "chr": "contig|seqnames?|chr(om)?(osome)?name",
    "pos": "start|startpos(ition)?|coordinate",
    "alt_reads": f"(t|tumou?r)?(alt|var|variant|mut|mutant)(allele)?{_READS}",
    "ref_reads": f"(t|tumou?r)?(ref|reference|wt|wildtype)(allele)?{_READS}",
    "total_reads": f"(t|tumou?r)?((tot|total|read){_READS}|total|dp|depth|cov|coverage)",
    "vaf": "(t|tumou?r)?(vaf|(alt|var|variant|mutant)(allele)?(freq|frequency|fraction))",
    "treatment": "drug|therapy|regimen|agent",
    "start": "(start|begin)(date|day|pos|position)?|from",
    "end": "(end|stop)(date|day|pos|position)?|to",
    "parent": "ancestor|from|source",
    "child": "descendant|to|target",
}
"""Names that would be worth suggesting for a role, though not sure enough to read unasked."""


def name_the_columns(
    needs: Sequence[str], present: Collection[str], header: Sequence[str], unused: Sequence[str]
) -> str:
    """The options that would meet these needs. A name is filled in if only one column fits."""

    def hint(role: str) -> str | None:
        fits = [name for name in unused if re.fullmatch(_HINTS.get(role, "$^"), plain(name))]
        return fits[0] if len(fits) == 1 else None

    def distance(way: list[str]) -> tuple[bool, int]:
        unknown = [role for role in way if role not in present and not hint(role)]
        return bool(unknown), len(unknown) - len(way)

    ways = (min((way.split("+") for way in need.split("|")), key=distance) for need in needs)
    roles = [role for way in ways for role in way if role not in present]
    options = (f"--column {role}={shlex.quote(hint(role) or 'NAME')}" for role in roles)
    return (
        f"If it has such columns, name them with {' '.join(options)}"
        + (" (or --sample, if the file holds one sample)" if "sample" in roles else "")
        + f". The header has: {', '.join(header[:30])[:400]}"
    )


def declare_wide(columns: Sequence[str]) -> str:
    return (
        f"If each row is a variant and each of {listed(columns, 12)} is a sample, add --from wide "
        "for VAFs or --from wide-ccf for CCFs"
    )
