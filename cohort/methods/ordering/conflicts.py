"""When no tree passes the sum rule: where the best one breaks it, and what to leave out."""

from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np

from cohort.methods.ordering.lineage import child_mask, nearest_kept
from cohort.methods.ordering.problem import Problem
from cohort.methods.ordering.search import Search
from cohort.model.arrays import Ints

_EFFORT = 12_000  # exclusions tried, times the square of the number of clusters


@dataclass(frozen=True)
class Conflict:
    """In one sample, children that are together above their parent. Indexes are the search's."""

    sample: int
    parent: int
    children: list[int]
    excess: float
    """As a share of the tumor."""
    p_negative: float
    reversed_in: int | None
    """For a lone child, a sample in which it is clearly the lower: the two clusters cross."""


def conflicts(tree: Ints, search: Search) -> list[Conflict]:
    """The largest first."""
    levels, members = search.levels, child_mask(tree)
    level = np.vstack([levels.center, np.ones_like(levels.center[0])])
    tumor = np.maximum(levels.center[members[-1]].sum(axis=0), levels.center.max(axis=0))
    p_negative, found = search.rule.p_negative(members), []
    for parent, sample in np.argwhere(p_negative > search.rule.limit).tolist():
        children = np.flatnonzero(members[parent] & levels.present[:, sample])
        excess = (level[children, sample].sum() - level[parent, sample]) / tumor[sample]
        reversed_in = _reversal(parent, children[0], search) if len(children) == 1 else None
        found.append(
            Conflict(
                sample, parent, children.tolist(), excess, p_negative[parent, sample], reversed_in
            )
        )
    return sorted(found, key=lambda conflict: -conflict.excess)


def _reversal(parent: int, child: int, search: Search) -> int | None:
    level = search.levels.center
    if parent == len(level):
        return None
    swapped = np.zeros((len(level) + 1, len(level)), dtype=bool)
    swapped[child, parent] = True
    fails = search.rule.p_negative(swapped)[child] > search.rule.limit
    return int(((level[parent] - level[child]) * fails).argmax()) if fails.any() else None


def smallest_exclusion(
    problem: Problem, search: Search, tree: Ints, sizes: Ints
) -> tuple[Ints, Ints]:
    """The fewest clusters and samples without which some tree passes, as the problem's numbers.

    Smaller exclusions than one that mends this very tree are tried in turn, within a fixed effort:
    first those that the conflicts name, and of those first the ones that lose the least data.
    """
    n_clusters, n_samples = search.levels.center.shape
    found = conflicts(tree, search)
    # Items number the clusters, and then the samples.
    loss = np.append(sizes / sizes.sum(), np.full(n_samples, 1 / n_samples))
    samples = sorted({n_clusters + conflict.sample for conflict in found})
    mending = [_mend(tree, search, sizes), *([samples] if len(samples) < n_samples else [])]
    best = min(mending, key=lambda items: (len(items), loss[items].sum()))

    named = {
        *samples,
        *(node for c in found for node in (*c.children, c.parent) if node < n_clusters),
    }
    items = sorted(range(len(loss)), key=lambda item: (item not in named, loss[item]))
    items = [item for item in items if item != search.origin.founder]
    smaller = (combinations(items, size) for size in range(1, len(best)))

    def split(items: Ints) -> tuple[Ints, Ints]:
        return problem.clusters[items[items < n_clusters]], problem.samples[
            items[items >= n_clusters] - n_clusters
        ]

    for trial in islice(chain.from_iterable(smaller), _EFFORT // n_clusters**2):
        rest = problem.without(*split(np.array(trial)))
        if len(rest.samples) and (passing := rest.search().passing_trees()) and len(passing[0]):
            return split(np.array(trial))
    return split(np.array(best, dtype=int))


def _mend(tree: Ints, search: Search, sizes: Ints) -> list[int]:
    """Clusters whose removal lets the rest of this tree pass: the smallest of each conflict."""
    kept, normal = np.ones(len(sizes), dtype=bool), len(sizes)
    while True:
        parents = nearest_kept(tree[None], kept)[0]
        members = child_mask(parents) & kept
        p_negative = search.rule.p_negative(members)
        failing = np.flatnonzero((p_negative > search.rule.limit).any(axis=1))
        if not len(failing):
            return np.flatnonzero(~kept).tolist()
        for parent in failing:
            suspects = members[parent] & search.levels.present[:, p_negative[parent].argmax()]
            if parent != normal and parents[parent] != normal:
                suspects[parent] = True
            if search.origin.founder is not None:
                suspects[search.origin.founder] = False
            if kept[suspects].all():
                kept[np.where(suspects, sizes, np.inf).argmin()] = False
