"""The output folders of nf-core/sarek and nf-core/oncoanalyser, laid out as their docs show."""

import gzip
from pathlib import Path

import pytest
from helpers import rows

from cohort.model.errors import InputError

READS = "patient, sample, variant, alt_reads, major_cn, minor_cn"
SAREK_SHEET = """patient,sex,status,sample,lane,fastq_1,fastq_2,date
A,XY,0,N,1,n_1.fq.gz,n_2.fq.gz,
A,XY,1,T1,1,a_1.fq.gz,a_2.fq.gz,2026-01-01
A,XY,1,T1,2,b_1.fq.gz,b_2.fq.gz,2026-01-01
A,XY,1,T2,1,c_1.fq.gz,c_2.fq.gz,2026-01-31
B,XX,0,BN,1,d_1.fq.gz,d_2.fq.gz,
B,XX,1,BT,1,e_1.fq.gz,e_2.fq.gz,
"""
ONCOANALYSER_SHEET = """group_id,subject_id,sample_id,sample_type,sequence_type,filetype,filepath
G1,A,R,normal,dna,bam,r.bam
G1,A,T1,tumor,dna,bam,t1.bam
G1,A,T1X,tumor,rna,bam,x.bam
G2,A,R,normal,dna,bam,r.bam
G2,A,T2,tumor,dna,bam,t2.bam
"""


def put(name, content="not data\n"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content.encode()) if path.suffix == ".gz" else content.encode())
    return path


def table(*lines):
    return "".join("\t".join(line.split()) + "\n" for line in lines)


def calls(header, pos=1000, **alt_reads):
    return (
        "##fileformat=VCFv4.2\n"
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Depths">\n'
        f"{header}\n"
    ) + table(
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT " + " ".join(alt_reads),
        f"chr1 {pos} . C T . PASS . AD " + " ".join(f"{100 - n},{n}" for n in alt_reads.values()),
    )


def ascat(pair, copies, purity):
    name = f"out/variant_calling/ascat/{pair}/{pair}"
    segments = table("sample chr startpos endpos nMajor nMinor", f"{pair}.tumour 1 1 9000 {copies}")
    put(f"{name}.segments.txt", segments)
    put(f"{name}.purityploidy.txt", table("AberrantCellFraction Ploidy", f"{purity} 2.1"))
    put(f"{name}.cnvs.txt")


@pytest.fixture
def sarek():
    """A has Mutect2's calls, of which T1's are annotated too. B has only Strelka2's."""
    for tumor, reads in (("T1", 40), ("T2", 20)):
        name = f"out/variant_calling/mutect2/{tumor}_vs_N/{tumor}_vs_N.mutect2"
        content = calls("##normal_sample=A_N", A_N=0, **{f"A_{tumor}": reads})
        put(f"{name}.filtered.vcf.gz", content)
        put(f"{name}.filtered.vcf.gz.tbi")
        put(f"{name}.vcf.gz")
        put(f"out/variant_calling/strelka/{tumor}_vs_N/{tumor}_vs_N.strelka.somatic_snvs.vcf.gz")
        put(f"out/variant_calling/cnvkit/{tumor}_vs_N/{tumor}.recal.cns")
        ascat(f"{tumor}_vs_N", "2 0", reads / 50)
    annotated = "out/annotation/mutect2/T1_vs_N/T1_vs_N.mutect2.filtered"
    put(f"{annotated}_snpEff.ann.vcf.gz")
    put(f"{annotated}_VEP.ann.vcf.gz", calls("##normal_sample=A_N", A_N=0, A_T1=41))
    for kind, pos in (("snvs", 1000), ("indels", 2000)):
        name = f"out/variant_calling/strelka/BT_vs_BN/BT_vs_BN.strelka.somatic_{kind}.vcf.gz"
        put(name, calls("##source=strelka", pos, NORMAL=0, TUMOR=30))
    put("out/variant_calling/strelka/N/N.strelka.variants.vcf.gz")
    put("out/variant_calling/cnvkit/N/N.recal.cns")
    put("out/pipeline_info/execution_trace.txt")
    put("out/multiqc/multiqc_report.html")
    return put("samplesheet.csv", SAREK_SHEET)


@pytest.fixture
def oncoanalyser():
    for group, tumor, reads in (("G1", "T1", 40), ("G2", "T2", 20)):
        name = f"out/{group}/purple/{tumor}.purple"
        put(f"{name}.somatic.vcf.gz", calls("##sageVersion=4", R=0, **{tumor: reads}, X=90))
        header = "chromosome start end copyNumber minorAlleleCopyNumber majorAlleleCopyNumber"
        put(f"{name}.cnv.somatic.tsv", table(header, "chr1 1 9000 3 1 2"))
        header = "purity normFactor ploidy gender status"
        put(f"{name}.purity.tsv", table(header, f"{reads / 50} 1 3.1 FEMALE NORMAL"))
        for ending in ("germline.vcf.gz", "sv.vcf.gz", "segment.tsv", "purity.range.tsv"):
            put(f"{name}.{ending}")
        put(f"out/{group}/sage/somatic/{tumor}.sage.somatic.vcf.gz")
        put(f"out/{group}/pave/{tumor}.sage.somatic.pave.vcf.gz")
    return put("samplesheet.csv", ONCOANALYSER_SHEET)


def test_sarek(cohort, sarek):
    imported = cohort.import_("out", sarek)
    assert rows(cohort, "variant_reads", READS) == [
        ("A", "T1", "1:1000:C>T", 41, 2, 0),
        ("A", "T2", "1:1000:C>T", 20, 2, 0),
        ("B", "BT", "1:1000:C>T", 30, None, None),
        ("B", "BT", "1:2000:C>T", 30, None, None),
    ]
    assert rows(cohort, "sample_sheet", "patient, sample, day, purity, ploidy") == [
        ("A", "T1", 0, 0.8, 2.1),
        ("A", "T2", 30, 0.4, 2.1),
        ("B", "BT", None, None, None),
    ]
    assert rows(cohort, "patient_attributes") == [("A", "sex", "male"), ("B", "sex", "female")]
    notes = "\n".join(imported.notes)
    assert "used Mutect2's calls for T1 of A, T2 of A" in notes
    assert "T1_vs_N.strelka.somatic_snvs.vcf.gz" in notes
    assert "other files: multiqc, pipeline_info, variant_calling" in notes
    assert not any(cohort.import_("out", sarek).changed.values())


def test_sareks_own_lists_stand_in_for_the_sheet(cohort, sarek):
    with pytest.raises(InputError, match="together with the run's sample sheet"):
        cohort.import_("out")
    put("out/csv/recalibrated.csv", "patient,sex,status,sample,cram\nA,NA,1,T1,a\nA,NA,1,T2,b\n")
    put("out/csv/variantcalled.csv", "patient,sample,variantcaller,vcf\nB,BT_vs_BN,strelka,c\n")
    cohort.import_("out")
    assert rows(cohort, "sample_sheet", "patient, sample") == [
        ("A", "T1"),
        ("A", "T2"),
        ("B", "BT"),
    ]
    assert rows(cohort, "patient_attributes") == []


def test_joint_calls_replace_those_of_the_pairs(cohort, sarek):
    name = "out/variant_calling/mutect2/A/A.mutect2.filtered.vcf.gz"
    put(name, calls("##normal_sample=A_N", A_N=0, A_T1=7, A_T2=9))
    cohort.import_("out", sarek)
    assert rows(cohort, "variant_reads WHERE patient = 'A'", READS) == [
        ("A", "T1", "1:1000:C>T", 7, 2, 0),
        ("A", "T2", "1:1000:C>T", 9, 2, 0),
    ]
    assert rows(cohort, "sample_sheet", "count(*)") == [(3,)]


def test_cnvkit_stands_in_where_ascat_found_no_fit(cohort, sarek):
    put("out/variant_calling/ascat/T2_vs_N/T2_vs_N.segments.txt", "\n")
    ratios = table("chromosome start end gene log2", "chr1 0 9000 - -0.5")
    put("out/variant_calling/cnvkit/T2_vs_N/T2.recal.cns", ratios)
    put("out/variant_calling/cnvkit/T2_vs_N/T2.recal.bintest.cns")
    cohort.import_("out", sarek)
    assert rows(cohort, "variant_reads WHERE sample = 'T2'", "major_cn, log2_ratio") == [
        (None, -0.5)
    ]
    assert rows(cohort, "sample_sheet WHERE sample = 'T2'", "purity") == [(None,)]


def test_what_a_folder_cannot_take(cohort, sarek):
    with pytest.raises(InputError, match="Leave --sample out"):
        cohort.import_("out", sarek, sample="T1")
    with pytest.raises(InputError, match="T1 is listed for both A and B"):
        cohort.import_("out", put("twice.csv", SAREK_SHEET + "B,XX,1,T1,1,f,g,\n"))
    with pytest.raises(InputError, match="lists none of the samples"):
        cohort.import_("out", put("other.csv", "patient,sample,bam\nC,CT,c\n"), patient="A")
    put("raw/variant_calling/mutect2/T_vs_N/T_vs_N.mutect2.vcf.gz")
    with pytest.raises(InputError, match="no filtered somatic calls"):
        cohort.import_("raw")
    assert not cohort.path.exists()


def test_oncoanalyser(cohort, oncoanalyser):
    cohort.import_("out", oncoanalyser)
    assert rows(cohort, "variant_reads", READS) == [
        ("A", "T1", "1:1000:C>T", 40, 2, 1),
        ("A", "T2", "1:1000:C>T", 20, 2, 1),
    ]
    assert rows(cohort, "sample_sheet", "sample, purity") == [("T1", 0.8), ("T2", 0.4)]
    assert rows(cohort, "patient_attributes") == [("A", "sex", "female")]


def test_with_no_sheet_a_group_is_a_patient(cohort, oncoanalyser):
    assert any("folder names its patient: G1" in note for note in cohort.import_("out/G1").notes)
    cohort.import_("out/G2", patient="P")
    assert rows(cohort, "sample_sheet", "patient, sample") == [("G1", "T1"), ("P", "T2")]


def test_the_users_own_sheet_tells_the_patient_too(cohort, oncoanalyser, write):
    imported = cohort.import_("out", write("days.tsv", "patient sample day", "P T1 0", "P T2 9"))
    assert rows(cohort, "sample_sheet", "patient, sample, day") == [("P", "T1", 0), ("P", "T2", 9)]
    assert not any("folder names its patient" in note for note in imported.notes)


def test_a_folder_with_files_of_its_own_stands_for_those(cohort, oncoanalyser):
    put("out/P.tsv", table("sample variant vaf", "S v 40"))
    assert cohort.import_("out").files["format"].to_list() == ["long"]


def test_sareks_files_join_outside_their_folders(cohort, cases):
    folder = cases / "files" / "sarek"
    cohort.import_(folder)
    for path in folder.iterdir():
        cohort.import_(path, patient="P")
    assert (
        rows(cohort, "variant_reads", "sample, variant, major_cn, minor_cn")
        == [("T", "1:1000:C>T", 2, 0)] * 2
    )
    assert rows(cohort, "sample_sheet", "count(*)") == [(2,)]


def test_a_name_like_sareks_does_not_overrule_a_files_own_samples(cohort):
    segments = table("sample chr startpos endpos nMajor nMinor", "fu 1 1 9000 2 0")
    vcf = put("dx_vs_fu.mutect2.filtered.vcf", calls("##normal_sample=N", N=0, dx=9, fu=7))
    cohort.import_(vcf, put("dx_vs_fu.segments.txt", segments), patient="P")
    assert rows(cohort, "variant_reads", "sample, major_cn") == [("dx", None), ("fu", 2)]


def test_purity_follows_its_segments_where_there_are_no_calls(cohort, oncoanalyser):
    cohort.import_(*(f"out/G1/purple/T1.purple.{name}.tsv" for name in ("purity", "cnv.somatic")))
    assert rows(cohort, "sample_sheet", "sample, purity") == [("T1", 0.8)]
