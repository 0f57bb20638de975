"""From a fitted mixture to clusters that can be clones, and to reads corrected for copy number."""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.clustering.assignment import CENSORED, OUTLIER, Assignment
from cohort.methods.clustering.lookalikes import hosts
from cohort.methods.clustering.many import LONE_CLONES_UP_TO
from cohort.methods.clustering.mixture import Mixture
from cohort.methods.clustering.tail import censored_tail
from cohort.methods.copy_number.doubt import clumped, is_doubtful, regional
from cohort.methods.copy_number.sites import has_copy_number
from cohort.methods.trunk import LEAST_LEVEL, Profiles, find_trunk
from cohort.model.arrays import Floats, Ints, ratio
from cohort.model.reads import ASSAY_CV, Reads

_LEAST_KEPT = 0.02  # of a lost variant's reads, so that its var_read_prob stays above 0
_VANISHED_SHARE = 0.1  # of the reads expected in a sample, below which a variant is gone there
_JOINED_CHANCE = 0.9  # the most probability for a variant whose cluster was joined to another
_SHARED_VAF, _SHARED_READS = 0.05, 3  # in every sample, for an outlier to be the trunk


@dataclass(frozen=True)
class Clustering:
    """Arrays of two axes are variants by samples. They are None if nothing needed correcting."""

    clusters: Ints
    """Each variant's cluster, or a code below 0. New ones follow the user's, by level."""
    probability: Floats
    var_read_prob: Floats | None = None
    """The variant's VAF for each unit of its cluster's level."""
    lost: Floats | None = None
    """The share of its cluster's cells that have lost the variant."""
    is_doubtful: bool = False
    """Copy number seems far off, so presence in samples has counted for more than levels."""


def reconcile(
    reads: Reads, arms: Ints, mixture: Mixture, found: Assignment, n_labels: int, n_fixed: int
) -> Clustering:
    """The first `n_labels` clusters keep their numbers, and the first `n_fixed` all stand."""
    levels, found = _with_lone_clones(reads, mixture.levels.T, found)
    sizes = found.sizes(len(levels))
    is_free = np.arange(len(levels)) >= n_fixed
    in_tail = is_free & censored_tail(reads, levels, found.clusters, np.median(found.slope, axis=0))
    profiles = _profiles(reads, levels, found, sizes * ~in_tail)

    host: Ints = np.arange(len(levels))
    doubtful = False
    is_regional = regional(reads, arms, found.clusters, len(levels))
    if profiles.levels.size and is_free.any():
        doubtful = is_doubtful(reads, arms, mixture.noise.overdispersion, profiles)
        spread_out = replace(profiles, sizes=np.where(is_regional, 0, profiles.sizes))
        trunk = find_trunk(spread_out if spread_out.is_shared.any() else profiles, doubtful)
        host = hosts(
            profiles,
            trunk,
            is_free=is_free & ~in_tail,
            is_suspect=doubtful | is_regional | profiles.is_above_diploid,
            is_regional=is_regional,
            is_clumped=clumped(arms, found.clusters, len(levels)),
            has_copies=has_copy_number(reads),
        )

    placed = found.clusters >= 0
    clusters = np.where(placed, np.where(in_tail, CENSORED, host)[found.clusters], OUTLIER)
    joined = placed & (host[found.clusters] != found.clusters)
    result = Clustering(
        clusters=_by_level(clusters, levels, n_labels),
        probability=np.where(joined, found.probability.clip(0, _JOINED_CHANCE), found.probability),
        is_doubtful=doubtful,
    )
    if not (joined.any() or has_copy_number(reads)):
        return result

    expected_vaf = np.abs(found.slope * levels[found.clusters] + found.offset)
    host_level = levels[host[found.clusters]]
    is_there = placed[:, None] & (host_level > LEAST_LEVEL)
    kept = np.where(is_there, ratio(expected_vaf, host_level * found.slope), 1).clip(_LEAST_KEPT)
    has_vanished = kept.min(axis=1) < _VANISHED_SHARE
    may_be_lost = found.is_lost | (joined & is_regional[found.clusters] & has_vanished)
    lost = np.where(may_be_lost[:, None], (1 - kept).clip(0), 0)
    return replace(result, var_read_prob=kept * found.slope, lost=lost)


def _with_lone_clones(reads: Reads, levels: Floats, found: Assignment) -> tuple[Floats, Assignment]:
    """Outliers become clusters if variants are few, or if they are all that the samples share."""
    vaf, is_lone = reads.vaf_or_half_ccf(), found.clusters == OUTLIER
    if len(vaf) > LONE_CLONES_UP_TO:
        holds_tumor = levels.max(axis=0) > 2 * _SHARED_VAF
        is_there = (vaf > _SHARED_VAF) & (vaf * reads.depth_or_assumed() >= _SHARED_READS)
        is_lone &= is_there[:, holds_tumor].all(axis=1)
        is_lone &= not (levels[:, holds_tumor] > _SHARED_VAF).all(axis=1).any()
    clusters = found.clusters.copy()
    clusters[is_lone] = len(levels) + np.arange(is_lone.sum())
    own_levels = np.nan_to_num(vaf[is_lone] / found.slope[is_lone])
    return np.vstack([levels, own_levels]), replace(found, clusters=clusters)


def _profiles(reads: Reads, levels: Floats, found: Assignment, sizes: Ints) -> Profiles:
    placed = found.clusters >= 0
    depth = np.where(np.isnan(reads.vaf_or_half_ccf()), 0, reads.depth_or_assumed())
    by_variant = (depth * found.slope)[placed]
    exposure = np.stack(
        [np.bincount(found.clusters[placed], column, len(levels)) for column in by_variant.T],
        axis=1,
    )
    variance = (
        ratio(levels + LEAST_LEVEL, exposure) + (ASSAY_CV * levels) ** 2 / sizes.clip(1)[:, None]
    )
    measured = np.where(exposure > 0, levels, np.nan)
    return Profiles.of(measured, np.sqrt(variance), sizes, reads.purity)


def _by_level(clusters: Ints, levels: Floats, n_labels: int) -> Ints:
    """Renumbered so that those in use follow the user's, from the highest down."""
    highest = n_labels + np.argsort(-levels[n_labels:].sum(axis=1), kind="stable")
    in_order = np.append(np.arange(n_labels), highest[np.isin(highest, clusters)])
    numbers = np.zeros(len(levels), dtype=int)
    numbers[in_order] = np.arange(len(in_order))
    return np.where(clusters < 0, clusters, numbers[clusters.clip(0)])
