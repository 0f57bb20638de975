"""Whether a cluster is in a sample: its pooled reads against a background of error."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cohort.arrays import Bools, Floats, ratio

FALSE_POSITIVE = 0.012
_POWER = 0.95  # at the detection limit
_SITE_CV = 1.0  # how the background varies by site, relative to its mean
_HOT = 1e-4  # the chance of a site's reads, times the number of sites, below which it is hot
_FAINT_VAF = 0.01  # among higher VAFs, a site that stands out is copy number and not error


@dataclass(frozen=True)
class Background:
    """For each sample."""

    vaf: Floats
    run_cv: Floats
    """How far a whole run's background may be from that."""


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


def hot_sites(alt: Floats, depth: Floats, background: Background) -> Bools:
    """Variants by samples: sites far above the rest of a cluster that is faint or absent."""
    n_sites = (depth > 0).sum(axis=0)
    others = ratio(alt.sum(axis=0) - alt + 0.5, depth.sum(axis=0) - depth)
    expected = np.maximum(np.nan_to_num(others), background.vaf) * depth + 1e-9
    chance = _at_least(alt, expected, (_SITE_CV * expected) ** 2)
    return (chance * n_sites < _HOT) & (others < _FAINT_VAF) & (n_sites > 2)


def detect(
    alt: Floats, depth: Floats, per_vaf: Floats, background: Background, alpha: float
) -> Detection:
    """One cluster's variants by samples, with a depth of 0 where a site is not to be used."""
    n_sites, reads = (depth > 0).sum(axis=0), alt.sum(axis=0)
    exposure = (depth / per_vaf).sum(axis=0)  # the reads that a prevalence of 1 would give
    noise = background.vaf * depth.sum(axis=0) + 1e-9
    extra = ((_SITE_CV * background.vaf * depth) ** 2).sum(axis=0) + (
        background.run_cv * noise
    ) ** 2

    # The highest site counts for no more than the second, so that it cannot decide alone.
    vaf = ratio(alt, depth, 0)
    second = np.sort(vaf, axis=0)[-min(2, len(vaf))]
    counted = np.where(n_sites > 1, (np.minimum(vaf, second) * depth).sum(axis=0), reads)
    size = noise**2 / (extra + 1e-30)
    needed = np.ceil(special.nbdtrik(1 - FALSE_POSITIVE, size, size / (size + noise))) + 1

    signal = np.maximum(reads - noise, 0)
    expected = background.vaf * depth + ratio(signal, exposure, 0) * depth / per_vaf
    scatter = ratio(((alt - expected) ** 2).sum(axis=0), expected.sum(axis=0), 0) * ratio(
        n_sites, n_sites - 1, 0
    )
    dispersion = np.maximum(scatter, 1 - ratio(reads, depth.sum(axis=0) + 1, 0))
    # The interval holds each signal whose expected reads are within z deviations of those seen.
    z2 = special.ndtri(alpha / 2) ** 2
    middle = signal + z2 * dispersion / 2
    reach = np.sqrt(z2 * (dispersion * (signal + noise) + extra) + (z2 * dispersion / 2) ** 2)

    enough = special.gammaincinv(
        needed + (n_sites > 1) * (1 + np.sqrt(needed / np.maximum(n_sites, 1))), _POWER
    )
    enough += special.ndtri(_POWER) * (np.sqrt(enough + extra) - np.sqrt(enough))
    return Detection(
        (counted >= needed - 1e-6) & (n_sites > 0),
        ratio(signal, exposure).clip(0, 1),
        ratio(dispersion * (signal + noise + 1) + extra, exposure**2),
        ratio(middle - reach, exposure).clip(0, 1),
        ratio(middle + reach, exposure).clip(0, 1),
        ratio(enough - noise, exposure).clip(0, 1),
    )


def _at_least(count: Floats, mean: Floats, extra_variance: Floats) -> Floats:
    """The chance of this many reads or more, for a negative binomial."""
    size = mean**2 / extra_variance
    return np.where(
        count > 0, special.betainc(np.maximum(count, 1e-9), size, mean / (mean + size)), 1
    )
