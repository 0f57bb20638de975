"""The ordering problem that a choice of clusters and samples poses."""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.search import Origin, Search
from cohort.model.arrays import Bools, Ints
from cohort.model.settings import Settings

_CLEAR_Z = 4  # standard errors, which chance exceeds about 3 times in 100,000


@dataclass(frozen=True)
class Problem:
    """Levels are found once for all of a patient's data, so leaving some out changes no others."""

    levels: Levels
    settings: Settings
    founder: int | None
    """The cluster that the user named, if any."""
    clusters: Ints
    samples: Ints
    """Those in use, as ascending indexes into `levels`."""

    def without(self, clusters: Ints, samples: Ints) -> "Problem":
        """This problem less some clusters and samples, and less the samples then left empty."""
        clusters = np.setdiff1d(self.clusters, clusters)
        samples = np.setdiff1d(self.samples, samples)
        cells = np.ix_(clusters, samples)
        holds_tumor: Bools = self.levels.present[cells].any(axis=0)
        if not holds_tumor.any():  # faint samples are better than none
            standard_error = np.sqrt(self.levels.variance[cells])
            holds_tumor = (self.levels.center[cells] > _CLEAR_Z * standard_error).any(axis=0)
        return replace(self, clusters=clusters, samples=samples[holds_tumor])

    def search(self) -> Search:
        """A search over the clusters and samples in use, which it numbers from 0."""
        levels = self.levels.of(self.clusters, self.samples)
        founder = None
        if self.founder is not None:
            founder = int(np.searchsorted(self.clusters, self.founder))
        polyclonal = self.settings.origin == "polyclonal" or (
            self.settings.origin == "auto" and _lacks_founder(levels, founder)
        )
        return Search(levels, Origin(polyclonal=polyclonal, founder=founder), self.settings.sum_p)


def _lacks_founder(levels: Levels, named: int | None) -> bool:
    """Whether the founder is absent from a sample in which another cluster is clearly present."""
    founder = levels.center.sum(axis=1).argmax() if named is None else named
    lead = levels.center - levels.center[founder]
    standard_error = np.sqrt(levels.variance + levels.variance[founder])
    is_clearly_above = levels.present & (lead > _CLEAR_Z * standard_error)
    founder_is_absent = levels.measured[founder] & ~levels.present[founder]
    return bool((is_clearly_above & founder_is_absent).any())
