"""MAFs and cBioPortal studies."""

import gzip
import shutil
from pathlib import Path

import pytest

MAF = (
    "Hugo_Symbol Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 "
    "Tumor_Sample_Barcode Variant_Classification Protein_Change"
)


@pytest.fixture
def study(cases):
    """A copy of the study with two panels, to alter."""
    return Path(shutil.copytree(cases / "files/cbio_panel", "study"))


def unmeasured(cohort):
    return cohort.sql(
        "SELECT sample, gene, count(*) FROM variant_reads JOIN variant_clusters "
        "USING (patient, variant) WHERE total_reads = 0 GROUP BY ALL ORDER BY ALL"
    ).rows()


def test_a_gene_off_the_panel_is_not_measured(cohort, study):
    cohort.import_(study)
    assert unmeasured(cohort) == [("S1", "MSI2", 8)]
    assert not any(cohort.import_(study).changed.values())
    cohort.update()
    assert cohort.sql("FROM clone_trees").height
    assert cohort.sql("FROM clone_events WHERE event = 'emerged'").is_empty()


def test_a_panel_with_no_file_covers_the_genes_called_on_it(cohort, study):
    (study / "data_gene_panel_small.txt").unlink()
    notes = cohort.import_(study).notes
    assert unmeasured(cohort) == [("S1", "MSI2", 8)]
    assert any("no file lists the genes of SMALL" in note for note in notes)


def test_a_sample_with_no_panel_covers_all_and_one_with_no_calls_keeps_its_panel(cohort, study):
    (study / "data_gene_panel_matrix.txt").write_text("SAMPLE_ID\tmutations\nS1\tNA\nS3\tSMALL\n")
    with (study / "data_clinical_sample.txt").open("a") as samples:
        samples.write("P\tS3\n")
    cohort.import_(study)
    assert unmeasured(cohort) == [("S3", "MSI2", 8)]


def test_a_short_line_of_the_panel_matrix_is_refused(run, study):
    (study / "data_gene_panel_matrix.txt").write_text("SAMPLE_ID\tmutations\nS1\n")
    ran = run("import", study)
    assert ran.status == 2
    assert "line 2" in ran.err


def test_a_studys_segments_join_its_variants(cohort, study, write):
    (study / "meta_seg.txt").write_text("datatype: SEG\ndata_filename: data_cna.seg\n")
    write("study/data_cna.seg", "ID chrom loc.start loc.end num.mark seg.mean", "S1 17 1 1200 9 -1")
    cohort.import_(study)
    found = cohort.sql("SELECT patient, sample, log2_ratio FROM variant_reads WHERE log2_ratio < 0")
    assert found.rows() == [("P", "S1", -1)]


@pytest.mark.parametrize("name", ["nulls", "twodays", "sequencing", "redacted"])
def test_studies_import_with_their_days(cohort, cases, name):
    cohort.import_(cases / f"files/cbio_{name}")
    assert cohort.sql("SELECT day FROM sample_sheet ORDER BY sample")["day"].to_list() == [0, 300]
    assert len(cohort.sql("FROM patient_attributes")) == (0 if name == "nulls" else 2)
    assert len(cohort.sql("FROM variant_clusters")) == (8 if name == "redacted" else 16)


def test_an_itd_needs_no_position(cohort, write):
    rows = "FLT3 13 NA - NA A ITD _", "FLT3_ITD 13 _ - NA B ITD _", "NPM1 5 NA - NA A _ p.W288fs"
    cohort.import_(write("P.maf", MAF, *rows))
    found = cohort.sql("SELECT variant, pos, is_driver FROM variant_clusters ORDER BY variant")
    assert found.rows() == [("FLT3_ITD", None, True), ("NPM1_W288fs", None, True)]


def test_a_call_that_nothing_identifies_is_refused(run, write):
    ran = run("import", write("P.maf", MAF, "TP53 17 NA C T A Missense_Mutation _"))
    assert ran.status == 2
    assert "Start_Position" in ran.err


@pytest.mark.parametrize("name", ["APL_primary", "APL_relapse"])
def test_real_mafs_keep_every_call(cohort, data, name):
    path = data / f"formats/maf/{name}.maf.gz"
    with gzip.open(path, "rt") as lines:
        _, *rows = (line.rstrip("\n").split("\t") for line in lines)
    changes = {(row[3], row[4], row[8], row[9], row[10] * (row[4] == "NA")) for row in rows}
    cohort.import_(path)
    assert len(cohort.sql("FROM variant_reads")) == len(rows)
    assert len(cohort.sql("FROM variant_clusters")) == len(changes)
    assert set(cohort.sql("FROM sample_sheet")["sample"]) == {row[11] for row in rows}
