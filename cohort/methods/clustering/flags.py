"""Clusters whose levels show that they cannot be clones as they stand."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cohort.methods.copy_number.sites import unknown_ploidy
from cohort.model import arrays
from cohort.model.arrays import Ints
from cohort.model.reads import Reads

ABOVE_DIPLOID = "uncorrected copy number: its VAF is above what one copy in two allows"
ABSENT = "absent from every sample"

_DIPLOID_VAF = 0.55  # one half, and room for reads that favor one allele
_BACKGROUND_VAF = 0.003
_CLEAR = 4  # standard errors
_ARM_VARIANTS, _ARM_SHARE = 4, 0.8  # of a cluster, that are too many for one arm by chance


def level_flags(reads: Reads, clusters: Ints, n_clusters: int) -> list[str | None]:
    vaf, depth = reads.vaf_or_half_ccf(), reads.depth_or_assumed()
    is_corrected = ~(np.isnan(reads.major_cn) & np.isnan(reads.var_read_prob) & np.isnan(reads.ccf))
    may_be_haploid = unknown_ploidy(reads)
    flags: list[str | None] = []
    assigned = np.flatnonzero(clusters >= 0)
    for group in arrays.groups(clusters[assigned])[:n_clusters]:
        members = assigned[group]
        diploid = members[~may_be_haploid[members]]
        raw = np.where(is_corrected[diploid], np.nan, vaf[diploid])
        reads_behind = np.where(np.isnan(raw), 0, depth[diploid]).sum(axis=0)
        margin = _CLEAR * 0.5 / np.sqrt(reads_behind + 1)
        if (arrays.mean(raw) > _DIPLOID_VAF + margin).any():
            flags.append(ABOVE_DIPLOID)
        else:
            flags.append(None if (arrays.mean(vaf[members]) > _BACKGROUND_VAF).any() else ABSENT)
    return flags


def crowded_arms(arms: Sequence[str | None], clusters: Ints, n_clusters: int) -> list[str | None]:
    """For each cluster, the chromosome arm that holds most of it and less than half of the rest."""
    counts = Counter(zip(clusters.tolist(), arms, strict=True))
    counts = Counter({(c, arm): n for (c, arm), n in counts.items() if arm and c >= 0})
    in_cluster, on_arm, total = Counter[int](), Counter[str | None](), counts.total()
    for (cluster, arm), n in counts.items():
        in_cluster[cluster] += n
        on_arm[arm] += n
    crowded: list[str | None] = [None] * n_clusters
    for (cluster, arm), n in counts.items():
        holds_cluster = n >= max(_ARM_VARIANTS, _ARM_SHARE * in_cluster[cluster])
        if holds_cluster and on_arm[arm] - n < (total - in_cluster[cluster]) / 2:
            crowded[cluster] = arm
    return crowded
