"""Slow and obvious second implementations."""

from itertools import permutations, product

import numpy as np
from scipy import stats

from cohort.model.tree import NORMAL


def every_tree(n_clusters):
    """Each rooted forest as a tuple of parents."""
    for parents in product(range(NORMAL, n_clusters), repeat=n_clusters):
        ends = list(range(n_clusters))
        for _ in range(n_clusters):
            ends = [parents[node] if node != NORMAL else node for node in ends]
        if all(end == NORMAL for end in ends):
            yield parents


def passes_sum_rule(parents, levels, polyclonal, sum_p=0.01):
    n_clusters, n_samples = levels.center.shape
    if parents.count(NORMAL) > 1 and not polyclonal:
        return False
    for parent, sample in product(set(parents), range(n_samples)):
        children = [child for child in range(n_clusters) if parents[child] == parent]
        present = [child for child in children if levels.present[child, sample]]
        if parent == NORMAL:
            level = 1 if len(children) > 1 else None
        else:
            level = levels.draws[parent, sample] if levels.measured[parent, sample] else None
        if present and level is not None:
            below = sum(levels.draws[child, sample] for child in present)
            if np.mean(level < below) > 1 - sum_p:
                return False
    return True


def marginal_likelihood(parents, levels, absence):
    """Of a tree with one founder, by summing over a grid of every clone's true fraction.

    The model is that of docs/methods.md under "Ranking", with w = `absence` and f = 0.
    """
    step = 0.001
    grid = np.arange(0, 1.5, step)

    def exponential(mean):
        return np.diff(stats.expon.cdf(grid + step / 2, scale=mean), prepend=0)

    def subtree(node, sample):
        """The chance of each true level of a cluster, times the density of its subtree's data."""
        tumor = levels.center[:, sample].max()
        present = exponential(tumor / max(len(parents) * (1 - absence), 1))
        absent = 0.7 * (grid == 0) + 0.3 * exponential(0.02 * tumor)
        chance = absence * absent + (1 - absence) * present
        for child in np.flatnonzero(np.array(parents) == node):
            chance = np.convolve(chance, subtree(child, sample))[: len(grid)]
        sd = np.sqrt(levels.variance[node, sample] + 0.001**2)
        return chance * stats.norm.pdf(levels.center[node, sample], grid, sd)

    samples = range(levels.center.shape[1])
    return np.prod([subtree(parents.index(NORMAL), sample).sum() for sample in samples])


def birth_orders(parents):
    """The number of orders of the clones in which each follows its parent."""
    return sum(
        all(parents[clone] in (NORMAL, *order[:place]) for place, clone in enumerate(order))
        for order in permutations(range(len(parents)))
    )


def every_shape(n_leaves):
    def insertions(shape, leaf):
        yield (shape, leaf)
        if isinstance(shape, tuple):
            yield from ((left, shape[1]) for left in insertions(shape[0], leaf))
            yield from ((shape[0], right) for right in insertions(shape[1], leaf))

    shapes = [0]
    for leaf in range(1, n_leaves):
        shapes = [grown for shape in shapes for grown in insertions(shape, leaf)]
    return shapes


def least_changes(states):
    """Sankoff's algorithm on every shape. `states` is variants by samples: 0, 1 or NaN."""

    def below(shape):
        """The cost of a subtree and its edge, if the parent has state 0 and if it has state 1."""
        if isinstance(shape, tuple):
            absent, present = np.add(below(shape[0]), below(shape[1]))
        else:
            absent, present = (np.where(states[:, shape] == other, 99, 0) for other in (1, 0))
        return np.minimum(absent, present + 1), np.minimum(absent + 1, present)

    return min(below(shape)[0].sum() for shape in every_shape(states.shape[1]))


def adjusted_rand_index(found, truth):
    """By looking at every pair. An unassigned variant, below 0, is with no other."""
    pairs = np.triu(np.ones((len(found), len(found)), dtype=bool), 1)
    ours, theirs = (
        (labels[:, None] == labels) & (labels >= 0) & pairs for labels in (found, truth)
    )
    chance = ours.sum() * (theirs.sum() / pairs.sum())
    return ((ours & theirs).sum() - chance) / ((ours.sum() + theirs.sum()) / 2 - chance)
