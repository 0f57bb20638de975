"""Clustering of a few variants, as on a gene panel, where one variant is often a whole clone.

Each variant starts as its own cluster, and the pair with the best posterior odds merges until no
odds are in favor. A cluster's levels are integrated out on a grid, sample by sample and in logs, so
the evidence of any number of visits adds up. The prior on partitions is a Chinese restaurant
process. Too few variants cannot tell noise from clones, so the noise has a prior of its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from cohort.methods.clustering.evidence import Evidence, Noise
from cohort.model.arrays import Bools, Floats, Ints, ratio
from cohort.model.reads import ASSAY_CV

# What assays do, each with its log prior. Any but the first needs clear evidence.
_NOISES = (
    (Noise(overdispersion=0, cv=ASSAY_CV, altered=0.002), 0),
    (Noise(overdispersion=0.001, cv=2 * ASSAY_CV, altered=0.02), -5),
    (Noise(overdispersion=0.004, cv=4 * ASSAY_CV, altered=0.1), -10),
)

# The levels are evenly spaced in log(level + offset), about as finely as an assay measures.
_GRID_OFFSET = 0.004
_GRID = np.geomspace(_GRID_OFFSET, 1.05, 190) - _GRID_OFFSET

# The prior on a cluster's level in a sample, up to a little above that sample's highest variant.
_ABSENT_SHARE, _TRACE_SHARE = 0.3, 0.1  # a trace is log-uniform, and the rest is uniform
_HEADROOM = 1.05

# The concentration of the prior on partitions is this over the number of variants: about four
# clones are expected of five variants, and no more of forty. Tuned on simulated panels.
_CONCENTRATION = 22

# Two clones often keep one ratio from visit to visit, and then more visits do not make them one.
_PROPORTIONAL_SHARE = 0.3
_LOG_RATIO_DENSITY = 0.6  # of that ratio's prior, near 1
_VARIANT_BIAS = 0.02  # how far one variant reads high or low at every visit

_PRESENT_VAF = 0.005
_TINY = 1e-300


@dataclass(frozen=True)
class _Group:
    """Variants that are taken for one cluster."""

    members: list[int]
    likelihood: Floats
    """Samples by grid levels, relative to each sample's best."""
    log_scale: float
    """The log of what `likelihood` was divided by, over all samples."""
    log_marginal: float
    alt: Floats
    exposure: Floats
    """For each sample: variant reads, and those expected at a level of 1."""


def cluster_few(evidence: Evidence, labels: Ints, n_labels: int) -> tuple[Ints, Floats]:
    """Each variant's cluster, and the probability of that. The first clusters are the labels."""
    fits = []
    for noise, log_prior in _NOISES:
        model = _Model(evidence, noise)
        groups = model.agglomerate(labels, n_labels)
        fits.append((log_prior + sum(map(model.log_posterior, groups)), model, groups))
    _, model, groups = max(fits, key=lambda fit: fit[0])

    inferred = [group for group in groups if (labels[group.members] < 0).all()]
    inferred.sort(key=lambda group: -ratio(group.alt, group.exposure, 0).sum())
    clusters = labels.copy()
    for group in groups:
        clusters[group.members] = labels[group.members].max()
    for number, group in enumerate(inferred, n_labels):
        clusters[group.members] = number
    probability = np.ones(len(labels))
    for variant in np.flatnonzero(labels < 0):
        probability[variant] = model.certainty(int(variant), groups)
    return clusters, probability


class _Model:
    def __init__(self, evidence: Evidence, noise: Noise) -> None:
        self._noise = noise
        n_samples, first = len(evidence.alt), evidence.starts
        self._log_concentration = np.log(_CONCENTRATION / len(first))

        # Variants by samples by levels. In each sample a variant may take any of its readings.
        by_reading = evidence.at(np.tile(_GRID, (n_samples, 1)), noise).log_likelihood
        summed = np.logaddexp.reduceat(
            by_reading + evidence.log_priors(noise).mean(axis=0), first, axis=2
        )
        self._log_likelihood = summed.transpose(2, 0, 1).astype(float)

        self._alt = evidence.net_alt.T[first].clip(0)
        self._exposure = evidence.exposure.T[first]
        self._has_one_reading = np.bincount(evidence.owners) == 1
        self._prior = _level_prior(ratio(self._alt, self._exposure, 0).max(axis=0))
        depth = evidence.depth.T[first]
        present = self._alt > _PRESENT_VAF * depth
        self._is_unseen = ~np.logical_or.reduce(present, axis=1)
        self._related = _measured_together(depth > 0, present, self._is_unseen)
        self._alone = [self._group([variant]) for variant in range(len(first))]

    def _group(self, members: list[int]) -> _Group:
        log_likelihood = self._log_likelihood[members].sum(axis=0)
        best = log_likelihood.max(axis=1)
        likelihood = np.exp(log_likelihood - best[:, None])
        by_sample = (likelihood * self._prior).sum(axis=1)
        plain = [member for member in members if self._has_one_reading[member]]
        return _Group(
            members=members,
            likelihood=likelihood,
            log_scale=best.sum(),
            log_marginal=best.sum() + np.log(by_sample + _TINY).sum(),
            alt=self._alt[plain].sum(axis=0),
            exposure=self._exposure[plain].sum(axis=0),
        )

    def log_posterior(self, group: _Group) -> float:
        """Its term in the log posterior of a partition."""
        return group.log_marginal + self._log_concentration + gammaln(len(group.members))

    def merge_odds(self, one: _Group, others: list[_Group]) -> Floats:
        """For each of the others, the log posterior odds that it and `one` are a single clone."""
        likelihoods = np.stack([other.likelihood for other in others])
        by_sample = np.einsum("osg,sg->os", likelihoods, one.likelihood * self._prior)
        apart = [other.log_marginal - other.log_scale for other in others]
        against_independent = np.log(by_sample + _TINY).sum(axis=1) - apart
        against_independent -= one.log_marginal - one.log_scale
        log_bayes_factor = -np.logaddexp(
            np.log(1 - _PROPORTIONAL_SHARE) - against_independent,
            np.log(_PROPORTIONAL_SHARE) - self._against_proportional(one, others),
        )
        size, sizes = len(one.members), np.array([len(other.members) for other in others])
        log_prior_odds = gammaln(size + sizes) - gammaln(size) - gammaln(sizes)
        log_prior_odds -= self._log_concentration
        if self._is_unseen[one.members].all():  # variants that are nowhere are no clones apart
            log_prior_odds[[self._is_unseen[other.members].all() for other in others]] = 1
        related = np.logical_and.reduce(self._related[one.members])
        may_merge = [related[other.members].all() for other in others]
        return np.where(may_merge, log_bayes_factor + log_prior_odds, -np.inf)

    def _against_proportional(self, one: _Group, others: list[_Group]) -> Floats:
        """The log Bayes factor for a ratio of 1 between two groups, against any steady ratio."""
        groups = [one, *others]
        alt = np.stack([group.alt for group in groups])
        level = ratio(alt, np.stack([group.exposure for group in groups]), 0)
        sizes = np.array([len(group.members) for group in groups])[:, None]
        # Reads of a faint variant are partly background, which is in no ratio to anything.
        variance = ratio(np.ones(alt.shape), alt * (level > 4 * _PRESENT_VAF), np.inf)
        variance += (self._noise.cv**2 + self._noise.overdispersion / (level / 2 + _TINY)) / sizes
        weight = 1 / (variance[0] + variance[1:])
        log_level = np.log(level + _TINY)
        log_ratio = ratio((weight * (log_level[1:] - log_level[0])).sum(axis=1), weight.sum(axis=1))
        spread = ratio(np.ones(len(others)), weight.sum(axis=1)) + 2 * _VARIANT_BIAS**2
        log_density = -(log_ratio**2) / (2 * spread) - np.log(2 * np.pi * spread) / 2
        return np.nan_to_num(log_density - np.log(_LOG_RATIO_DENSITY), nan=np.inf)

    def agglomerate(self, labels: Ints, n_labels: int) -> list[_Group]:
        """Merge the likeliest pair in turn. Two of the user's clusters never merge."""
        given = [np.flatnonzero(labels == label).tolist() for label in range(n_labels)]
        groups = [self._group(members) for members in given if members]
        n_given = len(groups)
        groups += [self._alone[variant] for variant in np.flatnonzero(labels < 0)]
        odds = np.full((len(groups), len(groups)), -np.inf)  # below the diagonal
        for index in range(max(n_given, 1), len(groups)):
            odds[index, :index] = self.merge_odds(groups[index], groups[:index])

        while odds.max() > 0:
            later, earlier = np.unravel_index(odds.argmax(), odds.shape)
            groups[earlier] = self._group(groups[earlier].members + groups.pop(later).members)
            odds = np.delete(np.delete(odds, later, axis=0), later, axis=1)
            anew = self.merge_odds(groups[earlier], groups)
            odds[earlier + 1 :, earlier] = anew[earlier + 1 :]
            odds[earlier, :earlier] = anew[:earlier]
            odds[:n_given] = -np.inf
        return groups

    def certainty(self, variant: int, groups: list[_Group]) -> float:
        """The probability of a variant's place, against the other clusters and being alone."""
        own = next(group for group in groups if variant in group.members)
        options = [group for group in groups if group is not own]
        if companions := [member for member in own.members if member != variant]:
            options.append(self._group(companions))
        if not options:
            return 1.0
        chances = softmax(np.append(0, self.merge_odds(self._alone[variant], options)))
        return float(chances[-1] if companions else chances[0])


def _level_prior(highest: Floats) -> Floats:
    """Samples by grid levels, from each sample's highest level."""
    is_possible = _HEADROOM * highest[:, None] + _GRID_OFFSET >= _GRID
    uniform = is_possible * np.gradient(_GRID)
    prior = (1 - _ABSENT_SHARE - _TRACE_SHARE) * uniform / uniform.sum(axis=1, keepdims=True)
    prior += _TRACE_SHARE * is_possible / is_possible.sum(axis=1, keepdims=True)
    prior[:, 0] += _ABSENT_SHARE
    return prior


def _measured_together(measured: Bools, present: Bools, is_unseen: Bools) -> Bools:
    """Variants by variants: some sample could have told them apart, or neither was ever seen."""
    informative = present @ measured.T
    return informative | informative.T | (np.outer(is_unseen, is_unseen) & (measured @ measured.T))
