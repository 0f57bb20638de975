"""Copy-number callers' files of purity, ploidy and sex, and the segments that go with them."""

from pathlib import Path

import polars as pl
import pytest
from helpers import rows

from cohort import InputError

PURPLE = "purity normFactor score ploidy gender status"
FIT = "patient, sample, purity, ploidy"


@pytest.fixture
def files(cases):
    return cases / "files"


@pytest.mark.parametrize("name", ["T_vs_N.purityploidy.txt", "T_confints_CP.txt"])
def test_a_purity_file_needs_its_sample_and_gives_it_the_estimate(cohort, files, name):
    unnamed = Path("fit.txt")
    unnamed.write_bytes((files / "purity" / name).read_bytes())
    with pytest.raises(InputError, match="--sample"):
        cohort.import_(unnamed, patient="P")
    cohort.import_(files / "purity" / name, patient="P", sample="T")
    assert rows(cohort, "sample_sheet", FIT) == [("P", "T", 0.65, 3.1)]


def test_sequenzas_alternatives_are_refused_with_the_right_file_named(cohort, files):
    with pytest.raises(InputError, match=r"alternative solutions.*confints_CP\.txt"):
        cohort.import_(files / "purity" / "T_alternative_solutions.txt", sample="T")
    assert not Path("cohort.duckdb").exists()


def test_sequenzas_interval_must_be_whole(cohort, write):
    header = "cellularity ploidy.estimate"
    with pytest.raises(InputError, match="three rows"):
        cohort.import_(write("P.txt", header, "0.62 3", "0.65 3.1"), sample="T")
    cohort.import_(write("P.txt", header, "0.65 3.1"), sample="T")
    assert rows(cohort, "sample_sheet", FIT) == [("P", "T", 0.65, 3.1)]


def test_purples_purity_and_sex_follow_their_sample(cohort, write):
    cohort.import_(
        write("x.purple.purity.tsv", PURPLE, "0.65 0.6 0.5 3.1 MALE NORMAL"),
        write("reads.tsv", "patient variant vaf", "P v 30"),
        sample="T",
    )
    assert rows(cohort, "sample_sheet", FIT) == [("P", "T", 0.65, 3.1)]
    assert rows(cohort, "patient_attributes") == [("P", "sex", "male")]


def test_purple_gives_no_purity_where_it_found_no_tumor(cohort, write):
    imported = cohort.import_(write("P.tsv", PURPLE, "0.08 1 0.5 2 FEMALE NO_TUMOR"), sample="T")
    assert rows(cohort, "sample_sheet", FIT) == [("P", "T", None, None)]
    assert "NO_TUMOR" in imported.left_out["reason"][0]


def test_purples_range_of_purities_is_refused(cohort, write):
    tried = write("P.tsv", "purity normFactor score ploidy", "0.6 1 0.5 2", "0.7 1 0.6 2")
    with pytest.raises(InputError, match=r"purple\.purity\.tsv"):
        cohort.import_(tried, sample="T")


def test_variants_with_a_callers_purity_beside_them_are_still_variants(cohort, write):
    cohort.import_(write("P.tsv", "sample variant vaf AberrantCellFraction Ploidy", "T v 30 0.6 2"))
    assert rows(cohort, "variant_reads", "sample, variant, vaf") == [("T", "v", 0.3)]


BATTENBERG = "chr startpos endpos nMaj1_A nMin1_A"
COPIES = "variant, major_cn, minor_cn"


@pytest.fixture
def at_sites(cohort, write):
    """Imports segments with three variants, and gives each one's copies or other columns."""

    def at_sites(path, columns=COPIES):
        sites = write("v.tsv", "chr pos vaf", "1 50 30", "1 150 30", "1 250 30")
        at_sites.notes = cohort.import_(sites, path, patient="P", sample="T").notes
        return rows(cohort, "variant_reads", columns)

    return at_sites


def test_battenberg_may_have_cells_below_blank_headers(at_sites, write):
    found = at_sites(write("s.tsv", f"{BATTENBERG} _ _", "1 1 99 2 0 NA NA", "1 100 300 2 1 NA 7"))
    assert found == [("1:150", 2, 1), ("1:250", 2, 1), ("1:50", 2, 0)]


def test_battenbergs_overlaps_keep_what_is_not_disputed(at_sites, write):
    segments = write("s.tsv", BATTENBERG, "1 1 400 2 1", "1 40 60 2 1", "1 100 199 1 0")
    assert at_sites(segments) == [("1:150", None, None), ("1:250", 2, 1), ("1:50", 2, 1)]
    assert any("100 bases on which they disagree" in note for note in at_sites.notes)


@pytest.mark.parametrize(
    "lines",
    [
        (BATTENBERG, "1 1 400 2 1", "1 1 390 1 1"),
        ("chr startpos endpos nMajor nMinor", "1 1 400 2 1", "1 390 500 1 1"),
    ],
)
def test_overlaps_that_show_two_samples_are_refused(at_sites, write, lines):
    with pytest.raises(InputError, match=r"line 3.*overlaps"):
        at_sites(write("s.tsv", *lines))


def test_ascatngs_has_no_header(at_sites):
    Path("T.csv").write_text("1,1,1,99,2,1,3,1\n2,1,100,2e+02,2,1,2,0\n3,1,201,300,2,1,x,0\n")
    with pytest.raises(InputError, match="line 3, column tumour_total"):
        at_sites("T.csv")
    Path("T.csv").write_text(Path("T.csv").read_text().replace("x", "1"))
    assert at_sites("T.csv") == [("1:150", 2, 0), ("1:250", 1, 0), ("1:50", 2, 1)]


@pytest.mark.parametrize(
    "lines",
    [
        (
            "ID chrom start end num.mark seg.median.logR copy.number call subclone.status",
            "x 1 1 300 9 -0.25 1 HETD FALSE",
        ),
        ("sample chr start end event copy.number bins median", "T 1 1 300 HETD 1 9 -0.25"),
    ],
)
def test_ichorcna_gives_ratios(at_sites, write, lines):
    assert at_sites(write("s.seg", *lines), "DISTINCT major_cn, log2_ratio") == [(None, -0.25)]


@pytest.mark.parametrize(
    ("header", "right_file"),
    [
        (
            "chromosome start end germlineStatus tumorCopyNumber majorAlleleCopyNumber",
            "cnv.somatic",
        ),
        ("chr start end T.copy.number T.event T.logR", "seg.txt"),
    ],
)
def test_bins_and_raw_regions_are_refused_with_the_right_file(at_sites, write, header, right_file):
    with pytest.raises(InputError, match=right_file):
        at_sites(write("s.tsv", header, "1 1 300 2 2 1"))


@pytest.mark.parametrize(("name", "minor"), [("T.cncf.tsv", 0.9), ("T_hisens.cncf.txt", 1)])
def test_both_facets_files(at_sites, files, name, minor):
    found = at_sites(files / "facets" / name, "DISTINCT major_cn, minor_cn")
    assert found == [(1, pytest.approx(minor))]


def test_sequenzas_total_stands_where_it_has_no_alleles(cohort, files):
    cohort.import_(files / "male/reads.tsv", files / "male/T_segments.txt", sample="T")
    found = rows(cohort, "variant_reads", "DISTINCT variant[1], major_cn + minor_cn")
    assert found == [("1", 2), ("2", 4), ("X", 1)]


def copies_of_x(cohort):
    table = cohort.export("pyclone-vi", "P").filter(pl.col("mutation_id").str.starts_with("X"))
    return set(table.select("major_cn", "minor_cn", "normal_cn").rows())


def test_a_male_has_one_normal_x_and_giving_the_sex_makes_results_stale(cohort, files, write):
    cohort.import_(files / "male/reads.tsv")
    cohort.update()
    assert copies_of_x(cohort) == {(1, 1, 2)}
    cohort.import_(write("p.tsv", "patient sex", "P M"))
    assert cohort.patients()["state"][0] == "stale"
    cohort.update()
    assert copies_of_x(cohort) == {(1, 0, 1)}
    assert rows(cohort, "variant_clusters WHERE chr <> '2'", "count(DISTINCT cluster)") == [(1,)]
    chances = cohort.export("pairtree", "P", "P.ssm")["var_read_prob"].cast(float)
    assert chances[-1] == pytest.approx(2 * chances[0])


@pytest.mark.parametrize(
    ("sex", "purity", "normal"), [("NA", 0.5, 1), ("female", 0.5, 2), ("NA", 0.35, 2)]
)
def test_with_no_sex_given_only_vafs_that_need_it_make_x_single(
    cohort, files, write, sex, purity, normal
):
    cohort.import_(files / "male/reads.tsv", files / "male/T.ascat.txt", sample="T")
    sheet = write("s.tsv", "patient sample purity", f"P T {purity}")
    cohort.import_(write("p.tsv", "patient sex", f"P {sex}"), sheet, replace=True)
    assert copies_of_x(cohort) == {(1, 0, normal)}


def test_two_spellings_of_a_sex_agree_and_two_sexes_clash(cohort, write):
    purple = write("P.tsv", PURPLE, "0.65 0.6 0.5 3.1 MALE NORMAL")
    cohort.import_(write("p.txt", "patient Sex", "P M"), purple, sample="T")
    cohort.import_(purple, sample="T")
    assert rows(cohort, "patient_attributes") == [("P", "sex", "M")]
    with pytest.raises(InputError, match="sex F here, but M"):
        cohort.import_(write("p.txt", "patient sex", "P F"))


def test_a_males_x_variant_at_twice_the_vaf_is_in_the_same_cells(cohort, write):
    levels = ("NPM1 5 30 10", "DNMT3A 2 30 10", "BCOR X 60 20")
    cohort.import_(
        write("P.tsv", "variant chr A.vaf B.vaf", *levels), write("p.txt", "patient sex", "P male")
    )
    cohort.update()
    assert rows(cohort, "variant_clusters", "count(DISTINCT cluster)") == [(1,)]
    fractions = rows(cohort, "sample_burden", "sample, round(tumor_fraction::DOUBLE, 1)")
    assert fractions == [("A", 0.6), ("B", 0.2)]
