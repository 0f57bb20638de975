"""A male's X and Y, of which normal cells have one copy."""

from dataclasses import replace

import numpy as np

from cohort.model.arrays import Bools, Floats
from cohort.model.reads import Reads

# Working choices, for a patient whose sex is not given.
_STANDARD_ERRORS = 3  # by which a VAF must pass the highest that its copies allow
_FEWEST_VARIANTS = 3
_LEAST_SHARE = 0.25  # of the variants on X and Y: the others may be subclonal
_MOST_AUTOSOMAL_SHARE = 0.1  # if more VAFs than this are too high elsewhere, the purity is too low


def with_normal_copies(reads: Reads, is_male: bool | None) -> Reads:
    """Give a male one normal copy of X and Y. `is_male` is None if the sex is not given."""
    if not reads.on_sex_chromosome.any():
        return reads
    if _looks_male(reads) if is_male is None else is_male:
        reads = _with_one_normal_copy(reads)
    # With no copy number the tumor has that one copy too, so each read of a carrier is variant.
    has_no_copies = np.isnan(reads.major_cn).all(axis=1, keepdims=True)
    is_single = (reads.normal_cn == 1) & has_no_copies & np.isnan(reads.var_read_prob)
    if not is_single.any():
        return reads
    return replace(reads, var_read_prob=np.where(is_single, 1, reads.var_read_prob))


def _with_one_normal_copy(reads: Reads) -> Reads:
    """All the tumor's copies come from that one, so it has no minor allele."""
    is_open = reads.on_sex_chromosome[:, None] & np.isnan(reads.normal_cn)
    has_copies = is_open & ~np.isnan(reads.major_cn)
    total = reads.major_cn + np.nan_to_num(reads.minor_cn)
    return replace(
        reads,
        normal_cn=np.where(is_open, 1, reads.normal_cn),
        major_cn=np.where(has_copies, total, reads.major_cn),
        minor_cn=np.where(has_copies, 0, reads.minor_cn),
    )


def _looks_male(reads: Reads) -> bool:
    """X has one allele in the tumor, and VAFs that two normal copies would dilute further."""
    on_x = reads.on_sex_chromosome
    is_judged = (reads.vaf > 0) & (reads.depth > 0) & (reads.major_cn > 0) & (reads.purity > 0)
    if not is_judged[on_x].any() or (reads.minor_cn[on_x].round() > 0).any():
        return False
    too_high_for_two = _is_too_high(reads, normal_copies=2)
    fits_only_one = too_high_for_two & ~_is_too_high(reads, normal_copies=1)

    def count(cells: Bools, variants: Bools) -> int:
        return int(cells[variants].any(axis=1).sum())

    needed = max(_FEWEST_VARIANTS, _LEAST_SHARE * count(is_judged, on_x))
    tolerated = _MOST_AUTOSOMAL_SHARE * count(is_judged, ~on_x)
    return count(fits_only_one, on_x) >= needed and count(too_high_for_two, ~on_x) < tolerated


def _is_too_high(reads: Reads, normal_copies: int) -> Bools:
    """Whether a VAF is above that of a variant on every copy of the major allele."""
    tumor_copies = reads.major_cn + reads.minor_cn
    copies = reads.purity * tumor_copies + (1 - reads.purity) * normal_copies
    with np.errstate(divide="ignore", invalid="ignore"):  # a site with no copies, or no reads
        highest: Floats = reads.purity * reads.major_cn / copies
        error = np.sqrt(highest * (1 - highest) / reads.depth)
    return reads.vaf > highest + _STANDARD_ERRORS * error
