from dataclasses import replace

import numpy as np
import pytest

from cohort.methods.clustering import cluster_variants
from cohort.methods.ordering.levels import cluster_levels
from cohort.methods.prevalence import prevalence
from cohort.model.reads import Reads
from cohort.model.settings import Settings


@pytest.mark.parametrize("purity_is_given", [True, False])
def test_copy_number_purity_and_multiplicity_are_undone(purity_is_given):
    rng, purity = np.random.default_rng(0), np.array([0.8, 0.35])
    states = np.array([[1, 1, 1], [2, 0, 2], [2, 1, 1], [2, 1, 2], [3, 1, 3], [1, 0, 1]])
    major, minor, multiplicity = np.tile(states[rng.integers(6, size=300)].T[..., None], 2)
    clusters = (np.arange(300) >= 220).astype(int)
    multiplicity[clusters == 1] = 1
    truth = np.array([[1, 1], [0.5, 0.1]]) * purity
    vaf = truth[clusters] * multiplicity / (purity * (major + minor) + 2 * (1 - purity))
    depth = np.full(vaf.shape, 300)
    given = {"purity": purity} if purity_is_given else {}
    reads = Reads.of(
        rng.binomial(depth, vaf), depth, major_cn=major * 1.0, minor_cn=minor * 1.0, **given
    )
    found = cluster_variants(reads, clusters, 2, np.ones(300, dtype=bool), seed=0)
    values = prevalence(replace(reads, var_read_prob=found.var_read_prob)).values
    for cluster in (0, 1):
        assert values[clusters == cluster].mean(axis=0) == pytest.approx(truth[cluster], abs=0.015)
    assert values[clusters == 0].std(axis=0).max() < 0.08


def test_sex_chromosomes_of_unknown_ploidy_do_not_shape_a_cluster():
    alt = np.array([[400], [400], [800], [300]])
    reads = Reads.of(alt, np.full((4, 1), 1000), on_sex_chromosome=np.arange(4) >= 2)
    levels = cluster_levels(reads, np.array([0, 0, 0, 1]), Settings())
    assert levels.center[:, 0] == pytest.approx([0.8, 0.6], abs=0.003)


def test_counted_not_called_and_not_measured_are_three_things():
    depth = np.full((4, 2), 90.0)
    alt = np.array([[40, 40], [20, 0], [20, np.nan], [20, np.nan]])
    not_called = np.zeros((4, 2), dtype=bool)
    not_called[2, 1] = True
    reads = Reads.of(alt, depth).with_not_called(not_called)
    levels = cluster_levels(reads, np.arange(4), Settings())
    assert levels.measured[1:, 1].tolist() == [True, True, False]
    assert levels.center[1, 1] == levels.center[2, 1]
    assert levels.variance[2, 1] > 4 * levels.variance[1, 1] > 0
