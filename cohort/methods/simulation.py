"""Simulated patients, whose true trees are known."""

import re
from dataclasses import dataclass, replace

import numpy as np

from cohort.model.arrays import Floats, Ints
from cohort.model.errors import UsageError
from cohort.model.tree import NORMAL

FAMILIES = "course, A, B, sparse-KxS or dense-KxS (K clones in S samples, at most 200 each)"

# After the two mixtures of the ClonEvol paper: each clone's variants, then its tenths by sample.
_MIXTURES = {
    "A": "100 2 0 0 0, 80 2 5 0 1, 70 1 0 6 4, 50 5 0 0 0, 40 0 5 0 0, 30 0 0 4 0, 30 0 0 0 5",
    "B": "300 2 1 2 0 2 3, 150 3 0 0 7 0 6, 120 0 2 0 0 3 0, 90 0 0 3 0 0 0, 80 5 0 0 0 0 0, "
    "70 0 0 0 3 0 0, 60 0 0 5 0 0 0, 50 0 7 0 0 0 0, 40 0 0 0 0 5 0, 40 0 0 0 0 0 1",
}
# Parents and mean cluster sizes: a long trunk, a chain, and early branching.
_SHAPES = (
    ((NORMAL, 0, 0), (90, 12, 10)),
    ((NORMAL, 0, 1, 2), (30, 30, 25, 25)),
    ((NORMAL, 0, 0, 1, 2), (14, 30, 30, 22, 22)),
)
VISITS = ("Diagnosis", "Response", "Relapse", "Progression")


@dataclass(frozen=True)
class Simulated:
    parents: Ints
    """Clone 0 is the founder."""
    fractions: Floats
    """Clones by samples."""
    purity: Floats
    clusters: Ints
    """Each variant's clone."""
    alt_reads: Ints
    total_reads: Ints
    days: Ints | None = None
    months: float = 0
    """Until death, or else the end of follow-up."""
    died: bool = False

    @property
    def ccf(self) -> Floats:
        return _subtree_sums(self.parents, self.fractions)


def simulate(family: str, seed: int, number: int) -> Simulated:
    """A family's patient, who is the same however many others are simulated."""
    rng = np.random.default_rng([seed, number])
    if family == "course":
        return _course(rng, number)
    if family in _MIXTURES:
        table = np.array([row.split() for row in _MIXTURES[family].split(",")], dtype=int)
        sizes = np.maximum(table[:, 0] // 5, 10) if number % 2 else table[:, 0]
        fractions, altered = table[:, 1:] / 10, (0.01, 0.1, 0.25)[number % 3]
        parents, purity = _grow(rng, len(sizes)), np.ones(fractions.shape[1])
        return _sequence(rng, parents, fractions, purity, sizes, 100, 0.01, altered)
    match = re.fullmatch(r"(sparse|dense)-([1-9]\d*)x([1-9]\d*)", family)
    if not match or max(int(match[2]), int(match[3])) > 200:
        raise UsageError(f"There is no family {family!r}. Use {FAMILIES}.")
    n_clones, n_samples = int(match[2]), int(match[3])
    concentration = 0.1 if match[1] == "sparse" else 1.0
    fractions = rng.dirichlet(np.full(n_clones, concentration), n_samples).T
    sizes, purity = rng.integers(8, 33, n_clones), rng.uniform(0.4, 1, n_samples)
    return _sequence(rng, _grow(rng, n_clones), fractions, purity, sizes, 200, 0.001)


def _grow(rng: np.random.Generator, n_clones: int) -> Ints:
    """Take the clones in random order after the founder, each under any earlier one."""
    order = np.append(0, 1 + rng.permutation(n_clones - 1))
    parents = np.full(n_clones, NORMAL)
    parents[order[1:]] = order[rng.integers(np.arange(1, n_clones))]
    return parents


def _course(rng: np.random.Generator, number: int) -> Simulated:
    """Four visits of a patient who responds and relapses, with a tree of one of three shapes."""
    parents, mean_sizes = map(np.array, _SHAPES[number % len(_SHAPES)])
    weights = rng.uniform(0.2, 1, (len(parents), len(VISITS)))
    weights *= rng.random(weights.shape) < 0.5
    everyone = np.arange(len(parents))
    weights[everyone, np.array([0, 0, 2, 3, 2])[everyone]] += 1  # each clone peaks at one visit
    weights[0, weights.sum(axis=0) == 0] = 1
    purity = rng.uniform([0.6, 0.03, 0.5, 0.6], [0.95, 0.1, 0.9, 0.95])
    sizes = 1 + rng.poisson(mean_sizes)
    patient = _sequence(rng, parents, weights / weights.sum(axis=0), purity, sizes, 400, 0.001)
    days = np.cumsum(rng.integers([0, 40, 150, 60], [1, 120, 600, 300]))
    months = days[-1] / 30 + rng.exponential(30 / (1 + 2 * (number % len(_SHAPES))))
    return replace(patient, days=days, months=round(min(months, 48.0), 1), died=months < 48)


def _subtree_sums(parents: Ints, fractions: Floats) -> Floats:
    is_child = parents == np.arange(len(parents))[:, None]
    return np.linalg.solve(np.eye(len(parents)) - is_child, fractions).clip(0, 1)


def _sequence(
    rng: np.random.Generator,
    parents: Ints,
    fractions: Floats,
    purity: Floats,
    sizes: Ints,
    depth: float,
    error: float,
    altered: float = 0,
) -> Simulated:
    """Draw reads. A share of the measurements is `altered` by uncorrected copy-number change."""
    clusters = np.repeat(np.arange(len(parents)), sizes)
    vaf = (_subtree_sums(parents, fractions) * purity / 2)[clusters]
    copies = np.where(rng.random(vaf.shape) < altered, rng.uniform(0, 2, vaf.shape), 1)
    vaf = copies * vaf / ((copies - 1) * vaf + 1)
    total_reads = rng.poisson(depth, vaf.shape)
    alt_reads = rng.binomial(total_reads, vaf * (1 - error) + (1 - vaf) * error / 3)
    return Simulated(parents, fractions, purity, clusters, alt_reads, total_reads)
