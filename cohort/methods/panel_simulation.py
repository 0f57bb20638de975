"""Simulated leukemia patients, followed by a gene panel over visits for a marrow sample.

A patient has a few variants, most of them a clone of their own. The leukemia falls with induction
and clears. In most patients it then returns at a low level, with its clones in new proportions.
By turns, patients have lasting clonal hematopoiesis, a germline variant, or loss of the other
allele. The constants define the family.
"""

from dataclasses import dataclass

import numpy as np

from cohort.methods.simulation import Simulated, subtree_sums
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.roles import CLONAL_HEMATOPOIESIS, GERMLINE, TUMOR
from cohort.model.tree import NORMAL

ERROR_RATE = 1e-4
"""The VAF at a site with no tumor."""
_DEPTH = 10_000

_FOUNDERS = ("NPM1_W288fs", "TP53_R248Q", "RUNX1_R204Q", "IDH2_R140Q")
_LATER = (
    *("FLT3_ITD", "NRAS_G12D", "KRAS_G13D", "PTPN11_E76K"),
    *("WT1_R462W", "KIT_D816V", "CEBPA_K313dup", "STAG2_R216X"),
)
_HEMATOPOIESIS, _GERMLINE = "DNMT3A_R882H", "DDX41_D140fs"
_VARIANTS = (2, 8)  # at least, and at most
_OWN_CLONE = 0.8  # the chance that a later variant starts a clone

# Every so many patients, from the one of this number.
_WITH_HEMATOPOIESIS, _WITH_GERMLINE, _WITH_LOST_ALLELE, _STAYS_CLEAR = (
    (3, 0),
    (5, 1),
    (5, 2),
    (4, 3),
)

_VISITS = (6, 10)  # at least, and at most
_DAYS_TO_RESPONSE, _DAYS_BETWEEN = (33, 45), (60, 100)
_DIAGNOSIS_BURDENS = (0.4, 0.9)
_RESPONSE_LOG_BURDENS = (-3, -1.7)
_RETURN_LOG_BURDENS = (-2.5, -2)  # at the first visit of a relapse
_RELAPSE_VISITS = (2, 3)  # at least, and at most
_RELAPSE_FOLDS = (3, 8)  # from one visit to the next
_DIAGNOSIS_CONCENTRATION, _RELAPSE_CONCENTRATION = 2.0, 0.5  # of the clone fractions' Dirichlet
_LASTING_SHARES = (0.2, 0.7)  # of the cells that are not leukemia


@dataclass(frozen=True, kw_only=True)
class PanelPatient(Simulated):
    """`purity` and `fractions` are of the leukemia alone. A germline variant's clone is NORMAL."""

    variants: list[str]
    roles: list[str]
    has_lost_allele: Bools
    """The variants that are on both copies."""


def simulate_panel(seed: int, number: int) -> PanelPatient:
    """Patient `number`, who is the same however many others are simulated."""
    rng = np.random.default_rng([seed, number])

    def is_one(turn: tuple[int, int]) -> bool:
        return number % turn[0] == turn[1]

    has_hematopoiesis, has_germline = is_one(_WITH_HEMATOPOIESIS), is_one(_WITH_GERMLINE)
    n_variants = int(rng.integers(*_VARIANTS, endpoint=True))
    n_later = max(n_variants - has_hematopoiesis - has_germline - 1, 0)
    variants = [str(rng.choice(_FOUNDERS)), *rng.choice(_LATER, n_later, replace=False).tolist()]
    roles = [TUMOR] * len(variants)
    clusters = np.cumsum([0, *(rng.random(n_later) < _OWN_CLONE)])
    parents = np.append(NORMAL, rng.integers(np.arange(1, clusters[-1] + 1)))
    days = _days(rng)
    burden, fractions = _course(rng, len(parents), len(days), not is_one(_STAYS_CLEAR))

    founder = variants[0]
    if has_hematopoiesis:  # an ancestor of the leukemia, with no leukemia cells of its own
        variants, roles = [_HEMATOPOIESIS, *variants], [CLONAL_HEMATOPOIESIS, *roles]
        clusters, parents = np.append(0, clusters + 1), np.append(NORMAL, parents + 1)
        fractions = np.vstack([np.zeros(len(days)), fractions])
    prevalence = subtree_sums(parents, fractions) * burden
    if has_hematopoiesis:
        prevalence[0] += rng.uniform(*_LASTING_SHARES) * (1 - burden)
    carriers = prevalence[clusters]
    if has_germline:
        variants, roles = [*variants, _GERMLINE], [*roles, GERMLINE]
        clusters, carriers = np.append(clusters, NORMAL), np.vstack([carriers, np.ones(len(days))])

    has_lost_allele = (np.array(variants) == founder) & is_one(_WITH_LOST_ALLELE)
    vaf = carriers * np.where(has_lost_allele, 1, 0.5)[:, None]
    total_reads = rng.poisson(_DEPTH, vaf.shape)
    return PanelPatient(
        parents=parents,
        fractions=fractions,
        purity=burden,
        clusters=clusters,
        alt_reads=rng.binomial(total_reads, vaf + (1 - vaf) * ERROR_RATE),
        total_reads=total_reads,
        days=days,
        variants=variants,
        roles=roles,
        has_lost_allele=has_lost_allele,
    )


def _days(rng: np.random.Generator) -> Ints:
    n_visits = rng.integers(*_VISITS, endpoint=True)
    first_gaps = [0, int(rng.integers(*_DAYS_TO_RESPONSE))]
    return np.cumsum(np.append(first_gaps, rng.integers(*_DAYS_BETWEEN, n_visits - 2)))


def _course(
    rng: np.random.Generator, n_clones: int, n_visits: int, relapses: bool
) -> tuple[Floats, Floats]:
    """The burden at each visit, and the clones' fractions of it."""
    burden, fractions = np.zeros(n_visits), np.zeros((n_clones, n_visits))
    burden[:2] = rng.uniform(*_DIAGNOSIS_BURDENS), 10 ** rng.uniform(*_RESPONSE_LOG_BURDENS)
    fractions[:, :2] = rng.dirichlet(np.full(n_clones, _DIAGNOSIS_CONCENTRATION))[:, None]
    if relapses:
        n_last = rng.integers(*_RELAPSE_VISITS, endpoint=True)
        growth = rng.uniform(*_RELAPSE_FOLDS) ** np.arange(n_last)
        burden[-n_last:] = 10 ** rng.uniform(*_RETURN_LOG_BURDENS) * growth
        fractions[:, -n_last:] = rng.dirichlet(np.full(n_clones, _RELAPSE_CONCENTRATION))[:, None]
    return burden, fractions
