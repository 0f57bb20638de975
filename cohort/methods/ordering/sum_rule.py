"""ClonEvol's test of the sum rule: a cluster is no smaller than its children together.

A family is one parent with one set of children. Functions here take many families at once: their
`parents`, and their `members` as a families-by-clusters mask. One family is tested in every
sample, which is the cross rule.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.model.arrays import Bools, Floats, Ints

_CELLS_AT_ONCE = 512


@dataclass(frozen=True)
class SumRule:
    """The test on given levels. The normal cell, at level 1, follows the last cluster."""

    draws: Floats
    mean: Floats
    variance: Floats
    counted: Bools
    """Whether a cluster adds to its parent's sum: an absent one does not."""
    measured: Bools
    limit: float
    """The largest p_negative that passes."""

    @classmethod
    def on(cls, levels: Levels, sum_p: float) -> "SumRule":
        draws = np.concatenate([levels.draws, np.ones_like(levels.draws[:1])])
        variance = np.vstack([levels.variance, np.zeros_like(levels.variance[0])])
        measured = np.vstack([levels.measured, np.ones_like(levels.measured[0])])
        return cls(draws, draws.mean(axis=2), variance, levels.present, measured, 1 - sum_p)

    def _remainders(self, parents: Ints, members: Bools, samples: Ints) -> Floats:
        """Each family's resampled clone fraction, in the one sample given for that family."""
        left = self.draws[parents, samples]
        family, child = np.nonzero(members & self.counted.T[samples])
        turn = np.arange(len(family)) - np.searchsorted(family, family)
        for number in range(turn.max(initial=-1) + 1):
            now = family[turn == number]
            left[now] -= self.draws[child[turn == number], samples[now]]
        return left

    def _applies(self, parents: Ints, members: Bools) -> Bools:
        """Families by samples: the parent was measured, and some child is present."""
        # A lone founder is the measure of the tumor, so it passes at any level.
        is_founding = (parents == members.shape[1]) & (members.sum(axis=1) == 1)
        has_children = members.astype(np.float32) @ self.counted > 0
        return self.measured[parents] & has_children & ~is_founding[:, None]

    def passes(self, parents: Ints, members: Bools) -> Bools:
        mask = members.astype(float)
        slack = self.mean[parents] - mask @ (self.mean[:-1] * self.counted)
        spread = np.sqrt(self.variance[parents] + mask @ (self.variance[:-1] * self.counted))
        # Cantelli's inequality settles the clear cases, whatever the shape of the resamples. The
        # margin allows for chance correlation between the resamples of different clusters.
        odds, margin = np.sqrt(self.limit / (1 - self.limit)), 1.25
        doubtful = self._applies(parents, members) & (slack < margin * spread / odds)
        passes = ~(doubtful & (slack < -margin * spread * odds)).any(axis=1)
        doubtful &= passes[:, None]
        return passes & (self._p_negative(parents, members, doubtful) <= self.limit).all(axis=1)

    def p_negative(self, members: Bools) -> Floats:
        """Nodes by samples: the share of resamples in which a cluster is below its children.

        `members` has each node's children in one tree.
        """
        parents = np.arange(len(members))
        return self._p_negative(parents, members, self._applies(parents, members))

    def _p_negative(self, parents: Ints, members: Bools, wanted: Bools) -> Floats:
        result, cells = np.zeros(wanted.shape), np.argwhere(wanted)
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            family, sample = cells[start : start + _CELLS_AT_ONCE].T
            left = self._remainders(parents[family], members[family], sample)
            result[family, sample] = np.count_nonzero(left < 0, axis=1) / left.shape[1]
        return result
