"""From candidate trees to their probabilities, and to each edge's support."""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.likelihood import Likelihood
from cohort.methods.ordering.lineage import birth_prior, nearest_kept
from cohort.methods.ordering.search import Candidates, Search
from cohort.model.arrays import Bools, Floats, Ints, distinct_rows

_CONTENDERS = 64  # the most trees that are scored a second time
_CLOSE = 5  # in log probability, to the best tree


@dataclass(frozen=True)
class Ranking:
    parents: Ints
    """Trees by nodes, the best tree first."""
    probability: Floats
    weight: Floats
    """Each tree's part in the support. After a bounded search it stands for unvisited ones too."""

    @classmethod
    def of(cls, parents: Ints, probability: Floats, weight: Floats) -> "Ranking":
        order = np.argsort(-probability, kind="stable")
        return cls(parents[order], probability[order].clip(0, 1), weight[order])

    @property
    def support(self) -> Floats:
        """Clusters by parents: the probability of the trees that have this edge."""
        n_nodes = self.parents.shape[1]
        edges = self.parents[:, :-1] + n_nodes * np.arange(n_nodes - 1)
        weights = np.repeat(self.weight, n_nodes - 1)
        return (
            np.bincount(edges.ravel(), weights, n_nodes * (n_nodes - 1))
            .reshape(-1, n_nodes)
            .clip(0, 1)
        )

    def pruned(self, kept: Bools) -> "Ranking":
        """The distinct trees that are left when only some clusters are kept."""
        stays = np.append(kept, True)
        renumbered = (np.cumsum(stays) - 1)[nearest_kept(self.parents, kept)[:, stays]]
        first, same = distinct_rows(renumbered)
        probability, weight = (
            np.bincount(same, w).astype(float) for w in (self.probability, self.weight)
        )
        return Ranking.of(renumbered[first], probability, weight)


def rank(search: Search, candidates: Candidates, sizes: Ints) -> Ranking:
    """`sizes` is each cluster's variants. The more it has, the likelier it is to be the founder."""
    parents, priors, visits = candidates.parents, candidates.priors, candidates.visits
    if len(parents) == 1:
        return Ranking(parents, np.ones(1), np.ones(1))
    trunk = (sizes * (parents[:, :-1] == len(sizes))).max(axis=1)
    by_prior = search.scores(candidates.trees, priors) + birth_prior(parents) + np.log(trunk)
    score = np.logaddexp.reduce(by_prior, axis=0)
    probability = _normalized(score)

    # The contenders share out their probability again, by the slower and more exact likelihood.
    top = np.argsort(-score, kind="stable")[:_CONTENDERS]
    top = top[score[top] > score[top[0]] - _CLOSE]
    if len(top) > 1:
        likelihood = Likelihood(search.levels, priors[by_prior.max(axis=1).argmax()])
        refined = score[top] + likelihood.correction(parents[top])
        probability[top] = probability[top].sum() * _normalized(refined)
    if visits is None:
        return Ranking.of(parents, probability, probability)

    # The share of visits that the contenders got is their probability among all trees, met or not.
    weight = visits.astype(float)
    weight[top] = max(weight[top].sum(), 1) * probability[top] / probability[top].sum()
    weight /= weight.sum()
    return Ranking.of(
        parents, probability * min(weight[top].sum() / probability[top].sum(), 1), weight
    )


def _normalized(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
