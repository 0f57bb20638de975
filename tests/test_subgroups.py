from importlib import import_module

import numpy as np
import pytest
from helpers import rows
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from cohort import UsageError
from cohort.methods import subgroups
from cohort.methods.subgroups.centers import Centers, confidence
from cohort.methods.subgroups.vectors import scaled


def divide(vectors, k, method="ward"):
    return subgroups.divide(csr_array(vectors), np.arange(len(vectors)), k, method, seed=0)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_gap_statistic_finds_separate_groups(k):
    rng = np.random.default_rng(k)
    truth = np.repeat(np.arange(k), 20)
    division = divide(np.eye(6)[truth] + rng.normal(0, 0.03, (len(truth), 6)), None)
    assert division.labels.tolist() == truth.tolist()


def test_division_is_scipys_ward_cut():
    vectors = np.random.default_rng(0).random((80, 4))
    expected = fcluster(linkage(vectors, "ward"), 6, "maxclust")
    assert len(set(zip(divide(vectors, 6).labels, expected, strict=True))) == 6


@pytest.mark.parametrize(
    ("points", "labels"),
    [([1], [0]), ([1, 1, 1], [0, 0, 0]), ([1, 2], [0, 1]), ([1, 2, 2], [1, 0, 0])],
)
def test_tiny_and_uniform_cohorts(points, labels):
    assert divide(np.array(points, dtype=float)[:, None], None).labels.tolist() == labels


@pytest.fixture
def forest(cohort, write):
    trunks = {"a": 9, "b": 8, "c": 1, "d": 2}
    lines = [
        f"{name} {edge}" for name, n in trunks.items() for edge in (f"0 1 {n}", f"1 2 {10 - n}")
    ]
    ages = write("ages.tsv", "patient Age", "a 9", "b 50", "c 61", "d 70")
    cohort.import_(write("trees.tsv", "patient parent child length", *lines), ages)
    return cohort


def test_mean_tree_and_variance(forest):
    summary = forest.recluster(trees="imported")
    assert summary["patients"].to_list() == [["a", "b"], ["c", "d"]]
    assert summary["variance"].to_list() == pytest.approx([0.005, 0.005])
    means = rows(forest, "subgroup_mean_trees", "subgroup, position, round(length, 6)")
    assert means == [(1, "0", 0.85), (1, "00", 0.15), (2, "0", 0.15), (2, "00", 0.85)]


def test_similar_lists_the_nearest_trees(forest):
    forest.update()
    nearest = forest.similar("a", 2)
    assert nearest["patient"].to_list() == ["b", "d"]
    assert nearest["distance"].to_list() == pytest.approx([0.1 * 2**0.5, 0.7 * 2**0.5])


def test_removing_a_patient_takes_them_out_of_the_mean_tree(forest):
    forest.recluster(trees="imported")
    forest.remove("a")
    assert rows(forest, "subgroup_mean_trees WHERE subgroup = 1", "length") == [(0.2,), (0.8,)]
    assert forest.subgroups()["variance"].to_list() == pytest.approx([0, 0.005])


def test_a_grouping_remembers_its_options(forest):
    forest.recluster("old", trees="imported", k=3, where="age > 10")
    assert forest.recluster("old")["patients"].to_list() == [["b"], ["c"], ["d"]]
    assert forest.recluster("old", k=0, where="")["n_patients"].to_list() == [2, 2]
    with pytest.raises(UsageError, match="--trees imported"):
        forest.recluster()
    with pytest.raises(UsageError, match="height"):
        forest.recluster("old", where="height > 1")


def test_update_places_a_new_patient_in_the_nearest_subgroup(forest, write):
    forest.recluster(trees="imported")
    forest.import_(write("e.tsv", "parent child length", "0 1 1", "1 2 5", "1 3 1"))
    forest.update()
    assert forest.subgroups()["patients"].to_list() == [["a", "b"], ["c", "d", "e"]]


@pytest.mark.parametrize("method", ["average", "complete", "single", "kmeans"])
@pytest.mark.parametrize("lengths", ["linear", "sqrt", "profile"])
def test_other_methods(forest, method, lengths):
    summary = forest.recluster(trees="imported", method=method, lengths=lengths)
    assert summary["patients"].to_list() == [["a", "b"], ["c", "d"]]


def test_the_approximate_linkage_agrees_and_says_so(forest, monkeypatch):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(4), [400, 300, 200, 100])
    monkeypatch.setattr(import_module("cohort.methods.subgroups.partition"), "EXACT_PATIENTS", 900)
    division = divide(np.eye(4)[truth] + rng.normal(0, 0.05, (1000, 4)), 4)
    assert division.labels.tolist() == truth.tolist()
    monkeypatch.setattr("cohort.jobs.recluster.division.is_approximate", lambda *_: True)
    assert "approximate" in forest.recluster(trees="imported")["note"][0]


def test_with_nothing_changed_recluster_writes_nothing(forest):
    forest.recluster(trees="imported")
    forest.recluster()
    before = forest.path.read_bytes()
    forest.recluster()
    assert forest.path.read_bytes() == before


def test_names_continue_through_a_split_and_a_merge(forest, write):
    forest.import_(write("e.tsv", "parent child length", "0 1 6", "1 2 4"))
    forest.recluster(trees="imported", k=2)
    assert forest.recluster(k=3)["patients"].to_list() == [["a", "b"], ["c", "d"], ["e"]]
    assert forest.changes()["change"].to_list() == ["split", "subgroup"]
    assert forest.recluster(k=2)["subgroup"].to_list() == [1, 2]
    assert forest.changes()["detail"][0] == "main: subgroup 1 and 3 became 1"
    assert forest.recluster(k=3)["subgroup"].to_list() == [1, 2, 4]


def test_a_patient_between_subgroups_has_low_confidence(cohort, write):
    trunks = {f"p{n}": (n % 2) * 60 + 10 + n for n in range(20)} | {"between": 49.5}
    lines = [f"{p} {edge}" for p, n in trunks.items() for edge in (f"0 1 {n}", f"1 2 {100 - n}")]
    cohort.import_(write("trees.tsv", "patient parent child length", *lines))
    cohort.recluster(trees="imported", k=2)
    sure = dict(rows(cohort, "patient_subgroups", "patient, confidence"))
    assert sure.pop("between") < 0.9 and min(sure.values()) > 0.95


def test_confidence_weighs_the_alternative_trees():
    centers = Centers.of(csr_array(np.eye(2)), np.arange(2))
    trees, weights = csr_array([[0.9, 0.1], [0.2, 0.8]]), np.array([0.6, 0.2])
    sure = confidence(trees, np.array([0, 0]), weights, np.array([0]), [centers])
    assert sure == pytest.approx([0.75])


def test_a_profile_has_the_sorted_edges_and_the_levels(cohort, write):
    edges = ("0 a 25", "a b 9", "a c 36", "a d 14", "b e 16")
    cohort.import_(write("p.tsv", "parent child length", *edges))
    cohort.update()
    entries = cohort.sql("SELECT *, 1 AS probability FROM vectors JOIN patients USING (patient_id)")
    found = dict(scaled(entries, "profile")["position", "length"].rows())
    branches = {f"branch {n}": root for n, root in enumerate([0.6, 0.4, 0.14**0.5, 0.3], 1)}
    assert found == pytest.approx({"trunk": 0.5, "level 2": 0.59, "level 3": 0.16} | branches)
