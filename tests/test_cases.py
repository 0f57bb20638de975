"""The kinds of input in fixtures/cases, each with its right result."""

import pytest
from helpers import edges, rows, tree

from cohort import UsageError


@pytest.fixture
def case(cohort, cases):
    def case(name):
        cohort.import_(cases / name)
        assert set(cohort.update()["state"]) == {"current"}
        return cohort.patients()["patient"][0]

    return case


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("remission.tsv", ">1 1>2 1>3"),
        ("low_burden.tsv", ">1 1>2 1>3"),
        ("constant_ccf.tsv", ">0 0>1 0>2"),
        ("labels.tsv", ">7 7>0 7>minor"),
        ("two_primaries.tsv", ">1 >2 1>3"),
        ("independent.tsv", ">1 1>2 1>3 >4"),
        ("panel", ">1 1>2 1>3"),
    ],
)
def test_first_tree(cohort, case, name, expected):
    patient = case(name)
    assert edges(cohort, patient) == tree(expected)
    assert cohort.tree(patient)["passes_sum_rule"].all()


def test_a_remission_has_no_fractions_but_a_low_burden_has(cohort, case):
    case("remission.tsv"), case("low_burden.tsv")
    assert "Remission" not in cohort.fractions("remission")["sample"]
    low = cohort.fractions("low_burden").filter(sample="Remission", clone="2")
    assert low["low"][0] < 0.5 / 3 < low["high"][0]


def test_a_cluster_off_the_panel_is_not_measured(cohort, case):
    case("panel")
    assert cohort.tree("P1")["n_variants"].sum() == 36
    assert "2" not in cohort.fractions("P1").filter(sample="Plasma")["clone"]


def test_variants_left_as_na_are_stored_outside_the_tree(cohort, case):
    case("labels.tsv")
    assert rows(cohort, "variant_clusters WHERE cluster ISNULL", "count(*)") == [(12,)]
    assert cohort.tree("labels")["n_variants"].sum() == 36


def test_one_sample_leaves_two_trees(cohort, case):
    case("one_sample.tsv")
    trees = rows(cohort, "clone_trees", "DISTINCT rank, probability, passes_sum_rule")
    assert len(trees) == 2 and all(passes and p < 0.8 for _, p, passes in trees)


def test_many_small_clusters_leave_the_shape_uncertain(cohort, case, run):
    case("many_small.tsv")
    trees = rows(cohort, "clone_trees", "DISTINCT rank, probability, passes_sum_rule")
    assert len(trees) > 10 and all(passes and p < 0.5 for _, p, passes in trees)
    said = run("tree", "many_small").out
    assert "Tree verdict: uncertain" in said and "Well supported: normal>1" in said


def test_crossing_clusters_are_named_with_their_remedy(cohort, case, run):
    case("crossing.tsv")
    assert not cohort.tree("crossing")["passes_sum_rule"].any()
    out = run("tree", "crossing").out
    assert all(
        words in out for words in ("cluster 2", "cluster 3", "sample A", "sample B", "cross")
    )
    assert cohort.conflicts("crossing")["excess"].min() > 0.1
    assert run(*out.split("resolves it: cohort ")[1].split()).status == 0
    cohort.update()
    assert cohort.tree("crossing")["passes_sum_rule"].to_list() == [True, True]


def test_two_primaries_do_not_seed_each_other(cohort, case):
    case("two_primaries.tsv")
    assert rows(cohort, "seeding_clones") == []
    assert cohort.seeding("two_primaries")["seeding"].to_list() == ["none"]


def test_seeding_follows_time(cohort, case, cases):
    case("remission.tsv")
    pairs = "DISTINCT source_sample, target_sample"
    assert rows(cohort, "seeding_clones", pairs) == [
        ("Diagnosis", "Relapse"),
        ("Relapse", "Diagnosis"),
    ]
    cohort.import_(cases / "visits.tsv")
    assert rows(cohort, "seeding_clones", pairs) == [("Diagnosis", "Relapse")]


def test_a_patients_own_settings(cohort, case):
    patient = case("independent.tsv")
    cohort.config(patient, origin="monoclonal")
    cohort.update()
    assert not cohort.tree(patient)["passes_sum_rule"].any()

    cohort.config(patient, exclude_clusters="4", exclude_samples=["Remission"], center="median")
    cohort.update()
    assert edges(cohort, patient) == tree(">1 1>2 1>3")
    assert "Remission" not in cohort.tree(patient, trees="parsimony")["clone"]

    cohort.config(patient, founder="2")
    cohort.update()
    assert {edge for edge in edges(cohort, patient) if edge[0] == ">"} == {">2"}
    with pytest.raises(UsageError, match="no sample of independent called 'Remision'"):
        cohort.config(patient, exclude_samples="Remision")
