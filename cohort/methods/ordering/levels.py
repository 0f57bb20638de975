"""Each cluster's level in each sample, with ClonEvol's bootstrap of it (Dang et al. 2017).

A level is the mean or median of a cluster's variants, less the background. Resampling the variants
gives its error, to which normal noise is added where that is less than the reads allow.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.prevalence import Prevalence, background_vaf, prevalence
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import ASSAY_CV, Reads
from cohort.model.settings import Settings

# These two bound the time that a large cluster takes.
_MOST_UNITS = 32  # variants, or groups of them, resampled for a mean
_MOST_PICKS = 128  # variants drawn for a median
_PSEUDOCOUNT = 0.5  # reads of each allele: Jeffreys' prior, so that 0 reads still have an error
_NO_VARIANCE = 1e-10  # rounding error: the cluster's variants all have one value


@dataclass(frozen=True)
class Levels:
    """Clusters by samples. A level is prevalence above the background, or the user's CCF."""

    center: Floats
    variance: Floats
    draws: Floats
    """Clusters by samples by resamples."""
    measured: Bools
    """Where this is false, the level and its draws are 0."""
    present: Bools
    from_ccf: Bools
    """For each sample."""

    def of(self, clusters: Ints, samples: Ints) -> "Levels":
        """The levels of only these clusters and samples."""
        cells = np.ix_(clusters, samples)
        return Levels(
            center=self.center[cells],
            variance=self.variance[cells],
            draws=self.draws[cells],
            measured=self.measured[cells],
            present=self.present[cells],
            from_ccf=self.from_ccf[samples],
        )


@dataclass(frozen=True)
class _Pooled:
    """Clusters by samples: the total depth of the measured variants, and their means."""

    n_variants: Ints
    depth: Floats
    vaf: Floats
    per_vaf: Floats
    stated_sd: Floats


def cluster_levels(reads: Reads, clusters: Ints, settings: Settings, cv: float = 0) -> Levels:
    """The level of every cluster in every sample, with `settings.resamples` draws of each.

    `clusters` numbers each variant's cluster from 0, with no number unused. `cv` is error that
    a cluster's variants share, and resampling so cannot see, as a share of the level.
    """
    rng = np.random.default_rng(settings.seed)
    variants = prevalence(reads)
    groups = variants.members(clusters)
    resample = _resample_mean if settings.center == "mean" else _resample_median
    resampled = (resample(variants.values[group], settings.resamples, rng) for group in groups)
    center, draws = map(np.stack, zip(*resampled, strict=True))

    pooled = _pool(reads, variants, groups)
    added_sd = _lacking_sd(draws.var(axis=2), pooled, variants.from_ccf)
    noise = rng.standard_normal((len(groups), 1, settings.resamples), np.float32)
    draws += np.hypot(added_sd, cv * center, dtype=np.float32)[..., None] * noise

    measured = ~np.isnan(center)
    present = pooled.vaf >= settings.min_cluster_vaf
    background = background_vaf(pooled.vaf, present, reads.error_rate)
    background_level = np.where(variants.from_ccf, 0, background * pooled.per_vaf)
    draws -= background_level[..., None].astype(np.float32)
    draws[~measured] = 0
    return Levels(
        center=np.where(measured, center - background_level, 0),
        variance=draws.var(axis=2).astype(float),
        draws=draws,
        measured=measured,
        present=present,
        from_ccf=variants.from_ccf,
    )


def _pool(reads: Reads, variants: Prevalence, groups: list[Ints]) -> _Pooled:
    rows = np.concatenate(groups)
    starts = np.cumsum([0, *map(len, groups[:-1])])
    known = ~np.isnan(variants.values[rows])
    n_known = np.add.reduceat(known, starts, dtype=int)

    def total(cells: Floats) -> Floats:
        return np.add.reduceat(np.where(known & (cells[rows] >= 0), cells[rows], 0), starts)

    return _Pooled(
        n_variants=n_known,
        depth=total(reads.depth_or_assumed()),
        vaf=arrays.ratio(total(reads.vaf_or_half_ccf()), n_known),
        per_vaf=arrays.ratio(total(variants.per_vaf), n_known),
        stated_sd=arrays.ratio(total(reads.ccf_sd), n_known),
    )


def _lacking_sd(resampled_variance: Floats, pooled: _Pooled, from_ccf: Bools) -> Floats:
    """The noise that brings the resamples up to the binomial error of the cluster's reads.

    One or two variants show no spread, so the assay's own is added; it fades as they grow many.
    A CCF that is repeated for a whole cluster is brought up to its stated deviation too.
    """
    alt_reads = pooled.vaf.clip(0, 1) * pooled.depth
    rate = (alt_reads + _PSEUDOCOUNT) / (pooled.depth + 2 * _PSEUDOCOUNT)
    binomial = pooled.per_vaf**2 * arrays.ratio(rate * (1 - rate), pooled.depth)
    is_repeated = (resampled_variance < _NO_VARIANCE) & from_ccf
    assay = (ASSAY_CV * pooled.per_vaf * pooled.vaf) ** 2 / np.maximum(pooled.n_variants, 1) ** 2
    least_variance = binomial + assay
    least_variance = np.fmax(least_variance, np.where(is_repeated, pooled.stated_sd**2, 0))
    return np.sqrt(np.fmax(least_variance - resampled_variance, 0)).astype(np.float32)


def _resample_mean(values: Floats, n_draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A cluster's mean in each sample, and the means of its resamples."""
    known = ~np.isnan(values)
    center = arrays.mean(values)
    offsets, counts = np.where(known, values - center, 0), known.astype(float)
    if len(values) > _MOST_UNITS:
        offsets, counts = _random_groups(offsets, counts, rng)
    times_drawn = _bootstrap_counts(len(offsets), n_draws, rng)
    shifts = offsets.T.astype(np.float32) @ times_drawn
    shifts /= np.maximum(counts.T.astype(np.float32) @ times_drawn, 1)
    return center, center[:, None].astype(np.float32) + shifts


def _random_groups(
    offsets: Floats, counts: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Both summed over random groups of variants, the offsets scaled to keep their spread."""
    order = rng.permutation(len(offsets))
    starts = np.arange(_MOST_UNITS) * len(offsets) // _MOST_UNITS
    sums = np.add.reduceat(offsets[order], starts)
    scale = np.sqrt(arrays.ratio((offsets**2).sum(axis=0), (sums**2).sum(axis=0), 0))
    return sums * scale, np.add.reduceat(counts[order], starts)


def _bootstrap_counts(n_units: int, n_draws: int, rng: np.random.Generator) -> Floats:
    """Units by resamples: how often each is drawn, with replacement."""
    picks = rng.integers(n_units, size=(n_units, n_draws), dtype=np.uint16)
    cells = (picks * np.int64(n_draws) + np.arange(n_draws)).ravel()
    return np.bincount(cells, minlength=cells.size).reshape(picks.shape).astype(np.float32)


def _resample_median(
    values: Floats, n_draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """As for the mean. A large cluster draws fewer variants, and scales the spread to its size."""
    center, n_picks = arrays.median(values), min(len(values), _MOST_PICKS)
    picks = rng.integers(len(values), size=(n_picks, n_draws))
    medians = np.stack([arrays.median(column[picks]) for column in values.T])
    offsets = np.nan_to_num(medians - center[:, None]) * np.sqrt(n_picks / len(values))
    return center, (center[:, None] + offsets).astype(np.float32)
