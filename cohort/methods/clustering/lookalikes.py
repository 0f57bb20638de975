"""Clusters that are no clones of their own, but part of another whose copy number is off.

Presence and absence across samples survive any error in copy number, and levels do not. So where a
cluster's copy number is suspect, its presence decides where it belongs. Constants here are working
choices, tuned on half of the outside benchmarks.
"""

import numpy as np

from cohort.methods.trunk import LOWEST_FAKED_RATIO, Profiles
from cohort.model.arrays import Bools, Ints

_NEAR_TRUNK = 0.5  # the lowest ratio to the trunk, of a cluster that is above it or lost elsewhere
_NEAR_CLONE = 0.4  # the same, to another clone that is in the same samples
_BESIDE_TRUNK, _BESIDE_SHARE = 0.75, 0.3  # of the trunk's level, and of its variants
_MULTIPLES = (2, 3, 0.5)
_MULTIPLE_MARGIN, _MULTIPLE_Z = 0.05, 2.5  # a share of the level, and standard errors


def hosts(
    clusters: Profiles,
    trunk: int | None,
    *,
    is_free: Bools,
    is_suspect: Bools,
    is_regional: Bools,
    is_clumped: Bools,
    has_copies: bool,
) -> Ints:
    """For each cluster, the one that it is part of: itself, unless copy number has split it off.

    Args:
        clusters: As they were fitted.
        trunk: If there is one.
        is_free: The clusters that may join another. The user's all stand.
        is_suspect: Those whose copy number may be far off.
        is_regional: Those that crowd on a few chromosome arms, or on lost alleles.
        is_clumped: Those that only lean to some arms.
        has_copies: Whether copy number was given, so that a variant may have several copies.
    """
    host = np.arange(len(clusters.sizes))
    standing = []
    if trunk is not None:
        joins = _joins_trunk(clusters, trunk, is_suspect, is_regional)
        host[is_free & (joins | (is_clumped & _is_beside(clusters, trunk)))] = trunk
        standing.append(trunk)
    for cluster in np.lexsort((-clusters.sizes, clusters.is_above_diploid, is_free)).tolist():
        if host[cluster] != cluster or cluster == trunk:
            continue
        found = None
        if is_free[cluster] and is_suspect[cluster]:
            found = _in_same_samples(clusters, cluster, standing)
        if is_free[cluster] and has_copies and found is None:
            found = _multiple_of(clusters, cluster, [other for other in standing if other != trunk])
        if found is None:
            standing.append(cluster)
        else:
            host[cluster] = found
    return host


def _joins_trunk(clusters: Profiles, trunk: int, is_suspect: Bools, is_regional: Bools) -> Bools:
    lowest, _ = clusters.log_ratios(trunk)
    is_gained = clusters.is_above(trunk) & (lowest > np.log(_NEAR_TRUNK))
    is_miscalled = is_suspect & clusters.is_shared & (lowest > np.log(LOWEST_FAKED_RATIO))
    n_near = (clusters.logs - clusters.logs[trunk] > np.log(_NEAR_TRUNK)).sum(axis=1)
    is_lost = is_regional & (2 * n_near > (~clusters.absent).sum(axis=1))
    return is_gained | is_miscalled | is_lost


def _is_beside(clusters: Profiles, trunk: int) -> Bools:
    """Small, and as near the trunk in every sample as a loss in a few cells would put it."""
    lowest, highest = clusters.log_ratios(trunk)
    is_near = np.maximum(-lowest, highest) < -np.log(_BESIDE_TRUNK)
    return is_near & (clusters.sizes < _BESIDE_SHARE * clusters.sizes[trunk])


def _in_same_samples(clusters: Profiles, cluster: int, others: list[int]) -> int | None:
    """The nearest of the others that is present where this one is, if it is near enough."""
    absent = clusters.absent
    gaps = np.where(absent[cluster], 0, np.abs(clusters.logs[others] - clusters.logs[cluster]))
    is_alike = (absent[others] == absent[cluster]).all(axis=1) & ~np.isnan(gaps).any(axis=1)
    distance = np.where(is_alike, gaps.max(axis=1, initial=0), np.inf)
    return (
        others[distance.argmin()] if distance.min(initial=np.inf) < -np.log(_NEAR_CLONE) else None
    )


def _multiple_of(clusters: Profiles, cluster: int, others: list[int]) -> int | None:
    """One of the others of which this is a whole multiple in each of several samples."""
    level, error = clusters.levels[cluster], clusters.errors[cluster]
    if len(level) < 2 or not clusters.is_shared[cluster]:
        return None
    for multiple in _MULTIPLES:
        gaps = np.abs(level - multiple * clusters.levels[others])
        noise = np.hypot(error, multiple * clusters.errors[others])
        matches = np.flatnonzero(
            (gaps < _MULTIPLE_MARGIN * level + _MULTIPLE_Z * noise).all(axis=1)
        )
        if len(matches):
            return others[matches[0]]
    return None
