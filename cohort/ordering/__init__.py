"""Clone ordering: from a patient's clusters to ranked clone trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohort.arrays import Bools, Ints
from cohort.errors import CohortError
from cohort.ordering.fractions import Fractions, clone_fractions
from cohort.ordering.levels import Levels, cluster_levels
from cohort.ordering.ranking import rank
from cohort.ordering.search import Origin, Search
from cohort.reads import Reads
from cohort.settings import Settings
from cohort.trees import NORMAL, Tree

MAX_CLUSTERS = 200


class NothingToOrderError(CohortError):
    """The patient has no clonal tree, and that is no failure."""


@dataclass(frozen=True)
class RankedTree:
    tree: Tree
    probability: float
    support: tuple[float, ...]


@dataclass(frozen=True)
class Ordering:
    trees: list[RankedTree]
    """The best first. Either all pass the sum rule, or none does."""
    n_passing: int
    is_exact: bool
    polyclonal: bool
    samples: list[str]
    """The samples that hold tumor. The arrays below have a column for each."""
    measured: Bools
    fractions: Fractions


def order_clones(
    reads: Reads,
    clusters: Ints,
    names: Sequence[str],
    sample_names: Sequence[str],
    settings: Settings,
) -> Ordering:
    """`clusters` gives each variant's index in `names`."""
    if len(names) > MAX_CLUSTERS:
        raise CohortError(f"{len(names)} clusters is past the limit of {MAX_CLUSTERS}")
    levels = cluster_levels(reads, clusters, settings)
    samples = np.flatnonzero(levels.present.any(axis=0))
    if not len(samples):
        raise NothingToOrderError(f"no cluster reaches a VAF of {settings.min_cluster_vaf:g}")
    levels = levels.of_samples(samples)
    search = Search(levels, Origin(_is_polyclonal(levels)), settings.sum_p)
    candidates = search.run(settings.seed)
    ranking = rank(search, candidates)

    lengths, nodes = tuple(np.bincount(clusters).tolist()), np.arange(len(names))
    trees = [
        RankedTree(
            Tree(tuple(names), tuple(np.where(row == len(names), NORMAL, row).tolist()), lengths),
            probability,
            tuple(ranking.support[nodes, row].tolist()),
        )
        for row, probability in zip(
            ranking.parents[: settings.max_trees, :-1], ranking.probability, strict=False
        )
    ]
    return Ordering(
        trees,
        len(ranking.parents) if candidates.passing else 0,
        candidates.visits is None,
        search.origin.polyclonal,
        [sample_names[sample] for sample in samples.tolist()],
        levels.measured,
        clone_fractions(ranking.parents[0], levels, search.rule, settings.alpha),
    )


def _is_polyclonal(levels: Levels) -> bool:
    """Whether the largest cluster is absent from a sample in which another is clearly present."""
    founder = levels.center.sum(axis=1).argmax()
    lead = levels.center - levels.center[founder]
    clear = levels.present & (lead > 4 * np.sqrt(levels.variance + levels.variance[founder]))
    return bool((clear & levels.measured[founder] & ~levels.present[founder]).any())
