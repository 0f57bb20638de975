"""Whether each cluster is in each sample: its pooled reads against a background of error.

A site's error rate is exponential around the sample's, so its error reads are geometric.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from cohort.model.arrays import Bools, Floats, Ints, ratio

_FALSE_POSITIVE = 0.012  # even if one site is hot
_POWER = 0.975  # aimed for at the detection limit, so that its approximations leave 0.95
_HOT = 1e-4  # the chance of a site's reads, times the number of sites, below which it is hot
_FAINT_VAF = 0.01  # among higher VAFs, a site that stands out is copy number and not error
_CAP_PER_CV = 5  # where a run's background is in doubt, low caps would leave no room for a positive
_LIMIT_GRID = np.geomspace(0.3, 20, 16)[:, None, None]  # around a first guess


@dataclass(frozen=True)
class Detection:
    """Prevalences, with NaN where nothing was measured. The last axis is the samples."""

    detected: Bools
    prevalence: Floats
    variance: Floats
    low: Floats
    high: Floats
    limit: Floats
    """The prevalence that would be detected 95 times in 100."""


@dataclass(frozen=True)
class Sites:
    """Variants by samples, in order of cluster, with a depth of 0 where not measured."""

    clusters: Ints
    alt: Floats
    depth: Floats
    per_vaf: Floats
    background: Floats
    """Each sample's VAF with no tumor."""
    run_cv: Floats
    """How far each sample's whole background may be from that."""

    def pooled(self, cells: Floats | Bools, combine: np.ufunc = np.add) -> Floats:
        """Clusters by samples."""
        return combine.reduceat(cells * 1.0, np.flatnonzero(np.diff(self.clusters, prepend=-1)))

    def without(self, cells: Bools) -> "Sites":
        return replace(self, alt=self.alt * ~cells, depth=self.depth * ~cells)


def hot_sites(sites: Sites) -> Bools:
    """Sites far above the rest of a cluster that is faint or absent."""
    alt, depth, n_sites = (
        sites.pooled(c)[sites.clusters] for c in (sites.alt, sites.depth, sites.depth > 0)
    )
    others = ratio(alt - sites.alt + 0.5, depth - sites.depth, 1)
    expected = np.maximum(others, sites.background) * sites.depth
    chance = (expected / (1 + expected)) ** sites.alt
    return (chance * n_sites < _HOT) & (others < _FAINT_VAF) & (n_sites > 2)


def detect(sites: Sites, alpha: float) -> Detection:
    noise_each, exposure_each = sites.background * sites.depth, sites.depth / sites.per_vaf
    reads, depth = sites.pooled(sites.alt), sites.pooled(sites.depth)
    n_sites = sites.pooled(sites.depth > 0)
    noise, exposure = sites.pooled(noise_each), sites.pooled(exposure_each)
    extra = sites.pooled(noise_each**2) + (sites.run_cv * noise) ** 2
    signal = np.maximum(reads - noise, 0)

    expected = noise_each + ratio(signal, exposure, 0)[sites.clusters] * exposure_each
    scatter = ratio(
        sites.pooled((sites.alt - expected) ** 2) * n_sites, (signal + noise) * (n_sites - 1), 0
    )
    dispersion = np.maximum(scatter, 1 - reads / (depth + 1))
    # The interval holds each signal whose expected reads are within z deviations of those seen.
    z2 = special.ndtri(alpha / 2) ** 2
    middle = signal + z2 * dispersion / 2
    reach = np.sqrt(z2 * (dispersion * (signal + noise) + extra) + (z2 * dispersion / 2) ** 2)

    detected, limit = _test(sites, noise_each, exposure_each, n_sites)
    return Detection(
        detected,
        ratio(signal, exposure).clip(0, 1),
        ratio(dispersion * (signal + noise + 1) + extra, exposure**2),
        ratio(middle - reach, exposure).clip(0, 1),
        ratio(middle + reach, exposure).clip(0, 1),
        limit.clip(0, 1),
    )


def _test(sites: Sites, noise: Floats, exposure: Floats, n_sites: Floats) -> tuple[Bools, Floats]:
    """Whether each cluster is detected, and the prevalence at which it nearly always would be.

    Each site counts only up to a cap a little above its background, and the highest not at all. So
    a positive needs many sites, and the long tail of site error costs little power.
    """
    others, n = np.maximum(n_sites - 1, 1), np.maximum(n_sites, 1)
    headroom = np.where(n_sites > 1, np.maximum(6 / np.sqrt(others), 1.5), 50)[sites.clusters]
    ceiling = noise * np.maximum(_CAP_PER_CV * sites.run_cv, 1)
    cap = np.ceil(ceiling + headroom * np.sqrt(ceiling * (1 + ceiling)) + (headroom > 5))
    cap *= sites.depth > 0
    tail = (noise / (1 + noise)) ** cap
    each = noise * (1 - tail)
    spread = each * (2 * noise + 1) - 2 * cap * noise * tail - each**2

    def without_top(scores: Floats) -> Floats:
        """Weights that leave out one site of each cluster, shared among ties."""
        is_top = (scores == sites.pooled(scores, np.maximum)[sites.clusters]) & (cap > 0)
        return 1 - is_top * ratio(n_sites > 1, sites.pooled(is_top), 0)[sites.clusters]

    def needed(kept: Floats) -> Floats:
        mean = sites.pooled(each * kept) + 1e-9
        extra = sites.pooled(spread * kept) + (sites.run_cv * mean) ** 2 - mean
        size = mean**2 / np.maximum(extra, 1e-4 * mean**2)
        most = special.nbdtrik(1 - _FALSE_POSITIVE, size, size / (size + mean))
        return np.maximum(np.ceil(most), 0) + 1

    kept = without_top(ratio(sites.alt, cap, 0))
    detected = sites.pooled(np.minimum(sites.alt, cap) * kept) >= needed(kept) - 1e-6

    kept = without_top(sites.depth)  # the limit must hold whichever site is left out

    def average(cells: Floats) -> Floats:
        return sites.pooled(cells * kept) / others

    # A site far deeper than the rest soon reaches its cap, and then adds no more.
    useful = average(np.minimum(exposure, 1.5 * average(exposure)[sites.clusters]))
    reads = _limit(
        n, average(noise) + 1e-9, average(cap).round().clip(1), needed(kept), sites.run_cv
    )
    return detected & (n_sites > 0), ratio(reads, n * useful)


def _limit(n: Floats, noise: Floats, cap: Floats, needed: Floats, run_cv: Floats) -> Floats:
    """The variant reads with which `n` average sites would nearly always reach `needed`."""
    guess = (needed + 3 + cap * (n > 1) - n * np.minimum(noise, cap) * 0.8).clip(1) / n
    signals = _LIMIT_GRID * guess
    each, spread = _capped_moments(noise + signals, noise**2, cap)
    top = np.minimum(each + np.sqrt(2 * np.log(n) * spread), cap) * (n > 1)
    variance = n * spread + (run_cv * n * noise) ** 2
    margin = n * each - top - (needed - 0.5) - special.ndtri(_POWER) * np.sqrt(variance)

    short = np.clip((margin < 0).sum(axis=0, keepdims=True) - 1, 0, len(_LIMIT_GRID) - 2)

    def around(values: Floats) -> list[Floats]:
        return [np.take_along_axis(values, short + step, axis=0)[0] for step in (0, 1)]

    (under, over), (low, high) = around(margin), around(signals)
    return n * (low + (high - low) * ratio(-under, over - under, 1).clip(0, 1))


def _capped_moments(mean: Floats, extra_variance: Floats, cap: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a negative binomial count that stops at `cap`."""
    size = np.minimum(mean**2 / extra_variance, 1e6)
    chance = size / (size + mean)
    under = [
        special.betainc(size + order, np.maximum(cap - order, 1e-300), chance) for order in range(3)
    ]
    first = mean * under[1] + cap * (1 - under[0])
    second = mean**2 * (1 + 1 / size) * under[2] + mean * under[1] + cap**2 * (1 - under[0])
    return first, np.maximum(second - first**2, 0)
