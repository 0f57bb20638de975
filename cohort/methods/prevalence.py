"""From reads to prevalence: the share of a sample's cells that carry each variant.

VAF = prevalence x multiplicity / the site's copies in an average cell. Those copies are purity x
tumor copies + (1 - purity) x normal copies. Purity and multiplicity are estimated if need be.
"""

from dataclasses import dataclass

import numpy as np

from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

_DIPLOID = 2.0  # copies of a site, one of which carries the variant, unless more is known
_USUAL_BACKGROUND = 0.001  # the VAF of sequencing error, taken as Phred 30
_BACKGROUND_SHARE = 0.05  # of a sample's highest cluster: more may be a clone of a faint tumor

# The estimate of purity. These are working choices, with no published source.
_PURITIES = np.arange(2, 101)[:, None] / 100  # those tried
_PURITY_VARIANTS = 1000  # the most that are used
_PURITY_DEPTH = 100  # of a VAF that comes with none
_MOST_MULTIPLICITY = 8
_LEAST_COPIES = 0.1  # keeps a site that the tumor lost from dividing by 0
_HIGHEST_VAF = 0.995  # leaves room for sequencing error
_OVERDISPERSION = 0.03  # of a clonal VAF: a deviation in proportion to it
_CLONAL_SHARE = 0.5  # of the variants
_OUTLIER_DENSITY = 1e-4  # so that no one variant rules a purity out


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
        unknown = self.unknown_ploidy
        return [group if unknown[group].all() else group[~unknown[group]] for group in groups]


def prevalence(reads: Reads, clusters: Ints) -> Prevalence:
    """Each variant's prevalence in each sample. `clusters` numbers its cluster from 0.

    A sample in which most variants have a CCF keeps that. Elsewhere the VAF is scaled by the first
    that is known of `var_read_prob`, copy number, and one copy in two.
    """
    has_ccf, has_vaf = ~np.isnan(reads.ccf), ~np.isnan(reads.vaf)
    from_ccf = 2 * has_ccf.sum(axis=0) > (has_ccf | has_vaf).sum(axis=0)
    has_copies, has_probability = ~np.isnan(reads.major_cn), reads.var_read_prob > 0

    per_vaf = np.full(reads.vaf.shape, _DIPLOID)
    if (has_copies & ~from_ccf).any():
        per_vaf = _copies_per_variant_copy(reads, clusters)
    np.divide(1, reads.var_read_prob, out=per_vaf, where=has_probability)
    if from_ccf.any():
        both = has_ccf & has_vaf
        total_ccf, total_vaf = reads.ccf.sum(axis=0, where=both), reads.vaf.sum(axis=0, where=both)
        ccf_per_vaf = arrays.ratio(total_ccf, total_vaf, otherwise=_DIPLOID)
        per_vaf[:, from_ccf] = np.maximum(ccf_per_vaf, 1)[from_ccf]

    return Prevalence(
        values=np.where(from_ccf, reads.ccf, reads.vaf * per_vaf),
        per_vaf=per_vaf,
        from_ccf=from_ccf,
        unknown_ploidy=unknown_ploidy(reads) & ~from_ccf.any(),
    )


def site_copies(reads: Reads) -> tuple[Floats, Floats, Floats]:
    """Each site's copies in an average cell, the most that can carry it, and the purities.

    The first two are variants by samples. A purity that was not given is estimated.
    """
    normal = np.nan_to_num(reads.normal_cn, nan=_DIPLOID)
    tumor = reads.major_cn + np.nan_to_num(reads.minor_cn, nan=1)
    tumor = np.where(np.isnan(tumor), normal, tumor)
    most = np.fmax(np.fmax(reads.major_cn, reads.minor_cn).round(), 1)
    purity = reads.purity.copy()
    for sample in np.flatnonzero(~(purity > 0)):
        columns = (reads.vaf, reads.depth, tumor, normal, most)
        purity[sample] = _estimate_purity(*(column[:, sample] for column in columns))
    return _average_copies(purity, tumor, normal), most, purity


def unknown_ploidy(reads: Reads) -> Bools:
    """For each variant: it lies on X or Y, and nothing corrects its VAF for that."""
    corrected = (reads.var_read_prob > 0) | ~np.isnan(reads.major_cn + reads.normal_cn)
    return reads.on_sex_chromosome & ~corrected.any(axis=1)


def _average_copies(purity: Floats, tumor: Floats, normal: Floats) -> Floats:
    return purity * tumor + (1 - purity) * normal


def _copies_per_variant_copy(reads: Reads, clusters: Ints) -> Floats:
    """The site's copies in an average cell, over the variant's multiplicity.

    A variant's multiplicity is the one that puts it nearest its cluster, over all samples.
    """
    copies, most, purity = site_copies(reads)
    variant_copies = reads.vaf * copies  # in an average cell
    multiplicity = np.fmin(np.fmax((variant_copies / purity).round(), 1), most)  # were it clonal
    informative = (most > 1) & ~np.isnan(variant_copies)
    for members in arrays.groups(clusters):
        cluster_level = arrays.median(variant_copies[members] / multiplicity[members])
        observed = variant_copies[members].sum(axis=1, where=informative[members])
        if_single = (informative[members] * np.nan_to_num(cluster_level)).sum(axis=1)
        nearest = arrays.ratio(observed, if_single, otherwise=1).round()
        multiplicity[members] = np.clip(nearest[:, None], 1, most[members])
    return copies / multiplicity


def _estimate_purity(
    vaf: Floats, depth: Floats, tumor: Floats, normal: Floats, most: Floats
) -> float:
    """The purity at which one sample's variants look most like clonal ones with a subclonal tail.

    A subclonal variant's VAF is uniform below that of a clonal one on one copy.
    """
    used = np.flatnonzero(vaf > 0)
    used = used[np.lexsort((most[used], tumor[used], depth[used], vaf[used]))]
    used = used[:: len(used) // _PURITY_VARIANTS + 1]
    vaf = vaf[used]
    depth = np.nan_to_num(depth[used], nan=_PURITY_DEPTH)
    most = np.minimum(most[used], _MOST_MULTIPLICITY)

    # These are purities by variants.
    copies = np.maximum(_average_copies(_PURITIES, tumor[used], normal[used]), _LEAST_COPIES)
    one_copy_vaf = _PURITIES / copies
    clonal = _clonal_density(vaf, depth, one_copy_vaf, most)
    subclonal = (vaf < one_copy_vaf) / one_copy_vaf
    density = _CLONAL_SHARE * clonal + (1 - _CLONAL_SHARE) * subclonal + _OUTLIER_DENSITY
    log_likelihood = np.log(density).sum(axis=1)
    return float(_PURITIES[log_likelihood.argmax(), 0])


def _clonal_density(vaf: Floats, depth: Floats, one_copy_vaf: Floats, most: Floats) -> Floats:
    """A normal approximation to the reads, averaged over the multiplicities up to `most`."""
    total = np.zeros(one_copy_vaf.shape)
    for multiplicity in range(1, int(most.max(initial=1)) + 1):
        expected = np.minimum(one_copy_vaf * multiplicity, _HIGHEST_VAF)
        binomial_variance = expected * (1 - expected) / depth
        sd = np.sqrt(binomial_variance + (_OVERDISPERSION * expected) ** 2)
        z = (vaf - expected) / sd
        density = np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi))
        total += density * (multiplicity <= most) / most
    return total


def background_vaf(cluster_vaf: Floats, present: Bools, error_rate: Floats) -> Floats:
    """The VAF of a site with no tumor, for each sample.

    `cluster_vaf` and `present` are clusters by samples. Where `error_rate` is NaN, it is learned
    from the clusters absent from the other samples that hold tumor. Learning it from the sample
    itself would hide faint disease.
    """
    n_samples = len(error_rate)
    holds_tumor = present.any(axis=0)
    is_slight = cluster_vaf < _BACKGROUND_SHARE * np.fmax.reduce(cluster_vaf)
    absent_vaf = np.where(~present & holds_tumor & is_slight, cluster_vaf, np.nan)
    in_other_samples = np.where(np.eye(n_samples, dtype=bool), np.nan, absent_vaf[:, :, None])
    learned = arrays.median(in_other_samples.reshape(-1, n_samples))
    return np.where(np.isnan(error_rate), np.nan_to_num(learned, nan=_USUAL_BACKGROUND), error_rate)
