"""The likelihood of whole trees, and their ranking, against numerical integration."""

import numpy as np
import pytest
from oracles import birth_orders, every_tree, marginal_likelihood

from cohort.methods.ordering.exact import Trees
from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.likelihood import Likelihood, Prior
from cohort.methods.ordering.lineage import all_nodes, child_mask
from cohort.methods.ordering.ranking import rank
from cohort.methods.ordering.search import Candidates, Origin, Search
from cohort.model.tree import NORMAL

ABSENCE = 0.5
PRIOR = Prior(absence=(ABSENCE,), overdispersion=0)


def levels_of(center):
    """Cluster 1 is the noisiest, so it matters that its error counts only once."""
    center = np.array(center)
    sd = np.full(center.shape, 0.01)
    sd[1] = 0.05
    noise = np.random.default_rng(0).standard_normal((*center.shape, 1000))
    return Levels(
        center=center,
        variance=sd**2,
        draws=center[..., None] + sd[..., None] * noise,
        measured=np.ones(center.shape, dtype=bool),
        present=center > 0,
        from_ccf=np.zeros(center.shape[1], dtype=bool),
    )


def families_sum_and_correction(parents, levels):
    likelihood, tree = Likelihood(levels, PRIOR), np.array([*parents, NORMAL])
    by_family = likelihood.of_families(all_nodes(len(parents)), child_mask(tree))
    return by_family.sum(), likelihood.correction(tree[None])[0]


@pytest.mark.parametrize(
    ("parents", "center"),
    [
        ((NORMAL, 0, 1), [[0.8, 0.6], [0.76, 0.3], [0.8, 0.3]]),
        ((NORMAL, 0, 1, 1), [[0.8, 0.6], [0.78, 0.55], [0.5, 0.6], [0.3, 0]]),
        ((NORMAL, 0, 1, 2), [[0.8, 0.6], [0.78, 0.55], [0.5, 0.6], [0.3, 0]]),
        ((NORMAL, 0, 0, 1), [[0.8, 0.6], [0.45, 0.3], [0.3, 0.3], [0.5, 0]]),
    ],
)
def test_the_correction_closes_most_of_the_gap_to_the_integral(parents, center):
    levels = levels_of(center)
    expected = np.log(marginal_likelihood(parents, levels, ABSENCE))
    families_sum, correction = families_sum_and_correction(parents, levels)
    gap = expected - families_sum
    assert gap > 1
    assert correction == pytest.approx(gap, rel=0.2)  # it passes on only two moments


@pytest.mark.parametrize(
    ("center", "sizes"),
    [
        ([[0.8, 0.6], [0.76, 0.3], [0.8, 0.3]], [10, 10, 10]),
        ([[0.8, 0.6], [0.74, 0.55], [0.8, 0.3]], [10, 20, 10]),
        ([[0.8, 0.6], [0.78, 0.55], [0.5, 0.6], [0.3, 0]], [30, 10, 10, 10]),
    ],
)
def test_ranked_probabilities_are_the_posterior(center, sizes):
    levels = levels_of(center)
    search = Search(levels, Origin(polyclonal=False), 0.01)
    trees = [(*tree, NORMAL) for tree in every_tree(len(sizes)) if tree.count(NORMAL) == 1]
    parents = np.array(trees)
    everything = Trees(parents=parents, families=search.families.of(parents))

    candidates = Candidates(trees=everything, passing=True, priors=[PRIOR])
    ranking = rank(search, candidates, np.array(sizes))

    def posterior(tree):
        prior = birth_orders(tree) * sizes[tree.index(NORMAL)]
        return prior * marginal_likelihood(tree, levels, ABSENCE)

    expected = np.array([posterior(tree) for tree in ranking.parents[:, :-1].tolist()])
    assert ranking.probability == pytest.approx(expected / expected.sum(), abs=0.07)
