"""Tables that hold no variants are never measurements, and a refusal's remedy works."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import rows

from cohort.inputs import readers
from cohort.inputs.readers.options import Options
from cohort.model.errors import InputError

ORDINARY = {
    "coverage": "sample mean_coverage pct_20x|S1 88.2 0.97|S2 61.0 0.91",
    "depth": "sample depth duplicates|S1 88 0.12|S2 61 0.2",
    "multiqc": "Sample percent_gc total_sequences|S1 41 1200|S2 42 1300",
    "picard": "LIBRARY READ_PAIRS_EXAMINED PERCENT_DUPLICATION|L1 5000 0.11",
    "contamination": "sample contamination error|S1 0.01 0.002",
    "mosdepth": "chrom length bases mean min max|1 2489 9000 36.1 0 90",
    "site_depths": "chr pos tumor_depth normal_depth|1 100 45 38|1 200 52 41",
    "baf": "chr pos BAF logR|1 100 0.48 0.02|1 200 0.31 0.4",
    "bed": "chr start end gc S1|1 100 200 0.41 33|1 200 300 0.52 35",
    "expression": "gene S1 S2 S3|TP53 12.5 8.1 30|KRAS 4 5.5 6",
    "expression_by_visit": "gene Diagnosis Relapse|TP53 12.5 8.1|KRAS 4 5.5",
    "expression_long": "sample gene tpm|S1 TP53 12.5|S1 KRAS 4|S2 TP53 8|S2 KRAS 5",
    "expression_by_date": "patient date gene tpm|A 2025-01-10 WT1 12.5|B 2025-01-10 WT1 4",
    "deseq": "gene baseMean log2FoldChange pvalue padj|TP53 80 1.2 0.01 0.04",
    "markers": "gene cluster avg_log2FC pct.1 pct.2|CD3E 1 2.2 0.9 0.1",
    "gene_frequencies": "gene frequency|TP53 42|KRAS 18",
    "proteins": "gene protein S1_intensity half_life|TP53 P04637 18.2 0.5",
    "methylation": "probe S1 S2|cg001 0.81 0.12|cg002 0.4 0.45",
    "signatures": "sample SBS1 SBS5 SBS13|S1 0.2 0.7 0.1|S2 0.3 0.3 0.4",
    "cell_types": "cluster S1 S2|B 0.2 0.1|T 0.8 0.9",
    "clinical": "patient age bmi ecog|A 61 24.5 1|B 70 31 0",
    "clinical_gene": "patient gene age T1|A TP53 61 2|B KRAS 70 3",
    "blood_counts": "patient date wbc hb blasts|A 2025-01-10 45 8.1 80",
    "markers_by_date": "patient 2025-01-10 2025-02-14|A 45 3|B 12 1",
    "labs_by_date": "test 2025-01-10 2025-02-14|WBC 45 3|Hb 8.1 11",
    "flow": "date CD34 CD117|2025-01-10 45% 30%|2025-02-14 0.1% ND",
    "survival": "id time event|1 12.5 1|2 30 0",
    "doses": "dose viability|0.1 98|1 55|10 4",
    "purity": "cellularity ploidy SLPP|0.65 3.1 0.02|0.4 2.1 0.001",
    "gwas": "variant beta se p|rs1 0.2 0.05 0.001|rs2 0.1 0.04 0.02",
    "populations": "variant AF AFR EUR|rs1 0.2 0.3 0.1|rs2 0.1 0.04 0.2",
    "allele_frequencies": "chr pos ref_freq alt_freq|1 100 0.8 0.2",
    "predictions": "variant CADD REVEL phyloP|v1 23.1 0.8 7.2",
    "assignments": "patient variant clone parent|A v1 1 0|A v2 2 1",
    "loadings": "variant PC1 PC2|rs1 0.2 3.1|rs2 0.1 0.4",
    "ccf_matrix": "variant R1 R2|a 1 1.04|b 0.98 1|c 0.4 0|d 0 0.55",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_table_is_never_measurements(write, name):
    try:
        batch = readers.read([write("x.tsv", *ORDINARY[name].split("|"))], Options())
    except InputError as error:
        assert "--units" not in error.remedy  # which would store it
    else:
        assert batch.parts() in (["samples"], ["attributes"])


@pytest.mark.parametrize(
    "header",
    [
        "variant Diagnosis Relapse",
        "chr pos R1 LN1a",
        "variant A B",
        "variant Primary LiverMet",
        "cluster is.driver gene P R",
    ],
)
def test_bare_columns_with_the_names_of_samples_are_read(write, header):
    cells = ["1"] * (len(header.split()) - 2) + ["45", "12"]
    batch = readers.read([write("x.tsv", header, " ".join(cells))], Options())
    assert batch["samples"]["sample"].to_list() == header.split()[-2:]
    assert batch["measurements"]["vaf"].to_list() == [0.45, 0.12]


def follow(run, table, pattern, *given):
    """Import a table, be refused, and import it with the options that the message suggests."""
    refused = run("import", table, *given)
    assert refused.status == 2 and not Path("cohort.duckdb").exists()
    options = re.findall(pattern, " ".join(refused.err.split()))
    assert options, refused.err
    followed = run("import", table, *given, *shlex.split(" ".join(options)))
    assert followed.status == 0, followed.err


COLUMNS = r"--column \w+=(?:'[^']+'|\w+)"
SUGGESTIONS = {
    "unknown sample names": ("variant Ann Bob|v 45 12", "--from wide(?= )", [0.45, 0.12]),
    "genes alone": ("gene Diagnosis Relapse|NPM1 45 12", "--from wide(?= )", [0.45, 0.12]),
    "no known column": ("name Ann Bob|v 45 12", "--from wide(?= )", [0.45, 0.12]),
    "prefixed names": ("variant vaf_Ann vaf_Bob|v 45 12", "--from wide(?= )", [0.45, 0.12]),
    "high VAFs": ("variant A B|v 97 98", "--from wide(?= )", [0.97, 0.98]),
    "numbered samples": ("gene protein 45123|NRAS G12D 45", "--from wide(?= )", [0.45]),
    "an id": ("sample mutation vaf|S v 25", COLUMNS, [0.25]),
    "fractions": ("sample variant vaf|S v 0.4", "--units fraction", [0.4]),
    "small percentages": ("sample variant vaf|S v 0.4", "--units percent", [0.004]),
    "percentages in LICHeE": ("chr pos desc Normal R1|1 5 x 0 40", "--units percent", [0.4]),
    "depth": ("sample variant alt_reads tot_reads|S v 3 12", COLUMNS, [0.25]),
    "reference reads": ("sample variant alt_reads t_ref_count|S v 3 9", COLUMNS, [0.25]),
    "variant reads": ("sample variant tot_reads mut_reads|S v 12 3", COLUMNS, [0.25]),
    "every column": ("biopsy snv mutant_reads wt_reads|S v 3 9", COLUMNS, [0.25]),
    "a VAF": ("sample contig start tumor_vaf|S 1 5 25|S 1 9 50", COLUMNS, [0.25, 0.5]),
    "swapped counts": ("sample variant alt_reads depth|S v 12 3|S w 8 4", COLUMNS, [0.25, 0.5]),
    "reference as depth": ("sample variant alt_reads depth|S v 3 9|S w 9 3", COLUMNS, [0.25, 0.75]),
}


@pytest.mark.parametrize("case", SUGGESTIONS)
def test_a_suggested_option_gives_the_right_vafs(run, cohort, write, case):
    table, pattern, vafs = SUGGESTIONS[case]
    follow(run, write("x.tsv", *table.split("|")), pattern)
    assert [vaf for *_, vaf in rows(cohort, "variant_reads", "sample, variant, vaf")] == vafs


def test_a_matrix_of_ccfs_is_stored_as_ccfs(run, cohort, write):
    follow(run, write("x.tsv", "variant R1 R2", "a 100 98", "b 40 0"), "--from wide-ccf")
    assert rows(cohort, "variant_reads", "variant, sample, vaf, ccf") == [
        ("a", "R1", None, 1),
        ("a", "R2", None, 0.98),
        ("b", "R1", None, 0.4),
        ("b", "R2", None, 0),
    ]


def test_patients_may_have_a_gene_and_a_mutation(run, cohort, write):
    follow(run, write("x.tsv", "patient gene mutation", "P KRAS G12D"), "--from patients")
    assert rows(cohort, "patient_attributes") == [("P", "gene", "KRAS"), ("P", "mutation", "G12D")]


def test_suggested_columns_of_treatments(run, cohort, write):
    follow(
        run, write("x.tsv", "patient drug start_day", "P aza 7"), COLUMNS, "--from", "treatments"
    )
    assert rows(cohort, "patient_treatments", "treatment, start_day") == [("aza", 7)]


def test_suggestions_to_name_a_sample_drop_a_unit_and_replace(run, cohort, write):
    table = write("P.tsv", "variant vaf", "v 40%")
    assert "or --sample" in run("import", table).err
    assert "Leave --units out" in run("import", table, "--sample", "S", "--units", "fraction").err
    assert run("import", table, "--sample", "S").status == 0
    table = write("P.tsv", "variant vaf", "v 30%")
    assert "add --replace" in run("import", table, "--sample", "S").err
    assert rows(cohort, "variant_reads", "sample, vaf") == [("S", 0.4)]
    assert run("import", table, "--sample", "S", "--replace").status == 0
    assert rows(cohort, "variant_reads", "sample, vaf") == [("S", 0.3)]


def test_namesake_files_import_one_by_one(run, cohort, write):
    for folder, vaf in (("a", 40), ("b", 30)):
        Path(folder).mkdir()
        write(f"{folder}/calls.tsv", "sample variant vaf", f"S v {vaf}")
    assert "one by one with --patient" in run("import", "a/calls.tsv", "b/calls.tsv").err
    for folder in "ab":
        cohort.import_(f"{folder}/calls.tsv", patient=folder, sample="S")
    assert rows(cohort, "variant_reads", "patient, vaf") == [("a", 0.4), ("b", 0.3)]


@pytest.mark.parametrize(
    "table",
    [
        "variant A.var.count A.depth|v 12 3",
        "sample variant alt_reads depth vaf|S v 50 100 0.5|S w 90 100 1.2",
    ],
)
def test_no_option_is_suggested_where_none_would_help(write, table):
    with pytest.raises(InputError) as refusal:
        readers.read([write("x.tsv", *table.split("|"))], Options())
    assert "--" not in refusal.value.remedy


def test_a_column_is_not_suggested_if_another_fits_as_well(write):
    with pytest.raises(InputError, match="--column total_reads=NAME"):
        readers.read([write("x.tsv", "sample variant alt_reads dp cov", "S v 1 9 8")], Options())


def test_copies_given_as_ratios_can_be_named(run, cohort, write):
    segments = [f"S {chromosome} 1 1000 3" for chromosome in range(1, 23)]
    table = write("P.seg", "sample chrom start end Segment_Mean", *segments)
    assert "--column total_cn=NAME" in " ".join(run("import", table).err.split())
    cohort.import_(table, columns={"total_cn": "Segment_Mean"})
    cohort.import_(write("P.tsv", "sample chr pos vaf", "S 1 5 40"))
    assert rows(cohort, "variant_reads", "major_cn, minor_cn") == [(2, 1)]
