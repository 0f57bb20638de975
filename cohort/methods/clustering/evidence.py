"""Variants as clustering sees them, and the likelihood of their reads at given levels.

Reads are binomial around the VAF that a cluster's level and a reading of the variant's copy number
give. Overdispersion divides the binomial deviance, as in Efron's double exponential family. A small
share of single measurements is far off, as when copy number is wrong in one sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohort.methods.copy_number.readings import Readings, readings
from cohort.methods.copy_number.sites import has_copy_number
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

# These are empirical, and were tuned with the rest of the method on simulated patients.
_LEAST_VAF, _HIGHEST_VAF = 3e-4, 0.995  # sequencing error keeps a VAF between these
_BACKGROUND_SD = 0.0003  # how much the VAF of an absent variant differs by site
_FAINT_VAF = 0.02  # below this, overdispersion fades
_ALTERED_SD = 0.003  # as _BACKGROUND_SD, in a measurement that is far off
# How far a far-off measurement's VAF strays, as a share of it.
_UNCORRECTED_CV, _MISCALLED_CV = 0.45, 0.3  # with no copy number, and with one that is wrong
_VANISHED_CV = 0.28  # with no variant read, which a clone of its own explains better
_ALTERED_REACH = 100  # a far-off measurement has the spread of a VAF this many times below its own
_CLONAL_CCF = 0.8  # a cluster that is above this in every sample has the trunk's readings

_MOST_DEPTH = 100_000  # beyond which single precision, and the binomial itself, no longer hold
_LEAST_LOG_ODDS = -50  # keeps single precision from underflow


@dataclass(frozen=True)
class Noise:
    """How far a patient's reads stray beyond the binomial."""

    overdispersion: float = 0.0005
    """Adds a variance of this times the VAF."""
    altered: float = 0.02
    """The share of measurements that are far off."""
    cv: float = 0
    """Adds a deviation of this times the VAF."""
    event_odds: tuple[float, ...] = (1, 1, 0.5, 0.02)
    """For each kind of change in a variant's copies, a factor on its readings' prior weights."""


@dataclass(frozen=True)
class Fit:
    """Samples by clusters by rows."""

    log_likelihood: Floats
    """Relative to the best that a binomial could do."""
    deviance: Floats
    """Half of the binomial deviance."""
    ordinary: Floats
    """The chance that the measurement is not one of those far off."""
    inflation: Floats
    """The variance of an ordinary measurement, over the binomial one."""


@dataclass(frozen=True)
class Evidence:
    """Samples by rows. A variant has a row for each reading of its copy number."""

    alt: Floats
    depth: Floats
    """0 where not measured."""
    slope: Floats
    offset: Floats | None
    """The expected VAF is slope x level + offset. One column of `slope` may stand for all."""
    owners: Ints
    """Each row's variant, rising."""
    readings: Readings
    purity: Floats
    altered_cv: Floats

    @classmethod
    def of(cls, reads: Reads) -> "Evidence":
        """A purity that `reads` lacks is taken as 1."""
        purity = np.where(reads.purity > 0, reads.purity, 1)
        vaf = reads.vaf_or_half_ccf()
        depth = np.where(np.isnan(vaf), 0, np.minimum(reads.depth_or_assumed(), _MOST_DEPTH))
        alt = np.nan_to_num(vaf).clip(0, 1) * depth
        rows = readings(reads, purity)
        altered_cv = _MISCALLED_CV if has_copy_number(reads) else _UNCORRECTED_CV
        return cls(
            alt=_by_sample(alt[rows.owners]),
            depth=_by_sample(depth[rows.owners]),
            slope=_by_sample(rows.slope),
            offset=None if rows.offset is None else _by_sample(rows.offset),
            owners=rows.owners,
            readings=rows,
            purity=purity,
            altered_cv=_by_sample(np.where(alt[rows.owners] > 0, altered_cv, _VANISHED_CV)),
        )

    @cached_property
    def starts(self) -> Ints:
        """Each variant's first row."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @cached_property
    def exposure(self) -> Floats:
        """The variant reads that a level of 1 adds."""
        return self.depth * self.slope

    @cached_property
    def net_alt(self) -> Floats:
        """The variant reads that the level must explain."""
        return self.alt if self.offset is None else self.alt - self.offset * self.depth

    def is_clonal(self, levels: Floats) -> Bools:
        """For each cluster of `levels`, which are samples by clusters."""
        return np.logical_and.reduce(levels >= _CLONAL_CCF * self.purity[:, None] - _FAINT_VAF)

    def log_priors(self, noise: Noise) -> Floats:
        """Of each row's reading: in a subclone, and in the trunk."""
        odds, rows = np.array(noise.event_odds), self.readings
        chances = rows.weights * odds[rows.events, None] / (rows.possible @ odds)[self.owners]
        return np.log(chances).T.astype(np.float32)

    def log_likelihood(self, fit: Fit, levels: Floats, noise: Noise) -> Floats:
        """Clusters by rows: of the reads in all samples, and of the reading."""
        by_row = fit.log_likelihood.sum(axis=0)
        if len(self.starts) == len(self.owners):
            return by_row
        return by_row + self.log_priors(noise)[self.is_clonal(levels).astype(int)]

    def at(self, levels: Floats, noise: Noise) -> Fit:
        """`levels` is samples by clusters."""
        alt, depth = self.alt[:, None], self.depth[:, None]
        vaf = levels.astype(np.float32)[..., None] * self.slope[:, None]
        if self.offset is not None:  # a loss in more cells than the cluster has is a misfit too
            vaf = np.abs(vaf + self.offset[:, None])
        vaf = vaf.clip(_LEAST_VAF, _HIGHEST_VAF)
        binomial = alt * np.log(vaf) + (depth - alt) * np.log1p(-vaf)
        deviance = np.maximum(self._saturated[:, None] - binomial, 0)

        # Variances, each as a share of the VAF.
        variance = noise.overdispersion * vaf / (vaf + _FAINT_VAF) + _BACKGROUND_SD**2 / vaf
        if noise.cv:
            variance += noise.cv**2 * vaf / (1 - np.minimum(vaf, 0.5))
        altered_variance = self.altered_cv[:, None] ** 2 * vaf + self._stray / np.maximum(
            vaf, self._floor
        )
        narrow = 1 + depth * variance
        wide = narrow + depth * altered_variance

        as_altered = deviance / wide
        log_odds = np.maximum(as_altered - deviance / narrow, _LEAST_LOG_ODDS)
        odds = np.sqrt(wide / narrow) * np.exp(log_odds) * ((1 - noise.altered) / noise.altered)
        return Fit(
            log_likelihood=np.log((1 + odds) * noise.altered / np.sqrt(wide)) - as_altered,
            deviance=deviance,
            ordinary=odds / (1 + odds),
            inflation=narrow,
        )

    @cached_property
    def _saturated(self) -> Floats:
        """The binomial log likelihood at each measurement's own VAF."""
        depth = np.maximum(self.depth, 1)
        alt, ref = (
            n * np.log(np.maximum(n, 1e-9) / depth) for n in (self.alt, self.depth - self.alt)
        )
        return alt + ref

    @cached_property
    def _stray(self) -> Floats:
        """The variance of stray reads. They cannot explain why a measurement has none."""
        return ((self.alt > 0) * np.float32(_ALTERED_SD**2))[:, None]

    @cached_property
    def _floor(self) -> Floats:
        """Without it, no number of reads would rule out a cluster that is absent."""
        return (self.alt / np.maximum(self.depth, 1) / _ALTERED_REACH)[:, None]

    def as_outlier(self) -> Floats:
        """Each variant's log likelihood if in each sample it is absent or at any VAF at all."""
        absent = self.at(np.zeros((len(self.alt), 1)), Noise()).log_likelihood[:, 0]
        variance = self.alt * (1 - self.alt / np.maximum(self.depth, 1))
        anywhere = np.log1p(2 * np.pi * variance) / 2 - np.log1p(self.depth)
        return (np.logaddexp(absent, anywhere) - np.log(2)).sum(axis=0)[self.starts]


def _by_sample(cells: Floats) -> Floats:
    return np.ascontiguousarray(cells.T, dtype=np.float32)
