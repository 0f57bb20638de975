"""Tests of whether subgroups differ in something. Each takes the patients who have a value."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import gammaln

from cohort.model.arrays import Bools, Floats, Ints

_LEAST_EXPECTED = 5  # below which a chi-squared approximation gives p-values that are too small
_DRAWS = 19_999


@dataclass(frozen=True)
class Test:
    name: str
    statistic: float | None
    p: float


def of_numbers(groups: Ints, values: Floats) -> Test:
    result = stats.kruskal(*(values[groups == group] for group in np.unique(groups)))
    return Test("Kruskal-Wallis", result.statistic, result.pvalue)


def of_counts(table: Ints) -> Test:
    """`table` is subgroups by categories, with no empty row or column."""
    if table.shape == (2, 2):
        return Test("Fisher", None, stats.fisher_exact(table).pvalue)
    if stats.contingency.expected_freq(table).min() >= _LEAST_EXPECTED:
        result = stats.chi2_contingency(table)
        return Test("chi-squared", result.statistic, result.pvalue)
    # Fisher's test by the log of each table's chance, since the chance itself underflows.
    tables = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
    drawn = stats.monte_carlo_test(
        table.ravel(),
        lambda size: tables.rvs(size[0]).reshape(size),
        lambda cells, axis: gammaln(cells + 1).sum(axis),
        n_resamples=_DRAWS,
        alternative="greater",
    )
    return Test("Fisher, simulated", None, drawn.pvalue)


def of_survival(groups: Ints, months: Floats, died: Bools) -> Test:
    from statsmodels.duration.survfunc import survdiff

    times, at, leaving = np.unique(months, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(at, died, len(times)) / leaving[::-1].cumsum()[::-1])[at]
    kinds = np.unique(groups)
    statistic = None
    with suppress(np.linalg.LinAlgError):  # as when a subgroup is never at risk at an event
        statistic, _ = survdiff(months, died.astype(int), groups)
        if min(hazard[groups == group].sum() for group in kinds) >= _LEAST_EXPECTED:
            return Test("log-rank", statistic, stats.chi2.sf(statistic, len(kinds) - 1))
    shares = (groups == kinds[:, None]) / np.sqrt(
        (groups == kinds[:, None]).sum(axis=1, keepdims=True)
    )
    permuted = stats.permutation_test(
        [died - hazard],
        lambda scores, axis: ((scores @ shares.T) ** 2).sum(axis),
        permutation_type="pairings",
        n_resamples=_DRAWS,
        batch=1 + 1_000_000 // len(groups),
        alternative="greater",
        rng=0,
    )
    return Test("log-rank, permuted", statistic, permuted.pvalue)


def adjusted(p_values: Sequence[float]) -> Floats:
    """Holm's, which bounds the chance of any false finding even beside true ones."""
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1]


def survival_curve(months: Floats, died: Bools) -> tuple[Floats, Floats]:
    """Kaplan and Meier's: each time, and the share who survive it."""
    curve = stats.ecdf(stats.CensoredData.right_censored(months, ~died)).sf
    return curve.quantiles, curve.probabilities
