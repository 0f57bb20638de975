"""What each caller says of an allele in a VCF record: its reads, and whether it is somatic."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_PASSING = {"PASS", "Tier1", "Tier2", "Tier3", "Tier4", "Tier5"}  # MuSE's levels of confidence
_VARDICT_SOMATIC = ("StrongSomatic", "LikelySomatic")

# Working choices, for records that no filter has judged.
_FEWEST_NORMAL_READS = 2  # one may be an error
_LOWEST_GERMLINE_VAF = 0.2  # below this, tumor cells in the normal may explain the reads
_NORMAL_SHARE_OF_NOISE = 0.5  # of the tumor's VAF


class Reads(NamedTuple):
    alt: int
    total: int

    @property
    def vaf(self) -> float:
        return self.alt / self.total if self.total else 0


Counts = Sequence[int | None]
"""The reads of each allele, with the reference first."""


def _values(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _sum(*counts: int | None) -> int | None:
    return None if None in counts else sum(filter(None, counts))


# By the FORMAT field that tells them. The first that a record has is used. Each takes a column of
# the record, and two alleles. Those of _ALL_ALLELES count every allele of the record.
_ONE_ALLELE: dict[str, Callable[[Any, str, str], Counts]] = {
    "TIR": lambda call, *_: [call["TAR"][0], call["TIR"][0]],  # Strelka2's indels, in tier 1
    "AU": lambda call, *bases: [call[f"{base}U"][0] for base in bases],  # Strelka2's SNVs
    "FAZ": lambda call, *bases: [_sum(call[f"F{b}Z"], call[f"R{b}Z"]) for b in bases],  # CaVEMan
    # VarDict gives RD by strand, and its variant reads as VD. VarScan2 has one value in AD.
    "RD": lambda call, *_: [_sum(*_values(call["RD"])), _values(call.get("VD", call.get("AD")))[0]],
}
_ALL_ALLELES: dict[str, Callable[[Any], Counts]] = {
    "AD": lambda call: list(call["AD"]),  # Mutect2, MuSE, SAGE, DRAGEN, freebayes
    "FAO": lambda call: [call["FRO"], *_values(call["FAO"])],  # Ion Torrent's flow evaluator
    "AO": lambda call: [call["RO"], *_values(call["AO"])],  # older freebayes and Ion Torrent
}
COUNT_FIELDS = frozenset({"TAR", *_ONE_ALLELE, *_ALL_ALLELES})


def is_sequence(allele: str) -> bool:
    return not allele.upper().strip("ACGTN")


def reads(record: Any, column: str | None, index: int) -> Reads | None:
    """Of the record's `index`th variant allele, or None if they are missing.

    LoFreq's file has no columns. Its DP4 is the reference by strand, then the variant by strand.
    """
    counts: Counts
    if index and _counts_one_allele(record):
        return None
    if column is None:
        strands = record.info["DP4"]
        counts, index = [_sum(strands[0], strands[1]), _sum(strands[2], strands[3])], 0
    elif field := next((name for name in _ONE_ALLELE if name in record.format), None):
        alleles = record.ref.upper(), record.alts[index].upper()
        counts, index = _ONE_ALLELE[field](record.samples[column], *alleles), 0
    else:
        field = next(name for name in _ALL_ALLELES if name in record.format)
        counts = _ALL_ALLELES[field](record.samples[column])
    total = _sum(*counts)
    return None if total is None else Reads(counts[index + 1] or 0, total)


def _counts_one_allele(record: Any) -> bool:
    return "RD" in record.format or not len(record.samples)


def rejection(record: Any, index: int, allele: str) -> str | None:
    """Why the caller does not hold the allele to be a somatic variant."""
    if filters := [name for name in record.filter if name not in _PASSING]:
        return f"FILTER is {';'.join(filters)}"
    if not is_sequence(allele):
        return "the allele is not a sequence of bases"
    if "VD" in record.format and "STATUS" in record.info:
        if (status := _values(record.info["STATUS"])[0]) not in _VARDICT_SOMATIC:
            return f"VarDict does not call it somatic (STATUS is {status})"
    elif "RD" in record.format and "SS" in record.info and str(record.info["SS"]) != "2":
        return "VarScan2 does not call it somatic (SS is not 2)"
    if index and _counts_one_allele(record):
        return "the caller gives no count for a second allele"
    if "FAO" in record.format and "GT" in record.format:  # Ion Torrent passes absent hotspots too
        genotypes = (call["GT"] for call in record.samples.values())
        if not any(index + 1 in genotype for genotype in genotypes):
            return "the allele is not in the genotype (GT)"
    if "AS_FilterStatus" in record.info:  # htslib splits at commas, but bars separate the alleles
        statuses = ",".join(filter(None, _values(record.info["AS_FilterStatus"]))).split("|")
        if index < len(statuses) and statuses[index] not in ("SITE", "PASS", ".", ""):
            return f"the allele's AS_FilterStatus is {statuses[index]}"
    return None


def is_unjudged(record: Any) -> bool:
    """Whether neither a filter nor the caller's own status has looked at the record."""
    return not len(record.filter) and "SS" not in record.info and "STATUS" not in record.info


def is_in_normal(normal: Reads, tumors: Sequence[Reads]) -> bool:
    """Whether the normal has the allele at a germline level, or nearly as much as the tumors."""
    if normal.alt < _FEWEST_NORMAL_READS:
        return False
    highest = max(tumor.vaf for tumor in tumors)
    return normal.vaf >= min(_LOWEST_GERMLINE_VAF, _NORMAL_SHARE_OF_NOISE * highest)
