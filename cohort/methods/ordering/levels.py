"""Each cluster's level in each sample, with ClonEvol's bootstrap of it."""

from dataclasses import dataclass, fields

import numpy as np

from cohort.methods.prevalence import background_vaf, prevalence
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads
from cohort.model.settings import Settings

_MOST_UNITS = 32  # resampled for a mean
_MOST_PICKS = 128  # for a median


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
        parts = (getattr(self, field.name) for field in fields(self))
        cells = np.ix_(clusters, samples)
        return Levels(*(part[samples] if part.ndim == 1 else part[cells] for part in parts))


def cluster_levels(reads: Reads, clusters: Ints, settings: Settings) -> Levels:
    """`clusters` numbers each variant's cluster from 0, with no number unused."""
    rng = np.random.default_rng(settings.seed)
    variants = prevalence(reads, clusters)
    groups = variants.members(clusters)
    resample = _resample_mean if settings.center == "mean" else _resample_median
    resampled = (resample(variants.values[group], settings.resamples, rng) for group in groups)
    center, draws = map(np.stack, zip(*resampled, strict=True))

    rows, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups[:-1])])
    known = ~np.isnan(variants.values[rows])

    def total(cells: Floats) -> Floats:
        return np.add.reduceat(np.where(known & (cells[rows] >= 0), cells[rows], 0), starts)

    size = np.add.reduceat(known, starts, dtype=int)
    cluster_vaf, scale, stated_sd = (
        arrays.ratio(total(cells), size)
        for cells in (reads.vaf_or_half_ccf(), variants.per_vaf, reads.ccf_sd)
    )
    depth = total(reads.depth_or_assumed())
    rate = (cluster_vaf.clip(0, 1) * depth + 0.5) / (depth + 1)
    least, spread = scale**2 * arrays.ratio(rate * (1 - rate), depth), draws.var(axis=2)
    least = np.where((spread < 1e-10) & variants.from_ccf, np.fmax(least, stated_sd**2), least)
    lacking = np.sqrt(np.fmax(least - spread, 0)).astype(np.float32)
    draws += lacking[..., None] * rng.standard_normal((len(groups), 1, draws.shape[2]), np.float32)

    measured, present = ~np.isnan(center), cluster_vaf >= settings.min_cluster_vaf
    background = background_vaf(cluster_vaf, present, reads.error_rate)
    offset = np.where(variants.from_ccf, 0, background * scale)
    draws -= offset[..., None].astype(np.float32)
    draws[~measured] = 0
    level, variance = np.where(measured, center - offset, 0), draws.var(axis=2).astype(float)
    return Levels(level, variance, draws, measured, present, variants.from_ccf)


def _resample_mean(values: Floats, n_draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A cluster's mean in each sample, and the means of its resamples."""
    known = ~np.isnan(values)
    center = arrays.mean(values)
    offsets, counts = np.where(known, values - center, 0), known.astype(float)
    if len(values) > _MOST_UNITS:
        # Sums of random groups of variants, scaled to the variants' spread, resample in fixed time.
        order = rng.permutation(len(values))
        starts = np.arange(_MOST_UNITS) * len(values) // _MOST_UNITS
        sums, counts = (np.add.reduceat(cells[order], starts) for cells in (offsets, counts))
        offsets = sums * np.sqrt(arrays.ratio((offsets**2).sum(axis=0), (sums**2).sum(axis=0), 0))
    n_units = len(offsets)
    picks = rng.integers(n_units, size=(n_units, n_draws), dtype=np.uint16)
    slots = (picks * np.int64(n_draws) + np.arange(n_draws)).ravel()
    weights = np.bincount(slots, minlength=slots.size).reshape(picks.shape).astype(np.float32)
    shifts = offsets.T.astype(np.float32) @ weights
    shifts /= np.maximum(counts.T.astype(np.float32) @ weights, 1)
    return center, center[:, None].astype(np.float32) + shifts


def _resample_median(
    values: Floats, n_draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """As for the mean. A large cluster draws fewer variants, and scales the spread to its size."""
    center, n_picks = arrays.median(values), min(len(values), _MOST_PICKS)
    picks = rng.integers(len(values), size=(n_picks, n_draws))
    medians = np.stack([arrays.median(column[picks]) for column in values.T])
    offsets = np.nan_to_num(medians - center[:, None]) * np.sqrt(n_picks / len(values))
    return center, (center[:, None] + offsets).astype(np.float32)
