"""From reads to prevalence: the share of a sample's cells that carry each variant.

Clustering has by now turned copy number into each measurement's `var_read_prob`: the VAF for a unit
of prevalence. Without one, a variant is on one copy of two.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.copy_number.sites import DIPLOID, unknown_ploidy
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.reads import Reads

_USUAL_BACKGROUND = 0.001  # the VAF of sequencing error, taken as Phred 30
_BACKGROUND_SHARE = 0.05  # of a sample's highest cluster: more may be a clone of a faint tumor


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


def prevalence(reads: Reads) -> Prevalence:
    """Each variant's prevalence in each sample.

    A sample in which most variants have a CCF keeps that. Elsewhere the VAF is scaled.
    """
    has_ccf, has_vaf = ~np.isnan(reads.ccf), ~np.isnan(reads.vaf)
    from_ccf = 2 * has_ccf.sum(axis=0) > (has_ccf | has_vaf).sum(axis=0)
    has_probability = reads.var_read_prob > 0

    per_vaf = np.full(reads.vaf.shape, DIPLOID)
    np.divide(1, reads.var_read_prob, out=per_vaf, where=has_probability)
    if from_ccf.any():
        both = has_ccf & has_vaf
        total_ccf, total_vaf = reads.ccf.sum(axis=0, where=both), reads.vaf.sum(axis=0, where=both)
        ccf_per_vaf = arrays.ratio(total_ccf, total_vaf, otherwise=DIPLOID)
        per_vaf[:, from_ccf] = np.maximum(ccf_per_vaf, 1)[from_ccf]

    return Prevalence(
        values=np.where(from_ccf, reads.ccf, reads.vaf * per_vaf),
        per_vaf=per_vaf,
        from_ccf=from_ccf,
        unknown_ploidy=unknown_ploidy(reads) & ~from_ccf.any(),
    )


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
