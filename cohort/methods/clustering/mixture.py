"""A mixture of clusters and outliers over the readings of each variant, and its EM steps."""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.clustering.evidence import Evidence, Fit, Noise
from cohort.methods.copy_number.readings import NO_CHANGE
from cohort.model.arrays import Floats, Ints, ratio

# These are empirical, and were tuned with the rest of the method on simulated patients.
_OUTLIER_SHARE = 1e-4
_ALTERED_WEIGHT = 0.05  # of a far-off measurement in a level, against 1 for an ordinary one
PRESENT_LEVEL = 0.04  # noise shows only in clusters above this
_OVERDISPERSIONS = (2e-4, 0.05)  # the least and the most that is learned
_ALTERED_SHARES = (0.002, 0.3)
_PRIOR_ALTERED, _PRIOR_MEASUREMENTS = 0.5, 10  # as if seen beforehand
_PRIOR_EVENTS = 0.5
_LEAST_EVENT_ODDS, _MOST_EVENT_ODDS = 0.001, (1, 1, 0.5, 0.005)

_LEAST_LOG_CHANCE = -60  # keeps single precision from underflow
_LEAST_EXPOSURE = 1e-6


@dataclass(frozen=True)
class Mixture:
    levels: Floats
    """Samples by clusters. The user's clusters, if any, come first."""
    shares: Floats
    noise: Noise

    def only(self, clusters: np.ndarray) -> "Mixture":
        return Mixture(self.levels[:, clusters], self.shares[clusters], self.noise)


@dataclass(frozen=True)
class Membership:
    """The result of an E step."""

    fit: Fit
    by_row: Floats
    """Clusters by rows: the chance of this cluster and this reading."""
    by_variant: Floats
    """Clusters by variants. What a column lacks of 1 is the chance of an outlier."""
    log_by_variant: Floats
    log_outlier: Floats
    log_total: Floats
    """Each variant's log likelihood."""


class Variants:
    """Evidence, with `labels` that hold a variant to one of the first `n_labels` clusters."""

    def __init__(self, evidence: Evidence, labels: Ints, n_labels: int) -> None:
        self.evidence, self.labels, self.n_labels = evidence, labels, n_labels
        outlier = evidence.as_outlier() + np.log(_OUTLIER_SHARE)
        self._log_outlier = np.where(labels < 0, outlier, -np.inf)

    def over_readings(self, by_row: Floats) -> Floats:
        """Log likelihoods of clusters by rows, summed over each variant's rows."""
        starts, owners = self.evidence.starts, self.evidence.owners
        if len(starts) == len(owners):
            return by_row
        best = np.maximum.reduceat(by_row, starts, axis=1)
        relative = np.exp(np.maximum(by_row - best[:, owners], _LEAST_LOG_CHANCE))
        return best + np.log(np.add.reduceat(relative, starts, axis=1))

    def log_allowed(self, clusters: Ints) -> Floats:
        """Clusters by variants: 0, or far below it where a label puts the variant elsewhere."""
        is_elsewhere = (self.labels >= 0) & (self.labels != clusters[:, None])
        return np.where(is_elsewhere, -1e30, 0)

    def membership(self, mixture: Mixture) -> Membership:
        evidence = self.evidence
        fit = evidence.at(mixture.levels, mixture.noise)
        by_row = evidence.log_likelihood(fit, mixture.levels, mixture.noise)
        log_likelihood = self.over_readings(by_row)
        joint = log_likelihood + np.log(mixture.shares)[:, None]
        if self.n_labels:
            joint += self.log_allowed(np.arange(len(joint)))

        best = np.maximum(joint.max(axis=0), self._log_outlier)
        relative = np.exp(np.maximum(joint - best, _LEAST_LOG_CHANCE))
        total = relative.sum(axis=0) + np.exp(self._log_outlier - best)
        log_total = best + np.log(total)
        by_variant = relative / total
        chances = by_variant.astype(np.float32)
        if log_likelihood is not by_row:
            of_reading = np.maximum(by_row - log_likelihood[:, evidence.owners], _LEAST_LOG_CHANCE)
            chances = chances[:, evidence.owners] * np.exp(of_reading)
        return Membership(
            fit=fit,
            by_row=np.where(chances > 1e-12, chances, 0),  # which spares slow denormal arithmetic
            by_variant=by_variant,
            log_by_variant=joint - log_total,
            log_outlier=self._log_outlier - log_total,
            log_total=log_total,
        )

    def improve(self, mixture: Mixture, member: Membership) -> tuple[Mixture, Floats]:
        """An M step. Also returns each level's exposure: the reads behind it, at their worth."""
        fit, evidence = member.fit, self.evidence
        weight = member.by_row * (fit.ordinary + _ALTERED_WEIGHT) / fit.inflation
        reads = (weight @ evidence.net_alt[..., None])[..., 0]
        exposure = (weight @ evidence.exposure[..., None])[..., 0]
        levels = np.where(exposure > _LEAST_EXPOSURE, ratio(reads, exposure), mixture.levels).clip(
            0
        )
        shares = member.by_variant.sum(axis=1) + 1e-9
        noise = self._noise(mixture.noise, member, levels > PRESENT_LEVEL)
        if evidence.offset is not None:
            noise = replace(noise, event_odds=self._event_odds(mixture, member))
        return Mixture(levels, shares / shares.sum(), noise), exposure

    def _event_odds(self, mixture: Mixture, member: Membership) -> tuple[float, ...]:
        """Iterative scaling: each kind of change is made as likely as it is seen to be."""
        rows, odds = self.evidence.readings, np.array(mixture.noise.event_odds)
        is_clonal = self.evidence.is_clonal(mixture.levels)
        by_class = np.stack([~is_clonal, is_clonal]) @ member.by_variant
        chances = rows.possible * odds / (rows.possible @ odds)[..., None]
        expected = np.einsum("cv,vce->e", by_class, chances)
        seen = np.bincount(rows.events, member.by_row.sum(axis=0), len(odds))
        odds = odds * (seen + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
        return tuple((odds / odds[NO_CHANGE]).clip(_LEAST_EVENT_ODDS, _MOST_EVENT_ODDS).tolist())

    def _noise(self, noise: Noise, member: Membership, present: np.ndarray) -> Noise:
        """The share that is far off, and one scoring step for the overdispersion."""
        fit, depth = member.fit, self.evidence.depth
        counted = member.by_row * present[..., None] * (depth[:, None] > 0)
        ordinary = counted * fit.ordinary
        n_counted = counted.sum()
        altered = (n_counted - ordinary.sum() + _PRIOR_ALTERED) / (n_counted + _PRIOR_MEASUREMENTS)

        precision = ordinary / fit.inflation**2
        score = ((precision * (2 * fit.deviance - fit.inflation)).sum(axis=1) * depth).sum()
        information = (precision.sum(axis=1) * depth**2).sum()
        overdispersion = noise.overdispersion + score / (information + 1)
        return replace(
            noise,
            overdispersion=float(np.clip(overdispersion, *_OVERDISPERSIONS)),
            altered=float(np.clip(altered, *_ALTERED_SHARES)),
        )
