"""Variants as the mixture sees them, and their likelihood at given levels."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.prevalence import site_copies, unknown_ploidy
from cohort.model.arrays import Floats, Ints
from cohort.model.reads import Reads

_LEAST_VAF = 3e-4
_BACKGROUND_SD = 0.0005  # how much the VAF of an absent variant differs by site
_ALTERED_SD = 0.01  # the same, in a measurement that is off
_ALTERED_CV = 0.45  # how far uncorrected copy number moves a VAF, relative to it
_MOST_COPIES = 4
_MOST_DEPTH = 100_000  # beyond which single precision, and the binomial itself, no longer hold


@dataclass(frozen=True)
class Noise:
    """How far a patient's reads stray beyond the binomial."""

    overdispersion: float = 0.0005
    altered: float = 0.02
    """The share of measurements that are far off, as under uncorrected copy number."""
    cv: float = 0


@dataclass(frozen=True)
class Fit:
    """Samples by clusters by rows."""

    log_likelihood: Floats
    deviance: Floats
    ordinary: Floats
    """The chance that the measurement is not one of those far off."""
    inflation: Floats
    """The variance of an ordinary measurement, over the binomial one."""


@dataclass(frozen=True)
class Evidence:
    """Samples by rows. A variant has a row for each multiplicity that it may have."""

    alt: Floats
    depth: Floats
    """0 where not measured."""
    vaf_per_level: Floats
    """One column stands for all if they are the same."""
    owners: Ints
    """Each row's variant, rising."""

    @classmethod
    def of(cls, reads: Reads) -> "Evidence":
        vaf = reads.vaf_or_half_ccf()
        depth = np.where(np.isnan(vaf), 0, np.minimum(reads.depth_or_assumed(), _MOST_DEPTH))
        owners, scale = _readings(reads)
        alt = np.nan_to_num(vaf).clip(0, 1) * depth
        parts = (alt[owners], depth[owners], scale)
        alt, depth, scale = (np.ascontiguousarray(part.T, dtype=np.float32) for part in parts)
        return cls(alt, depth, scale, owners)

    @property
    def starts(self) -> Ints:
        """Each variant's first row."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @property
    def log_prior(self) -> Floats:
        return -np.log(np.bincount(self.owners))[self.owners]

    def at(self, levels: Floats, noise: Noise) -> Fit:
        """Log likelihoods are relative to the best that a binomial could do.

        Overdispersion divides the binomial deviance, as in Efron's double exponential family.
        """
        alt, depth = self.alt[:, None], self.depth[:, None]
        vaf = levels.astype(np.float32)[..., None] * self.vaf_per_level[:, None]
        vaf = vaf.clip(_LEAST_VAF, 0.995)
        ref = depth - alt
        best = sum(n * np.log(np.maximum(n, 1e-9) / np.maximum(depth, 1)) for n in (alt, ref))
        deviance = np.maximum(best - alt * np.log(vaf) - ref * np.log1p(-vaf), 0)

        spread = noise.overdispersion * vaf / (vaf + 0.02) + _BACKGROUND_SD**2 / vaf
        spread += noise.cv**2 * vaf / (1 - np.minimum(vaf, 0.5))
        narrow = 1 + depth * spread
        # Without this floor, no number of reads would rule out a cluster that is absent, and no
        # reads at all would be likelier at a slight level than at none.
        floored = np.maximum(vaf, np.where(alt > 0, alt / np.maximum(100 * depth, 1), _ALTERED_SD))
        wide = narrow + depth * (_ALTERED_CV**2 * vaf + _ALTERED_SD**2 / floored)
        odds = np.sqrt(wide / narrow) * np.exp(np.maximum(deviance / wide - deviance / narrow, -50))
        odds *= (1 - noise.altered) / noise.altered
        log_likelihood = np.log((1 + odds) * noise.altered / np.sqrt(wide)) - deviance / wide
        return Fit(log_likelihood, deviance, odds / (1 + odds), narrow)

    def as_outlier(self) -> Floats:
        """Each row's log likelihood if in each sample it is absent or at any VAF at all."""
        absent = self.at(np.zeros((len(self.alt), 1)), Noise()).log_likelihood[:, 0]
        variance = self.alt * (1 - self.alt / np.maximum(self.depth, 1))
        anywhere = np.log1p(2 * np.pi * variance) / 2 - np.log1p(self.depth)
        return (np.logaddexp(absent, anywhere) - np.log(2)).sum(axis=0)


def _readings(reads: Reads) -> tuple[Ints, Floats]:
    """Each row's variant, and the VAF that it would have at a prevalence of 1."""
    variants, may_be_haploid = np.arange(len(reads.vaf)), unknown_ploidy(reads)
    has_copies, has_chance = ~np.isnan(reads.major_cn + reads.vaf), reads.var_read_prob > 0
    if not (has_copies.any() or has_chance.any() or may_be_haploid.any()):
        return variants, np.full((1, reads.vaf.shape[1]), 0.5)
    copies, most = np.full(reads.vaf.shape, 2.0), np.ones(reads.vaf.shape)
    if has_copies.any():
        copies, most = (
            np.where(has_copies, *pair) for pair in zip(site_copies(reads), (2, 1), strict=False)
        )
    most[may_be_haploid] = 2
    counts = np.minimum(most.max(axis=1), _MOST_COPIES).astype(int)
    owners = np.repeat(variants, counts)
    number = np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    # The last reading is always that the variant is on every copy of the major allele.
    multiplicity = np.where(
        (number == counts[owners])[:, None], most[owners], np.minimum(number[:, None], most[owners])
    )
    scale = multiplicity / np.maximum(copies[owners], 0.1)
    return owners, np.where(has_chance[owners], reads.var_read_prob[owners], scale)
