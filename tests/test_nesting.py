from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohort.methods.tree_fit import fit_to_tree
from cohort.model.tree import NORMAL, Tree
from cohort.outputs.figures.bands import apportion, nest

TINY = 1e-9


@st.composite
def courses(draw):
    """Any forest, with noisy levels that may vanish, return, be missing or pass their parent's."""
    n, n_samples = draw(st.integers(1, 9)), draw(st.integers(1, 5))
    parents = tuple(draw(st.integers(NORMAL, node - 1)) for node in range(n))
    level = st.sampled_from([0, 0, np.nan]) | st.floats(0.001, 1.2)
    levels = np.array([[draw(level) for _ in range(n_samples)] for _ in range(n)])
    times = np.cumsum([draw(st.floats(0.1, 500)) for _ in range(n_samples)])
    tree = Tree(tuple(map(str, range(n))), parents, (1,) * n)
    widths = fit_to_tree(tree, levels, np.full(levels.shape, 0.3))
    return tree, widths, times, nest(tree, widths, times, 0)


@given(courses())
def test_a_child_lies_inside_its_parent_and_siblings_do_not_overlap(course):
    tree, _, _, bands = course
    low, high = (
        np.vstack([e, np.full(len(bands.x), n)]) for n, e in enumerate([bands.low, bands.high])
    )
    assert (high >= low).all() and (np.diff(bands.x) > 0).all()
    for node, parent in enumerate(tree.parents):
        assert (low[node] >= low[parent] - TINY).all() and (high[node] <= high[parent] + TINY).all()
    for family in tree.children():
        assert (low[family[:-1]] >= high[family[1:]] - TINY).all()


@given(courses())
def test_widths_are_the_fitted_fractions_and_never_overshoot(course):
    _, widths, times, bands = course
    drawn, knots = bands.high - bands.low, np.searchsorted(bands.x, [0, *times])
    assert drawn[:, knots[1:]] == pytest.approx(widths)
    for start, end in pairwise(knots):
        between, ends = drawn[:, start:end], drawn[:, [start, end]]
        assert (between >= ends.min(axis=1, keepdims=True) - TINY).all()
        assert (between <= ends.max(axis=1, keepdims=True) + TINY).all()


@given(courses())
def test_levels_that_fit_are_left_alone(course):
    tree, widths, _, _ = course
    assert fit_to_tree(tree, widths) == pytest.approx(widths)


def test_noise_is_fitted_away_and_a_guess_never_crowds_a_measured_clone():
    tree = Tree(("a", "b", "c"), (NORMAL, 0, 0), (1, 1, 1))
    levels = np.array([[0.9, 1, 1], [0.8, 0.8, 0.1], [0.4, np.nan, np.nan]])
    fitted = fit_to_tree(tree, levels, np.full((3, 3), 0.5))
    assert fitted == pytest.approx(np.array([[0.9, 1, 1], [0.6, 0.8, 0.1], [0.3, 0.2, 0.5]]))


def test_cells_are_apportioned_by_largest_remainder():
    assert apportion(np.array([0.335, 0.336, 0.329, 0]), 100).tolist() == [33, 34, 33, 0]
