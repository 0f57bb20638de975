"""Clusters that are in every sample and yet are no clone: recurrent artefacts, or germline leaks.

An artefact's level is anything up to the tumor's, in each sample by itself. A clone's must fit the
tree. So each suspect is taken out of the best trees in turn, and the two accounts are weighed.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from cohort.methods.ordering.lineage import all_nodes, birth_prior
from cohort.methods.ordering.sampler import Chains, Score
from cohort.methods.ordering.search import Search
from cohort.model.arrays import Floats

# Tuned on half of the simulated aneuploid tumors, with and without artefacts.
_LOG_ODDS, _FURTHER_LOG_ODDS = -3, -2  # of an artefact beforehand, and again for each further one
_OVERDISPERSION = 0.1  # so that a cluster is not blamed for small errors in the others
_MOST_ARTEFACTS = 3
_MOST_SUSPECTS = 10  # bounds the time; the highest clusters weigh most on the tree
_CHAINS = 8
_BETAS = (1, 2)
_LEAST_TUMOR = 0.01


def artefact_chances(search: Search, suspects: list[int], tumor: Floats, seed: int) -> Floats:
    """For each of the search's clusters. It is 1 for those that should leave the tree.

    `tumor` is the trunk's level in each sample.
    """
    chances = np.zeros(len(search.levels.center))
    if not suspects or len(chances) < 3:
        return chances
    heights = search.levels.center.sum(axis=1)
    suspects = sorted(suspects, key=lambda cluster: -heights[cluster])[:_MOST_SUSPECTS]
    chains, prior = search.first_chains(_CHAINS, seed)
    score = search.score(replace(prior, overdispersion=_OVERDISPERSION), failure_cost=0)
    chains.anneal(score, _BETAS)

    as_artefact = _LOG_ODDS - np.log(tumor.clip(_LEAST_TUMOR)).sum()
    for _ in range(min(_MOST_ARTEFACTS, len(suspects), len(chances) - 2)):
        with_all, without, rests = _best(chains, score), [], []
        for suspect in suspects:
            rest = chains.without(suspect)
            rest.anneal(score, _BETAS[-1:])
            without.append(_best(rest, score) + as_artefact)
            rests.append(rest.without(suspect))
            rest.add(
                suspect, score, _BETAS[-1]
            )  # in case the others have only now found their places
            with_all = max(with_all, _best(rest, score))
        chances[suspects] = softmax([*without, with_all])[:-1].clip(0, 0.99)
        if max(without) <= with_all:
            break
        worst = int(np.argmax(without))
        chances[suspects.pop(worst)] = 1
        chains, as_artefact = rests[worst], as_artefact + _FURTHER_LOG_ODDS
    return chances


def _best(chains: Chains, score: Score) -> float:
    """The log probability of the best tree and its clusters' levels, among trees of any size."""
    is_placed = chains.parents != all_nodes(chains.parents.shape[1] - 1)
    n_placed = is_placed[0].sum()
    is_placed[:, -1] = True
    log_posterior = (score(chains.numbers) * is_placed).sum(axis=1) + birth_prior(chains.parents)
    return float(log_posterior.max() - np.log(np.arange(1, n_placed)).sum())
