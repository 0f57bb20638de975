"""From candidate trees to their probabilities, and to each edge's support.

A tree's score is its likelihood, summed over the priors on clone fractions, times its own prior:
the share of birth orders that it allows, times its founder's number of variants.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.ordering.likelihood import Likelihood
from cohort.methods.ordering.lineage import all_nodes, birth_prior, nearest_kept
from cohort.methods.ordering.search import Candidates, Search
from cohort.model.arrays import Bools, Floats, Ints, distinct_rows
from cohort.model.tree import NORMAL

_CONTENDERS = 64  # the most trees that are scored a second time
_CONTENDER_LOG_ODDS = 5  # a contender is within a factor of about 150 of the best tree


@dataclass(frozen=True)
class Ranking:
    parents: Ints
    """Trees by nodes, the best tree first."""
    probability: Floats
    weight: Floats
    """Each tree's part in the support. After a bounded search it stands for unvisited ones too."""

    @classmethod
    def of(cls, parents: Ints, probability: Floats, weight: Floats) -> "Ranking":
        """From trees in any order."""
        order = np.argsort(-probability, kind="stable")
        return cls(
            parents=parents[order], probability=probability[order].clip(0, 1), weight=weight[order]
        )

    @property
    def support(self) -> Floats:
        """Clusters by parents: the probability of the trees that have this edge."""
        n_nodes = self.parents.shape[1]
        n_clusters = n_nodes - 1
        flat_edges = n_nodes * np.arange(n_clusters) + self.parents[:, :-1] % n_nodes
        weights = np.repeat(self.weight, n_clusters)
        totals = np.bincount(flat_edges.ravel(), weights, minlength=n_clusters * n_nodes)
        return totals.reshape(-1, n_nodes).clip(0, 1)

    def pruned(self, kept: Bools) -> "Ranking":
        """The distinct trees that are left when only some clusters are kept."""
        stays = np.append(kept, True)
        new_number = all_nodes(int(kept.sum()))[np.cumsum(stays) - 1]
        parents = new_number[nearest_kept(self.parents, kept)[:, stays]]
        first, same = distinct_rows(parents)
        probability = np.bincount(same, self.probability).astype(float)
        weight = np.bincount(same, self.weight).astype(float)
        return Ranking.of(parents[first], probability, weight)


def rank(search: Search, candidates: Candidates, sizes: Ints) -> Ranking:
    """The `candidates` of a `search`, by their probability given that one of them is true.

    `sizes` is each cluster's variants. The more it has, the likelier it is to be the founder.
    """
    parents, priors = candidates.trees.parents, candidates.priors
    if len(parents) == 1:
        return Ranking(parents=parents, probability=np.ones(1), weight=np.ones(1))
    founder_size = (sizes * (parents[:, :-1] == NORMAL)).max(axis=1)
    log_likelihood = search.scores(candidates.trees.families, priors)
    score_by_prior = log_likelihood + birth_prior(parents) + np.log(founder_size)
    score = np.logaddexp.reduce(score_by_prior, axis=0)
    probability = _normalized(score)

    # The contenders share out their probability again, by the slower and more exact likelihood.
    contenders = np.argsort(-score, kind="stable")[:_CONTENDERS]
    contenders = contenders[score[contenders] > score.max() - _CONTENDER_LOG_ODDS]
    if len(contenders) > 1:
        best_prior = priors[score_by_prior.max(axis=1).argmax()]
        correction = Likelihood(search.levels, best_prior).correction(parents[contenders])
        shares = _normalized(score[contenders] + correction)
        probability[contenders] = probability[contenders].sum() * shares

    if candidates.visits is None:
        return Ranking.of(parents, probability, weight=probability)
    return _weighed_by_visits(parents, probability, candidates.visits, contenders)


def _weighed_by_visits(
    parents: Ints, probability: Floats, visits: Ints, contenders: Ints
) -> Ranking:
    """After a bounded search, when `probability` is only among the trees that were met.

    The share of visits that the contenders got is their probability among all trees, met or not.
    """
    weight = visits.astype(float)
    their_visits = max(weight[contenders].sum(), 1)
    their_probability = probability[contenders].sum()
    weight[contenders] = their_visits * probability[contenders] / their_probability
    weight /= weight.sum()
    discount = min(weight[contenders].sum() / their_probability, 1)
    return Ranking.of(parents, probability * discount, weight)


def _normalized(scores: Floats) -> Floats:
    """Probabilities in proportion to the exponentials of `scores`."""
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
