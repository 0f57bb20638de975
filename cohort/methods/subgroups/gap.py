"""How many subgroups there are, by Tibshirani's gap statistic."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from cohort.model.arrays import Floats

_MOST_SUBGROUPS = 10
_REFERENCES = 50


@dataclass(frozen=True)
class Gaps:
    """The gap statistic and its standard error, for k from 1 up."""

    gap: Floats
    se: Floats

    def first_peak(self, least: int) -> int:
        """The first k from `least` up that the next k does not clearly beat."""
        holds = self.gap[:-1] >= self.gap[1:] - self.se[1:]
        return next((k for k in range(least, len(self.gap)) if holds[k - 1]), len(self.gap))

    def best(self) -> int:
        """The first peak from 2 up, or an earlier k after which the gap only creeps.

        In a large cohort the standard errors are tiny, so any slight gain counts as clear.
        """
        peak, gains = self.first_peak(2), np.diff(self.gap)
        creeping = (k for k in range(2, peak) if gains[k - 1 :].max() < gains[: k - 1].max() / 2)
        return next(creeping, peak)


def gap_statistic(vectors: Floats, rng: np.random.Generator) -> Gaps:
    """Of Ward's subgroups, against a uniform reference on the principal axes."""
    n = len(vectors)
    most = min(_MOST_SUBGROUPS, n - 1, max(n // 2, 2), len(np.unique(vectors, axis=0)))
    if most < 2:
        return Gaps(np.zeros(2), np.zeros(2))
    rotated = principal_axes(vectors)
    box = (rotated.min(axis=0), rotated.max(axis=0), rotated.shape)
    references = np.array([_log_within(rng.uniform(*box), most) for _ in range(_REFERENCES)])
    se = references.std(axis=0) * np.sqrt(1 + 1 / _REFERENCES)
    return Gaps(references.mean(axis=0) - _log_within(rotated, most), se)


def principal_axes(vectors: Floats) -> Floats:
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    return (left * spread)[:, spread > 1e-9 * spread[0]]


def _log_within(points: Floats, most: int) -> Floats:
    """The log of the within-subgroup sum of squares, for k from 1 to `most`."""
    added = linkage(points, "ward")[:, 2] ** 2 / 2  # what each merge adds to that sum
    return np.log(np.cumsum(added)[::-1][:most] + 1e-12)
