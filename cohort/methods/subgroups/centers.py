"""The centers of subgroups, and how surely a patient is nearest to one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from cohort.model.arrays import Floats, Ints


@dataclass(frozen=True)
class Centers:
    subgroups: Ints
    means: csr_array
    """A row for each of `subgroups`."""

    @classmethod
    def of(cls, vectors: csr_array, labels: Ints) -> "Centers":
        """The mean of the vectors that have each label."""
        subgroups, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        shares = csr_array((1 / sizes[groups], (groups, np.arange(len(labels)))))
        return cls(subgroups=subgroups, means=shares @ vectors)

    def nearest(self, vectors: csr_array) -> Ints:
        """For each vector, the subgroup whose center is nearest."""
        return self.subgroups[self._relative_squares(vectors).argmin(axis=1)]

    def distance(self, vectors: csr_array, labels: Ints) -> Floats:
        """From each vector to the center of its subgroup."""
        to_own_center = self._relative_squares(vectors)[self.subgroups == labels[:, None]]
        squared = to_own_center + (vectors**2).sum(axis=1)
        return np.sqrt(squared.clip(0))

    def _relative_squares(self, vectors: csr_array) -> Floats:
        """Vectors by centers: squared distances, less each vector's own square."""
        return (self.means**2).sum(axis=1) - 2 * (vectors @ self.means.T.toarray())


def confidence(
    trees: csr_array, owners: Ints, weights: Floats, labels: Ints, resamples: Sequence[Centers]
) -> Floats:
    """How often a patient stays in their subgroup, over their trees and the resampled cohorts.

    `trees` has a vector for each tree, `owners` its patient and `weights` its probability.
    `labels` is each patient's subgroup, and the result is a share for each patient.
    """
    stays = sum(centers.nearest(trees) == labels[owners] for centers in resamples) / len(resamples)
    return np.bincount(owners, weights * stays) / np.bincount(owners, weights)
