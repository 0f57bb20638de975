"""Clustering: which of a patient's variants rise and fall together.

One likelihood, in `evidence`, serves any number of variants: `few` searches it for a panel, and
`many` for an exome or a genome. `reconcile` then rejoins what copy number has split.
"""

from dataclasses import replace

import numpy as np

from cohort.methods.clustering.assignment import CENSORED, OUTLIER, UNMEASURED
from cohort.methods.clustering.evidence import Evidence
from cohort.methods.clustering.few import cluster_few
from cohort.methods.clustering.many import cluster_many, fit_given
from cohort.methods.clustering.reconcile import Clustering, reconcile
from cohort.methods.copy_number.purity import fit_purity
from cohort.methods.copy_number.sites import has_copy_number
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

__all__ = ["CENSORED", "MOST_FEW", "OUTLIER", "Clustering", "cluster_variants"]

MOST_FEW = 24
"""Past this many variants, EM does as well as the search of `few`, and sooner."""


def cluster_variants(
    reads: Reads, labels: Ints, n_labels: int, eligible: Bools, seed: int, arms: Ints | None = None
) -> Clustering:
    """Cluster a patient's variants, and work out what copy number did to each.

    Args:
        reads: Of the tumor samples.
        labels: Each variant's cluster among the user's, which it is held to, or -1.
        n_labels: How many clusters the user gave.
        eligible: The variants that take part.
        seed: For the order in which they are taken, and for EM's start.
        arms: Each variant's chromosome arm, numbered from 0, or -1.
    """
    vaf = reads.vaf_or_half_ccf()
    measured = np.flatnonzero(eligible & ~np.isnan(vaf).all(axis=1))
    clusters, probability = np.where(labels < 0, UNMEASURED, labels), np.ones(len(labels))
    if not len(measured) or ((labels[measured] >= 0).all() and not has_copy_number(reads)):
        return Clustering(clusters, probability)

    # Variants are taken in an order that their values give, so their arrival plays no part.
    keys = [arrays.row_keys(cells)[measured] for cells in (reads.major_cn, reads.depth, vaf)]
    rng = np.random.default_rng(seed)
    order = rng.permutation(
        measured[np.lexsort((reads.on_sex_chromosome[measured], labels[measured], *keys))]
    )
    arms = np.full(len(labels), -1) if arms is None else arms
    found = _cluster(reads.of_variants(order), labels[order], n_labels, arms[order], rng)

    def spread(cells: Floats | None, otherwise: Floats) -> Floats | None:
        if cells is not None:
            (otherwise := np.array(otherwise))[order] = cells
            return otherwise
        return None

    clusters[order], probability[order] = found.clusters, found.probability
    return replace(
        found,
        clusters=clusters,
        probability=probability,
        var_read_prob=spread(found.var_read_prob, reads.var_read_prob),
        lost=spread(found.lost, np.broadcast_to(0.0, vaf.shape)),
    )


def _cluster(
    reads: Reads, labels: Ints, n_labels: int, arms: Ints, rng: np.random.Generator
) -> Clustering:
    if has_copy_number(reads):  # once, so that every subset of the variants has the same purity
        reads = replace(reads, purity=fit_purity(reads))
    if (labels >= 0).all():
        return reconcile(reads, arms, *fit_given(reads, labels, n_labels), n_labels, n_labels)
    if len(labels) > MOST_FEW:
        mixture, found = cluster_many(reads, labels, n_labels, rng)
        return reconcile(reads, arms, mixture, found, n_labels, n_labels)

    clusters, probability = cluster_few(Evidence.of(reads), labels, n_labels)
    if not has_copy_number(reads):
        return Clustering(clusters, probability)
    n_clusters = max(clusters.max() + 1, n_labels)
    mixture, found = fit_given(reads, clusters, n_clusters)
    found = replace(found, probability=probability)
    return reconcile(reads, arms, mixture, found, n_labels, n_clusters)
