"""Find a patient's candidate trees, exactly where that is quick and by sampling where it is not."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.exact import all_trees
from cohort.methods.ordering.families import Families
from cohort.methods.ordering.levels import Levels
from cohort.methods.ordering.likelihood import Likelihood, Prior, priors
from cohort.methods.ordering.sampler import Chains, Score
from cohort.methods.ordering.sum_rule import SumRule
from cohort.model.arrays import Bools, Floats, Ints, distinct_rows

EXACT_LIMIT = 20_000
"""The most partial trees that the exact search holds."""

_CHAINS = 16
_SWEEPS = 6  # after annealing
_UNLAWFUL = -1e9
_FAILURE_COST = 10  # steers the chains to trees that pass
_PLAUSIBLE_COST = 15  # beyond that of a cluster's best parent


@dataclass(frozen=True)
class Origin:
    """What may arise from normal cells."""

    polyclonal: bool
    founder: int | None = None

    def allows(self, parents: Ints, members: Bools) -> Bools:
        is_normal = parents == members.shape[1]
        allowed = ~is_normal | self.polyclonal | (members.sum(axis=1) <= 1)
        return (
            allowed if self.founder is None else allowed & (is_normal | ~members[:, self.founder])
        )


@dataclass(frozen=True)
class Candidates:
    """Distinct trees, as parents and as family numbers. Either all of them pass, or none does."""

    parents: Ints
    trees: Ints
    passing: bool
    priors: list[Prior]
    visits: Ints | None = None
    """How often the chains met each tree. None after an exact search."""


class Search:
    def __init__(self, levels: Levels, origin: Origin, sum_p: float) -> None:
        self.levels, self.origin, self.rule = levels, origin, SumRule.on(levels, sum_p)
        self.families = Families(len(levels.center))
        self._passes = self.families.remembering(self._judge)

    def _judge(self, parents: Ints, members: Bools) -> Bools:
        return self.origin.allows(parents, members) & self.rule.passes(parents, members)

    def passing_trees(self) -> tuple[Ints, Ints] | None:
        """All of them, or None if there are too many to list."""
        return all_trees(self.families, self._passes, EXACT_LIMIT)

    def run(self, seed: int) -> Candidates:
        options = priors(self.levels)
        found = self.passing_trees()
        if found is None:
            return self._sample(options, _FAILURE_COST, seed)
        if len(found[0]):
            return Candidates(*found, True, options)
        found = self._nearest_trees(Likelihood(self.levels, options[0]))
        return (
            self._sample(options, 0, seed) if found is None else Candidates(*found, False, options)
        )

    def _nearest_trees(self, likelihood: Likelihood) -> tuple[Ints, Ints] | None:
        """When none passes: the trees whose worst excess is within twice the least there is."""
        worst = self.families.remembering(
            lambda parents, members: np.where(
                self.origin.allows(parents, members),
                likelihood.excess(parents, members).max(axis=1),
                np.inf,
            )
        )

        def within(limit: float) -> tuple[Ints, Ints] | None:
            return all_trees(self.families, lambda families: worst(families) <= limit, EXACT_LIMIT)

        limit = 3.0
        while (found := within(limit)) is not None and not len(found[0]):
            limit *= 1.5
        return found and within(2 * limit)

    def _sample(self, options: list[Prior], failure_cost: float, seed: int) -> Candidates:
        order = np.argsort(-self.levels.center.sum(axis=1), kind="stable")
        if self.origin.founder is not None:
            order = np.append(self.origin.founder, order[order != self.origin.founder])
        chains = Chains(self.families, self._plausible(options[0]), order, _CHAINS, seed)

        chains.anneal(self._score(options[0], 0), np.array([0.5, 1]))
        prior = options[self.scores(chains.trees, options).mean(axis=1).argmax()]
        score = self._score(prior, failure_cost)
        chains.settle(score, _SWEEPS)
        met = []
        for beta in [1] * _SWEEPS + [4, 100]:  # the last sweeps climb to the nearest peaks
            chains.sweep(score, beta)
            met.append(chains.parents.copy())
        first, same = distinct_rows(np.concatenate(met))
        parents = np.concatenate(met)[first]
        visits = np.bincount(same[: _SWEEPS * _CHAINS], minlength=len(first))
        trees = self.families.of(parents)
        passes = self._passes(trees).all(axis=1)
        kept = passes | ~passes.any()
        return Candidates(parents[kept], trees[kept], bool(passes.any()), [prior], visits[kept])

    def _plausible(self, prior: Prior) -> Bools:
        pairs = self.families.pairs()
        parents = self.families.parents[pairs.ravel()]
        members = self.families.members[pairs.ravel()]
        excess = Likelihood(self.levels, prior).excess(parents, members)
        cost = (np.maximum(excess - 1, 0) ** 2 / 2).sum(axis=1).reshape(pairs.shape)
        np.fill_diagonal(cost, np.inf)
        allowed = self.origin.allows(parents, members).reshape(pairs.shape)
        return allowed & (cost <= 2 * cost[:-1].min(axis=0) + _PLAUSIBLE_COST)

    def _score(self, prior: Prior, failure_cost: float) -> Score:
        likelihood = Likelihood(self.levels, prior)

        def judge(parents: Ints, members: Bools) -> Floats:
            score = likelihood.of_families(parents, members)
            if failure_cost:
                score -= failure_cost * ~self._judge(parents, members)
            return np.where(self.origin.allows(parents, members), score, _UNLAWFUL)

        return self.families.remembering(judge)

    def scores(self, trees: Ints, options: list[Prior]) -> Floats:
        """Priors by trees: the log likelihood, plus the log of that prior's weight."""
        used, places = np.unique(trees, return_inverse=True)
        families = self.families.parents[used], self.families.members[used]
        return np.stack(
            [
                Likelihood(self.levels, prior).of_families(*families)[places].sum(axis=1)
                + prior.log_weight
                for prior in options
            ]
        )
