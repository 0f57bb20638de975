"""Subgroups of patients, from their tree vectors: a sparse matrix of trees by positions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from cohort.methods.subgroups.centers import Centers
from cohort.methods.subgroups.gap import Gaps, gap_statistic
from cohort.methods.subgroups.partition import partition
from cohort.model.arrays import Ints

SAMPLED_PATIENTS = 500
"""The most that the gap statistic and a resample take."""

_RESAMPLES = 50


@dataclass(frozen=True)
class Division:
    labels: Ints
    """Each patient's subgroup. Subgroup 0 is the largest."""
    centers: Sequence[Centers]
    """Those of the cohort, and then those of each resample of it."""
    gaps: Gaps


def divide(vectors: csr_array, sample: Ints, k: int | None, method: str, seed: int) -> Division:
    """`sample` is the rows that the gap statistic sees."""
    rng, seen = np.random.default_rng(seed), vectors[sample]
    gaps = gap_statistic(seen[:, np.unique(seen.indices)].toarray(), rng)
    labels = partition(vectors, k or gaps.best(), method, seed)
    resamples = (_resample(vectors, labels, method, rng) for _ in range(_RESAMPLES))
    return Division(labels, [Centers.of(vectors, labels), *resamples], gaps)


def _resample(vectors: csr_array, labels: Ints, method: str, rng: np.random.Generator) -> Centers:
    """Group a bootstrap sample anew, and match its groups one to one with the subgroups."""
    k, size = labels.max() + 1, min(len(labels), SAMPLED_PATIENTS)
    rows = rng.integers(len(labels), size=size)
    anew = partition(vectors[rows], k, method, 0)
    shared = np.ones((anew.max() + 1, k))  # a zero would forbid the match
    np.add.at(shared, (anew, labels[rows]), 1)
    _, matches = min_weight_full_bipartite_matching(csr_array(shared), maximize=True)
    return Centers.of(vectors[rows], matches[anew])
