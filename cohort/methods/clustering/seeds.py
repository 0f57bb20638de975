"""Where EM starts: more clusters than there can be, by k-means."""

import numpy as np

from cohort.methods.clustering.evidence import Evidence
from cohort.model.arrays import Bools, Floats, Ints, ratio

_STEPS = 3  # of k-means
_TRIALS = 4  # for each seed, as in greedy k-means++
_TRUNK_MARGIN, _TRUNK_Z = 0.05, 2.5  # a share of the purity, and standard errors
_ROOT_OFFSET = 0.005  # the noise of a level is about even in the root of it plus this
_MOST_WEIGHT = 100  # of one measurement, in reads, so that the deepest do not decide alone


def rough_levels(evidence: Evidence) -> tuple[Floats, Floats]:
    """Variants by samples: each one's level and its exposure, under its plainest reading.

    That is the first that puts it in the trunk, or else the first that is possible at all.
    """
    levels = ratio(evidence.net_alt, evidence.exposure, 0).clip(0)
    purity = evidence.purity[:, None]
    margin = _TRUNK_MARGIN * purity + _TRUNK_Z * np.sqrt(ratio(purity, evidence.exposure, np.inf))
    is_clonal = (np.abs(levels - purity) < margin).all(axis=0)
    chosen = np.lexsort((~is_clonal, evidence.owners))[evidence.starts]
    return levels.T[chosen], evidence.exposure.T[chosen]


def group_levels(levels: Floats, exposure: Floats, groups: Ints, n_groups: int) -> Floats:
    """Samples by groups."""
    members = (groups == np.arange(n_groups)[:, None]).astype(float)
    return ratio(members @ (levels * exposure), members @ exposure, 0).T


def seed_clusters(
    levels: Floats, exposure: Floats, among: Bools, n_seeds: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Levels, and the number of variants nearest each."""
    levels, exposure = levels[among], exposure[among]
    points, weights = np.sqrt(levels + _ROOT_OFFSET), np.minimum(exposure, _MOST_WEIGHT)

    def distances(centers: Floats) -> Floats:
        return weights @ centers**2 - 2 * (weights * points) @ centers + norms[:, None]

    norms, nearest, picks = (weights * points**2).sum(axis=1), np.full(len(points), 1e9), []
    for _ in range(min(n_seeds, len(points))):
        bounds = np.cumsum(nearest.clip(1e-9))
        trials = np.searchsorted(bounds, rng.random(_TRIALS) * bounds[-1])
        after = np.minimum(nearest[:, None], distances(points[trials].T))
        picks.append(trials[after.sum(axis=0).argmin()])
        nearest = after[:, after.sum(axis=0).argmin()]
    centers = levels[picks].T
    for _ in range(_STEPS):
        _, groups, sizes = np.unique(
            distances(np.sqrt(centers + _ROOT_OFFSET)).argmin(axis=1),
            return_inverse=True,
            return_counts=True,
        )
        centers = group_levels(levels, exposure, groups, len(sizes))
    return centers, sizes
