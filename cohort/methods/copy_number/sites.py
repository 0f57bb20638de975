"""The copies of each site, in the tumor and in the normal cells."""

from dataclasses import dataclass

import numpy as np

from cohort.model import arrays
from cohort.model.arrays import Bools, Floats
from cohort.model.reads import Reads

DIPLOID = 2.0
_LEAST_COPIES = 0.1  # keeps a site that the tumor lost from dividing by 0


@dataclass(frozen=True)
class Sites:
    """Variants by samples. The alleles' copies are averages over the tumor, so may be fractions."""

    major: Floats
    minor: Floats
    normal: Floats

    @classmethod
    def of(cls, reads: Reads) -> "Sites":
        """A sample that lacks a site's copy number takes that of the patient's other samples.

        Where no sample has it, the site starts as a normal one. Clustering then allows for error.
        """
        normal = np.nan_to_num(reads.normal_cn, nan=DIPLOID)
        one = reads.major_cn
        other = np.where(np.isnan(one), np.nan, np.nan_to_num(reads.minor_cn, nan=1))
        major = _filled(np.maximum(one, other), np.ones(normal.shape))
        minor = _filled(np.minimum(one, other), (normal - 1).clip(0))
        return cls(major=major, minor=minor, normal=normal)

    def average_copies(self, purity: Floats) -> Floats:
        """Of a site in an average cell of the sample."""
        copies = purity * (self.major + self.minor) + (1 - purity) * self.normal
        return np.maximum(copies, _LEAST_COPIES)


def _filled(copies: Floats, otherwise: Floats) -> Floats:
    if not np.isnan(copies).any():
        return copies
    elsewhere = arrays.median(copies.T)[:, None]
    return np.where(np.isnan(copies), np.where(np.isnan(elsewhere), otherwise, elsewhere), copies)


def has_copy_number(reads: Reads) -> bool:
    return not np.isnan(reads.major_cn).all()


def unknown_ploidy(reads: Reads) -> Bools:
    """For each variant: it lies on X or Y, and nothing corrects its VAF for that."""
    corrected = (reads.var_read_prob > 0) | ~np.isnan(reads.major_cn + reads.normal_cn)
    return reads.on_sex_chromosome & ~corrected.any(axis=1)
