"""All that is computed for one patient. This is what a worker runs."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from cohort.methods.allele_loss import with_allele_loss
from cohort.methods.clustering import MOST_FEW, cluster_variants
from cohort.methods.clustering.flags import crowded_arms, level_flags
from cohort.methods.log_ratios import with_copies_from_ratios
from cohort.methods.monitoring import Course, follow
from cohort.methods.monitoring.hot_sites import hot_sites
from cohort.methods.naming import name_clusters
from cohort.methods.ordering import NothingToOrderError, Ordering, order_clones
from cohort.methods.parsimony import parsimony_tree
from cohort.methods.roles import Roles, assign_roles
from cohort.model import arrays
from cohort.model.arrays import Bools, Floats, Ints
from cohort.model.errors import CohortError
from cohort.model.patient import Patient
from cohort.model.reads import Reads
from cohort.model.roles import FEW_VARIANTS, SOMATIC, TUMOR
from cohort.model.tree import Tree

MAX_SAMPLES = 250
_ENOUGH_VAF, _ENOUGH_VARIANTS = 0.05, 3  # for a follow-up sample to help shape the tree


@dataclass(frozen=True)
class Clusters:
    names: list[str]
    flags: list[str | None]
    arms: list[str | None]
    of_variants: Ints
    """An index in `names`, or below 0 for an unassigned variant."""
    probability: Floats
    inferred: Bools
    """The variants that no label of the user's placed."""

    def names_of_variants(self) -> np.ndarray:
        """None for an unassigned variant."""
        names = np.array([*self.names, None], dtype=object)
        return names[np.where(self.of_variants < 0, len(self.names), self.of_variants)]


@dataclass(frozen=True)
class Followed:
    course: Course
    samples: Ints
    variants: Ints
    """The patient's samples and variants that the course has."""


@dataclass(frozen=True)
class Analysis:
    roles: Roles | None = None
    parsimony: Tree | None = None
    clusters: Clusters | None = None
    ordering: Ordering | None = None
    followed: Followed | None = None
    note: str | None = None
    """Why there is no clonal tree."""


def analyse(patient: Patient) -> Analysis:
    if len(patient.samples) > MAX_SAMPLES:
        raise CohortError(f"{len(patient.samples)} samples is past the limit of {MAX_SAMPLES}")
    patient = replace(patient, reads=with_copies_from_ratios(patient.reads))
    settings = patient.settings
    vaf = np.where(patient.bare_calls, 1, patient.reads.vaf_or_half_ccf())
    is_tumor = ~patient.is_normal & ~np.isnan(vaf).all(axis=0)
    is_panel = len(patient.variant_ids) <= FEW_VARIANTS
    is_faint = patient.is_follow_up & ((vaf >= _ENOUGH_VAF).sum(axis=0) < _ENOUGH_VARIANTS)
    is_visit = is_tumor & ~np.isin(patient.samples, settings.exclude_samples)
    if (is_tumor & ~is_faint).any() and not is_panel:
        is_tumor = is_tumor & ~is_faint
    in_use = is_tumor & ~np.isin(patient.samples, settings.exclude_samples)
    if not in_use.any():
        reason = (
            "every sample is excluded" if is_tumor.any() else "there are no measurements of a tumor"
        )
        return _follow(patient, Analysis(note=f"no clonal tree: {reason}"))
    normal_vaf = arrays.mean(vaf[:, patient.is_normal], axis=1)
    names = list(compress(patient.samples, in_use))
    parsimony = parsimony_tree(vaf[:, in_use], normal_vaf, names, settings.presence_vaf)

    is_excluded = np.isin(patient.samples, settings.exclude_samples)
    roles = assign_roles(patient, ~patient.is_normal & ~is_excluded)
    is_somatic = np.isin(roles.roles, SOMATIC)
    if is_somatic.sum() <= MOST_FEW:
        patient = replace(patient, reads=with_allele_loss(patient.reads, patient.days, is_somatic))
    visits = _without_hot_sites(patient, is_visit, roles.roles == TUMOR)
    clusters = _cluster(patient, visits, is_somatic)
    found = Analysis(roles=roles, parsimony=parsimony, clusters=clusters)
    try:
        ordering = _order(patient, clusters, is_tumor)
    except NothingToOrderError as error:
        return _follow(patient, replace(found, note=f"no clonal tree: {error}"))
    return _follow(patient, replace(found, ordering=ordering))


def _without_hot_sites(patient: Patient, samples: Bools, is_tumor: Bools) -> Reads:
    """The reads of some samples. A hot site in a faint one would pass for a clone of its own."""
    reads = patient.reads.of_samples(samples)
    is_silent = (reads.vaf > _ENOUGH_VAF).sum(axis=0) < _ENOUGH_VARIANTS
    if not is_silent.any():
        return reads
    hot = np.zeros(reads.vaf.shape, dtype=bool)
    hot[is_tumor] = hot_sites(reads.of_variants(is_tumor), patient.days[samples])
    return replace(reads, vaf=np.where(hot, np.nan, reads.vaf))


def _cluster(patient: Patient, reads: Reads, is_somatic: Bools) -> Clusters:
    labels, given, eligible = patient.labels, patient.clusters, ~patient.left_out
    if patient.settings.clusters == "inferred":
        labels, given, eligible = [], np.full_like(given, -1), np.ones_like(eligible)
    inferred = eligible & (given < 0)
    eligible = eligible & is_somatic
    found = cluster_variants(reads, given, len(labels), eligible, patient.settings.seed)
    names = name_clusters(found.clusters, labels, patient.earlier, patient.earlier_names)
    flags = level_flags(reads, found.clusters, len(names))
    return Clusters(
        names=names,
        flags=flags,
        arms=crowded_arms(patient.arms, found.clusters, len(names)),
        of_variants=found.clusters,
        probability=found.probability,
        inferred=inferred,
    )


def _order(patient: Patient, clusters: Clusters, is_tumor: Bools) -> Ordering:
    """The user's clusters all stand. An inferred one that is flagged would bend the tree."""
    settings, n_given = (
        patient.settings,
        len(patient.labels) * (patient.settings.clusters == "given"),
    )
    if not clusters.names:
        raise NothingToOrderError("no variant has a level to cluster by")
    flagged = {*compress(clusters.names[n_given:], clusters.flags[n_given:])} - {settings.founder}
    if len(flagged) < len(clusters.names):
        settings = replace(settings, exclude_clusters=[*settings.exclude_clusters, *flagged])
    assigned = clusters.of_variants >= 0
    reads = patient.reads.of_variants(assigned).of_samples(is_tumor)
    samples = compress(patient.samples, is_tumor)
    is_panel = patient.is_follow_up | (len(patient.variant_ids) <= FEW_VARIANTS)
    days = np.where(is_panel, patient.days, np.nan)
    return order_clones(
        reads,
        clusters.of_variants[assigned],
        clusters.names,
        list(samples),
        settings,
        days[is_tumor],
    )


def _follow(patient: Patient, found: Analysis) -> Analysis:
    """Adds the course of every variant, with the tree if there is one."""
    samples = np.flatnonzero(
        ~patient.is_normal & ~np.isin(patient.samples, patient.settings.exclude_samples)
    )
    reads = patient.reads.of_samples(samples)
    if np.isnan(reads.vaf_or_half_ccf()).all():
        return found
    variants = np.arange(len(patient.variant_ids))
    clones, tree = np.full(len(variants), -1), None
    if found.ordering and found.clusters:
        tree = found.ordering.trees[0].tree
        nodes = {name: node for node, name in enumerate(tree.names)}
        of_clusters = np.array([nodes.get(name, -1) for name in found.clusters.names])
        of_variants = found.clusters.of_variants
        clones = np.where(of_variants < 0, -1, of_clusters[of_variants.clip(0)])
    roles = found.roles or assign_roles(patient, np.isin(np.arange(len(patient.samples)), samples))
    course = follow(
        reads,
        clones,
        tree,
        patient.days[samples],
        [patient.materials[sample] for sample in samples.tolist()],
        patient.settings,
        is_tumor=roles.roles == TUMOR,
        genes=patient.genes,
    )
    return replace(found, roles=roles, followed=Followed(course, samples, variants))
