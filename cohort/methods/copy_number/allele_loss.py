"""Loss of the other allele, on a panel that comes with no copy number.

One copy in two cannot give a VAF above a half, so a higher one has lost the other allele, as TP53,
FLT3 and JAK2 often do. Its share of cells is then between its VAF and twice that. It is taken to be
the VAF, or the level of the sample's highest other variant if that is more: the least that is
needed for all of the variants to be in one tumor.
"""

from dataclasses import replace

import numpy as np

from cohort.model.arrays import Bools, Floats
from cohort.model.reads import ASSAY_CV, Reads
from cohort.model.roles import FEW_VARIANTS

_CLEAR_Z = 3  # standard errors
_HETEROZYGOUS_VAF = 0.5


def with_allele_loss(reads: Reads, days: Floats, is_somatic: Bools) -> Reads:
    """The reads with a `var_read_prob` wherever a variant has lost its other allele.

    A loss holds from the visit that shows it onward, so a new visit changes no earlier level.
    """
    is_uncorrected = np.isnan(reads.major_cn) & np.isnan(reads.var_read_prob) & np.isnan(reads.ccf)
    vaf = np.where(is_uncorrected & is_somatic[:, None], reads.vaf, np.nan)
    error = np.sqrt(vaf * (1 - vaf) / reads.depth_or_assumed() + (ASSAY_CV * vaf) ** 2)
    shows_loss = vaf - _CLEAR_Z * error > _HETEROZYGOUS_VAF
    if len(vaf) <= FEW_VARIANTS:
        shows_loss |= _overtakes_its_ancestor(vaf, error, days, ~shows_loss.any(axis=1))
    if not shows_loss.any():
        return reads

    is_lost = (shows_loss | shows_loss @ (days[:, None] < days)) & (vaf > 0)
    heterozygous = np.where(is_lost | ~(vaf > 0), 0, vaf)
    highest_other = np.minimum(2 * heterozygous.max(axis=0), 1)
    prevalence = np.clip(highest_other, vaf, 2 * vaf)
    per_cell = np.divide(vaf, prevalence, out=reads.var_read_prob.copy(), where=is_lost)
    return replace(reads, var_read_prob=per_cell)


def _overtakes_its_ancestor(vaf: Floats, error: Floats, days: Floats, among: Bools) -> Bools:
    """Variants by samples: it is now above a variant that it was earlier inside.

    Two variants whose VAFs add up to over a half share cells, so the higher is the ancestor. Only
    a second copy can later lift the descendant above it, and at most to twice its VAF.
    """
    vaf = np.where(among[:, None], vaf, np.nan)
    one, other = vaf[:, None], vaf[None]  # variants by variants by samples
    margin = _CLEAR_Z * np.hypot(error[:, None], error[None])
    are_nested = one + other > _HETEROZYGOUS_VAF + margin
    was_inside = (are_nested & (other > one + margin)) @ (days[:, None] < days)
    is_above = are_nested & (one > other + margin) & (one < 2 * other + margin)
    return np.logical_or.reduce(was_inside & is_above, axis=1)
