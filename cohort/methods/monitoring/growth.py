"""How fast each clone is changing: exponential growth or decay over its latest samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from cohort.methods.monitoring.detection import Detection
from cohort.methods.monitoring.events import RUN_CV
from cohort.model.arrays import Floats, Ints

_FEWEST_POINTS = 3  # that leave a misfit to judge the line by
_MOST_POINTS = 4  # a working choice, so that the rate is the present one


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


def growth(
    clones: Detection, days: Floats, materials: Sequence[str | None], alpha: float
) -> Iterator[Growth]:
    """Over each clone's latest run of detections in one direction, in each material but tissue."""
    for material in sorted({m for m in materials if m != "tissue"}, key=str):
        dated = np.flatnonzero(np.array([m == material for m in materials]) & ~np.isnan(days))
        dated = dated[np.argsort(days[dated], kind="stable")]
        if len(dated) < _FEWEST_POINTS:
            continue
        for clone, prevalence in enumerate(clones.prevalence):
            points = dated[~np.isnan(prevalence[dated])][-_MOST_POINTS:]
            misses = np.flatnonzero(~clones.detected[clone, points])
            points = points[misses.max(initial=-1) + 1 :]
            points = points[prevalence[points] > 0]
            rises = np.diff(prevalence[points]) > 0
            points = points[np.flatnonzero(rises != rises[-1:]).max(initial=-1) + 1 :]
            if len(set(days[points])) >= _FEWEST_POINTS:
                rate, sd = _slope(days, prevalence, clones.variance[clone], points)
                reach = -special.ndtri(alpha / 2) * sd
                yield Growth(
                    clone, int(points[0]), int(points[-1]), rate, rate - reach, rate + reach
                )


def _slope(days: Floats, prevalence: Floats, variance: Floats, points: Ints) -> tuple[float, float]:
    """Weighted least squares on the log scale. Its error widens if the points stray from a line."""
    weight = 1 / (variance[points] / prevalence[points] ** 2 + RUN_CV**2)
    x, y = (v - np.average(v, weights=weight) for v in (days[points], np.log(prevalence[points])))
    rate = (weight * x * y).sum() / (weight * x**2).sum()
    misfit = max((weight * (y - rate * x) ** 2).sum() / (len(points) - 2), 1)
    return float(rate), float(np.sqrt(misfit / (weight * x**2).sum()))
