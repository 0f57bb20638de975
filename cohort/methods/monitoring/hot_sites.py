"""Hot sites: a lone, low positive among many silent variants, which does not rise.

Tumor would show at the other sites too, so such a site is more likely error or another clone of
blood cells. Among a few variants nothing can be told from that, and a lone positive is disease.
"""

import numpy as np

from cohort.methods.monitoring.background import background
from cohort.methods.monitoring.sites import Counts, Groups, error_chance, vaf_of
from cohort.methods.monitoring.variant_calls import discoveries, p_values
from cohort.model.arrays import Bools, Floats, ratio
from cohort.model.reads import Reads

# Working choices, checked by benchmarks/monitoring.py.
MANY_SITES = 11  # more than a leukemia panel usually finds
_HIGHEST_VAF, _LOW_Z = 0.05, 2  # a site is low unless it is this many deviations above that
_POSITIVE_SHARE = 0.1  # of the sites, above which they are not silent
_HOT_SHARE = 0.01  # of the sites, that may be hot at once where that is more than one
_STANDS_OUT = 0.1  # the chance of its reads at the others' rate, times the number of sites
_STRONG = 1e-6  # above this chance a site may be the tail of error, so one more such is allowed
_RISE_Z, _HOT_SITE_CV = 2.5, 0.15  # a rise is beyond its reads, and the spread between runs


def hot_sites(reads: Reads, days: Floats) -> Bools:
    """Variants by samples. Give only tumor variants: a germline one is not silent."""
    counts = Counts.of(reads)
    if len(counts.alt) < MANY_SITES:
        return np.zeros(counts.alt.shape, dtype=bool)
    found = background(reads, counts, days, [None] * len(days))
    detected = discoveries(p_values(counts, found), counts.depth > 0)
    return hot_among(Groups.of_sizes(len(detected)), counts, found.vaf, detected, days)


def hot_among(
    groups: Groups, counts: Counts, background_vaf: Floats, detected: Bools, days: Floats
) -> Bools:
    """The sites that are hot within their group."""
    n_sites = groups.total(counts.depth > 0)
    n_positive = groups.total(detected)
    is_silent = (n_sites >= MANY_SITES) & (n_positive <= _POSITIVE_SHARE * n_sites)
    candidates = detected & groups.spread(is_silent) & ~counts.is_reported
    if not candidates.any():
        return candidates

    others = counts.without(detected)
    others_vaf = groups.spread(ratio(groups.total(others.alt), groups.total(others.depth), 0))
    expected = np.maximum(others_vaf, background_vaf) * counts.depth
    chance = error_chance(counts.alt, expected) * groups.spread(n_sites)
    stands_out = candidates & (chance < _STANDS_OUT)
    n_strong, n_standing = groups.total(stands_out & (chance < _STRONG)), groups.total(stands_out)
    most = (_HOT_SHARE * n_sites).clip(1)
    is_lone = stands_out & groups.spread((n_strong <= most) & (n_standing <= most + 1))

    rows = np.flatnonzero(is_lone.any(axis=1))
    is_lone[rows] &= ~_rises(counts.of_variants(rows), is_lone[rows], days)[:, None]
    fewest_alt = counts.alt - _LOW_Z * np.sqrt(counts.alt)
    return is_lone & (fewest_alt < _HIGHEST_VAF * counts.depth)


def _rises(counts: Counts, is_lone: Bools, days: Floats) -> Bools:
    """For each variant: of two visits at which it stood alone, the later is clearly the higher."""
    log_vaf = np.log(np.where(is_lone, vaf_of(counts), np.nan))
    variance = ratio(np.array(1), counts.alt) + _HOT_SITE_CV**2
    rises = np.zeros(len(is_lone), dtype=bool)
    for sample in np.flatnonzero(is_lone.any(axis=0)):
        z = (log_vaf[:, [sample]] - log_vaf) / np.sqrt(variance[:, [sample]] + variance)
        rises |= ((z > _RISE_Z) & (days < days[sample])).any(axis=1)
    return rises
