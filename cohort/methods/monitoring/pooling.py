"""The call of a group of variants: its pooled reads against their background.

The sum of the sites' error reads is taken as negative binomial, with the variance of geometric
sites and of a run whose whole background is off. Among many sites, each counts only up to a cap a
little above its background, and the highest not at all. So a positive needs several sites, and the
long tail of site error costs little power.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cohort.methods.monitoring.detection import CLEAR_FOLD, Detection
from cohort.methods.monitoring.hot_sites import MANY_SITES
from cohort.methods.monitoring.sites import Counts, Groups
from cohort.model.arrays import Bools, Floats, ratio

# Working choices, checked by benchmarks/monitoring.py.
_POWER = 0.975  # aimed for at the detection limit, so that its approximations leave 0.95
_HEADROOM = 6  # a cap's deviations above the background, times the root of the number of sites
_LEAST_HEADROOM = 1.5
_NO_CAP = 50  # deviations: the headroom among few sites
_CAP_PER_CV = 5  # where a run's background is in doubt, low caps would leave no room for a positive
_USEFUL_DEPTH = 1.5  # times the average: a deeper site soon reaches its cap, and then adds no more
_LIMIT_GRID = np.geomspace(0.3, 20, 16)[:, None, None]  # around a first guess
_TINY = 1e-9  # reads, that keep a group with no depth from dividing by 0


@dataclass(frozen=True)
class Pool:
    """Variants by samples, in order of group."""

    groups: Groups
    counts: Counts
    noise: Floats
    """The reads expected from error."""
    exposure: Floats
    """The reads expected at a prevalence of 1."""
    run_cv: Floats
    """For each sample: how far its whole background may be off."""


def call_groups(pool: Pool, false_positive: float, alpha: float) -> Detection:
    """Groups by samples. Intervals cover 1 - `alpha`."""
    total, counts = pool.groups.total, pool.counts
    n_sites = total(counts.depth > 0)
    noise, exposure = total(pool.noise), total(pool.exposure)
    signal = np.maximum(total(counts.alt) - noise, 0)
    background_variance = total(pool.noise**2) + (pool.run_cv * noise) ** 2
    scatter = _scatter(pool, signal, n_sites)
    dispersion = np.maximum(scatter, 1 - total(counts.alt) / (total(counts.depth) + 1))

    # The interval holds each signal whose expected reads are within z deviations of those seen.
    z2 = special.ndtri(alpha / 2) ** 2
    middle = signal + z2 * dispersion / 2
    variance = dispersion * (signal + noise) + background_variance
    reach = np.sqrt(z2 * variance + (z2 * dispersion / 2) ** 2)

    p_value, read_limit = _test(pool, n_sites, false_positive)
    detected = p_value < false_positive
    lab_limit = ratio(total(counts.vaf_limit * counts.depth), exposure)
    is_below_lab = (lab_limit > 0) & (total(counts.is_unlisted & (counts.depth > 0)) == n_sites)
    hidden = lab_limit * ~detected  # what the lab would not have reported
    # For comparing visits, only the scatter beyond its own standard error is believed.
    believed = np.maximum(scatter / (1 + np.sqrt(2 / (n_sites - 1).clip(1))), 1)
    read_variance = believed * (signal + noise + 1) + background_variance
    return Detection(
        detected=detected,
        is_clear=detected & (signal > CLEAR_FOLD * read_limit * exposure),
        p_value=p_value,
        prevalence=ratio(signal, exposure).clip(0, 1),
        low=ratio(middle - reach, exposure).clip(0, 1),
        high=np.maximum(ratio(middle + reach, exposure), hidden).clip(0, 1),
        limit=np.where(is_below_lab, lab_limit, np.maximum(read_limit, lab_limit)).clip(0, 1),
        variance=ratio(read_variance, exposure**2) + (hidden / 2) ** 2,
        variance_slope=ratio(believed, exposure),
    )


def _scatter(pool: Pool, signal: Floats, n_sites: Floats) -> Floats:
    """The variance of a group's sites around its level, over that of Poisson counts."""
    total, counts = pool.groups.total, pool.counts
    level = ratio(signal, total(pool.exposure), 0)
    expected = pool.noise + pool.groups.spread(level) * pool.exposure
    squares = total((counts.alt - expected) ** 2)
    return ratio(squares * n_sites, total(expected) * (n_sites - 1), 0)


def _test(pool: Pool, n_sites: Floats, false_positive: float) -> tuple[Floats, Floats]:
    """Each group's p-value, and the prevalence at which it would nearly always be detected."""
    groups, counts = pool.groups, pool.counts
    is_many = n_sites >= MANY_SITES
    cap = _caps(pool, n_sites, is_many)
    site_mean, site_variance = _capped_geometric(pool.noise, cap)

    def without_top(scores: Floats) -> Floats:
        """Weights that leave out one of many sites, shared among ties."""
        is_top = (scores == groups.spread(groups.highest(scores))) & (cap > 0)
        return 1 - is_top * groups.spread(ratio(is_many, groups.total(is_top), 0))

    def null(kept: Floats) -> tuple[Floats, Floats]:
        """The size and the chance of the negative binomial that error alone would follow."""
        mean = groups.total(site_mean * kept) + _TINY
        extra_variance = groups.total(site_variance * kept) + (pool.run_cv * mean) ** 2 - mean
        size = mean**2 / np.maximum(extra_variance, 1e-4 * mean**2)
        return size, size / (size + mean)

    kept = without_top(ratio(counts.alt, cap, 0))
    reads = np.floor(groups.total(np.minimum(counts.alt, cap) * kept) + 1e-6)
    size, chance = null(kept)
    p_value = np.where(reads > 0, special.betainc(reads.clip(1), size, 1 - chance), 1)

    kept = without_top(counts.depth)  # the limit must hold whichever site is left out
    needed = np.ceil(special.nbdtrik(1 - false_positive, *null(kept))).clip(0) + 1

    def average(cells: Floats) -> Floats:
        return groups.total(cells * kept) / (n_sites - is_many).clip(1)

    most_useful = np.where(is_many, _USEFUL_DEPTH * average(pool.exposure), np.inf)
    exposure = average(np.minimum(pool.exposure, groups.spread(most_useful)))
    typical = _AverageSites(
        n=n_sites.clip(1),
        noise=average(pool.noise) + _TINY,
        noise_variance=np.where(is_many, average(pool.noise) ** 2, average(pool.noise**2)) + _TINY,
        cap=average(cap).round().clip(1),
        drops_top=is_many,
    )
    return p_value, ratio(_signal_at_limit(typical, needed, pool.run_cv), exposure)


def _caps(pool: Pool, n_sites: Floats, is_many: Bools) -> Floats:
    """The most reads that each site counts for."""
    among_many = np.maximum(_HEADROOM / np.sqrt((n_sites - 1).clip(1)), _LEAST_HEADROOM)
    headroom = pool.groups.spread(np.where(is_many, among_many, _NO_CAP))
    highest_noise = pool.noise * np.maximum(_CAP_PER_CV * pool.run_cv, 1)
    deviation = np.sqrt(highest_noise * (1 + highest_noise))
    cap = np.ceil(highest_noise + headroom * deviation + _NO_CAP * (headroom == _NO_CAP))
    return cap * (pool.counts.depth > 0)


def _capped_geometric(mean: Floats, cap: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a geometric count that stops at `cap`."""
    reaches_cap = (mean / (1 + mean)) ** cap
    first = mean * (1 - reaches_cap)
    second = first * (2 * mean + 1) - 2 * cap * mean * reaches_cap
    return first, second - first**2


@dataclass(frozen=True)
class _AverageSites:
    """Each group in each sample, as `n` equal sites."""

    n: Floats
    noise: Floats
    noise_variance: Floats
    cap: Floats
    drops_top: Bools


def _signal_at_limit(sites: _AverageSites, needed: Floats, run_cv: Floats) -> Floats:
    """The variant reads at each site with which the group would nearly always reach `needed`."""
    n, noise, cap = sites.n, sites.noise, sites.cap
    shortfall = needed + cap * sites.drops_top - 0.8 * n * np.minimum(noise, cap)
    signals = _LIMIT_GRID * (shortfall + 3).clip(1) / n
    mean, variance = _capped_negative_binomial(noise + signals, sites.noise_variance, cap)
    top = np.minimum(mean + np.sqrt(2 * np.log(n) * variance), cap) * sites.drops_top
    deviation = np.sqrt(n * variance + (run_cv * n * noise) ** 2)
    margin = n * mean - top - (needed - 0.5) - special.ndtri(_POWER) * deviation

    # Interpolate between the two signals at which the margin changes sign.
    last_short = np.clip((margin < 0).sum(axis=0, keepdims=True) - 1, 0, len(_LIMIT_GRID) - 2)

    def around(values: Floats) -> list[Floats]:
        return [np.take_along_axis(values, last_short + step, axis=0)[0] for step in (0, 1)]

    (under, over), (low, high) = around(margin), around(signals)
    return low + (high - low) * ratio(-under, over - under, 1).clip(0, 1)


def _capped_negative_binomial(
    mean: Floats, extra_variance: Floats, cap: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of a negative binomial count that stops at `cap`."""
    size = np.minimum(mean**2 / extra_variance, 1e6)
    chance = size / (size + mean)
    under = [
        special.betainc(size + order, np.maximum(cap - order, 1e-300), chance) for order in range(3)
    ]
    first = mean * under[1] + cap * (1 - under[0])
    second = mean**2 * (1 + 1 / size) * under[2] + mean * under[1] + cap**2 * (1 - under[0])
    return first, np.maximum(second - first**2, 0)
