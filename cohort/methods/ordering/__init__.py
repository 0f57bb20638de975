"""Clone ordering: from a patient's clusters to ranked clone trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.conflicts import Conflict, conflicts, smallest_exclusion
from cohort.methods.ordering.fractions import Fractions, clone_fractions
from cohort.methods.ordering.levels import cluster_levels
from cohort.methods.ordering.problem import Problem
from cohort.methods.ordering.ranking import Ranking, rank
from cohort.methods.ordering.seeding import seeding_clones
from cohort.model.arrays import Bools, Ints
from cohort.model.errors import CohortError
from cohort.model.reads import Reads
from cohort.model.settings import Settings
from cohort.model.tree import NORMAL, Tree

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
    """Arrays and conflicts number the clones as the trees do, and the samples as `samples` does."""

    trees: list[RankedTree]
    """The best first. Either all pass the sum rule, or none does."""
    pruned: list[RankedTree]
    n_passing: int
    is_exact: bool
    polyclonal: bool
    samples: list[str]
    """Those that hold tumor."""
    measured: Bools
    present: Bools
    fractions: Fractions
    seeds: Bools
    """Targets by clones by sources."""
    conflicts: list[Conflict]
    resolving_clusters: list[str]
    resolving_samples: list[str]
    """If no tree passes: the smallest exclusion with which one does."""


def order_clones(
    reads: Reads, clusters: Ints, names: Sequence[str], samples: Sequence[str], settings: Settings
) -> Ordering:
    """`clusters` gives each variant's index in `names`."""
    problem = _pose(reads, clusters, names, samples, settings)
    search = problem.search()
    candidates = search.run(settings.seed)
    labels, sample_names = np.array(names, dtype=object), np.array(samples, dtype=object)
    clones, sizes = labels[problem.clusters], np.bincount(clusters)[problem.clusters]
    ranking = rank(search, candidates, sizes)
    levels, best = search.levels, ranking.parents[0]

    found, resolving = [], (problem.clusters[:0], problem.samples[:0])
    if not candidates.passing:
        found, resolving = conflicts(best, search), smallest_exclusion(problem, search, best, sizes)
    shared = (levels.present.sum(axis=1) > 1) | (best[:-1] == len(clones))
    return Ordering(
        _trees(ranking, clones, sizes, settings.max_trees),
        _trees(ranking.pruned(shared), clones[shared], sizes[shared], settings.max_trees),
        len(ranking.parents) if candidates.passing else 0,
        candidates.visits is None,
        search.origin.polyclonal,
        sample_names[problem.samples].tolist(),
        levels.measured,
        levels.present,
        clone_fractions(best, levels, search.rule, settings.alpha),
        seeding_clones(best, levels, settings.alpha),
        found,
        labels[resolving[0]].tolist(),
        sample_names[resolving[1]].tolist(),
    )


def _pose(
    reads: Reads, clusters: Ints, names: Sequence[str], samples: Sequence[str], settings: Settings
) -> Problem:
    if len(names) > MAX_CLUSTERS:
        raise CohortError(f"{len(names)} clusters is past the limit of {MAX_CLUSTERS}")
    if settings.founder and settings.founder not in set(names) - set(settings.exclude_clusters):
        raise CohortError(f"the founder is set to {settings.founder}, which is no cluster in use")
    everything = Problem(
        cluster_levels(reads, clusters, settings),
        settings,
        names.index(settings.founder) if settings.founder else None,
        np.arange(len(names)),
        np.arange(len(samples)),
    )
    is_small = np.bincount(clusters) < settings.min_cluster_size
    is_small &= [name != settings.founder for name in names]
    problem = everything.without(
        np.flatnonzero(is_small | [name in settings.exclude_clusters for name in names]),
        np.flatnonzero([name in settings.exclude_samples for name in samples]),
    )
    if not len(problem.clusters):
        raise NothingToOrderError("exclude_clusters and min_cluster_size leave no cluster")
    if not len(problem.samples):
        raise NothingToOrderError("no cluster in use rises above the background in any sample")
    return problem


def _trees(ranking: Ranking, names: np.ndarray, sizes: Ints, most: int) -> list[RankedTree]:
    parents = ranking.parents[:most, :-1]
    support = ranking.support[np.arange(len(names)), parents].tolist()
    parents = np.where(parents == len(names), NORMAL, parents)
    return [
        RankedTree(Tree(tuple(names), tuple(row), tuple(sizes.tolist())), probability, tuple(edges))
        for row, probability, edges in zip(
            parents.tolist(), ranking.probability.tolist(), support, strict=False
        )
    ]
