"""What each variant, clone or tumor did from visit to visit.

A dated sample is compared with three levels in its own material: the previous visit, the mean of
the plateau since the last event, and that plateau's nadir. The first finds a jump, the second a
small step, and the third a steady rise.

A level's variance is that of its reads, which grows with the level, and that between runs. Each
visit spends a fixed share of the allowance for false events, so the chance of any stays below it
over a course of any length, and a later sample never changes an earlier threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy import special

from cohort.methods.monitoring.detection import Detection
from cohort.model.arrays import Bools, Floats, Ints, ratio

NAMES = (None, "emerged", "returned", "expanded", "declined", "cleared")
_NONE, EMERGED, RETURNED, EXPANDED, DECLINED, CLEARED = range(len(NAMES))

# Working choices, checked by benchmarks/monitoring.py.
RUN_CV = 0.05  # how far two runs on the same material differ, beyond their reads
_HALF_SPENT = 6  # the comparisons that spend half of the allowance
_PREVIOUS_SHARE, _PLATEAU_SHARE, _NADIR_SHARE = 0.1, 0.8, 0.1  # of each visit's allowance
_RISE_SHARE = 0.8  # of a comparison's, as a missed rise costs more than a missed fall

# A measurement is a column of these. Its variance at a level is FIXED + SLOPE * level.
_LEVEL, _FIXED, _SLOPE, _RUN_VARIANCE, _SAMPLE = range(5)


@dataclass(frozen=True)
class Events:
    """Parallel arrays, in order of sample. A row is a variant, a clone or the tumor."""

    rows: Ints
    samples: Ints
    kinds: Ints
    """Indexes in NAMES."""
    earlier: Ints
    """The sample that each was compared with, or -1 for something first measured then."""

    def of_rows(self, start: int, stop: int) -> "Events":
        """Those of a range of rows, numbered from its start."""
        own = (start <= self.rows) & (self.rows < stop)
        return Events(self.rows[own] - start, self.samples[own], self.kinds[own], self.earlier[own])


def find_events(
    calls: Detection,
    allowance: Floats,
    clear_suffices: Bools,
    tumor: Detection,
    days: Floats,
    materials: Sequence[str | None],
) -> Events:
    """`calls` is rows by samples, and `allowance` each row's chance of a false event.

    For the rows of `clear_suffices`, a clear positive after a negative is an event with no test.
    """
    n_rows = len(allowance)
    kinds = np.zeros(calls.detected.shape, dtype=np.int8)
    earlier = np.full(calls.detected.shape, -1, dtype=np.int16)
    is_measured, is_sure = calls.is_measured, calls.is_sure
    dated = np.flatnonzero(~np.isnan(days) & is_measured.any(axis=0))
    in_order = dated[np.argsort(days[dated], kind="stable")].tolist()

    series = {material: _Series(n_rows) for material in {materials[s] for s in in_order}}
    was_present, lowest_limit = np.zeros(n_rows, dtype=bool), np.full(n_rows, np.nan)
    turn = 0
    for n_earlier_days, (_, of_day) in enumerate(groupby(in_order, days.__getitem__)):
        today = {s: _measurement(calls[:, s], tumor[s], materials[s], s) for s in of_day}
        for sample, now in today.items() if n_earlier_days else ():
            own, call = series[materials[sample]], calls[:, sample]
            has_previous = ~np.isnan(own.highest[_LEVEL])
            if has_previous.any():
                turn += 1
                share = _HALF_SPENT / ((turn + _HALF_SPENT - 1) * (turn + _HALF_SPENT))
                rose, fell, earlier[:, sample] = own.compare(now, allowance * share)
                if materials[sample] != "tissue":
                    rose |= clear_suffices & call.is_clear & has_previous & ~own.was_detected
                kinds[:, sample] = own.name(rose, fell, call.detected, was_present)
            is_unseen = ~has_previous & ~was_present & ~(call.low <= lowest_limit)
            kinds[is_unseen & call.is_clear, sample] = EMERGED

        for material in {materials[sample] for sample in today}:
            samples = [sample for sample in today if materials[sample] == material]
            # Regions differ among themselves, so their mean is no level to compare with.
            is_regional = material == "tissue" or len(samples) > 1
            series[material].add_day(
                [today[sample] for sample in samples],
                np.logical_or.reduce(calls.detected[:, samples], axis=1),
                is_regional | np.logical_or.reduce(kinds[:, samples] > 0, axis=1),
                was_present,
            )
        was_present = was_present | is_sure[:, list(today)].any(axis=1)
        lowest_limit = np.fmin(lowest_limit, np.fmin.reduce(calls.limit[:, list(today)], axis=1))

    at_samples, at_rows = np.nonzero(kinds.T)
    return Events(at_rows, at_samples, kinds[at_rows, at_samples], earlier[at_rows, at_samples])


def _measurement(call: Detection, tumor: Detection, material: str | None, sample: int) -> Floats:
    """In tissue the level is a share of the tumor, as purity is an accident of the biopsy."""
    fixed = np.maximum(call.variance - call.variance_slope * call.prevalence, 0)
    scale, run_variance = 1.0, RUN_CV**2
    if material == "tissue" and tumor.detected and tumor.prevalence > 0:
        scale = 1 / float(tumor.prevalence)
        run_variance += float(tumor.variance) * scale**2
    columns = np.empty((5, len(fixed)))
    columns[_LEVEL], columns[_SLOPE] = call.prevalence * scale, call.variance_slope * scale
    columns[_FIXED], columns[_RUN_VARIANCE] = fixed * scale**2, run_variance
    columns[_SAMPLE] = sample
    return columns


def _z(now: Floats, before: Floats) -> Floats:
    """How many deviations `now` is above `before`.

    Each variance is taken a third of the way from the common level to the one seen. That follows
    the likelihood ratio of two Poisson counts closely, also when they are small.
    """

    def variance(of: Floats, level: Floats) -> Floats:
        return of[_FIXED] + of[_SLOPE] * level + of[_RUN_VARIANCE] * level**2

    difference = now[_LEVEL] - before[_LEVEL]
    midpoint = before[_LEVEL] + difference / 2
    now_variance, before_variance = variance(now, midpoint), variance(before, midpoint)
    common = before[_LEVEL] + difference * before_variance / (now_variance + before_variance)
    now_variance = variance(now, (2 * common + now[_LEVEL]) / 3)
    before_variance = variance(before, (2 * common + before[_LEVEL]) / 3)
    return difference / np.sqrt(now_variance + before_variance)


def _thresholds(allowance: Floats) -> tuple[Floats, Floats]:
    """The z above which a level rose, and that below which it fell."""
    return -special.ndtri(allowance * _RISE_SHARE), special.ndtri(allowance * (1 - _RISE_SHARE))


class _Series:
    """What each row has shown so far in one material. NaN stands for never measured."""

    def __init__(self, n_rows: int) -> None:
        # Of the latest day on which it was measured: a sample must differ from all of that day's.
        self.highest = self.lowest = np.full((5, n_rows), np.nan)
        self.was_detected = np.zeros(n_rows, dtype=bool)
        self.was_present_before_negative = self.was_detected
        # Of the plateau.
        self.nadir = self.peak = self.highest
        self.sums = np.zeros((5, n_rows))
        self.weight = self.n_visits = self.n_detected = np.zeros(n_rows)

    def compare(self, now: Floats, allowance: Floats) -> tuple[Bools, Bools, Ints]:
        """Which rows rose, which fell, and the sample that shows it."""
        has_plateau = self.n_visits > 1
        up, down = _thresholds(allowance * np.where(has_plateau, _PREVIOUS_SHARE, 1))
        z = _z(now, self.highest)
        rose = z > up
        fell = (z if self.lowest is self.highest else _z(now, self.lowest)) < down
        earlier = np.where(fell, self.lowest[_SAMPLE], self.highest[_SAMPLE])

        if (is_open := has_plateau & ~rose & ~fell).any():
            mean = ratio(self.sums, self.weight**2)
            mean[_LEVEL] *= self.weight
            z, (up, down) = _z(now, mean), _thresholds(allowance * _PLATEAU_SHARE)
            # The nadir is the lowest of several visits, so they divide its share.
            up_from_nadir = -special.ndtri(allowance * _NADIR_SHARE / self.n_visits.clip(1))
            crept_up = is_open & ((z > up) | (_z(now, self.nadir) > up_from_nadir))
            crept_down = is_open & (z < down) & ~crept_up
            earlier = np.where(crept_up, self.nadir[_SAMPLE], earlier)
            earlier = np.where(crept_down, self.peak[_SAMPLE], earlier)
            rose, fell = rose | crept_up, fell | crept_down
        return rose, fell, np.fmax(earlier, -1).astype(int)

    def name(self, rose: Bools, fell: Bools, is_detected: Bools, was_present: Bools) -> Ints:
        was_away = ~self.was_detected | (2 * self.n_detected < self.n_visits)
        had_been_present = was_present & (~self.was_detected | self.was_present_before_negative)
        rise = np.where(was_away, np.where(had_been_present, RETURNED, EMERGED), EXPANDED)
        was_there = self.was_detected | (2 * self.n_detected > self.n_visits)
        fall = np.where(is_detected, DECLINED, CLEARED)
        return rise * (rose & is_detected) + fall * (fell & was_there)

    def add_day(
        self, measurements: list[Floats], is_detected: Bools, restarts: Bools, was_present: Bools
    ) -> None:
        highest = lowest = measurements[0]
        for other in measurements[1:]:
            is_first = np.isnan(highest[_LEVEL])
            highest = np.where(is_first | (other[_LEVEL] > highest[_LEVEL]), other, highest)
            lowest = np.where(is_first | (other[_LEVEL] < lowest[_LEVEL]), other, lowest)
        is_measured = ~np.isnan(highest[_LEVEL])
        is_single = highest is lowest and self.highest is self.lowest
        self.highest = np.where(is_measured, highest, self.highest)
        self.lowest = self.highest if is_single else np.where(is_measured, lowest, self.lowest)
        self.was_detected = np.where(is_measured, is_detected, self.was_detected)
        self.was_present_before_negative = np.where(
            is_measured & ~is_detected, was_present, self.was_present_before_negative
        )

        stays = ~(restarts & is_measured) & (self.n_visits > 0)
        self.nadir = np.where(~stays | (highest[_LEVEL] < self.nadir[_LEVEL]), highest, self.nadir)
        self.peak = np.where(~stays | (highest[_LEVEL] > self.peak[_LEVEL]), highest, self.peak)
        joins = is_measured & (len(measurements) == 1)
        # The deeper a visit the more it weighs. The root keeps one run from standing for all.
        weight = np.where(joins, highest[_SLOPE] ** -0.5, 0)
        terms = np.where(joins, highest, 0) * weight
        terms[_FIXED:] *= weight
        self.sums = self.sums * stays + terms
        self.weight = self.weight * stays + weight
        self.n_visits = self.n_visits * stays + joins
        self.n_detected = self.n_detected * stays + (joins & is_detected)
