import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from oracles import least_changes

from cohort.methods.parsimony import parsimony_tree
from cohort.methods.registration import register


def build(states, normal=None):
    names = [f"S{index}" for index in range(states.shape[1])]
    normal = np.full(len(states), np.nan) if normal is None else normal
    return parsimony_tree(states * 0.3, normal, names, 0.05)


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 25))
def test_score_is_the_least_of_all_shapes(seed, n_samples, n_patterns):
    rng = np.random.default_rng(seed)
    patterns = rng.choice([0, 1, np.nan], (n_patterns, n_samples), p=[0.5, 0.42, 0.08])
    states = np.repeat(patterns, rng.choice([1, 1, 2, 5, 70], n_patterns), axis=0)
    assert sum(build(states).lengths) == least_changes(states)


def test_rearranging_keeps_the_search_exact():
    states = np.random.default_rng(1).choice([0.0, 1.0], (30, 7))
    assert sum(build(states).lengths) == least_changes(states)


def test_many_samples_with_no_conflict_need_one_change_per_variant():
    rng = np.random.default_rng(0)
    clades = [rng.permutation(60)]
    for clade in clades:
        if len(clade) > 1:
            clades += np.split(clade, [rng.integers(1, len(clade))])
    states = np.array([np.isin(np.arange(60), clade) for clade in clades], dtype=float)
    tree = build(states)
    assert sum(tree.lengths) == len(clades)
    assert {name for name in tree.names if name[0] == "S"} == {f"S{index}" for index in range(60)}


def test_lengths_are_the_variants_gained_on_each_edge():
    states = np.repeat([[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 1.0]], [5, 3, 1, 1], axis=0)
    assert register(build(states)) == {"0": 0.5, "00": 0.3, "000": 0.1, "01": 0.1}


def test_a_variant_that_the_normal_has_too_is_no_change():
    assert sum(build(np.ones((2, 3)), normal=np.array([0.5, 0])).lengths) == 1
