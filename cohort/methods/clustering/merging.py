"""Fit a mixture by EM, and thin it: two clusters merge when that costs less than a cluster does.

A cluster costs its parameters, as in the BIC. Where the model fits only roughly, the likelihood
would reward slicing one cluster into overlapping parts. So the worse the misfit, the more a cluster
costs, and the more the overlap of two counts against them, as in the integrated completed
likelihood.
"""

from dataclasses import replace

import numpy as np

from cohort.methods.clustering.evidence import Noise
from cohort.methods.clustering.mixture import PRESENT_LEVEL, Membership, Mixture, Variants
from cohort.model.arrays import Floats, Ints, ratio

_MOST_ROUNDS = 30
_QUIET_ROUNDS = 2  # with no merge, after which the fit is done
_LEAST_VARIANTS = 0.1  # expected in a cluster, below which it is dropped
_LEAST_OVERLAP, _LEAST_LOG_FIT = 1e-3, -1e6

# The worth of a merge. These were tuned on the simulated families A and B.
_BASE_COST, _MISFIT_WEIGHT = 0.4, 0.8  # times the BIC's
_LONE_WEIGHT = 1.5  # more for a cluster of one or two variants, which stray most
_BASE_OVERLAP, _OVERLAP_WEIGHT = 0.1, 1.5
# Misfit rises with the variance beyond the binomial, and with the share of far-off measurements.
_INFLATION_MISFIT, _ALTERED_MISFIT, _FREE_MISFIT = 2, 8, 0.2


def fit(variants: Variants, mixture: Mixture) -> Mixture:
    """Alternate EM with merging, until no merge is worth its loss of likelihood."""
    quiet = 0
    for _ in range(_MOST_ROUNDS):
        mixture, _ = variants.improve(mixture, variants.membership(mixture))
        member = variants.membership(mixture)
        improved, exposure = variants.improve(mixture, member)
        mixture = _merged(variants, mixture, member, improved, exposure)
        quiet = quiet + 1 if mixture is improved else 0
        if quiet == _QUIET_ROUNDS:
            break
    return mixture


def misfit(variants: Variants, noise: Noise) -> float:
    """From 0 for binomial reads to 1 for reads that the model clearly fits only roughly."""
    depth = variants.evidence.depth
    inflation = noise.overdispersion * depth.sum() / max(np.count_nonzero(depth), 1)
    excess = _INFLATION_MISFIT * inflation + _ALTERED_MISFIT * noise.altered - _FREE_MISFIT
    return float(np.clip(excess, 0, 1))


def _merged(
    variants: Variants, old: Mixture, member: Membership, new: Mixture, exposure: Floats
) -> Mixture:
    """`new`, with clusters merged into their nearest where the likelihood at `old` says it pays."""
    free = np.arange(variants.n_labels, len(old.shares))
    if len(old.shares) < 2 or not len(free):
        return new
    partner = _nearest(member, new.shares)[free]
    both = exposure[:, free] + exposure[:, partner]
    blend = ratio(exposure[:, free], both, 0.5)
    pooled = blend * new.levels[:, free] + (1 - blend) * new.levels[:, partner]

    at_pooled, at_partner = _gains(variants, old, member, free, partner, pooled)
    n_variants = len(variants.labels)
    cost = _cost(new.levels, exposure, n_variants)
    saved = cost[free] + cost[partner] - _cost(pooled, both, n_variants)
    smaller = np.maximum(np.minimum(new.shares[free], new.shares[partner]) * n_variants, 1)
    roughness = misfit(variants, old.noise)
    strictness = _BASE_COST + _MISFIT_WEIGHT * roughness + _LONE_WEIGHT / smaller**2
    worth = np.maximum(at_pooled, at_partner) + strictness * saved
    worth += (_BASE_OVERLAP + _OVERLAP_WEIGHT * roughness) * _entropy(
        member.by_variant[free], member.by_variant[partner]
    )

    levels, shares, taken = new.levels.copy(), new.shares.copy(), set[int]()
    for index in np.argsort(-worth, kind="stable")[: (worth > 0).sum()]:
        gone, kept = free[index], partner[index]
        if not taken & {gone, kept}:
            taken |= {gone, kept}
            shares[kept], shares[gone] = shares[kept] + shares[gone], 0
            if at_pooled[index] > at_partner[index]:
                levels[:, kept] = pooled[:, index]
    stays = shares * n_variants > _LEAST_VARIANTS
    stays[: variants.n_labels] = stays[shares.argmax()] = True
    return new if stays.all() else replace(new, levels=levels, shares=shares).only(stays)


def _nearest(member: Membership, shares: Floats) -> Ints:
    """For each cluster, the one that it overlaps most; or else that its variants fit least badly.

    With many samples nothing overlaps, and the chances themselves underflow.
    """
    roots = np.sqrt(member.by_variant)
    overlap = roots @ roots.T / np.sqrt(shares)
    log_fit = member.by_variant @ np.maximum(member.log_by_variant, _LEAST_LOG_FIT).T
    np.fill_diagonal(overlap, -np.inf)
    np.fill_diagonal(log_fit, -np.inf)
    overlaps = overlap.max(axis=1) > _LEAST_OVERLAP
    return np.where(overlaps, overlap.argmax(axis=1), log_fit.argmax(axis=1))


def _gains(
    variants: Variants, old: Mixture, member: Membership, free: Ints, partner: Ints, pooled: Floats
) -> tuple[Floats, Floats]:
    """The change in log likelihood if each pair becomes one cluster.

    That is at their pooled level, and at the partner's, which another reading may explain.
    """
    evidence, chance = variants.evidence, member.by_variant
    log_together = np.log(old.shares[free] + old.shares[partner])[:, None]
    by_row = evidence.log_likelihood(evidence.at(pooled, old.noise), pooled, old.noise)
    at_pooled = variants.over_readings(by_row) - member.log_total + variants.log_allowed(partner)
    at_partner = member.log_by_variant[partner] - np.log(old.shares[partner])[:, None]

    # What the other clusters and the outliers explain. Rounding hides less than this of it.
    rest = 1 - chance[free] - chance[partner]
    log_rest = np.where(rest > 1e-12, np.log(rest.clip(1e-12)), member.log_outlier)
    pooled_gain, partner_gain = (
        np.logaddexp(log_rest, merged + log_together).sum(axis=1)
        for merged in (at_pooled, at_partner)
    )
    return pooled_gain, partner_gain


def _cost(levels: Floats, exposure: Floats, n_variants: int) -> Floats:
    """What each cluster's parameters cost, in log likelihood. A level of 0 costs little."""
    precision = exposure * np.minimum(levels / PRESENT_LEVEL, 1)
    return np.log1p(precision).sum(axis=0) / 2 + np.log(n_variants) / 2 + 1


def _entropy(one: Floats, other: Floats) -> Floats:
    """For pairs of clusters by variants: how unsure it is which of the two a variant is in."""
    either = one + other
    return -(one * np.log(one / either) + other * np.log(other / either)).sum(axis=1)
