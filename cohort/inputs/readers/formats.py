"""What each format calls its columns. A role is the product's own name for a column."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

Units = Literal["percent", "fraction"]
Content = Literal[
    "measurements", "samples", "patients", "treatments", "trees", "segments", "timeline"
]

SAMPLE_ROLES = (
    "date",
    "day",
    "site",
    "material",
    "assay",
    "purity",
    "ploidy",
    "error_rate",
    "vaf_limit",
    "build",
    "calls_only",
)
VARIANT_ROLES = (
    *("variant", "chr", "pos", "ref", "alt", "gene", "is_driver", "role", "cluster"),
    *("protein", "consequence"),
)
VALUE_ROLES = (
    *("alt_reads", "ref_reads", "total_reads", "vaf", "ccf", "ccf_sd"),
    *("major_cn", "minor_cn", "normal_cn", "log2_ratio", "var_read_prob", "site_error_rate"),
)
ROLES: dict[Content, tuple[str, ...]] = {
    "measurements": ("patient", "sample", *VARIANT_ROLES, *VALUE_ROLES, *SAMPLE_ROLES),
    "samples": ("patient", "sample", *SAMPLE_ROLES),
    "patients": ("patient",),
    "treatments": ("patient", "treatment", "start", "end"),
    "trees": ("patient", "parent", "child", "length", "gene", "rank"),
    "segments": (
        *("patient", "sample", "chr", "start", "end"),
        *("major_cn", "minor_cn", "total_cn", "log2_ratio"),
    ),
    "timeline": ("patient", "sample", "start", "end"),
}
ALL_ROLES = tuple(dict.fromkeys(role for roles in ROLES.values() for role in roles))


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column name without its letter case and separators."""
    return re.sub(r"[\W_]+", "", name).casefold()


def meets(roles: Collection[str], need: str) -> bool:
    """Whether these roles meet a need, in which `a|b` is either and `a+b` is both."""
    return any(all(role in roles for role in way.split("+")) for way in need.split("|"))


def _names(**spellings: str) -> dict[str, str]:
    return {plain(name): role for role, names in spellings.items() for name in names.split()}


OWN_NAMES = {plain(role): role for role in ALL_ROLES}
SYNONYMS = _names(
    patient="patient_id",
    sample="sample_id",
    variant="variant_id mutation_id",
    chr="chrom chromosome",
    pos="position",
    gene="gene_name",
    cluster="cluster_id",
    consequence="variant_classification",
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
PREFIXES = SUFFIXES | _names(alt_reads="var alt mut", ref_reads="ref", total_reads="tot total dp")
LAB_NAMES = _names(
    patient="subject subject_id",
    sample="timepoint visit",
    date="collection_date sample_date sampling_date date_collected date_of_collection",
    material="sample_type specimen_type specimen source tissue",
    protein="protein_change aa_change amino_acid_change HGVSp_Short HGVSp mutation alteration",
    vaf="vaf_percent vaf_pct variant_allele_frequency variant_allele_fraction allele_frequency "
    "allele_fraction variant_frequency frequency af",
)
"""Read only in a table of genes or variants that the names above leave incomplete."""
ANNOTATIONS = re.compile(
    r"x|id|index|row|start|end|stop|strand|qual|mq|dp|profile|entrezgeneid|exon|intron|codon|tier"
    r"|(cadd|sift|polyphen|revel|gnomad|exac|unnamed).*|.*(score|depth|coverage|count|reads)"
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
    needs: str | None = None
    """The roles that it must have, if not the usual ones for its content. `a+b` is both."""
    own_names: bool = True
    """Whether the product's own column names count too."""
    exact_names: dict[str, str] = field(default_factory=dict)
    """For columns that only their letter case tells apart."""
    spare_names: dict[str, str] = field(default_factory=dict)
    """For roles that nothing else gives: no other column, and for the sample no `--sample`."""
    unless: str = ""
    """Columns of which any shows another kind of table, to which the marks were joined."""

    @cached_property
    def _marks(self) -> list[set[str]]:
        return [set(map(plain, mark.split("|"))) for mark in self.marks.split()]

    def is_marked_by(self, columns: set[str]) -> bool:
        is_other = any(plain(name) in columns for name in self.unless.split())
        return bool(self.marks) and not is_other and all(mark & columns for mark in self._marks)


def _segments(name: str, marks: str, **names: str) -> Format:
    return Format(name, "segments", marks, _names(**names))


def _purity(name: str, marks: str, **names: str) -> Format:
    of_variants = "variant variant_id mutation_id gene chr chrom chromosome vaf ccf"
    return Format(name, "samples", marks, _names(**names), unless=of_variants)


_PYCLONE = _names(ccf="cellular_prevalence", ccf_sd="cellular_prevalence_std")
_CBIOPORTAL = _names(patient="PATIENT_ID", sample="SAMPLE_ID")
_DNACOPY = _names(sample="ID", start="loc.start", end="loc.end")

# The first format whose marks a header has is the one. Those with no marks are told by other means.
FORMATS = {
    format.name: format
    for format in (
        Format("long", "measurements"),
        Format("wide", "measurements"),
        Format("wide-ccf", "measurements"),
        Format("samples", "samples"),
        Format("patients", "patients"),
        Format("treatments", "treatments"),
        Format("trees", "trees"),
        Format("newick", "trees"),
        Format("vcf", "measurements"),
        Format("clonevol", "measurements"),
        Format("calder", "measurements"),
        Format("cbioportal-samples", "samples", names=_CBIOPORTAL, own_names=False),
        Format("cbioportal-patients", "patients", names=_CBIOPORTAL, own_names=False),
        Format(
            "cbioportal-timeline",
            "timeline",
            "PATIENT_ID START_DATE EVENT_TYPE",
            _CBIOPORTAL
            | _names(start="START_DATE", end="STOP_DATE", event="EVENT_TYPE")
            | _names(agent="AGENT", subtype="SUBTYPE", treatment="TREATMENT_TYPE"),
            own_names=False,
        ),
        Format("export", "measurements", "variant clone cluster_ccf", units="fraction"),
        Format(
            "maf",
            "measurements",
            "Tumor_Sample_Barcode Start_Position",
            _names(sample="Tumor_Sample_Barcode", gene="Hugo_Symbol", build="NCBI_Build")
            | _names(chr="Chromosome", pos="Start_Position", ref="Reference_Allele")
            | _names(alt="Tumor_Seq_Allele2", first_allele="Tumor_Seq_Allele1")
            | _names(alt_reads="t_alt_count", ref_reads="t_ref_count", total_reads="t_depth")
            | _names(status="Mutation_Status", filter="FILTER", patient="patient patient_id")
            | _names(cluster="cluster", is_driver="is_driver", role="role")
            | _names(consequence="Consequence", classification="Variant_Classification")
            | _names(protein="HGVSp_Short", protein_change="Protein_Change", hgvsp="HGVSp")
            | _names(amino_acid_change="amino_acid_change", aa_change="AAChange")
            | _names(validation="Validation_Status"),
            needs="sample chr pos ref+alt|alt_reads+ref_reads|alt_reads+total_reads",
            own_names=False,
            spare_names=_names(alt_reads="bam_alt_count", ref_reads="bam_ref_count"),
        ),
        Format(
            "lichee",
            "measurements",
            "chr|chrom|chromosome pos|position desc|description normal",
            _names(gene="desc description"),
            units="fraction",
        ),
        Format(
            "sciclone",
            "measurements",
            "chr st adequateDepth",
            _names(pos="st"),
            _names(ref_reads="ref", alt_reads="var"),
            "percent",
        ),
        Format(
            "gms",
            "measurements",
            "chromosome_name start reference variant",
            _names(chr="chromosome_name", pos="start", ref="reference", alt="variant"),
            _names(ref_reads="ref rcnt_ref rcnt.llr3_ref", alt_reads="var rcnt_var rcnt.llr3_var")
            | _names(vaf="rcnt_VAF rcnt.llr3_VAF"),
            "percent",
        ),
        Format(
            "pyclone",
            "measurements",
            "mutation_id cellular_prevalence variant_allele_frequency",
            _PYCLONE | _names(vaf="variant_allele_frequency"),
            units="fraction",
        ),
        Format(
            "pyclone-vi",
            "measurements",
            "mutation_id cellular_prevalence",
            _PYCLONE,
            units="fraction",
        ),
        Format(
            "pyclone-input",
            "measurements",
            "mutation_id ref_counts alt_counts|var_counts",
            _names(purity="tumour_content"),
            needs="variant alt_reads+ref_reads|alt_reads+total_reads",
        ),
        Format(
            "conipher",
            "measurements",
            "CASE_ID SAMPLE VAR_COUNT CCF_PHYLO|COPY_NUMBER_A",
            _names(patient="CASE_ID", ccf="CCF_PHYLO", purity="ACF")
            | _names(major_cn="COPY_NUMBER_A", minor_cn="COPY_NUMBER_B"),
            units="fraction",
        ),
        Format(
            "clonosgp",
            "measurements",
            "SAMPLEID MUTID r",
            _names(variant="MUTID", day="TIME"),
            exact_names={"r": "alt_reads", "R": "total_reads"},
        ),
        Format(
            "pairtree",
            "measurements",
            "id name var_reads total_reads var_read_prob",
            _names(variant="id", gene="name"),
            needs="variant gene alt_reads total_reads var_read_prob",
        ),
        Format(
            "phylowgs",
            "measurements",
            "id gene a d mu_v",
            _names(variant="id", mu_v="mu_v"),
            needs="variant gene ref_reads total_reads mu_v",
            exact_names={"a": "ref_reads", "d": "total_reads"},
        ),
        Format(
            "dpclust",
            "measurements",
            "WT.count mut.count",
            _names(ref_reads="WT.count", alt_reads="mut.count", ccf="subclonal.fraction")
            | _names(major_cn="nMaj1", minor_cn="nMin1")
            | _names(second_major="nMaj2", second_minor="nMin2", share="frac2"),
            units="fraction",
            needs="variant|chr+pos alt_reads+ref_reads",
            exact_names={"end": "pos"},
        ),
        Format(
            "machina",
            "measurements",
            "sample_label character_label ref var",
            _names(sample="sample_label", site="anatomical_site_label", variant="character_label"),
            exact_names={"ref": "ref_reads", "var": "alt_reads"},
        ),
        Format(
            "revolver",
            "measurements",
            "patientID variantID CCF is.clonal",
            units="fraction",
            needs="variant ccf",
            unless="sample sample_id",
        ),
        _segments(
            "ascatngs",
            "start end tumour_total tumour_minor",
            total_cn="tumour_total",
            minor_cn="tumour_minor",
        ),
        Format(
            "ichorcna",
            "segments",
            "start end copy.number subclone.status|bins seg.median.logR|median",
            _names(log2_ratio="seg.median.logR"),
            spare_names=_DNACOPY | _names(log2_ratio="median"),
        ),
        _segments(
            "ascat",
            "startpos nMajor",
            start="startpos",
            end="endpos",
            major_cn="nMajor",
            minor_cn="nMinor",
        ),
        _segments(
            "battenberg",
            "startpos nMaj1_A",
            start="startpos",
            end="endpos",
            major_cn="nMaj1_A",
            minor_cn="nMin1_A",
            first_share="frac1_A",
            second_major="nMaj2_A",
            second_minor="nMin2_A",
            second_share="frac2_A",
        ),
        Format(
            "facets",
            "segments",
            "chrom tcn.em",
            _names(total_cn="tcn.em", minor_cn="lcn.em", cell_share="cf.em"),
            spare_names=_DNACOPY,
        ),
        _segments(
            "sequenza",
            "start.pos end.pos A B",
            start="start.pos",
            end="end.pos",
            major_cn="A",
            minor_cn="B",
            total_cn="CNt",
        ),
        _segments(
            "cnvkit",
            "chromosome start end log2",
            total_cn="cn",
            major_cn="cn1",
            minor_cn="cn2",
            log2_ratio="log2",
        ),
        _segments(
            "purple",
            "chromosome start end copyNumber|majorAlleleCopyNumber",
            total_cn="copyNumber",
            major_cn="majorAlleleCopyNumber",
            minor_cn="minorAlleleCopyNumber",
        ),
        Format(
            "seg",
            "segments",
            "start|loc.start end|loc.end Segment_Mean|seg.mean",
            _names(log2_ratio="Segment_Mean seg.mean"),
            spare_names=_DNACOPY | _names(sample="GDC_Aliquot"),
        ),
        _purity("ascat-purity", "AberrantCellFraction Ploidy", purity="AberrantCellFraction"),
        _purity(
            "sequenza-purity",
            "cellularity ploidy.estimate",
            purity="cellularity",
            ploidy="ploidy.estimate",
        ),
        _purity("purple-purity", "purity normFactor ploidy", sex="gender", fit_status="status"),
    )
}

CALLERS = ("maf", "vcf")
LEVELS = "alt_reads+total_reads|alt_reads+ref_reads|vaf|ccf"
NEEDS: dict[Content, str] = {
    "measurements": f"sample variant|chr+pos|gene {LEVELS}",
    "samples": "sample",
    "patients": "patient",
    "treatments": "treatment start",
    "trees": "parent child",
    "segments": "sample chr start end total_cn|major_cn|log2_ratio",
    "timeline": "patient start event",
}
