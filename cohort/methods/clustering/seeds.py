"""Where EM starts: more clusters than there can be, by k-means."""

import numpy as np

from cohort.methods.clustering.evidence import Evidence
from cohort.model.arrays import Bools, Floats, Ints, ratio

_STEPS = 3


def rough_levels(evidence: Evidence) -> tuple[Floats, Floats]:
    """Variants by samples: each one's level, at the lowest multiplicity that keeps it possible.

    Also returns the reads behind each level.
    """
    exposure = evidence.depth * evidence.vaf_per_level
    levels = ratio(evidence.alt, exposure, 0)
    too_high = (levels - 2 * np.sqrt(ratio(levels, exposure, 0)) > 1).any(axis=0)
    rows = np.arange(len(too_high))
    last = np.maximum.reduceat(rows, evidence.starts)
    chosen = np.minimum(
        np.minimum.reduceat(np.where(too_high, len(rows), rows), evidence.starts), last
    )
    return levels.T[chosen], exposure.T[chosen]


def group_levels(levels: Floats, exposure: Floats, groups: Ints, n_groups: int) -> Floats:
    """Samples by groups."""
    members = (groups == np.arange(n_groups)[:, None]).astype(float)
    return ratio(members @ (levels * exposure), members @ exposure, 0).T


def seed_clusters(
    levels: Floats, exposure: Floats, among: Bools, n_seeds: int, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Levels, and the number of variants nearest each."""
    levels, exposure = levels[among], exposure[among]
    points, weights = np.sqrt(levels + 0.005), np.minimum(exposure, 100)  # noise is even in roots

    def distances(centers: Floats) -> Floats:
        return weights @ centers**2 - 2 * (weights * points) @ centers + norms[:, None]

    norms, nearest, picks = (weights * points**2).sum(axis=1), np.full(len(points), 1e9), []
    for _ in range(min(n_seeds, len(points))):
        bounds = np.cumsum(nearest.clip(1e-9))
        trials = np.searchsorted(bounds, rng.random(4) * bounds[-1])
        after = np.minimum(nearest[:, None], distances(points[trials].T))
        picks.append(trials[after.sum(axis=0).argmin()])
        nearest = after[:, after.sum(axis=0).argmin()]
    centers = levels[picks].T
    for _ in range(_STEPS):
        _, groups, sizes = np.unique(
            distances(np.sqrt(centers + 0.005)).argmin(axis=1),
            return_inverse=True,
            return_counts=True,
        )
        centers = group_levels(levels, exposure, groups, len(sizes))
    return centers, sizes
