"""The marginal likelihood of a tree, under a spike-and-slab prior on its clone fractions.

Most clones are absent from most samples, so a parent that equals the sum of its children is the
strong evidence for a tree. docs/methods.md gives the model.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from cohort.methods.ordering import lineage
from cohort.methods.ordering.levels import Levels
from cohort.model.arrays import Bools, Floats, Ints

_BACKGROUND_SD = 0.001  # of a level, because the background is itself an estimate
_TRACE_SHARE = 0.3  # of "absent" clones, that are there in traces
_TRACE_MEAN = 0.02  # of the tumor
_FURTHER_ORIGIN = np.log(0.01)
_LOG_ROOT_2PI = np.log(2 * np.pi) / 2


@dataclass(frozen=True)
class Prior:
    absence: tuple[float, ...]
    """Chances that a clone is absent from a sample. Each clone has one of them, in all samples."""
    floor: float
    """Error that resampling does not see: this times the root of the level."""
    log_weight: float = 0


def priors(levels: Levels) -> list[Prior]:
    """The priors that a patient's data choose among. The first is the one to start from."""
    if levels.from_ccf.mean() > 0.5:  # tools cap and zero their CCFs, which fakes equalities
        return [Prior((0,), 0.1)]
    kinds = (((0.25, 0.85), 0.0), ((0.8,), 0.0), ((0.0,), 1.5))
    return [Prior(absence, floor, weight) for absence, weight in kinds for floor in (0.03, 0, 0.1)]


class Likelihood:
    def __init__(self, levels: Levels, prior: Prior) -> None:
        n_clusters, n_samples = levels.center.shape
        error = _BACKGROUND_SD**2 + prior.floor**2 * np.maximum(levels.center, 0.005)
        # The normal cell follows the last cluster, at a level of exactly 1.
        self._level = np.vstack([levels.center, np.ones(n_samples)])
        self._variance = np.vstack([levels.variance + error, np.zeros(n_samples)])
        self._measured = np.vstack([levels.measured, np.ones(n_samples, dtype=bool)])
        self._complete = levels.measured.all(axis=0)
        absence = np.array(prior.absence)[:, None]
        tumor = levels.center[:, self._complete].max(axis=0).clip(0.001)
        expected_clones = max(n_clusters * (1 - absence.mean()), 1)
        self._rates = np.stack([1 / (_TRACE_MEAN * tumor), expected_clones / tumor])[:, None]
        self._weights = np.hstack(
            [absence * (1 - _TRACE_SHARE), absence * _TRACE_SHARE, 1 - absence]
        )

    def excess(self, parents: Ints, members: Bools) -> Floats:
        """Families by samples: the standard errors by which children are above their parent."""
        fraction, variance = self._fractions(parents, members)
        return -fraction / np.sqrt(variance) * self._measured[parents]

    def of_families(self, parents: Ints, members: Bools) -> Floats:
        """Terms that sum to a tree's log likelihood, if its clone fractions are independent."""
        fraction, variance = self._fractions(parents, members)
        is_normal = parents == len(self._level) - 1
        whole = self._complete
        score = self._mix(self._components(fraction[:, whole], variance[:, whole])[0])[0]
        origins = members[is_normal].sum(axis=1)
        score[is_normal] = _FURTHER_ORIGIN * np.maximum(origins - 1, 0)
        # Where some cluster is not measured, equality means nothing and only an excess counts.
        bounded = self._measured[parents] & ~whole
        bounded[is_normal] = origins[:, None] > 1
        if bounded.any():
            z = np.minimum(fraction / np.sqrt(variance), 0)
            score += ((log_ndtr(z) + np.log(2)) * bounded).sum(axis=1)
        return score

    def correction(self, parents: Ints) -> Floats:
        """What each tree gains over its families' sum when errors are not counted twice.

        A cluster is both a parent and a child. So go from the leaves up, and pass on each cluster's
        posterior mean and variance in place of its measured level.
        """
        level, own = self._level[:, self._complete], self._variance[:, self._complete]
        sums = np.zeros((*parents.shape, 4, level.shape[1]))  # posterior and measured, of children
        gain, depths = np.zeros(len(parents)), lineage.depths(parents)
        for depth in range(depths.max(), 0, -1):
            tree, node = np.nonzero(depths == depth)
            below, spread, raw_below, raw_spread = sums[tree, node].swapaxes(0, 1)
            fraction, variance = level[node] - below, own[node] + spread
            score, mean, uncertainty = self._posterior(fraction, variance)
            raw = self._components(level[node] - raw_below, own[node] + raw_spread)[0]
            np.add.at(gain, tree, score - self._mix(raw)[0])
            pull = spread / variance
            passed_on = (
                below + pull * fraction + (1 - pull) * mean,
                pull * own[node] + (1 - pull) ** 2 * uncertainty,
                level[node],
                own[node],
            )
            np.add.at(sums, (tree, parents[tree, node]), np.stack(passed_on, axis=1))
        return gain

    def _fractions(self, parents: Ints, members: Bools) -> tuple[Floats, Floats]:
        mask = members.astype(float)
        variance = self._variance[parents] + mask @ self._variance[:-1]
        return self._level[parents] - mask @ self._level[:-1], variance + 1e-12

    def _components(self, fraction: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """Log densities of an estimated fraction if the clone is absent, in traces or present."""
        sd = np.sqrt(variance)
        z = fraction / sd - self._rates * sd
        log_positive = log_ndtr(z)
        slabs = np.log(self._rates) + self._rates * (self._rates * variance / 2 - fraction)
        spike = -(fraction**2) / (2 * variance) - np.log(sd) - _LOG_ROOT_2PI
        return np.concatenate([spike[None], slabs + log_positive]), z, log_positive

    def _mix(self, components: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each clone's log likelihood over all samples, and the parts of that sum."""
        top = components.max(axis=0)
        densities = np.exp(components - top)
        cells = np.einsum("wc,cfs->wfs", self._weights, densities) + 1e-300
        by_absence = np.log(cells).sum(axis=2)
        total = np.logaddexp.reduce(by_absence, axis=0)
        score = top.sum(axis=1) + total - np.log(len(cells))
        return score, densities, cells, np.exp(by_absence - total)

    def _posterior(self, fraction: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """A clone's log likelihood, and the mean and variance of its true fractions."""
        components, z, log_positive = self._components(fraction, variance)
        score, densities, cells, absence = self._mix(components)
        shares = densities[1:] * np.einsum(
            "wc,wfs->cfs", self._weights[:, 1:], absence[..., None] / cells
        )
        first = z + np.exp(-(z**2) / 2 - _LOG_ROOT_2PI - log_positive)  # of a truncated normal
        mean = (shares * first).sum(axis=0) * np.sqrt(variance)
        square = (shares * (1 + z * first)).sum(axis=0) * variance
        return score, mean, np.maximum(square - mean**2, 0)
