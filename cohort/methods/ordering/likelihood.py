"""The marginal likelihood of a tree, under a spike-and-slab prior on its clone fractions.

Most clones are absent from most samples, so a parent that equals the sum of its children is the
strong evidence for a tree. In each sample a clone's true fraction is 0 (the spike), a trace, or
substantial (two exponential slabs). Its estimate, the cluster less its children, adds normal error.
docs/methods.md gives the model under "Ranking".
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from cohort.methods.ordering import lineage
from cohort.methods.ordering.levels import Levels
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.tree import NORMAL

# The prior. These are empirical, and were tuned with the rest of the method on simulated patients.
_TRACE_SHARE = 0.3  # of "absent" clones, that are there in traces
_TRACE_MEAN = 0.02  # of the tumor
_LOG_FURTHER_ORIGIN = np.log(0.01)  # for each origin after the first
_MIXED_ABSENCE = (0.25, 0.85)  # some clones are widespread, and others local
_SPARSE_ABSENCE = (0.8,)
_DENSE_ABSENCE = (0.0,)
_DENSE_LOG_WEIGHT = 1.5  # against 0 for the other two kinds of tumor

# The error of a level, beyond what resampling sees. These are empirical too.
_BACKGROUND_SD = 0.001  # because the background is itself an estimate
_OVERDISPERSIONS = (0.03, 0, 0.1)
_CCF_OVERDISPERSION = 0.1
_LEAST_DISPERSED_LEVEL = 0.005  # a lower level has the overdispersion of this one

# These keep divisors and the arguments of logarithms above 0.
_LEAST_TUMOR = 0.001
_TINY_VARIANCE = 1e-12
_TINY_DENSITY = 1e-300

_LOG_ROOT_2PI = np.log(2 * np.pi) / 2


@dataclass(frozen=True)
class Prior:
    absence: tuple[float, ...]
    """Chances that a clone is absent from a sample. Each clone has one of them, in all samples."""
    overdispersion: float
    """Error that resampling does not see: its deviation is this times the root of the level."""
    log_weight: float = 0
    """Against the other priors."""


def priors(levels: Levels) -> list[Prior]:
    """The priors that a patient's data choose among. The first is the one to start from."""
    is_mostly_ccf = levels.from_ccf.mean() > 0.5
    if is_mostly_ccf:  # tools cap and zero their CCFs, which fakes equalities
        return [Prior(absence=_DENSE_ABSENCE, overdispersion=_CCF_OVERDISPERSION)]
    kinds = ((_MIXED_ABSENCE, 0.0), (_SPARSE_ABSENCE, 0.0), (_DENSE_ABSENCE, _DENSE_LOG_WEIGHT))
    return [
        Prior(absence=absence, overdispersion=overdispersion, log_weight=log_weight)
        for absence, log_weight in kinds
        for overdispersion in _OVERDISPERSIONS
    ]


class _Components(NamedTuple):
    """What the spike and the two slabs make of estimates. Each is by families by samples."""

    log_density: Floats
    """Of the estimate, if the clone is absent, in traces or present."""
    z: Floats
    """Under a slab the true fraction is a normal truncated at 0. This is its mean over its sd."""
    log_positive: Floats
    """That normal's mass above 0."""


class _Mixture(NamedTuple):
    """Components weighed by the prior. Densities are relative to each cell's highest component."""

    log_likelihood: Floats
    """For each family, over all samples."""
    component_density: Floats
    """Components by families by samples."""
    density: Floats
    """Chances of absence by families by samples."""
    absence_posterior: Floats
    """Chances of absence by families."""


class Likelihood:
    """Scores families and trees, for one patient's levels under one prior.

    Families are given as their `parents`, and their `members`: a families-by-clusters mask.
    """

    def __init__(self, levels: Levels, prior: Prior) -> None:
        n_clusters, n_samples = levels.center.shape
        dispersed_level = np.maximum(levels.center, _LEAST_DISPERSED_LEVEL)
        unseen_variance = _BACKGROUND_SD**2 + prior.overdispersion**2 * dispersed_level
        # The normal cell follows the last cluster, at a level of exactly 1.
        self._level = np.vstack([levels.center, np.ones(n_samples)])
        self._variance = np.vstack([levels.variance + unseen_variance, np.zeros(n_samples)])
        self._measured = np.vstack([levels.measured, np.ones(n_samples, dtype=bool)])
        self._complete = levels.measured.all(axis=0)  # the samples that measure every cluster

        absence = np.array(prior.absence)[:, None]
        tumor = levels.center[:, self._complete].max(axis=0).clip(_LEAST_TUMOR)
        expected_clones = max(n_clusters * (1 - absence.mean()), 1)
        trace_rate, present_rate = 1 / (_TRACE_MEAN * tumor), expected_clones / tumor
        self._slab_rates = np.stack([trace_rate, present_rate])[:, None]
        # Chances of absence by components.
        self._weights = np.hstack(
            [absence * (1 - _TRACE_SHARE), absence * _TRACE_SHARE, 1 - absence]
        )

    def excess(self, parents: Ints, members: Bools) -> Floats:
        """Families by samples: the standard errors by which children are above their parent."""
        estimate, variance = self._estimates(parents, members)
        return -estimate / np.sqrt(variance) * self._measured[parents]

    def of_families(self, parents: Ints, members: Bools) -> Floats:
        """Terms that sum to a tree's log likelihood, if its clones' errors are independent."""
        estimate, variance = self._estimates(parents, members)
        score = self._log_likelihood(estimate[:, self._complete], variance[:, self._complete])

        is_normal = parents == NORMAL
        n_origins = members[is_normal].sum(axis=1)
        score[is_normal] = _LOG_FURTHER_ORIGIN * np.maximum(n_origins - 1, 0)

        # Where some cluster is not measured, equality means nothing and only an excess counts.
        # So it is for several origins, which must fit within all cells.
        only_bounded = self._measured[parents] & ~self._complete
        only_bounded[is_normal] = n_origins[:, None] > 1
        if only_bounded.any():
            z = np.minimum(estimate / np.sqrt(variance), 0)
            log_tail = log_ndtr(z) + np.log(2)  # 0 where there is no excess
            score += (log_tail * only_bounded).sum(axis=1)
        return score

    def correction(self, parents: Ints) -> Floats:
        """What each tree gains over its families' sum when errors are not counted twice.

        `parents` is trees by nodes. A cluster is both a parent and a child. So go from the leaves
        up, and pass on each cluster's posterior mean and variance in place of its measured level.
        """
        levels, variances = self._level[:, self._complete], self._variance[:, self._complete]
        # Sums over each node's children: their posterior mean and variance, then those measured.
        sums = np.zeros((*parents.shape, 4, levels.shape[1]))
        gain, depths = np.zeros(len(parents)), lineage.depths(parents)
        for depth in range(depths.max(), 0, -1):
            tree, node = np.nonzero(depths == depth)
            level, own_variance = levels[node], variances[node]
            below, below_variance, raw_below, raw_variance = sums[tree, node].swapaxes(0, 1)

            estimate, variance = level - below, own_variance + below_variance
            score, fraction, fraction_variance = self._posterior(estimate, variance)
            raw_score = self._log_likelihood(level - raw_below, own_variance + raw_variance)
            np.add.at(gain, tree, score - raw_score)

            # The true level is a precision-weighted mean of the measured one, and of the children
            # plus the clone's own fraction.
            weight = below_variance / variance  # of the measured level
            posterior_mean = below + weight * estimate + (1 - weight) * fraction
            posterior_variance = weight * own_variance + (1 - weight) ** 2 * fraction_variance
            passed_on = np.stack([posterior_mean, posterior_variance, level, own_variance], axis=1)
            np.add.at(sums, (tree, parents[tree, node]), passed_on)
        return gain

    def _estimates(self, parents: Ints, members: Bools) -> tuple[Floats, Floats]:
        """Families by samples: the parent's level less its children's, and the variance of that."""
        mask = members.astype(float)
        estimate = self._level[parents] - mask @ self._level[:-1]
        variance = self._variance[parents] + mask @ self._variance[:-1]
        return estimate, variance + _TINY_VARIANCE

    def _log_likelihood(self, estimate: Floats, variance: Floats) -> Floats:
        return self._mix(self._components(estimate, variance).log_density).log_likelihood

    def _components(self, estimate: Floats, variance: Floats) -> _Components:
        sd, rate = np.sqrt(variance), self._slab_rates
        spike = -(estimate**2) / (2 * variance) - np.log(sd) - _LOG_ROOT_2PI
        # An exponential plus a normal has the exponentially modified Gaussian density.
        z = estimate / sd - rate * sd
        log_positive = log_ndtr(z)
        slabs = np.log(rate) + rate * (rate * variance / 2 - estimate) + log_positive
        log_density = np.concatenate([spike[None], slabs])
        return _Components(log_density=log_density, z=z, log_positive=log_positive)

    def _mix(self, log_density: Floats) -> _Mixture:
        """Sum over components, multiply over samples, and average over chances of absence."""
        highest = log_density.max(axis=0)
        component_density = np.exp(log_density - highest)
        density = np.einsum("ac,cfs->afs", self._weights, component_density) + _TINY_DENSITY
        by_absence = np.log(density).sum(axis=2)
        total = np.logaddexp.reduce(by_absence, axis=0)
        return _Mixture(
            log_likelihood=highest.sum(axis=1) + total - np.log(len(by_absence)),
            component_density=component_density,
            density=density,
            absence_posterior=np.exp(by_absence - total),
        )

    def _posterior(self, estimate: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """A clone's log likelihood, and the mean and variance of its true fractions."""
        log_density, z, log_positive = self._components(estimate, variance)
        mixture = self._mix(log_density)
        # The spike is at 0, so only the slabs add to the moments.
        per_density = mixture.absence_posterior[..., None] / mixture.density
        slab_weights = np.einsum("ac,afs->cfs", self._weights[:, 1:], per_density)
        responsibility = mixture.component_density[1:] * slab_weights

        # The moments of a truncated normal, in standard deviations.
        inverse_mills_ratio = np.exp(-(z**2) / 2 - _LOG_ROOT_2PI - log_positive)
        first_moment = z + inverse_mills_ratio
        second_moment = 1 + z * first_moment

        mean = (responsibility * first_moment).sum(axis=0) * np.sqrt(variance)
        mean_square = (responsibility * second_moment).sum(axis=0) * variance
        return mixture.log_likelihood, mean, np.maximum(mean_square - mean**2, 0)
