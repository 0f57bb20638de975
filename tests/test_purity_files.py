"""Copy-number callers' files of purity, ploidy and sex, and the segments that go with them."""

from pathlib import Path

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
    with pytest.raises(InputError, match="--sample"):
        cohort.import_(files / "purity" / name, patient="P")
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
