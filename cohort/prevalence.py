"""From reads to prevalence: the share of a sample's cells that carry each variant."""

from dataclasses import dataclass

import numpy as np

from cohort.arrays import Bools, Floats
from cohort.reads import Reads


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
    """For each variant: it lies on X or Y, and nothing corrects for that."""


def prevalence(reads: Reads) -> Prevalence:
    has_ccf = ~np.isnan(reads.ccf)
    from_ccf = 2 * has_ccf.sum(axis=0) > (has_ccf | ~np.isnan(reads.vaf)).sum(axis=0)
    per_vaf = np.where(reads.var_read_prob > 0, 1 / np.fmax(reads.var_read_prob, 1e-6), 2.0)
    values = np.where(from_ccf, reads.ccf, reads.vaf * per_vaf)
    corrected = from_ccf | (reads.var_read_prob > 0)
    return Prevalence(values, per_vaf, from_ccf, reads.on_sex_chromosome & ~corrected.any(axis=1))
