"""Copy number from log2 ratios of coverage.

A sample is tumor cells, in the share `purity`, and diploid normal cells. A site with n copies in
the tumor cells then has

    2 ** log2_ratio = (purity * n + 2 * (1 - purity)) / (purity * ploidy + 2 * (1 - purity))

which is solved for n. A ratio does not tell the alleles apart, so the fewest changes are assumed.
"""

from dataclasses import replace

import numpy as np

from cohort.model.arrays import Floats
from cohort.model.reads import Reads

_DIPLOID = 2

_SMALLEST_CHANGE = 0.2
"""A ratio this near that of whole copies is theirs. CNVkit's default threshold for a gain."""

# Working choices.
_NEUTRAL_NOISE = 0.15  # a ratio this near the neutral one is neutral, however low the purity
_NO_COPIES = 0.2  # fewer copies are none: near 0, stray reads move a ratio without bound
_TOP_QUANTILE = 0.9  # of the VAFs: one that lies among the clonal variants
_CLONAL_REACH = 0.7  # VAFs down to this share of that one are clonal too
_LOWEST_ESTIMATE = 0.2  # a lower estimate of the purity would turn noise into many copies


def with_copies_from_ratios(reads: Reads) -> Reads:
    """Fill in `major_cn` and `minor_cn` where there is only a `log2_ratio`.

    X and Y stay unknown, since their ratio depends on the sex of the patient and of the reference.
    """
    is_open = ~np.isnan(reads.log2_ratio) & np.isnan(reads.major_cn)
    is_open &= ~reads.on_sex_chromosome[:, None]
    if not is_open.any():
        return reads

    total = np.full(is_open.shape, np.nan)
    for sample in np.flatnonzero(is_open.any(axis=0)):
        sites = is_open[:, sample]
        ratios = reads.log2_ratio[sites, sample]
        ploidy = reads.ploidy[sample] if reads.ploidy[sample] > 0 else _DIPLOID
        purity = reads.purity[sample]
        if not purity > 0:
            purity = _estimate_purity(reads.vaf[sites, sample], ratios, ploidy)
        total[sites, sample] = _total_copies(ratios, purity, ploidy)

    minor = np.clip(total - 1, 0, 1)
    return replace(
        reads,
        major_cn=np.where(is_open, total - minor, reads.major_cn),
        minor_cn=np.where(is_open, minor, reads.minor_cn),
    )


def _total_copies(ratios: Floats, purity: float, ploidy: float) -> Floats:
    """The copies in an average tumor cell: a whole number, unless the ratio is far from any."""
    from_normal = _DIPLOID * (1 - purity)
    genome_average = purity * ploidy + from_normal

    def distance_to(copies: Floats) -> Floats:
        with np.errstate(divide="ignore"):  # a pure tumor with no copies
            return np.abs(ratios - np.log2((purity * copies + from_normal) / genome_average))

    exact = np.maximum((2**ratios * genome_average - from_normal) / purity, 0)
    whole = exact.round()
    neutral = np.full_like(exact, round(ploidy))
    is_neutral = distance_to(neutral) <= _NEUTRAL_NOISE
    is_whole = (distance_to(whole) <= _SMALLEST_CHANGE) | (exact < _NO_COPIES)
    return np.select([is_neutral, is_whole], [neutral, whole], exact)


def _estimate_purity(vaf: Floats, ratios: Floats, ploidy: float) -> float:
    """From the highest group of VAFs at neutral sites, or at any sites if none is neutral."""
    is_present = vaf > 0
    if not is_present.any():
        return 1.0
    is_neutral = is_present & (np.abs(ratios) <= _NEUTRAL_NOISE)
    levels = vaf[is_neutral if is_neutral.any() else is_present]
    top = np.quantile(levels, _TOP_QUANTILE)
    clonal_vaf = float(np.median(levels[levels >= _CLONAL_REACH * top]))

    # An early variant is on half of the copies, and so on half of the tumor's share of the DNA.
    tumor_dna = min(2 * clonal_vaf, 1)
    tumor_cells, normal_cells = tumor_dna / ploidy, (1 - tumor_dna) / _DIPLOID
    return float(max(tumor_cells / (tumor_cells + normal_cells), _LOWEST_ESTIMATE))
