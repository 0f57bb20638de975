"""Which clones of one sample seeded another."""

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.lineage import nearest_kept
from cohort.model.arrays import Bools, Ints


def seeding_clones(tree: Ints, levels: Levels, alpha: float) -> Bools:
    """Targets by clones by sources.

    Of the clusters present in both samples, a seeding clone's is above the sum of its shared
    children in the target, by the lower end of the interval.
    """
    n_clusters, n_samples = levels.present.shape
    seeds = np.zeros((n_samples, n_clusters, n_samples), dtype=bool)
    for target in range(n_samples):
        here = np.flatnonzero(levels.present[:, target])
        shared = levels.present.T & levels.present[:, target]
        shared[target] = False
        parents = nearest_kept(np.tile(tree, (n_samples, 1)), shared)[:, here]
        source, clone = np.nonzero(shared[:, here])
        children = (parents[source] == here[clone, None]) & shared[:, here][source]
        signs = np.eye(len(here), dtype=np.float32)[clone] - children
        left = signs @ levels.draws[here, target]
        seeds[target, here[clone], source] = (left <= 0).mean(axis=1) < alpha / 2
    return seeds
