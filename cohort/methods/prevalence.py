"""From reads to prevalence: the share of a sample's cells that carry each variant."""

from dataclasses import dataclass

import numpy as np

from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

_USUAL_BACKGROUND = 0.001
_PURITIES = np.arange(2, 101)[:, None] / 100
_PURITY_VARIANTS = 1000  # enough to estimate a purity


@dataclass(frozen=True)
class Prevalence:
    """Variants by samples, with NaN where there is no evidence."""

    values: Floats
    """The user's CCF in the samples that have it, else prevalence."""
    per_vaf: Floats
    """What one unit of VAF adds to the value."""
    from_ccf: Bools
    """For each sample."""
    unknown_ploidy: Bools
    """For each variant."""

    def members(self, clusters: Ints) -> list[Ints]:
        """Each cluster's variants, less those of unknown ploidy if it has others.

        They are ordered by their values, so that nothing depends on names or row order.
        """
        groups = arrays.groups(clusters, arrays.row_keys(self.values))
        doubtful = self.unknown_ploidy
        return [group if doubtful[group].all() else group[~doubtful[group]] for group in groups]


def prevalence(reads: Reads, clusters: Ints) -> Prevalence:
    has_ccf, has_vaf = ~np.isnan(reads.ccf), ~np.isnan(reads.vaf)
    from_ccf = 2 * has_ccf.sum(axis=0) > (has_ccf | has_vaf).sum(axis=0)
    has_copies, has_probability = ~np.isnan(reads.major_cn), reads.var_read_prob > 0

    per_vaf = np.full(reads.vaf.shape, 2.0)
    if (has_copies & ~from_ccf).any():
        per_vaf = _copies_per_variant_copy(reads, clusters)
    np.divide(1, reads.var_read_prob, out=per_vaf, where=has_probability)
    if from_ccf.any():
        both = has_ccf & has_vaf
        scale = arrays.ratio(
            reads.ccf.sum(axis=0, where=both), reads.vaf.sum(axis=0, where=both), 2
        )
        per_vaf[:, from_ccf] = np.maximum(scale, 1)[from_ccf]

    return Prevalence(
        np.where(from_ccf, reads.ccf, reads.vaf * per_vaf),
        per_vaf,
        from_ccf,
        unknown_ploidy(reads) & ~from_ccf.any(),
    )


def site_copies(reads: Reads) -> tuple[Floats, Floats, Floats]:
    """Each site's copies in an average cell, the most that can carry it, and the purities."""
    normal = np.nan_to_num(reads.normal_cn, nan=2)
    tumor = reads.major_cn + np.nan_to_num(reads.minor_cn, nan=1)
    tumor = np.where(np.isnan(tumor), normal, tumor)
    most = np.fmax(np.fmax(reads.major_cn, reads.minor_cn).round(), 1)
    purity = reads.purity.copy()
    for sample in np.flatnonzero(~(purity > 0)):
        columns = (reads.vaf, reads.depth, tumor, normal, most)
        purity[sample] = _estimate_purity(*(column[:, sample] for column in columns))
    return purity * tumor + (1 - purity) * normal, most, purity


def unknown_ploidy(reads: Reads) -> Bools:
    """For each variant: it lies on X or Y, and nothing corrects its VAF for that."""
    corrected = (reads.var_read_prob > 0) | ~np.isnan(reads.major_cn + reads.normal_cn)
    return reads.on_sex_chromosome & ~corrected.any(axis=1)


def _copies_per_variant_copy(reads: Reads, clusters: Ints) -> Floats:
    """The site's copies in an average cell, over the variant's multiplicity."""
    copies, most, purity = site_copies(reads)
    # A variant's multiplicity is the one that puts it nearest its cluster, over all samples.
    carried = reads.vaf * copies
    multiplicity = np.fmin(np.fmax((carried / purity).round(), 1), most)
    counts = (most > 1) & ~np.isnan(carried)
    for members in arrays.groups(clusters):
        level = arrays.median(carried[members] / multiplicity[members])
        own = carried[members].sum(axis=1, where=counts[members])
        shared = arrays.ratio(own, (counts[members] * np.nan_to_num(level)).sum(axis=1), 1)
        multiplicity[members] = np.clip(shared.round()[:, None], 1, most[members])
    return copies / multiplicity


def _estimate_purity(
    vaf: Floats, depth: Floats, tumor: Floats, normal: Floats, most: Floats
) -> float:
    """The purity at which the variants look most like clonal ones with a subclonal tail."""
    known = np.flatnonzero(vaf > 0)
    known = known[np.lexsort((most[known], tumor[known], depth[known], vaf[known]))]
    known = known[:: len(known) // _PURITY_VARIANTS + 1]
    vaf, depth, most = vaf[known], np.nan_to_num(depth[known], nan=100), np.minimum(most[known], 8)
    one_copy = _PURITIES / np.maximum(
        _PURITIES * tumor[known] + (1 - _PURITIES) * normal[known], 0.1
    )
    clonal = np.zeros(one_copy.shape)
    for multiplicity in range(1, int(most.max(initial=1)) + 1):
        expected = np.minimum(one_copy * multiplicity, 0.995)
        sd = np.sqrt(expected * (1 - expected) / depth + (0.03 * expected) ** 2)
        density = np.exp(-(((vaf - expected) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        clonal += density * (multiplicity <= most) / most
    subclonal = (vaf < one_copy) / one_copy
    fit = np.log(0.5 * clonal + 0.5 * subclonal + 1e-4).sum(axis=1)
    return float(_PURITIES[fit.argmax(), 0])


def background_vaf(cluster_vaf: Floats, present: Bools, error_rate: Floats) -> Floats:
    """The VAF of a site with no tumor, for each sample.

    Unless it was given, it is learned from the clusters absent from the other samples that hold
    tumor. Learning it from the sample itself would hide faint disease.
    """
    is_slight = cluster_vaf < 0.05 * np.fmax.reduce(cluster_vaf)  # else a clone of a faint tumor
    absent = np.where(~present & present.any(axis=0) & is_slight, cluster_vaf, np.nan)
    others = np.where(np.eye(len(error_rate), dtype=bool), np.nan, absent[:, :, None])
    learned = arrays.median(others.reshape(-1, len(error_rate)))
    return np.where(np.isnan(error_rate), np.nan_to_num(learned, nan=_USUAL_BACKGROUND), error_rate)
