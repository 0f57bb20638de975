"""The ordering problem that a choice of clusters and samples poses."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.search import Origin, Search
from cohort.model.arrays import Bools, Ints
from cohort.model.settings import Settings

_CLEAR = 4  # standard errors


@dataclass(frozen=True)
class Problem:
    """Levels are found once for all of a patient's data, so leaving some out changes no others."""

    levels: Levels
    settings: Settings
    founder: int | None
    clusters: Ints
    samples: Ints

    def without(self, clusters: Ints, samples: Ints) -> "Problem":
        """This problem less some clusters and samples, and less the samples then left empty."""
        clusters = np.setdiff1d(self.clusters, clusters)
        samples = np.setdiff1d(self.samples, samples)
        cells = np.ix_(clusters, samples)
        holds_tumor: Bools = self.levels.present[cells].any(axis=0)
        if not holds_tumor.any():  # faint samples are better than none
            noise = np.sqrt(self.levels.variance[cells])
            holds_tumor = (self.levels.center[cells] > _CLEAR * noise).any(axis=0)
        return Problem(self.levels, self.settings, self.founder, clusters, samples[holds_tumor])

    def search(self) -> Search:
        levels = self.levels.of(self.clusters, self.samples)
        founder = (
            None if self.founder is None else int(np.searchsorted(self.clusters, self.founder))
        )
        polyclonal = self.settings.origin == "polyclonal" or (
            self.settings.origin == "auto" and _lacks_founder(levels, founder)
        )
        return Search(levels, Origin(polyclonal, founder), self.settings.sum_p)


def _lacks_founder(levels: Levels, named: int | None) -> bool:
    """Whether the founder is absent from a sample in which another cluster is clearly present."""
    founder = levels.center.sum(axis=1).argmax() if named is None else named
    lead = levels.center - levels.center[founder]
    clear = levels.present & (lead > _CLEAR * np.sqrt(levels.variance + levels.variance[founder]))
    return bool((clear & levels.measured[founder] & ~levels.present[founder]).any())
