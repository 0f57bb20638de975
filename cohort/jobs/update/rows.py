"""An analysis as rows of the tables that hold it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cohort.methods.analysis import Analysis, Clusters, Followed
from cohort.methods.clustering import OUTLIER
from cohort.methods.monitoring.detection import Detection
from cohort.methods.ordering import Ordering
from cohort.model.arrays import Ints
from cohort.model.patient import Patient
from cohort.model.rows import Rows
from cohort.model.tree import Tree


def summary(analysis: Analysis) -> dict[str, Any]:
    """Its own columns in the table `analyses`."""
    ordering = analysis.ordering
    return {
        "note": analysis.note,
        "origin": ordering and ("polyclonal" if ordering.polyclonal else "monoclonal"),
        "search": ordering and ("exact" if ordering.is_exact else "bounded"),
        "n_passing": ordering and ordering.n_passing,
        "resolving_clusters": ordering and ordering.resolving_clusters,
        "resolving_samples": ordering and ordering.resolving_samples,
    }


def add_analysis(rows: Rows, patient: Patient, analysis: Analysis) -> None:
    if found := analysis.roles:
        inferred = found.reasons.astype(bool)
        rows.extend(
            "inferred_roles",
            variant_id=patient.variant_ids[inferred],
            role=found.roles[inferred],
            reason=found.reasons[inferred],
        )
    if analysis.parsimony:
        _add_tree(rows, "parsimony", 1, analysis.parsimony)
    if analysis.clusters:
        _add_clusters(rows, patient, analysis.clusters)
    if ordering := analysis.ordering:
        columns = [patient.samples.index(name) for name in ordering.samples]
        _add_ordering(rows, ordering, patient.sample_ids[columns])
        if analysis.followed:
            _add_course(rows, patient, analysis.followed, ordering.trees[0].tree.names)


def _add_clusters(rows: Rows, patient: Patient, found: Clusters) -> None:
    sizes = np.bincount(found.of_variants[found.of_variants >= 0], minlength=len(found.names))
    rows.extend("clusters", cluster=found.names, n_variants=sizes, flag=found.flags, arm=found.arms)
    rows.extend(
        "assignments",
        variant_id=patient.variant_ids[found.inferred],
        cluster=found.names_of_variants()[found.inferred],
        probability=found.probability[found.inferred],
        is_outlier=found.of_variants[found.inferred] == OUTLIER,
        overrides=patient.settings.clusters == "inferred",
    )


def _add_tree(
    rows: Rows,
    kind: str,
    rank: int,
    tree: Tree,
    probability: float | None = None,
    passes: bool | None = None,
    support: Sequence[float] | None = None,
) -> None:
    rows.add("trees", trees=kind, rank=rank, probability=probability, passes_sum_rule=passes)
    parents, nodes, lengths = zip(*tree.edges(), strict=True)
    rows.extend(
        "edges", trees=kind, rank=rank, parent=parents, node=nodes, length=lengths, support=support
    )


def _add_ordering(rows: Rows, ordering: Ordering, sample_ids: Ints) -> None:
    passes = ordering.n_passing > 0
    for kind, trees in (("clonal", ordering.trees), ("pruned", ordering.pruned)):
        for rank, one in enumerate(trees, 1):
            _add_tree(rows, kind, rank, one.tree, one.probability, passes, one.support)

    names = np.array([*ordering.trees[0].tree.names, None], dtype=object)  # NORMAL is the last
    clone, sample = cells = np.nonzero(ordering.measured)
    rows.extend(
        "fractions",
        sample_id=sample_ids[sample],
        clone=names[clone],
        **{name: values[cells] for name, values in vars(ordering.fractions).items()},
        is_present=ordering.present[cells],
    )
    target, clone = np.nonzero(ordering.seeds.any(axis=2))
    sources = [sample_ids[is_source].tolist() for is_source in ordering.seeds[target, clone]]
    rows.extend("seedings", target_id=sample_ids[target], clone=names[clone], source_ids=sources)
    for found in ordering.conflicts:
        rows.add(
            "conflicts",
            sample_id=sample_ids[found.sample],
            parent=names[found.parent],
            children=names[found.children].tolist(),
            excess=found.excess,
            p_negative=found.p_negative,
            reversed_in=None if found.reversed_in is None else sample_ids[found.reversed_in],
        )


def _add_course(rows: Rows, patient: Patient, followed: Followed, clones: Sequence[str]) -> None:
    course, ids = followed.course, patient.sample_ids[followed.samples].tolist()
    rows.extend(
        "burdens",
        sample_id=ids,
        tumor_fraction=course.tumor.prevalence,
        **_call(course.tumor),
        day=patient.days[followed.samples],
        material=[patient.materials[sample] for sample in followed.samples],
        looks_swapped=course.looks_swapped,
    )
    events, earlier_ids = np.full((2, len(clones), len(ids)), None)
    for event in course.events:
        events[event.clone, event.sample] = event.event
        earlier_ids[event.clone, event.sample] = ids[event.earlier]
    rows.extend(
        "detections",
        sample_id=ids * len(clones),
        clone=[clone for clone in clones for _ in ids],
        prevalence=course.clones.prevalence,
        **_call(course.clones),
        event=events,
        earlier_id=earlier_ids,
    )
    for fit in course.growth:
        span = {"first_id": ids[fit.first], "last_id": ids[fit.last]}
        rows.add(
            "growths", clone=clones[fit.clone], **span, rate=fit.rate, low=fit.low, high=fit.high
        )
    for alert in course.alerts:
        rows.add(
            "alerts",
            change=alert.change,
            sample_id=ids[alert.sample],
            clone=None if alert.clone is None else clones[alert.clone],
            detail=alert.detail,
        )
    variant, sample = np.nonzero(course.hot)
    rows.extend(
        "hot_measurements",
        sample_id=patient.sample_ids[followed.samples[sample]],
        variant_id=patient.variant_ids[followed.variants[variant]],
    )


def _call(found: Detection) -> dict[str, Any]:
    status = np.select(
        [found.detected, np.isnan(found.prevalence)], ["detected", "not_measured"], "not_detected"
    )
    return {"status": status, "low": found.low, "high": found.high, "detection_limit": found.limit}
