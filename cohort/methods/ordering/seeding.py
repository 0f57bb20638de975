"""Which clones of one sample seeded another."""

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.lineage import nearest_kept
from cohort.model.arrays import Bools, Ints


def seeding_clones(tree: Ints, levels: Levels, alpha: float) -> Bools:
    """Targets by clones by sources: whether the clone seeded the target, on `tree`.

    Of the clusters present in both samples, a seeding clone's is above the sum of its shared
    children in the target, by the lower end of the interval that covers 1 - `alpha`.
    """
    n_clusters, n_samples = levels.present.shape
    seeds = np.zeros((n_samples, n_clusters, n_samples), dtype=bool)
    for target in range(n_samples):
        here = np.flatnonzero(levels.present[:, target])
        shared = levels.present.T & levels.present[:, target]  # sources by clusters
        shared[target] = False
        shared_here = shared[:, here]
        parents = nearest_kept(np.tile(tree, (n_samples, 1)), shared)[:, here]

        # From here on there is a row for each source and shared clone.
        source, clone = np.nonzero(shared_here)
        is_child = (parents[source] == here[clone, None]) & shared_here[source]
        clone_less_children = np.eye(len(here), dtype=np.float32)[clone] - is_child
        fraction_draws = clone_less_children @ levels.draws[here, target]
        seeds[target, here[clone], source] = (fraction_draws <= 0).mean(axis=1) < alpha / 2
    return seeds
