"""From candidate trees to their probabilities, and to each edge's support."""

from dataclasses import dataclass

import numpy as np

from cohort.arrays import Floats, Ints
from cohort.ordering.likelihood import Likelihood
from cohort.ordering.lineage import birth_prior
from cohort.ordering.search import Candidates, Search

_CONTENDERS = 64  # the most trees that are scored a second time
_CLOSE = 5  # in log probability, to the best tree or the best prior


@dataclass(frozen=True)
class Ranking:
    parents: Ints
    """Trees by nodes, the best tree first."""
    probability: Floats
    support: Floats
    """Clusters by parents: the probability of the trees that have this edge."""


def rank(search: Search, candidates: Candidates) -> Ranking:
    parents, priors = candidates.parents, candidates.priors
    if len(parents) == 1:
        return _ranking(parents, np.ones(1), np.ones(1))
    by_prior = np.stack([search.scores(candidates.trees, prior) for prior in priors])
    by_prior += birth_prior(parents)
    score = np.logaddexp.reduce(by_prior, axis=0)
    weight = _normalized(score) if candidates.visits is None else candidates.visits.astype(float)

    # The contenders share out their weight again, by the slower and more exact likelihood.
    top = np.argsort(-score, kind="stable")[:_CONTENDERS]
    top = top[score[top] > score[top[0]] - _CLOSE]
    if len(top) > 1:
        refined = [
            scores[top] + Likelihood(search.levels, prior).correction(parents[top])
            for prior, scores in zip(priors, by_prior, strict=True)
            if scores.max() > by_prior.max() - _CLOSE
        ]
        shares = _normalized(np.logaddexp.reduce(refined, axis=0))
    else:
        shares = np.ones(1)
    mass = weight[top].sum() or 1  # peaks that the chains climbed to but never met
    weight[top] = mass * shares
    weight /= weight.sum()
    if candidates.visits is None:
        return _ranking(parents, weight, weight)
    # One visit says little about one tree, so the other trees take their place from their score.
    least = weight[top].min() * np.exp(np.minimum(score - score[top].min(), 0))
    probability = least * min(1, np.delete(weight, top).sum() / (np.delete(least, top).sum() or 1))
    probability[top] = weight[top]
    return _ranking(parents, probability, weight)


def _normalized(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def _ranking(parents: Ints, probability: Floats, weight: Floats) -> Ranking:
    n_nodes = parents.shape[1]
    support = np.stack([np.bincount(column, weight, n_nodes) for column in parents.T[:-1]])
    order = np.argsort(-probability, kind="stable")
    return Ranking(parents[order], probability[order], support.clip(0, 1))
