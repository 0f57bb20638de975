"""The tumor's share of each sample, fitted over all of a patient's samples together.

The trunk is the same variants in every sample, each on the same number of copies. So a variant is
either clonal in all samples at one multiplicity, or somewhere below that in each. One sample alone
can land on the wrong peak, at half or twice its purity; the others then correct it.
"""

import numpy as np

from cohort.methods.copy_number.sites import Sites
from cohort.model import arrays
from cohort.model.arrays import Floats
from cohort.model.reads import Reads

# These are working choices, with no published source.
_PURITIES = np.geomspace(0.01, 1, 70)  # those tried; the trunk's level refines them later
_MOST_VARIANTS = 300
_MOST_MULTIPLICITY = 4
_SHARED_VAF, _ENOUGH_SHARED = 0.005, 5
_HIGHEST_VAF = 0.995  # leaves room for sequencing error
_CLONAL_CV = 0.06  # how far a clonal VAF strays beyond its reads, as a share of it
_ALTERED_SHARE = 0.03  # of a clonal variant's measurements, which may be at any VAF
_TOO_HIGH_DENSITY = 0.01  # so that no one variant rules a purity out
_SWEEPS = 2


def fit_purity(reads: Reads) -> Floats:
    """For each sample: the purity that was given, or else the likeliest."""
    unknown = np.flatnonzero(~(reads.purity > 0))
    if not len(unknown):
        return reads.purity
    clonal, subclonal = _log_densities(_shared_variants(reads))

    def log_likelihood(as_clonal: Floats, as_subclonal: Floats) -> Floats:
        """Summed over the variants, which are the last axis. Multiplicities are the first."""
        return np.logaddexp(np.logaddexp.reduce(as_clonal), as_subclonal).sum(axis=-1)

    def summed(choice: np.ndarray) -> tuple[Floats, Floats]:
        samples = np.arange(len(choice))
        return clonal[:, samples, choice].sum(axis=1), subclonal[samples, choice].sum(axis=0)

    def climb(choice: np.ndarray) -> np.ndarray:
        """Each sample in turn takes its best purity, given the others'."""
        for sample in np.tile(unknown, _SWEEPS):
            as_clonal, as_subclonal = summed(choice)
            as_clonal = (as_clonal - clonal[:, sample, choice[sample]])[:, None] + clonal[:, sample]
            as_subclonal = as_subclonal - subclonal[sample, choice[sample]] + subclonal[sample]
            choice[sample] = log_likelihood(as_clonal, as_subclonal).argmax()
        return choice

    alone = _PURITIES[log_likelihood(clonal, subclonal).argmax(axis=1)]
    starts = (np.where(reads.purity > 0, reads.purity, alone * factor) for factor in (1, 0.5, 2))
    choices = [climb(np.abs(_PURITIES - start[:, None]).argmin(axis=1)) for start in starts]
    best = max(choices, key=lambda choice: float(log_likelihood(*summed(choice))))
    return np.where(reads.purity > 0, reads.purity, _PURITIES[best])


def _shared_variants(reads: Reads) -> Reads:
    """Some of those that every sample with tumor has, chosen whatever their order."""
    vaf = reads.vaf_or_half_ccf()
    present = vaf > _SHARED_VAF
    holds_tumor = present.sum(axis=0) >= _ENOUGH_SHARED
    shared = np.flatnonzero((present | np.isnan(vaf))[:, holds_tumor].all(axis=1))
    if len(shared) < _ENOUGH_SHARED:
        shared = np.arange(len(vaf))
    shared = shared[np.argsort(arrays.row_keys(vaf[shared]), kind="stable")]
    return reads.of_variants(shared[:: len(shared) // _MOST_VARIANTS + 1])


def _log_densities(reads: Reads) -> tuple[Floats, Floats]:
    """Of each VAF if its variant is clonal, by multiplicity, and if it is subclonal.

    Both are samples by purities by variants. A subclonal VAF is uniform below one clonal copy's.
    """
    sites, purities = Sites.of(reads), _PURITIES[:, None, None]
    one_copy = (purities / sites.average_copies(purities)).transpose(2, 0, 1).astype(np.float32)
    vaf, depth, major = (
        cells.T[:, None].astype(np.float32)
        for cells in (reads.vaf_or_half_ccf(), reads.depth_or_assumed(), sites.major.clip(1))
    )
    most = sites.major.max(axis=1).round().clip(1, _MOST_MULTIPLICITY)
    clonal = []
    for copies in range(1, int(most.max(initial=1)) + 1):
        multiplicity = np.where((copies == most) & (copies > 1), major, np.minimum(copies, major))
        expected = np.minimum(one_copy * multiplicity, _HIGHEST_VAF)
        variance = expected * (1 - expected) / depth + (_CLONAL_CV * expected) ** 2
        density = np.exp(-((vaf - expected) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        log_density = np.nan_to_num(np.log(density + _ALTERED_SHARE))
        log_prior = np.where(copies <= most, -np.log(most), np.log(_TOO_HIGH_DENSITY) * 10)
        clonal.append(log_density + (log_prior / len(vaf)).astype(np.float32))
    subclonal = np.log((vaf < one_copy) / one_copy + _TOO_HIGH_DENSITY)
    return np.stack(clonal), np.where(np.isnan(vaf), 0, subclonal)
