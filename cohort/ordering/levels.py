"""Each cluster's level in each sample, with ClonEvol's bootstrap of it."""

from dataclasses import dataclass, fields

import numpy as np

from cohort import arrays
from cohort.arrays import Bools, Floats, Ints
from cohort.prevalence import prevalence
from cohort.reads import Reads
from cohort.settings import Settings

DEFAULT_BACKGROUND = 0.001
_MOST_UNITS = 128  # resampled in one cluster
_ASSUMED_DEPTH = 500  # of a VAF or CCF that comes with neither depth nor deviation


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
    unmeasured = np.isnan(variants.values)
    vaf = np.where(unmeasured, np.nan, reads.vaf_or_half_ccf())
    depth = np.where(np.isnan(reads.depth), _ASSUMED_DEPTH, reads.depth)
    per_vaf = np.where(unmeasured, np.nan, variants.per_vaf)

    resample = _resample_mean if settings.center == "mean" else _resample_median
    rows = []
    for members in _members(clusters, variants.values, variants.unknown_ploidy):
        center, draws = resample(variants.values[members], settings.resamples, rng)
        cluster_vaf, scale = arrays.mean(vaf[members]), arrays.mean(per_vaf[members])
        pooled = (depth[members] * ~unmeasured[members]).sum(axis=0)
        rate = (cluster_vaf.clip(0, 1) * pooled + 0.5) / (pooled + 1)
        least = scale**2 * arrays.ratio(rate * (1 - rate), pooled)
        stated = arrays.mean(reads.ccf_sd[members]) ** 2
        is_flat = draws.std(axis=1) < 1e-5
        least = np.where(is_flat & variants.from_ccf, np.fmax(least, stated), least)
        rows.append((center, _widen(draws, center, least, rng), cluster_vaf, scale))
    center, draws, cluster_vaf, scale = map(np.stack, zip(*rows, strict=True))

    measured, present = ~np.isnan(center), cluster_vaf >= settings.min_cluster_vaf
    background = _background(cluster_vaf, present, reads.error_rate)
    offset = np.where(variants.from_ccf, 0, background * scale)
    draws = np.nan_to_num(draws - offset[..., None].astype(np.float32))
    variance = draws.var(axis=2, dtype=float)
    return Levels(
        np.nan_to_num(center - offset), variance, draws, measured, present, variants.from_ccf
    )


def _members(clusters: Ints, values: Floats, doubtful: Bools) -> list[Ints]:
    """Each cluster's variants, less the doubtful ones if it has others.

    They are ordered by their values, so that resampling does not depend on names or row order.
    """
    mixed = (np.nan_to_num(values, nan=-1) * np.sqrt(np.arange(values.shape[1]) + 2)).sum(axis=1)
    groups = arrays.groups(clusters, mixed)
    return [group if doubtful[group].all() else group[~doubtful[group]] for group in groups]


def _resample_mean(values: Floats, n_draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A cluster's mean in each sample, and the means of its resamples."""
    center = arrays.mean(values)
    known = ~np.isnan(values)
    units = np.hstack([np.where(known, values - center, 0), known])
    if len(units) > _MOST_UNITS:
        # Sums of random groups of variants resample with the same spread and skew, in fixed time.
        starts = np.arange(_MOST_UNITS) * len(units) // _MOST_UNITS
        units = np.add.reduceat(rng.permutation(units), starts)
    n_units = len(units)
    picks = rng.integers(n_units, size=(n_units, n_draws), dtype=np.uint16)
    slots = (picks + n_units * np.arange(n_draws)).ravel()
    weights = np.bincount(slots, minlength=slots.size).reshape(n_draws, n_units)
    sums, counts = np.split(units.T.astype(np.float32) @ weights.T.astype(np.float32), 2)
    return center, center[:, None].astype(np.float32) + sums / np.maximum(counts, 1)


def _resample_median(
    values: Floats, n_draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """As for the mean. A large cluster draws fewer variants, and scales the spread to its size."""
    center, n_picks = arrays.median(values), min(len(values), _MOST_UNITS)
    picks = rng.integers(len(values), size=(n_picks, n_draws))
    medians = np.stack([arrays.median(column[picks]) for column in values.T])
    offsets = np.nan_to_num(medians - center[:, None]) * np.sqrt(n_picks / len(values))
    return center, (center[:, None] + offsets).astype(np.float32)


def _widen(draws: Floats, center: Floats, least: Floats, rng: np.random.Generator) -> Floats:
    """Add the noise that brings the draws' variance up to `least`."""
    lacking = np.sqrt(np.fmax(least - draws.var(axis=1), 0)).astype(np.float32)
    return draws + lacking[:, None] * rng.standard_normal(draws.shape[1], dtype=np.float32)


def _background(cluster_vaf: Floats, present: Bools, error_rate: Floats) -> Floats:
    """The VAF of a site with no tumor, for each sample.

    Unless it was given, it is learned from the clusters absent from the other samples that hold
    tumor. Learning it from the sample itself would hide faint disease.
    """
    absent = np.where(~present & present.any(axis=0), cluster_vaf, np.nan)
    others = np.where(np.eye(len(error_rate), dtype=bool), np.nan, absent[:, :, None])
    learned = arrays.median(others.reshape(-1, len(error_rate)))
    return np.where(
        np.isnan(error_rate), np.nan_to_num(learned, nan=DEFAULT_BACKGROUND), error_rate
    )
