"""Subgroups of patients: Ward linkage on their tree vectors, with k from the gap statistic."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from cohort.arrays import Floats, Ints

MAX_PATIENTS = 20_000
"""Ward linkage holds the distance between every two patients."""

_MOST_SUBGROUPS = 10  # that the gap statistic considers
_GAP_PATIENTS = 500
_GAP_REFERENCES = 50


@dataclass(frozen=True)
class Gaps:
    """The gap statistic and its standard error, for k from 1 up."""

    gap: Floats
    se: Floats

    def first_peak(self, least: int) -> int:
        """The first k from `least` up that the next k does not clearly beat."""
        holds = self.gap[:-1] >= self.gap[1:] - self.se[1:]
        return next((k for k in range(least, len(self.gap)) if holds[k - 1]), len(self.gap))


@dataclass(frozen=True)
class Division:
    labels: Ints
    """Each patient's subgroup. Subgroup 0 is the largest."""
    means: Floats
    variances: Floats
    gaps: Gaps


def divide(vectors: Floats, k: int | None, seed: int) -> Division:
    """`vectors` is patients by positions. `k` is lowered if there are fewer distinct trees."""
    gaps = gap_statistic(vectors, np.random.default_rng(seed))
    k = min(k or gaps.first_peak(2), len(np.unique(vectors, axis=0)))
    labels = _cut(linkage(vectors, "ward"), k) if k > 1 else np.zeros(len(vectors), dtype=int)
    groups = [vectors[labels == label] for label in range(k)]
    means = np.stack([group.mean(axis=0) for group in groups])
    return Division(labels, means, np.array([group.var(axis=0).sum() for group in groups]), gaps)


def gap_statistic(vectors: Floats, rng: np.random.Generator) -> Gaps:
    """Tibshirani's gap, against a uniform reference on the principal axes."""
    if len(vectors) > _GAP_PATIENTS:
        vectors = rng.choice(vectors, _GAP_PATIENTS, replace=False)
    most = min(_MOST_SUBGROUPS, len(vectors) - 1, len(np.unique(vectors, axis=0)))
    if most < 2:
        return Gaps(np.zeros(2), np.zeros(2))
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    rotated = (left * spread)[:, spread > 1e-9 * spread[0]]
    box = (rotated.min(axis=0), rotated.max(axis=0), rotated.shape)
    references = np.array([_log_within(rng.uniform(*box), most) for _ in range(_GAP_REFERENCES)])
    se = references.std(axis=0) * np.sqrt(1 + 1 / _GAP_REFERENCES)
    return Gaps(references.mean(axis=0) - _log_within(rotated, most), se)


def _log_within(points: Floats, most: int) -> Floats:
    """The log of the within-subgroup sum of squares, for k from 1 to `most`."""
    added = linkage(points, "ward")[:, 2] ** 2 / 2  # what each merge adds to that sum
    return np.log(np.cumsum(added)[::-1][:most] + 1e-12)


def _cut(merges: Floats, k: int) -> Ints:
    """Undo the last k - 1 merges. Unlike scipy's fcluster this gives k groups despite ties."""
    n = len(merges) + 1
    top = np.arange(2 * n - 1)
    for step in reversed(range(n - k)):
        top[merges[step, :2].astype(int)] = top[n + step]
    _, first, groups, sizes = np.unique(
        top[:n], return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[groups]
