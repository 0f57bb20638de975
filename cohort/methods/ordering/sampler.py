"""The bounded search: many Markov chains over trees, advanced together."""

from collections.abc import Callable

import numpy as np

from cohort.methods.ordering.families import Families
from cohort.methods.ordering.lineage import birth_prior, lineages, subtree_sizes
from cohort.model.arrays import Bools, Floats, Ints

Score = Callable[[Ints], Floats]
"""The log likelihood of families, by their numbers."""

_UNLIKELY = 4  # in log probability
_REST = 4  # sweeps


class Chains:
    """A tree for each chain, as `parents` and as family numbers in `trees`.

    The chains' distribution is the families' likelihood times the birth prior, to the power `beta`.
    A node that is not yet placed is its own parent, so the first sweep builds the trees.
    """

    def __init__(
        self, families: Families, plausible: Bools, order: Ints, n_chains: int, seed: int
    ) -> None:
        """`plausible` is parents by clusters: the edges worth trying."""
        self._families, self._toggled, self._order = families, families.toggled, order
        self._plausible = np.pad(plausible, ((0, 0), (0, 1)))
        self._rng = np.random.default_rng(seed)
        self._rows, self._normal = np.arange(n_chains), len(order)
        self.parents: Ints = np.tile(np.arange(len(order) + 1), (n_chains, 1))
        self._rests = np.zeros(len(order), dtype=int)
        self.trees: Ints = self.parents.copy()

    def sweep(self, score: Score, beta: float = 1) -> None:
        """Move each node in turn. One that had no real choice in any chain rests for a while."""
        self._rests -= 1
        for node in self._order[self._rests[self._order] <= 0]:
            if self._families.is_crowded():
                self._families.forget()
                self.trees = self._families.of(self.parents)
            self._rests[node] = 0 if self._move(node, score, beta) else _REST

    def anneal(self, score: Score, betas: Floats) -> None:
        """Sweep at each beta in turn. Between sweeps, better chains take the place of worse."""
        for beta, rise in zip(betas, np.diff(betas, append=betas[-1]), strict=True):
            self.sweep(score, beta)
            merit = rise * (score(self.trees).sum(axis=1) + birth_prior(self.parents))
            bounds = np.cumsum(np.exp(merit - merit.max()))
            teeth = (self._rows + self._rng.random()) / len(self._rows) * bounds[-1]
            kept = np.searchsorted(bounds, teeth)
            self.parents, self.trees = self.parents[kept], self.trees[kept]

    def settle(self, score: Score, most: int) -> None:
        """Anneal for as long as the chains still climb by more than chance would move them."""
        for _ in range(most):
            before = score(self.trees).sum(axis=1).mean()
            self.anneal(score, np.array([0.7, 1]))
            if score(self.trees).sum(axis=1).mean() < before + len(self._order):
                break

    def _move(self, node: int, score: Score, beta: float) -> bool:
        """A Gibbs step: lift a node out, and put it back under any parent or above any child.

        Returns whether the node moved, or had some chance to.
        """
        was = self.trees.copy()
        old_parent, old_child = self._lift(node)
        trees, parents = self.trees, self.parents
        lines = lineages(parents)
        placed = lines[-1] % parents.shape[1] == self._normal
        under = placed & self._plausible[:, node]
        above = placed & self._plausible[node] & self._plausible[parents, node]
        under[self._rows, old_parent], above[self._rows, old_child] = True, True
        above[:, -1] = False

        # The options under a parent come first, then those above a child.
        (chain, parent), (adopter, child) = np.nonzero(under), np.nonzero(above)
        adopting = slice(len(chain), None)
        chain, parent = np.append(chain, adopter), np.append(parent, parents[adopter, child])
        before, own = trees[chain, parent], trees[chain, node]
        after = before.copy()
        after[adopting], own[adopting] = self._toggled(np.stack([before, own])[:, adopting], child)
        after = self._toggled(after, node)
        scores = score(np.stack([after, own, before]))

        sizes = subtree_sizes(lines)
        size, n_choices = sizes[chain, node], (parents == node).sum(axis=1)[chain]
        size[adopting] += sizes[adopter, child]
        n_choices[adopting] += 1  # that `_lift` would have, on the way back
        swelling = np.log1p(sizes[:, [node]] / sizes)
        swelling[:, -1] = 0
        prior = -np.log(size) - swelling.ravel()[lines[:, chain, parent]].sum(axis=0)
        weight = beta * (scores[0] + scores[1] - scores[2] + prior) - np.log(n_choices)

        ranked = np.lexsort((weight + self._rng.gumbel(size=len(weight)), chain))
        pick = ranked[np.cumsum(np.bincount(chain)) - 1]
        trees[self._rows, parent[pick]], trees[:, node] = after[pick], own[pick]
        parents[:, node] = parent[pick]
        adopted = pick[pick >= adopting.start] - adopting.start
        parents[adopter[adopted], child[adopted]] = node
        n_likely = np.count_nonzero(weight > weight[pick][chain] - _UNLIKELY)
        return bool(n_likely > len(pick) or (was != trees).any())

    def _lift(self, node: int) -> tuple[Ints, Ints]:
        """Detach a node with its subtrees, but for at most one child, which takes its place.

        Returns the node's parent, and that child or the normal cell.
        """
        trees, parents = self.trees, self.parents
        if parents[0, node] == node:
            return (np.full(len(parents), self._normal),) * 2
        parent = parents[:, node].copy()
        lots = self._rng.random(parents.shape)
        lots[:, :-1] *= parents[:, :-1] == node
        child = lots.argmax(axis=1)
        trees[self._rows, parent] = self._toggled(trees[self._rows, parent], node)
        parents[:, node] = node
        chain = np.flatnonzero(child != self._normal)
        for family in (node, parent[chain]):
            trees[chain, family] = self._toggled(trees[chain, family], child[chain])
        parents[chain, child[chain]] = parent[chain]
        return parent, child
