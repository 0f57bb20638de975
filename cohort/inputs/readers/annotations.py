"""Gene, consequence and protein change from a VCF's INFO: VEP, SnpEff, Funcotator and PURPLE.

The header gives the order of each annotator's fields. Of an allele's transcripts, the worst
consequence chooses the gene, and that gene's canonical transcript is used if one is marked.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

_KEYS = ("CSQ", "ANN", "FUNCOTATION", "IMPACT")
_FIELDS = {
    "allele": ("allele",),
    "allele_number": ("allele_num",),
    "gene": ("symbol", "gene_name", "hugosymbol"),
    "consequence": ("consequence", "annotation", "variantclassification", "canonicaleffect"),
    "protein": ("hgvsp", "hgvs.p", "proteinchange", "hgvsproteinimpact"),
    "amino_acids": ("amino_acids",),
    "residue": ("protein_position",),
    "canonical": ("canonical", "mane_select", "pick"),
}
# Parts of Sequence Ontology and MAF terms, the worst first, after Ensembl's order of consequences.
_SEVERITY = tuple(
    map(
        re.compile,
        (
            "ablation|exon_loss|splice_(acceptor_variant|donor_variant|site)",
            "stop_gained|nonsense|frame_?shift",
            "stop_lost|nonstop|start_lost|start_codon_(snp|ins|del)",
            "in_?frame|missense|protein_altering",
            "splice",
            "synonymous|silent|retained|coding_sequence",
            "utr",
            "exon|rna",
            "intron|transcript|intragenic",
            "stream|flank",
        ),
    )
)
_BETWEEN_GENES = ("intergenic_region", "intergenic_variant", "IGR")


class Annotation(NamedTuple):
    """Each is empty if unknown."""

    gene: str = ""
    consequence: str = ""
    protein: str = ""


@dataclass(frozen=True)
class Annotators:
    """Those that a VCF's header declares."""

    places: dict[str, dict[str, int]]
    """By INFO key, where each field that we use stands."""

    @classmethod
    def declared_in(cls, header: Any) -> "Annotators":
        declared = (key for key in _KEYS if key in header.info)
        places = {key: _places(key, header.info[key].description or "") for key in declared}
        return cls({key: own for key, own in places.items() if "consequence" in own})

    def annotate(self, record: Any, index: int) -> Annotation:
        """For the record's ALT allele of this index."""
        transcripts = [
            transcript
            for key in self.places
            if key in record.info
            for transcript in self._transcripts(key, record, index)
        ]
        if not transcripts:
            return Annotation()
        worst = min(transcripts, key=_rank)
        canonical = (t for t in transcripts if t.get("canonical") and _gene(t) == _gene(worst))
        chosen = min(canonical, key=_rank, default=worst)
        return Annotation(_gene(chosen), chosen.get("consequence", ""), _protein(chosen))

    def _transcripts(self, key: str, record: Any, index: int) -> list[dict[str, str]]:
        given = record.info[key]
        values = [v or "" for v in given] if isinstance(given, tuple) else str(given).split(",")
        if key == "IMPACT":  # one transcript, with commas between its fields
            rows = [values] if len(record.alts) == 1 else []
        elif key == "FUNCOTATION":  # [one|transcript]#[the|next], for each allele
            own = values[index].split("#") if len(values) == len(record.alts) else []
            rows = [transcript.strip("[]").split("|") for transcript in own]
        else:
            rows = [value.split("|") for value in values]
        places = self.places[key]
        transcripts = [
            {name: row[place] for name, place in places.items() if place < len(row)} for row in rows
        ]
        if "allele_number" in places and len(record.alts) > 1:
            return [t for t in transcripts if t.get("allele_number") == str(index + 1)]
        if "allele" not in places:
            return transcripts
        for spelling in _spellings(key, record.ref, record.alts, index):
            if matches := [t for t in transcripts if t.get("allele", "").upper() == spelling]:
                return matches
        return []


def _places(key: str, description: str) -> dict[str, int]:
    if key == "IMPACT":
        listing = description.partition("[")[2].rstrip("]").replace("Gene,", "SYMBOL,", 1)
        names = listing.split(",")
    else:
        names = description.partition(":")[2].split("|")
    names = [re.sub(r"^gencode_\d+_", "", name.strip(" '\"").lower()) for name in names]
    return {
        field: names.index(found[0])
        for field, spellings in _FIELDS.items()
        if (found := [name for name in spellings if name in names])
    }


def _spellings(key: str, ref: str, alts: Sequence[str], index: int) -> Iterator[str]:
    """How an annotator may write an allele. VEP drops the base that anchors an indel."""
    ref, alts = ref.upper(), [alt.upper() for alt in alts]
    has_anchor = all(alt[0] == ref[0] for alt in alts if alt != "*")
    is_trimmed = key == "CSQ" and has_anchor and any(len(alt) != len(ref) for alt in alts)
    if is_trimmed:
        yield alts[index][1:] or "-"
    if not is_trimmed or len(alts) == 1:
        yield alts[index]


def _rank(transcript: dict[str, str]) -> tuple[int, bool, bool]:
    severity = _severity(transcript.get("consequence", ""))
    return severity, not _gene(transcript), not transcript.get("protein")


@lru_cache(maxsize=1024)
def _severity(consequence: str) -> int:
    found = (rank for rank, terms in enumerate(_SEVERITY) if terms.search(consequence.lower()))
    return next(found, len(_SEVERITY))


def _gene(transcript: dict[str, str]) -> str:
    """Between genes SnpEff names both neighbors, and Funcotator says Unknown."""
    gene = transcript.get("gene", "")
    return "" if gene == "Unknown" or transcript.get("consequence") in _BETWEEN_GENES else gene


def _protein(transcript: dict[str, str]) -> str:
    """Without the protein's id. Where VEP wrote no HGVS, a substitution is made from its parts."""
    if change := transcript.get("protein"):
        return unquote(re.sub(r"_(%[0-9A-F]{2})_", r"\1", change)).rpartition(":")[2]
    residue = transcript.get("residue", "").partition("/")[0]
    acids = re.fullmatch(r"([A-Z*])/([A-WYZ*])", transcript.get("amino_acids", ""))
    return f"p.{acids[1]}{residue}{acids[2]}" if acids and residue.isdigit() else ""
