"""The reads at each site, as monitoring takes them, and the chance that error alone gave them.

A site's error rate is exponential around its background, so its error reads are geometric.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints, ratio
from cohort.model.reads import Reads

_LAB_CALL_READS = 10  # a working assumption: a lab reports a VAF when this many reads show it


@dataclass(frozen=True)
class Counts:
    """Variants by samples, with a depth of 0 where not measured."""

    alt: Floats
    depth: Floats
    is_counted: Bools
    """The reads are the user's counts, and none were hidden by a caller's limit."""
    is_reported: Bools
    """A VAF on a lab's report: above 0 it is a call that the lab made."""
    vaf_limit: Floats
    """The lowest VAF that the lab reports, or 0."""
    is_unlisted: Bools
    """A negative that is known only from having no row."""

    @classmethod
    def of(cls, reads: Reads) -> "Counts":
        vaf = reads.vaf_or_half_ccf()
        is_measured, has_depth = ~np.isnan(vaf), ~np.isnan(reads.depth)
        is_reported = reads.is_lab_report & ~has_depth & ~np.isnan(reads.vaf)
        depth = reads.depth_or_assumed()
        if is_reported.any():
            lowest_call = np.min(vaf, axis=0, where=is_reported & (vaf > 0), initial=1)
            # A sample with a call is taken to be as deep as the lab's lowest call of all needs.
            lowest_call = np.where(lowest_call < 1, lowest_call.min(), 1)
            reported_from = np.where(reads.vaf_limit > 0, reads.vaf_limit, lowest_call)
            depth_to_call = _LAB_CALL_READS / reported_from
            depth = np.where(is_reported, np.maximum(depth, depth_to_call), depth)
        depth = np.where(is_measured, depth, 0)
        is_censored = reads.not_called | (reads.vaf_limit > 0)
        return cls(
            alt=np.fmax(vaf, 0) * depth,
            depth=depth,
            is_counted=has_depth & ~np.isnan(reads.vaf) & ~is_censored,
            is_reported=is_reported,
            vaf_limit=np.broadcast_to(np.fmax(reads.vaf_limit, 0), vaf.shape),
            is_unlisted=reads.not_called,
        )

    def of_variants(self, rows: Ints | Bools) -> "Counts":
        return Counts(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    def without(self, cells: Bools) -> "Counts":
        """As if these were not measured."""
        return replace(self, alt=self.alt * ~cells, depth=self.depth * ~cells)


@dataclass(frozen=True)
class Groups:
    """Sets of variants whose reads are pooled. Each is a run of rows, and none is empty."""

    of_rows: Ints
    starts: Ints

    @classmethod
    def of_sizes(cls, *sizes: int) -> "Groups":
        return cls(np.repeat(np.arange(len(sizes)), sizes), np.cumsum((0, *sizes[:-1])))

    def total(self, cells: Floats | Bools) -> Floats:
        """Groups by samples."""
        return np.add.reduceat(cells, self.starts, dtype=float)

    def highest(self, cells: Floats) -> Floats:
        return np.maximum.reduceat(cells, self.starts)

    def lowest(self, cells: Floats) -> Floats:
        return np.minimum.reduceat(cells, self.starts)

    def spread(self, pooled: np.ndarray) -> np.ndarray:
        """Each group's value for each of its variants."""
        return pooled[self.of_rows]


def error_chance(alt: Floats, expected: Floats) -> Floats:
    """The chance of `alt` error reads or more, where `expected` are usual."""
    return (expected / (1 + expected)) ** alt


def vaf_of(counts: Counts) -> Floats:
    return ratio(counts.alt, counts.depth)
