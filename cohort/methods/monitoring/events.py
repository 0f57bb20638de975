"""What each clone did from one sample to the next, and how fast it is changing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from cohort.methods.monitoring.detection import Detection
from cohort.model.arrays import Bools, Floats, Ints, ratio

_FALSE_EVENT = 0.04  # the chance of any event, over a whole course in which nothing changes
_RUN_CV = 0.05  # how far two runs on the same material differ, beyond their reads
_GROWTH_POINTS = 3, 4  # the fewest and the most


@dataclass(frozen=True)
class Event:
    sample: int
    clone: int
    event: str
    earlier: int
    """The sample that it was compared with."""


@dataclass(frozen=True)
class Growth:
    clone: int
    first: int
    last: int
    """The samples that the fit spans."""
    rate: float
    """Of the log of prevalence, by day."""
    low: float
    high: float


def events(
    clones: Detection, tumor: Detection, days: Floats, materials: Sequence[str | None]
) -> Iterator[Event]:
    """Each dated sample is compared with the latest earlier ones of its material.

    The n-th comparison takes 1 / (n (n + 1)) of the allowance for false events, so a new sample
    never changes the verdict on an older one.
    """
    measured = ~np.isnan(clones.prevalence)
    level, variance = _compared(clones, tumor, np.array([m == "tissue" for m in materials]))
    same = np.array(materials, dtype=object)[:, None] == np.array(materials, dtype=object)
    precedes = same & (days[:, None] < days)
    later = precedes.any(axis=0)
    for sample in np.flatnonzero(later).tolist():
        turn = (later & (days <= days[sample])).sum()
        clear = -special.ndtri(_FALSE_EVENT / (turn * (turn + 1)) / len(level) / 2)
        for clone in np.flatnonzero(measured[:, sample]).tolist():
            before = np.flatnonzero(precedes[:, sample] & measured[clone])
            before = before[days[before] == days[before].max(initial=-np.inf)]
            z = (level[clone, sample] - level[clone, before]) / np.sqrt(
                variance[clone, sample] + variance[clone, before]
            )
            if len(before) and ((z > clear).all() or (z < -clear).all()):
                detected = clones.detected[clone]
                name = _name(
                    z[0] > 0,
                    detected[sample],
                    detected[before].any(),
                    detected[days < days[sample]].any(),
                )
                if name:
                    yield Event(sample, clone, name, int(before[np.abs(z).argmin()]))


def _compared(clones: Detection, tumor: Detection, is_tissue: Bools) -> tuple[Floats, Floats]:
    """Prevalence; but in tissue the share of the tumor, as purity is an accident of biopsy."""
    share = ratio(clones.prevalence, tumor.prevalence * tumor.detected).clip(0, 1)
    share_variance = ratio(clones.variance + share**2 * tumor.variance, tumor.prevalence**2)
    by_share = is_tissue & tumor.detected
    level = np.where(by_share, share, clones.prevalence)
    return level, np.where(by_share, share_variance, clones.variance) + (_RUN_CV * level) ** 2


def _name(rose: bool, is_detected: bool, was_detected: bool, was_ever_detected: bool) -> str | None:
    if is_detected and was_detected:
        return "expanded" if rose else "declined"
    if is_detected and rose:
        return "returned" if was_ever_detected else "emerged"
    return "cleared" if was_detected and not rose else None


def growth(
    clones: Detection, days: Floats, materials: Sequence[str | None], alpha: float
) -> Iterator[Growth]:
    """Over each clone's latest run of detections in one direction, in each material but tissue."""
    for material in sorted({m for m in materials if m != "tissue"}, key=str):
        dated = np.flatnonzero(np.array([m == material for m in materials]) & ~np.isnan(days))
        dated = dated[np.argsort(days[dated], kind="stable")]
        for clone, prevalence in enumerate(clones.prevalence):
            points = dated[~np.isnan(prevalence[dated])][-_GROWTH_POINTS[1] :]
            misses = np.flatnonzero(~clones.detected[clone, points])
            points = points[misses.max(initial=-1) + 1 :]
            rises = np.diff(prevalence[points]) > 0
            points = points[np.flatnonzero(rises != rises[-1:]).max(initial=-1) + 1 :]
            if len(set(days[points])) >= _GROWTH_POINTS[0]:
                rate, sd = _slope(days, prevalence, clones.variance[clone], points)
                reach = -special.ndtri(alpha / 2) * sd
                yield Growth(
                    clone, int(points[0]), int(points[-1]), rate, rate - reach, rate + reach
                )


def _slope(days: Floats, prevalence: Floats, variance: Floats, points: Ints) -> tuple[float, float]:
    """Weighted least squares on the log scale. Its error widens if the points stray from a line."""
    weight = 1 / (variance[points] / prevalence[points] ** 2 + _RUN_CV**2)
    x, y = (v - np.average(v, weights=weight) for v in (days[points], np.log(prevalence[points])))
    rate = (weight * x * y).sum() / (weight * x**2).sum()
    misfit = max((weight * (y - rate * x) ** 2).sum() / (len(points) - 2), 1)
    return float(rate), float(np.sqrt(misfit / (weight * x**2).sum()))
