"""ClonEvol's test of the sum rule: a cluster is no smaller than its children together.

A family is one parent with one set of children. Functions here take many families at once: their
`parents`, and their `members` as a families-by-clusters mask. One family is tested in every
sample, which is the cross rule.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.lineage import all_nodes
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.tree import NORMAL

_CELLS_AT_ONCE = 512  # pairs of a family and a sample: 2 MB at 1,000 resamples
_CORRELATION_MARGIN = 1.25  # on a deviation: the resamples of two clusters correlate by chance


@dataclass(frozen=True)
class SumRule:
    """The test on given levels. The normal cell, at level 1, follows the last cluster."""

    draws: Floats
    """Nodes by samples by resamples."""
    mean: Floats
    variance: Floats
    counted: Bools
    """Whether a cluster adds to its parent's sum: an absent one does not."""
    measured: Bools
    limit: float
    """The largest p_negative that passes."""

    @classmethod
    def on(cls, levels: Levels, sum_p: float) -> "SumRule":
        """The rule that fails a family whose p_negative exceeds 1 - `sum_p` in any sample."""
        draws = np.concatenate([levels.draws, np.ones_like(levels.draws[:1])])
        return cls(
            draws=draws,
            mean=draws.mean(axis=2),
            variance=np.vstack([levels.variance, np.zeros_like(levels.variance[0])]),
            counted=levels.present,
            measured=np.vstack([levels.measured, np.ones_like(levels.measured[0])]),
            limit=1 - sum_p,
        )

    def passes(self, parents: Ints, members: Bools) -> Bools:
        """Whether each family passes in every sample."""
        mask = members.astype(float)
        remainder = self.mean[parents] - mask @ (self.mean[:-1] * self.counted)
        sd = np.sqrt(self.variance[parents] + mask @ (self.variance[:-1] * self.counted))
        # Cantelli's inequality settles the clear cases, whatever the shape of the resamples: at
        # most 1 / (1 + k²) of them lie k deviations or more to one side of their mean.
        k = np.sqrt(self.limit / (1 - self.limit))
        safe_sd = _CORRELATION_MARGIN * sd
        may_fail = self._applies(parents, members) & (remainder < safe_sd / k)
        surely_fails = (may_fail & (remainder < -safe_sd * k)).any(axis=1)
        undecided = may_fail & ~surely_fails[:, None]
        p_negative = self._p_negative(parents, members, undecided)
        return ~surely_fails & (p_negative <= self.limit).all(axis=1)

    def p_negative(self, members: Bools) -> Floats:
        """Nodes by samples: the share of resamples in which a cluster is below its children.

        `members` has each node's children in one tree.
        """
        parents = all_nodes(members.shape[1])
        return self._p_negative(parents, members, self._applies(parents, members))

    def _applies(self, parents: Ints, members: Bools) -> Bools:
        """Families by samples: the parent was measured, and some child is present."""
        # A lone founder is the measure of the tumor, so it passes at any level.
        is_founding = (parents == NORMAL) & (members.sum(axis=1) == 1)
        has_children = members.astype(np.float32) @ self.counted > 0
        return self.measured[parents] & has_children & ~is_founding[:, None]

    def _p_negative(self, parents: Ints, members: Bools, wanted: Bools) -> Floats:
        """Families by samples, and 0 where it is not `wanted`."""
        result, cells = np.zeros(wanted.shape), np.argwhere(wanted)
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            family, sample = cells[start : start + _CELLS_AT_ONCE].T
            remainders = self._remainders(parents[family], members[family], sample)
            result[family, sample] = np.count_nonzero(remainders < 0, axis=1) / remainders.shape[1]
        return result

    def _remainders(self, parents: Ints, members: Bools, samples: Ints) -> Floats:
        """Each family's resampled clone fraction, in the one sample given for that family."""
        remainders = self.draws[parents, samples]
        family, child = np.nonzero(members & self.counted.T[samples])
        # Subtract every family's first child, then every second child, and so on.
        sibling_rank = np.arange(len(family)) - np.searchsorted(family, family)
        for rank in range(sibling_rank.max(initial=-1) + 1):
            has_rank = sibling_rank == rank
            rows = family[has_rank]
            remainders[rows] -= self.draws[child[has_rank], samples[rows]]
        return remainders
