"""Genes, consequences and protein changes, and the drivers that follow from them."""

from pathlib import Path

import pytest

from cohort import Cohort
from cohort.model.cancer_genes import cancer_genes

VEP = "Ensembl VEP. Format: SYMBOL|Allele|Consequence|CANONICAL|HGVSp|Amino_acids|Protein_position"
SNPEFF = "Functional annotations: 'Allele | Annotation | Gene_Name | HGVS.p' "
FUNCOTATOR = (
    "Funcotation fields are: Gencode_34_hugoSymbol|Gencode_34_variantClassification|"
    "Gencode_34_proteinChange"
)
PURPLE = "Variant Impact [Gene, Transcript, CanonicalEffect, HgvsCodingImpact, HgvsProteinImpact]"
COLUMNS = "patient sample variant gene consequence protein alt_reads total_reads"


def vcf(key, description, *records):
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=1>",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="a">',
        f'##INFO=<ID={key},Number=.,Type=String,Description="{description}">',
        "##tumor_sample=T",
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tT",
    ]
    for number, (ref, alts, info) in enumerate(records, 1):
        reads = "60" + ",20" * len(alts.split(","))
        lines.append(f"1\t{number}000\t.\t{ref}\t{alts}\t.\tPASS\t{key}={info}\tAD\t{reads}")
    Path("T.vcf").write_text("\n".join(lines) + "\n")
    return "T.vcf"


def annotations(cohort):
    return cohort.sql("SELECT gene, consequence, protein FROM variant_clusters ORDER BY pos, alt")


def drivers(cohort):
    return set(cohort.sql("SELECT variant FROM variant_clusters WHERE is_driver")["variant"])


def test_vep_and_snpeff_in_one_file(cohort, cases):
    cohort.import_(cases / "files/annotated")
    assert annotations(cohort).rows() == [
        ("TP53", "missense_variant", None),
        ("KRAS", "missense_variant", None),
    ]
    assert len(drivers(cohort)) == 2


def test_vep_gives_each_allele_its_worst_gene_and_canonical_transcript(cohort):
    records = [
        (
            "C",
            "A,T",
            "TP53|T|stop_gained||ENSP1.2:p.R196*||,TP53|A|synonymous_variant||p.R196%3D||",
        ),
        ("C", "T", "WRAP53|T|upstream_gene_variant|YES|||,TP53|T|missense_variant|||R/H|175/393"),
        ("C", "T", "KRAS|T|missense_variant||p.G12D||,KRAS|T|intron_variant|YES|||"),
        ("CA", "C,CAA", "APC|AA|frameshift_variant||||,ATM|-|inframe_deletion||||"),
        ("C", "T", "NRAS|G|missense_variant||||"),
    ]
    cohort.import_(vcf("CSQ", VEP, *records))
    assert annotations(cohort)["gene", "consequence"].rows() == [
        ("TP53", "synonymous_variant"),
        ("TP53", "stop_gained"),
        ("TP53", "missense_variant"),
        ("KRAS", "intron_variant"),
        ("APC", "frameshift_variant"),
        ("ATM", "inframe_deletion"),
        (None, None),
    ]
    proteins = annotations(cohort)["protein"].head(3).str.strip_prefix("p.")
    assert proteins.to_list() == ["R196=", "R196*", "R175H"]


@pytest.mark.parametrize(
    ("key", "description", "alts", "info", "genes"),
    [
        ("ANN", SNPEFF, "A,T", "A|intergenic_region|X-Y|,T|missense_variant|KRAS|p.G12D", [None]),
        (
            "FUNCOTATION",
            FUNCOTATOR,
            "A,T",
            "[Unknown|IGR|],[KRAS|INTRON|]#[KRAS|MISSENSE|p.G12D]",
            [None],
        ),
        ("IMPACT", PURPLE, "T", "KRAS,ENST1,missense_variant,,p.G12D", []),
    ],
)
def test_other_annotators(cohort, key, description, alts, info, genes):
    cohort.import_(vcf(key, description, ("C", alts, info)))
    assert annotations(cohort)["gene"].to_list() == [*genes, "KRAS"]
    assert annotations(cohort)["protein"][-1].endswith("G12D")
    assert drivers(cohort) == {"1:1000:C>T"}


def test_rival_annotations_settle_alike_in_any_order(write):
    header = "patient sample chr pos ref alt gene consequence protein alt_reads total_reads"
    near = write("a.tsv", header, "P A 17 100 C T WRAP53 5'Flank _ 40 100")
    within = write("b.tsv", header, "P B 17 100 C T TP53 missense_variant R175H 40 100")
    for number, imports in enumerate([[[near], [within]], [[within], [near]], [[near, within]]]):
        cohort = Cohort(f"{number}.duckdb")
        for files in imports:
            cohort.import_(*files)
        assert annotations(cohort).rows() == [("TP53", "missense_variant", "R175H")]
    assert not any(cohort.import_(near).changed.values())
    cohort.import_(near, replace=True)
    assert annotations(cohort).rows() == [("WRAP53", "5'Flank", None)]


def test_one_name_for_two_changes_is_refused(run, write):
    rows = "P A TP53 TP53 _ R175H 40 100", "P B TP53 TP53 _ R248Q 40 100"
    ran = run("import", write("a.tsv", COLUMNS, *rows))
    assert ran.status == 2
    assert "R248Q" in ran.err


def test_only_protein_changes_in_cancer_genes_are_drivers_and_they_survive_export(
    cohort, write, run
):
    changing = [
        "TP53 Missense_Mutation _",
        "TP53 splice_donor_variant&intron_variant _",
        "TP53 Splice_Site _",
        "TP53 nonsynonymous_SNV _",
        "TP53 _ p.Arg175His",
        "NPM1 SNV W288fs",
        "H3-3A _ K28M",
    ]
    others = [
        "TP53 Silent p.T125T",
        "TP53 synonymous_variant _",
        "TP53 splice_donor_5th_base_variant _",
        "TP53 Splice_Region p.X125_splice",
        "TP53 _ p.Thr125Thr",
        "TP53 _ p.T125=",
        "TP53 _ _",
        "TTN Missense_Mutation p.A1V",
    ]
    rows = (f"P A v{number} {row} 40 100" for number, row in enumerate(changing + others))
    cohort.import_(write("a.tsv", COLUMNS, *rows))
    assert drivers(cohort) == {f"v{number}" for number in range(len(changing))}
    assert run("export", "variants", "-o", "out.tsv").status == 0
    again = Cohort("again.duckdb")
    again.import_("out.tsv")
    everything = "FROM variant_clusters ORDER BY variant"
    assert again.sql(everything).equals(cohort.sql(everything))


def test_the_users_word_wins(cohort, write):
    rows = [
        "P A flagged TTN Silent _ 40 100 true _",
        "P A unflagged TP53 missense _ 40 100 _ _",
        "Q A denied TP53 missense _ 40 100 false _",
        "Q A inherited BRCA2 missense _ 50 100 _ germline",
        "Q A known KRAS missense _ 40 100 _ _",
        "Q A chosen CALR Silent _ 40 100 _ _",
    ]
    cohort.import_(write("a.tsv", f"{COLUMNS} is_driver role", *rows))
    assert drivers(cohort) == {"flagged", "known"}
    cohort.config(driver_genes="calr")
    assert drivers(cohort) == {"flagged", "chosen"}


def test_a_hypermutated_clone_keeps_its_likeliest_drivers(cohort, write):
    rows = [
        f"P A {gene} {gene} missense _ 20 100 2"
        for gene in ("ALB", "APOB", "DMD", "TP53", "PTEN", "KRAS", "RB1")
    ]
    rows += ["P A PIK3CA PIK3CA nonsense _ 20 100 2", "P A KEL KEL missense _ 45 100 1"]
    cohort.import_(write("few.tsv", f"{COLUMNS} cluster", *rows))
    assert len(drivers(cohort)) == len(rows)
    passengers = (f"P A v{number} TTN missense _ 20 100 2" for number in range(100))
    cohort.import_(write("many.tsv", f"{COLUMNS} cluster", *passengers))
    assert drivers(cohort) == {"TP53", "PTEN", "KRAS", "RB1", "KEL"}


def test_a_panels_clone_keeps_a_gene_that_the_list_lacks(cohort, write):
    rows = "P A a TET2 _ Q916* 450 1000 1", "P A b CALR _ L367fs 200 1000 2"
    cohort.import_(write("a.tsv", f"{COLUMNS} cluster", *rows))
    cohort.update()
    found = cohort.sql("SELECT drivers FROM clone_trees WHERE rank = 1 ORDER BY clone")
    assert found["drivers"].to_list() == ["TET2", "CALR"]


def test_each_cancer_gene_is_listed_once():
    names = [name for name, _, _ in cancer_genes()]
    assert len(set(names)) == len(names) >= 299


def test_gliomas_have_idh1_and_tp53_with_no_setting(cohort, data):
    cohort.import_(data / "glioma")
    cohort.update(["P04"])
    found = cohort.sql("SELECT drivers FROM clone_trees WHERE rank = 1 AND drivers NOTNULL")
    assert {"IDH1", "TP53"} <= set(", ".join(found["drivers"]).split(", "))
