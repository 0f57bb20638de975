"""Which cluster is the trunk: the one in every cancer cell.

It is not always the highest. A few of the trunk's own variants rise above it where copy number is
wrong or unknown. Constants here are working choices, tuned on half of the outside benchmarks.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints

LEAST_LEVEL = 0.008
"""Below this a cluster is absent."""
LOWEST_FAKED_RATIO = 0.2
"""Of a trunk variant's level to the trunk's, that wrong copy number can give."""

_TUMOR_LEVEL = 0.03  # of the highest cluster, in a sample that tells anything of the trunk
_PRESENT_SHARE = 0.06  # of the tumor, from which a cluster is present
_CLEAR_Z = 3  # standard errors
_DIPLOID_LEVEL = 1.1  # the highest that one copy in two can give, with room for allele bias
_LOWEST_TRUNK = 0.3  # of the highest shared cluster, where copy number is in doubt
_SMALL_SHARE = 0.15  # of the largest cluster's variants

# In logs.
_PURITY_MARGIN = 0.3  # a purity further than this from every cluster anchors none
_LEVEL_SD = 0.15  # of one variant, which puts a small cluster further from the purity
_STEADY_SPREAD, _GAINED_RATIO = 0.12, 0.25  # of a cluster that is another's gained copies
_ABOVE_MARGIN = 0.08


@dataclass(frozen=True)
class Profiles:
    """Clusters by the samples that hold tumor."""

    levels: Floats
    """NaN where the cluster was not measured."""
    errors: Floats
    sizes: Ints
    """For each cluster, its variants."""
    purity: Floats
    """For each sample, or NaN."""

    @classmethod
    def of(cls, levels: Floats, errors: Floats, sizes: Ints, purity: Floats) -> "Profiles":
        """From all samples."""
        samples = np.fmax.reduce(levels[sizes >= _SMALL_SHARE * sizes.max()]) > _TUMOR_LEVEL
        samples |= (levels > _TUMOR_LEVEL).sum(axis=0) > 1
        return cls(levels[:, samples], errors[:, samples], sizes, purity[samples])

    @cached_property
    def logs(self) -> Floats:
        return np.log(np.maximum(self.levels, LEAST_LEVEL))

    @cached_property
    def absent(self) -> Bools:
        tumor = np.fmax.reduce(self.levels[self.sizes >= _SMALL_SHARE * self.sizes.max()])
        return self.levels < np.fmax(_PRESENT_SHARE * tumor, LEAST_LEVEL)

    @cached_property
    def is_shared(self) -> Bools:
        """For each cluster: it is in every sample that measured it."""
        is_seen = (self.levels > LEAST_LEVEL).any(axis=1)
        return ~self.absent.any(axis=1) & is_seen & (self.sizes > 0)

    @cached_property
    def is_above_diploid(self) -> Bools:
        """For each cluster: it is in more cells than there are, so its copy number is wrong."""
        return np.logical_or.reduce(self.levels - _CLEAR_Z * self.errors > _DIPLOID_LEVEL, axis=1)

    def is_above(self, other: int) -> Bools:
        """For each cluster: it is clearly above `other` in some sample."""
        least = self.levels - _CLEAR_Z * np.hypot(self.errors, self.errors[other])
        return np.logical_or.reduce(least > self.levels[other] * np.exp(_ABOVE_MARGIN), axis=1)

    def log_ratios(self, other: int) -> tuple[Floats, Floats]:
        """For each cluster, its lowest and its highest over the samples."""
        ratios = self.logs - self.logs[other]
        return np.fmin.reduce(ratios, axis=1), np.fmax.reduce(ratios, axis=1)


def find_trunk(clusters: Profiles, is_doubtful: bool = False) -> int | None:
    """None if no cluster is in every sample. `is_doubtful` says that copy number may be far off."""
    shared = np.flatnonzero(clusters.is_shared)
    if not len(shared):
        return None
    sizes, height = clusters.sizes[shared], np.nansum(clusters.levels[shared], axis=1)
    if is_doubtful:  # the largest, of those high enough
        highest = height[sizes >= _SMALL_SHARE * sizes.max()].max()
        return int(shared[(sizes * (height > _LOWEST_TRUNK * highest)).argmax()])

    if (clusters.purity > 0).all():
        distance = np.fmax.reduce(np.abs(clusters.logs[shared] - np.log(clusters.purity)), axis=1)
        distance += _LEVEL_SD / np.sqrt(sizes)
        if distance.min() < _PURITY_MARGIN:
            return int(shared[distance.argmin()])

    from_top = shared[np.argsort(-height, kind="stable")].tolist()
    plausible = (
        c for c in from_top if not (clusters.is_above_diploid[c] or _is_stray(clusters, c))
    )
    return next(plausible, from_top[0])


def _is_stray(clusters: Profiles, cluster: int) -> bool:
    """It is small, and a large cluster overtakes it somewhere, or is below it by one factor."""
    lowest, highest = clusters.log_ratios(cluster)
    is_steadily_below = (highest < -_GAINED_RATIO) & (highest - lowest < _STEADY_SPREAD)
    is_steadily_below &= clusters.levels.shape[1] > 1
    is_larger = clusters.is_shared & (_SMALL_SHARE * clusters.sizes > clusters.sizes[cluster])
    return bool((is_larger & (is_steadily_below | clusters.is_above(cluster))).any())
