"""Clustering of many variants, from an exome to a million: EM on some, then assignment of all."""

from dataclasses import replace

import numpy as np

from cohort.methods.clustering import merging
from cohort.methods.clustering.assignment import OUTLIER, Assignment, assign
from cohort.methods.clustering.evidence import Evidence, Noise
from cohort.methods.clustering.mixture import Mixture, Variants
from cohort.methods.clustering.seeds import group_levels, rough_levels, seed_clusters
from cohort.methods.copy_number.sites import unknown_ploidy
from cohort.methods.trunk import LEAST_LEVEL
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

_FITTED = 2000  # variants that the mixture is fitted on. The rest are only assigned.
_FITTED_OUTLIERS, _FITTED_OF_A_LABEL = 500, 10  # more than those, at most and at least
_SEEDS, _MOST_SEEDS = 24, 96
_SEEDS_LEFT = 0.75  # if more of them than this stay apart, there may have been too few
_PASSES = 3
_LEAST_OUTLIERS = 3  # that are worth another pass
_STEPS_FOR_GIVEN = 4  # of EM, when the clusters are known

# Among many variants, one or two like no others are likelier errors than a clone.
LONE_CLONES_UP_TO = 100  # variants in all
_SMALLEST_SHARE, _SMALLEST_SIZES = 0.0005, (2, 20)


def cluster_many(
    reads: Reads, labels: Ints, n_labels: int, rng: np.random.Generator
) -> tuple[Mixture, Assignment]:
    """The first clusters are the user's `labels`. The variants must be in random order."""
    n_seeds = _SEEDS
    while True:
        mixture, found = _from_seeds(reads, labels, n_labels, n_seeds, rng)
        if len(mixture.shares) - n_labels <= _SEEDS_LEFT * n_seeds or n_seeds >= _MOST_SEEDS:
            return _apart_if_never_together(reads, mixture, found, n_labels)
        n_seeds *= 2


def fit_given(reads: Reads, clusters: Ints, n_clusters: int) -> tuple[Mixture, Assignment]:
    """The levels of clusters that are known, and each variant's reading in its own."""
    fitted = _some_of_each(clusters, n_clusters)
    variants = Variants(Evidence.of(reads.of_variants(fitted)), clusters[fitted], n_clusters)
    mixture = _given(*rough_levels(variants.evidence), clusters[fitted], n_clusters)
    for _ in range(_STEPS_FOR_GIVEN):
        mixture, _ = variants.improve(mixture, variants.membership(mixture))
    return mixture, assign(reads, clusters, n_clusters, mixture)


def _from_seeds(
    reads: Reads, labels: Ints, n_labels: int, n_seeds: int, rng: np.random.Generator
) -> tuple[Mixture, Assignment]:
    shaping = ~unknown_ploidy(reads)  # the others are placed afterwards
    shaping |= (labels >= 0) | ~(shaping & (labels < 0)).any()
    unexplained = _first(shaping & (labels < 0), _FITTED)
    fitted = unexplained | _some_of_each(labels, n_labels)

    before, smallest = None, _smallest_cluster(len(labels))
    for _ in range(_PASSES):  # outliers that resemble each other start clusters of their own
        evidence = Evidence.of(reads.of_variants(fitted))
        levels, exposure = rough_levels(evidence)
        before = before or _given(levels, exposure, labels[fitted], n_labels)
        seeds, sizes = seed_clusters(levels, exposure, unexplained[fitted], n_seeds, rng)
        shares = np.append(before.shares, sizes / len(levels))
        start = Mixture(np.hstack([before.levels, seeds]), shares / shares.sum(), before.noise)
        mixture = merging.fit(Variants(evidence, labels[fitted], n_labels), start)
        found = assign(reads, labels, n_labels, mixture)
        unexplained = _first((found.clusters == OUTLIER) & shaping, _FITTED_OUTLIERS)
        has_grown = len(mixture.shares) > len(before.shares)
        if unexplained.sum() < max(smallest, _LEAST_OUTLIERS) or not has_grown:
            break
        fitted, before = fitted | unexplained, mixture

    sizes = found.sizes(len(mixture.shares))
    kept = (sizes >= max(min(smallest, sizes.max()), 1)) | (np.arange(len(sizes)) < n_labels)
    if kept.any() and not kept.all():
        mixture = mixture.only(kept)
        found = assign(reads, labels, n_labels, mixture)
    return mixture, found


def _apart_if_never_together(
    reads: Reads, mixture: Mixture, found: Assignment, n_labels: int
) -> tuple[Mixture, Assignment]:
    """Splits each cluster into the parts that no sample with the cluster in it has joined."""
    measured = ~np.isnan(reads.vaf_or_half_ccf())
    if measured.all():
        return mixture, found
    clusters, sources = found.clusters.copy(), list(range(len(mixture.shares)))
    for cluster in sources[n_labels:]:
        members = np.flatnonzero(clusters == cluster)
        cells = measured[members] & (mixture.levels[:, cluster] > LEAST_LEVEL)
        linked = cells.T @ cells  # samples by samples
        for _ in range(len(linked).bit_length()):
            linked = linked @ linked
        part = np.where(cells.any(axis=1), linked.argmax(axis=1)[cells.argmax(axis=1)], -1)
        for other in np.unique(part)[1:]:
            clusters[members[part == other]] = len(sources)
            sources.append(cluster)
    return mixture.only(np.array(sources)), replace(found, clusters=clusters)


def _smallest_cluster(n_variants: int) -> int:
    if n_variants <= LONE_CLONES_UP_TO:
        return 1
    return int(np.clip(_SMALLEST_SHARE * n_variants, *_SMALLEST_SIZES))


def _first(chosen: Bools, most: int) -> Bools:
    return chosen & (np.cumsum(chosen) <= most)


def _some_of_each(labels: Ints, n_labels: int) -> Bools:
    chosen = np.zeros(len(labels), dtype=bool)
    for label in range(n_labels):
        chosen |= _first(labels == label, _FITTED // n_labels + _FITTED_OF_A_LABEL)
    return chosen


def _given(levels: Floats, exposure: Floats, labels: Ints, n_labels: int) -> Mixture:
    """The user's clusters alone."""
    sizes = np.bincount(labels[labels >= 0], minlength=n_labels) + 1e-9
    return Mixture(group_levels(levels, exposure, labels, n_labels), sizes / len(labels), Noise())
