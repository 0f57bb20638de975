"""What each format calls its columns. A role is the product's own name for a column."""

import re
from dataclasses import dataclass, field
from typing import Literal

Units = Literal["percent", "fraction"]
Content = Literal["measurements", "samples", "patients", "treatments", "trees"]

SAMPLE_ROLES = ("date", "day", "site", "material", "assay", "purity", "error_rate")
VARIANT_ROLES = ("variant", "chr", "pos", "ref", "alt", "gene", "is_driver", "cluster")
VALUE_ROLES = (
    *("alt_reads", "ref_reads", "total_reads", "vaf", "ccf", "ccf_sd"),
    *("major_cn", "minor_cn", "normal_cn", "var_read_prob"),
)
ROLES: dict[Content, tuple[str, ...]] = {
    "measurements": ("patient", "sample", *VARIANT_ROLES, *VALUE_ROLES, *SAMPLE_ROLES),
    "samples": ("patient", "sample", *SAMPLE_ROLES),
    "patients": ("patient",),
    "treatments": ("patient", "treatment", "start", "end"),
    "trees": ("patient", "parent", "child", "length", "gene"),
}
ALL_ROLES = tuple(dict.fromkeys(role for roles in ROLES.values() for role in roles))


def plain(name: str) -> str:
    """A column name without its letter case and separators."""
    return re.sub(r"[\W_]+", "", name).casefold()


def _names(**spellings: str) -> dict[str, str]:
    return {plain(name): role for role, names in spellings.items() for name in names.split()}


SYNONYMS = _names(
    patient="patient_id",
    sample="sample_id",
    variant="variant_id mutation_id",
    chr="chrom chromosome",
    pos="position",
    gene="gene_name",
    cluster="cluster_id",
    alt_reads="alt_count alt_counts var_count var_counts var_reads",
    ref_reads="ref_count ref_counts",
    total_reads="depth",
)
SUFFIXES = _names(
    vaf="vaf",
    ccf="ccf",
    alt_reads="var.count alt.count alt_reads",
    ref_reads="ref.count ref_reads",
    total_reads="depth total_reads",
)
ANNOTATIONS = frozenset(
    map(plain, "x id index row start end stop strand qual score profile entrez_gene_id".split())
)
"""Columns of numbers that are never taken for the bare column of a sample."""


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    content: Content
    marks: str = ""
    """Columns that together tell this format from the product's own; `a|b` is either."""
    names: dict[str, str] = field(default_factory=dict)
    suffixes: dict[str, str] = field(default_factory=dict)
    units: Units | None = None
    """The unit of VAF and CCF, if the format fixes it."""
    names_samples: bool = False
    """Whether its reader finds the samples' names outside the columns."""

    def is_marked_by(self, columns: set[str]) -> bool:
        marks = [set(map(plain, mark.split("|"))) for mark in self.marks.split()]
        return bool(marks) and all(mark & columns for mark in marks)


FORMATS = {
    format.name: format
    for format in (
        Format("long", "measurements"),
        Format("wide", "measurements"),
        Format("samples", "samples"),
        Format("patients", "patients"),
        Format("treatments", "treatments"),
        Format("trees", "trees"),
        Format("newick", "trees"),
        Format("clonevol", "measurements"),
        Format(
            "lichee",
            "measurements",
            marks="chr|chrom|chromosome pos|position desc|description normal",
            names=_names(gene="desc description"),
            units="fraction",
        ),
        Format(
            "gms",
            "measurements",
            marks="chromosome_name start reference variant",
            names=_names(chr="chromosome_name", pos="start", ref="reference", alt="variant"),
            suffixes=_names(
                ref_reads="ref rcnt_ref rcnt.llr3_ref",
                alt_reads="var rcnt_var rcnt.llr3_var",
                vaf="rcnt_VAF rcnt.llr3_VAF",
            ),
            units="percent",
        ),
        Format(
            "pyclone-vi",
            "measurements",
            marks="mutation_id sample_id cellular_prevalence",
            names=_names(ccf="cellular_prevalence", ccf_sd="cellular_prevalence_std"),
            units="fraction",
        ),
        Format(
            "pairtree",
            "measurements",
            marks="id name var_reads total_reads var_read_prob",
            names=_names(variant="id", gene="name"),
            names_samples=True,
        ),
    )
}
