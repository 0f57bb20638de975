"""A mixture of clusters and outliers, fitted by EM and thinned by a penalized likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from cohort.methods.clustering.evidence import Evidence, Fit, Noise
from cohort.model.arrays import Floats, Ints, ratio

_OUTLIER_SHARE = 1e-3
_MOST_ROUNDS = 30
_LEAST_OVERDISPERSION = 2e-4


@dataclass(frozen=True)
class Mixture:
    levels: Floats
    """Samples by clusters. The user's clusters, if any, come first."""
    shares: Floats
    noise: Noise


@dataclass(frozen=True)
class Membership:
    fit: Fit
    by_row: Floats
    """Clusters by rows."""
    by_variant: Floats
    """Clusters by variants. What a column lacks of 1 is the chance of an outlier."""
    outlier: Floats
    log_total: Floats


class Fitter:
    def __init__(self, evidence: Evidence, labels: Ints, n_labels: int) -> None:
        """`labels` holds a variant to one of the first `n_labels` clusters, or is -1."""
        self.evidence, self.labels, self.n_labels = evidence, labels, n_labels
        self._mean_depth = evidence.depth.sum() / max(np.count_nonzero(evidence.depth), 1)
        self._starts = evidence.starts
        self._log_prior = -np.log(np.bincount(evidence.owners))[evidence.owners]
        outlier = np.logaddexp.reduceat(evidence.as_outlier() + self._log_prior, self._starts)
        self._outlier = np.where(labels < 0, outlier + np.log(_OUTLIER_SHARE), -np.inf)

    def _per_variant(self, by_row: Floats) -> Floats:
        same = len(self._starts) == by_row.shape[1]
        return by_row if same else np.add.reduceat(by_row, self._starts, axis=1)

    def membership(self, mixture: Mixture) -> Membership:
        fit, owners = self.evidence.at(mixture.levels, mixture.noise), self.evidence.owners
        joint = fit.log_likelihood.sum(axis=0) + self._log_prior + np.log(mixture.shares)[:, None]
        if self.n_labels:
            held = self.labels[owners]
            joint[(held >= 0) & (held != np.arange(len(joint))[:, None])] = -np.inf
        top = np.maximum(np.maximum.reduceat(joint.max(axis=0), self._starts), self._outlier)
        by_row, outlier = np.exp(np.maximum(joint - top[owners], -60)), np.exp(self._outlier - top)
        by_variant = self._per_variant(by_row)
        total = by_variant.sum(axis=0) + outlier
        return Membership(
            fit, by_row / total[owners], by_variant / total, outlier / total, top + np.log(total)
        )

    def improve(self, mixture: Mixture, member: Membership) -> tuple[Mixture, Floats]:
        """An M step. Also returns each level's weight: the reads behind it, at their worth."""
        fit, evidence, rows = member.fit, self.evidence, member.by_row.astype(np.float32)
        weight = rows * (fit.ordinary + 0.05) / fit.inflation
        reads = (weight @ evidence.alt[..., None])[..., 0]
        exposure = (weight @ (evidence.depth * evidence.vaf_per_level)[..., None])[..., 0]
        levels = np.where(exposure > 1e-6, ratio(reads, exposure), mixture.levels)

        # Noise shows only where a cluster is present.
        telling = rows * (levels > 0.04)[..., None] * (evidence.depth[:, None] > 0)
        ordinary = telling * fit.ordinary
        altered = (telling.sum() - ordinary.sum() + 0.5) / (telling.sum() + 10)
        excess = (ordinary / fit.inflation**2 * (2 * fit.deviance - fit.inflation)).sum(axis=1)
        slope = (ordinary / fit.inflation**2).sum(axis=1) * evidence.depth
        step = (excess * evidence.depth).sum() / ((slope * evidence.depth).sum() + 1)
        overdispersion = np.clip(mixture.noise.overdispersion + step, _LEAST_OVERDISPERSION, 0.05)
        noise = Noise(float(overdispersion), float(np.clip(altered, 0.002, 0.3)))
        shares = member.by_variant.sum(axis=1) + 1e-9
        return Mixture(levels, shares / shares.sum(), noise), exposure

    def fit(self, mixture: Mixture) -> Mixture:
        """Alternate EM with merging, until no merge is worth its loss of likelihood."""
        quiet = 0
        for _ in range(_MOST_ROUNDS):
            mixture = self.improve(mixture, self.membership(mixture))[0]
            member = self.membership(mixture)
            improved, exposure = self.improve(mixture, member)
            mixture = self._merged(mixture, member, improved, exposure)
            quiet = quiet + 1 if mixture is improved else 0
            if quiet == 2:
                break
        return mixture

    def _merged(self, old: Mixture, member: Membership, new: Mixture, exposure: Floats) -> Mixture:
        """Merge clusters into their nearest, where the likelihood at `old` says that it pays."""
        chance, free = member.by_variant, np.arange(self.n_labels, len(old.shares))
        if len(chance) < 2 or not len(free):
            return new
        overlap = np.sqrt(chance) @ np.sqrt(chance).T / np.sqrt(new.shares)
        np.fill_diagonal(overlap, -1)
        partner = overlap[free].argmax(axis=1)
        together = old.shares[free] + old.shares[partner]
        both = exposure[:, free] + exposure[:, partner]
        blend = ratio(exposure[:, free], both, 0.5)
        pooled = blend * new.levels[:, free] + (1 - blend) * new.levels[:, partner]

        # Two ways to merge: at the pooled level, or at the partner's, as another multiplicity may.
        joint = self.evidence.at(pooled, old.noise).log_likelihood.sum(axis=0) + self._log_prior
        joint -= member.log_total[self.evidence.owners]
        at_pooled = self._per_variant(np.exp(joint.clip(-60, 60))) * together[:, None]
        at_pooled *= (self.labels < 0) | (self.labels == partner[:, None])
        at_partner = chance[partner] * (together / old.shares[partner])[:, None]
        rest = np.maximum(1 - chance[free] - chance[partner], member.outlier + 1e-30)
        gains = np.log(rest + np.stack([at_pooled, at_partner])).sum(axis=2)

        # A merge saves a cluster's cost. Where the model fits only roughly, the likelihood would
        # reward slicing one cluster into overlapping parts, so their overlap counts as a cost too.
        doubt = self._doubt(old.noise)
        cost = self._cost(new.levels, exposure)
        smaller = np.minimum(new.shares[free], new.shares[partner]) * len(self.labels)
        strictness = (
            0.5 + 0.7 * doubt + 1.5 / np.maximum(smaller, 1) ** 2
        )  # lone variants stray most
        saved = strictness * (cost[free] + cost[partner] - self._cost(pooled, both))
        pair = chance[free] + chance[partner]
        blur = -sum(
            (c * np.log(c / pair + 1e-30)).sum(axis=1) for c in (chance[free], chance[partner])
        )
        saved += 1.5 * doubt * blur
        worth = gains.max(axis=0) + saved

        levels, shares, busy = new.levels.copy(), new.shares.copy(), set[int]()
        for index in np.argsort(-worth, kind="stable")[: (worth > 0).sum()]:
            gone, kept = free[index], partner[index]
            if not busy & {gone, kept}:
                busy |= {gone, kept}
                shares[kept], shares[gone] = shares[kept] + shares[gone], 0
                if gains[0, index] > gains[1, index]:
                    levels[:, kept] = pooled[:, index]
        stays = shares * len(self.labels) > 0.1
        stays[: self.n_labels] = stays[shares.argmax()] = True
        return new if stays.all() else replace(new, levels=levels[:, stays], shares=shares[stays])

    def _doubt(self, noise: Noise) -> float:
        """From 0 for binomial reads to 1 for reads that the model clearly fits only roughly."""
        inflation = noise.overdispersion * self._mean_depth
        return float(np.clip(2 * inflation + 8 * noise.altered - 0.2, 0, 1))

    def _cost(self, levels: Floats, exposure: Floats) -> Floats:
        """What each cluster's parameters cost, in log likelihood. A level of 0 costs little."""
        precision = exposure * np.minimum(levels / 0.04, 1)
        return np.log1p(precision).sum(axis=0) / 2 + np.log(len(self.labels)) / 2 + 1
