"""The readings of a variant: the ways in which its copy number could relate its VAF to its clone.

A variant is on m copies of an allele. If that allele's copies are a fraction, or differ between
samples, they have changed from some whole number in part of the tumor, and the variant may or may
not have followed:

- One copy was gained or lost, and it carried the variant: the change is the allele's.
- All copies were doubled, as with the whole genome: the change is the variant's share of them.
- Another copy changed, or other cells did: there is no change.

Variants of the trunk are older than any of this. Those of a subclone are nearly all on one copy.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohort.methods.copy_number.sites import DIPLOID, Sites, has_copy_number, unknown_ploidy
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

EVENTS = NO_CHANGE, GAIN, LOSS, DOUBTFUL_LOSS = range(4)
"""What befell a variant's copies. A loss is doubtful if it rests on whole-number calls alone, and
leaves some of the allele: such calls often differ between samples by error, or by a doubling."""

_MOST_COPIES = 5  # of an allele, past which only one copy and all of them are tried
_LEAST_CHANGE = 0.08  # in copies: less is the caller's rounding

# Weights of a reading, against 1 for one copy with no change: in a subclone, then in the trunk.
# They are working choices; results change little within a factor of two.
_ONE_COPY = (1, 1)
_WHOLE_ALLELE = (0.01, 1)
_SOME_COPIES = (0.01, 0.2)
_CHANGED = (0.06, 0.2)
_ALLELE_CHANGED = (0.001, 1)
_OUTGROWN_WEIGHT = 0.001  # in a subclone, of a gain in more cells than the subclone has

# A reading that needs a level outside these shares of the tumor is dropped, if another remains.
_LOWEST_CCF, _HIGHEST_CCF = -0.1, 1.3
_CLEAR_Z = 3  # standard errors


@dataclass(frozen=True)
class Readings:
    """Rows by samples. A row is one reading, and its VAF is `slope` x prevalence + `offset`."""

    owners: Ints
    """Each row's variant, rising."""
    slope: Floats
    """One row stands for all if they are the same."""
    offset: Floats | None
    events: Ints
    """Which of EVENTS each reading needs."""
    weights: Floats
    """Rows by 2: the prior weight of each reading, in a subclone and in the trunk."""
    possible: Floats
    """Variants by 2 by EVENTS: the weights summed, with those of readings that were dropped."""


@dataclass(frozen=True)
class _Kind:
    """One reading of some variants."""

    variants: Ints
    multiplicity: Floats
    change: Floats
    events: Ints
    weights: Floats


def readings(reads: Reads, purity: Floats) -> Readings:
    """Every reading that a variant's copy number and VAFs leave open.

    A `var_read_prob` fixes the reading. A variant on X or Y of unknown ploidy is on one copy of
    either one or two.
    """
    n_variants, n_samples = reads.vaf.shape
    is_fixed, may_be_haploid = reads.var_read_prob > 0, unknown_ploidy(reads)
    if not (has_copy_number(reads) or is_fixed.any() or may_be_haploid.any()):
        return Readings(
            owners=np.arange(n_variants),
            slope=np.full((1, n_samples), 1 / DIPLOID),
            offset=None,
            events=np.full(n_variants, NO_CHANGE),
            weights=np.ones((n_variants, 2)),
            possible=np.broadcast_to(np.equal(EVENTS, NO_CHANGE), (n_variants, 2, len(EVENTS)))
            * 1.0,
        )

    sites = Sites.of(reads)
    kinds = list(_kinds(sites, may_be_haploid, np.logical_or.reduce(~is_fixed, axis=1)))
    owners = np.concatenate([kind.variants for kind in kinds])
    order = np.argsort(owners, kind="stable")
    multiplicity, change, events, weights = (
        np.concatenate([getattr(kind, part) for kind in kinds])[order]
        for part in ("multiplicity", "change", "events", "weights")
    )
    owners = owners[order]
    copies = sites.average_copies(purity)[owners]
    slope = np.where(is_fixed[owners], reads.var_read_prob[owners], multiplicity / copies)
    offset = np.where(is_fixed[owners], 0, purity * change / copies)

    # The least and the most of the tumor that each reading could need.
    vaf, depth = reads.vaf_or_half_ccf()[owners], reads.depth_or_assumed()[owners]
    margin = _CLEAR_Z * np.sqrt((vaf + 1 / depth) / depth)
    least, most = ((vaf + side - offset) / (slope * purity) for side in (-margin, margin))
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    outgrows = (most * multiplicity < change).any(axis=1)
    weights[outgrows, 0] = _OUTGROWN_WEIGHT
    possible = np.add.reduceat(weights[..., None] * (events[:, None, None] == EVENTS), starts)
    excess = np.fmax.reduce(np.fmax(least - _HIGHEST_CCF, _LOWEST_CCF - most), axis=1, initial=0)
    kept = excess <= np.minimum.reduceat(excess, starts)[owners]
    return Readings(
        owners=owners[kept],
        slope=slope[kept],
        offset=offset[kept] if offset[kept].any() else None,
        events=events[kept],
        weights=weights[kept],
        possible=possible,
    )


def _kinds(sites: Sites, may_be_haploid: Bools, is_open: Bools) -> Iterator[_Kind]:
    def kind(
        among: Bools,
        copies: Floats | int,
        weights: tuple[float, float],
        change: Floats | int = 0,
        event: Ints | int = NO_CHANGE,
    ) -> _Kind:
        variants = np.flatnonzero(among)
        return _Kind(
            variants=variants,
            multiplicity=np.broadcast_to(copies, sites.major.shape)[variants],
            change=np.broadcast_to(change, sites.major.shape)[variants],
            events=np.broadcast_to(event, among.shape)[variants],
            weights=np.tile(np.array(weights, dtype=float), (len(variants), 1)),
        )

    yield kind(np.ones(len(is_open), dtype=bool), 1, _ONE_COPY)
    yield kind(may_be_haploid & (sites.major.max(axis=1) < 1.5), 2, _ONE_COPY)
    fewest, most = (extreme(sites.major, axis=1).round() for extreme in (np.min, np.max))
    yield kind(is_open & (most > _MOST_COPIES), np.maximum(sites.major, 1), _WHOLE_ALLELE)
    for copies in range(2, _MOST_COPIES + 1):
        is_allele = (fewest == copies) | (sites.minor.min(axis=1).round() == copies)
        yield kind(is_open & is_allele, copies, _WHOLE_ALLELE)
        yield kind(is_open & ~is_allele & (fewest > copies), copies, _SOME_COPIES)

    for allele in (sites.major, sites.minor):
        low = np.floor(allele.min(axis=1) + _LEAST_CHANGE)
        high = np.ceil(allele.max(axis=1) - _LEAST_CHANGE)
        is_called = (allele == allele.round()).all(axis=1) & (low > 0)
        for before in range(1, _MOST_COPIES + 1):
            changed = is_open & (low < high) & (low <= before) & (before <= high)
            if not changed.any():
                continue
            change = allele - before
            event = np.where(low == before, GAIN, LOSS)
            lone_event = np.where((event == LOSS) & is_called, DOUBTFUL_LOSS, event)
            yield kind(changed, 1, _CHANGED, change, lone_event)
            if before > 1:
                yield kind(changed, before, _ALLELE_CHANGED, change)
                yield kind(changed & (event == GAIN), 1, _CHANGED, change / before, GAIN)
