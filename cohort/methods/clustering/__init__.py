"""Clustering: which of a patient's variants rise and fall together."""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.clustering.evidence import Evidence, Noise
from cohort.methods.clustering.few import cluster_few
from cohort.methods.clustering.mixture import Fitter, Mixture
from cohort.methods.clustering.seeds import group_levels, rough_levels, seed_clusters
from cohort.methods.prevalence import site_copies, unknown_ploidy
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

OUTLIER, UNMEASURED = -1, -2

MOST_FEW = 24
_FITTED = 2000  # variants that the mixture is fitted on. The rest are only assigned.
_CELLS_AT_ONCE = 500_000
_SEEDS, _MOST_SEEDS = 24, 96
_PASSES = 3
_SMALLEST_SHARE = 0.0005


@dataclass(frozen=True)
class Clustering:
    clusters: Ints
    """Each variant's cluster, or OUTLIER or UNMEASURED. New ones follow the user's, by level."""
    probability: Floats


def cluster_variants(
    reads: Reads, labels: Ints, n_labels: int, eligible: Bools, seed: int
) -> Clustering:
    """`labels` holds a variant to one of the user's `n_labels` clusters, or is -1."""
    vaf = reads.vaf_or_half_ccf()
    measured = np.flatnonzero(eligible & ~np.isnan(vaf).all(axis=1))
    clusters, probability = np.where(labels < 0, UNMEASURED, labels), np.ones(len(labels))
    if (labels[measured] >= 0).all():
        return Clustering(clusters, probability)
    if not np.isnan(reads.major_cn).all():  # once, so that every subset has the same purity
        reads = replace(reads, purity=site_copies(reads)[2])

    # Variants are taken in an order that their values give, so their arrival plays no part.
    keys = [arrays.row_keys(cells)[measured] for cells in (reads.major_cn, reads.depth, vaf)]
    rng = np.random.default_rng(seed)
    order = rng.permutation(
        measured[np.lexsort((reads.on_sex_chromosome[measured], labels[measured], *keys))]
    )
    ordered, n_seeds = reads.of_variants(order), _SEEDS
    if len(order) <= MOST_FEW:
        few = cluster_few(Evidence.of(ordered), labels[order], n_labels)
        clusters[order], probability[order] = few
        return Clustering(clusters, probability)
    found = _cluster(ordered, labels[order], n_labels, n_seeds, rng)
    while found.clusters.max() + 1 - n_labels > 0.75 * n_seeds and n_seeds < _MOST_SEEDS:
        n_seeds *= 2  # so few were merged that there may have been too few
        found = _cluster(ordered, labels[order], n_labels, n_seeds, rng)
    clusters[order], probability[order] = found.clusters, found.probability
    return Clustering(clusters, probability)


def _cluster(
    reads: Reads, labels: Ints, n_labels: int, n_seeds: int, rng: np.random.Generator
) -> Clustering:
    shaping = ~unknown_ploidy(reads)  # the others are placed afterwards
    shaping |= (labels >= 0) | ~(shaping & (labels < 0)).any()
    fitted = unexplained = _first(shaping & (labels < 0), _FITTED)
    for label in range(n_labels):
        fitted = fitted | _first(labels == label, _FITTED // n_labels + 10)

    before, smallest = None, _smallest_cluster(len(labels))
    for _ in range(_PASSES):  # outliers that resemble each other start clusters of their own
        evidence = Evidence.of(reads.of_variants(fitted))
        levels, exposure = rough_levels(evidence)
        before = before or _given(levels, exposure, labels[fitted], n_labels)
        seeds, sizes = seed_clusters(levels, exposure, unexplained[fitted], n_seeds, rng)
        shares = np.append(before.shares, sizes / len(levels))
        start = Mixture(np.hstack([before.levels, seeds]), shares / shares.sum(), before.noise)
        mixture = Fitter(evidence, labels[fitted], n_labels).fit(start)
        found = _assign(reads, labels, n_labels, mixture)
        unexplained = _first((found.clusters == OUTLIER) & shaping, _FITTED // 4)
        if unexplained.sum() < max(smallest, 3) or len(mixture.shares) <= len(before.shares):
            break
        fitted, before = fitted | unexplained, mixture

    sizes = np.bincount(found.clusters + 1, minlength=len(mixture.shares) + 1)[1:]
    kept = (sizes >= min(smallest, sizes.max())) | (np.arange(len(sizes)) < n_labels)
    if not kept.all():
        mixture = Mixture(mixture.levels[:, kept], mixture.shares[kept], mixture.noise)
        found = _assign(reads, labels, n_labels, mixture)
    highest = n_labels + np.argsort(-mixture.levels[:, n_labels:].sum(axis=0), kind="stable")
    order = np.append(np.arange(n_labels), highest[np.isin(highest, found.clusters)])
    numbers = np.full(len(mixture.shares) + 1, OUTLIER)
    numbers[order] = np.arange(len(order))
    return Clustering(numbers[found.clusters], found.probability)


def _smallest_cluster(n_variants: int) -> int:
    """On a small panel one variant may be all there is of a clone. Elsewhere it is an outlier."""
    return 1 if n_variants < 50 else int(np.clip(_SMALLEST_SHARE * n_variants, 2, 20))


def _first(chosen: Bools, most: int) -> Bools:
    return chosen & (np.cumsum(chosen) <= most)


def _given(levels: Floats, exposure: Floats, labels: Ints, n_labels: int) -> Mixture:
    """The user's clusters alone."""
    sizes = np.bincount(labels + 1, minlength=n_labels + 1)[1:] + 1e-9
    return Mixture(group_levels(levels, exposure, labels, n_labels), sizes / len(labels), Noise())


def _assign(reads: Reads, labels: Ints, n_labels: int, mixture: Mixture) -> Clustering:
    """In pieces, so that memory does not grow with the variants."""
    clusters, probability = np.empty(len(labels), dtype=int), np.empty(len(labels))
    n_pieces = len(labels) * mixture.levels.size // _CELLS_AT_ONCE + 1
    for piece in np.array_split(np.arange(len(labels)), min(n_pieces, len(labels))):
        member = Fitter(Evidence.of(reads.of_variants(piece)), labels[piece], n_labels).membership(
            mixture
        )
        chances = np.vstack([member.outlier, member.by_variant])
        clusters[piece], probability[piece] = chances.argmax(axis=0) - 1, chances.max(axis=0)
    return Clustering(clusters, probability)
