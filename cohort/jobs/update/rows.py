"""An analysis as rows of the tables that hold it."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from cohort.db.patients import Job
from cohort.methods.analysis import Analysis, Followed
from cohort.methods.monitoring.detection import Detection
from cohort.methods.ordering import Ordering
from cohort.model.tree import Tree

Rows = Iterator[tuple[str, tuple[Any, ...]]]
"""(table, row), with the row's patient and run left off."""


def analysis_rows(job: Job, analysis: Analysis) -> Rows:
    ordering = analysis.ordering
    search: tuple[object, ...] = (None,) * 5
    if analysis.parsimony:
        yield from _tree_rows("parsimony", 1, analysis.parsimony)
    if found := analysis.clusters:
        sizes = np.bincount(found.of_variants + 2, minlength=len(found.names) + 2)[2:].tolist()
        yield from (("clusters", row) for row in zip(found.names, sizes, found.flags, strict=True))
    if ordering:
        yield from _ordering_rows(ordering, [job.sample_ids[name] for name in ordering.samples])
        if analysis.followed:
            yield from _course_rows(job, analysis.followed, ordering.trees[0].tree.names)
        search = (
            "polyclonal" if ordering.polyclonal else "monoclonal",
            "exact" if ordering.is_exact else "bounded",
            ordering.n_passing,
            ordering.resolving_clusters,
            ordering.resolving_samples,
        )
    yield (
        "analyses",
        (job.fingerprint, job.settings, analysis.failure, analysis.note, *search, None),
    )


def _tree_rows(
    kind: str,
    rank: int,
    tree: Tree,
    probability: float | None = None,
    passes: bool | None = None,
    support: Sequence[float] | None = None,
) -> Rows:
    yield "trees", (kind, rank, probability, passes)
    for node, edge in enumerate(tree.edges()):
        yield "edges", (kind, rank, *edge, support[node] if support else None)


def _ordering_rows(ordering: Ordering, sample_ids: Sequence[int]) -> Rows:
    best, passes = ordering.trees[0].tree, ordering.n_passing > 0
    for kind, trees in (("clonal", ordering.trees), ("pruned", ordering.pruned)):
        for rank, one in enumerate(trees, 1):
            yield from _tree_rows(kind, rank, one.tree, one.probability, passes, one.support)

    cells = np.argwhere(ordering.measured).tolist()
    shares = ordering.fractions
    columns = (
        shares.cluster_ccf,
        shares.clone_fraction,
        shares.low,
        shares.high,
        shares.p_negative,
    )
    values = np.stack(columns, axis=2)[ordering.measured].tolist()
    present = ordering.present[ordering.measured].tolist()
    for (clone, sample), row, is_present in zip(cells, values, present, strict=True):
        yield "fractions", (sample_ids[sample], best.names[clone], *row, is_present)
    for target, clone in np.argwhere(ordering.seeds.any(axis=2)).tolist():
        sources = list(compress(sample_ids, ordering.seeds[target, clone]))
        yield "seedings", (sample_ids[target], best.names[clone], sources)
    for found in ordering.conflicts:
        family = (*best.names, None)[found.parent], [best.names[child] for child in found.children]
        other = None if found.reversed_in is None else sample_ids[found.reversed_in]
        yield (
            "conflicts",
            (sample_ids[found.sample], *family, found.excess, found.p_negative, other),
        )


def _course_rows(job: Job, followed: Followed, clones: Sequence[str]) -> Rows:
    course, patient, samples = followed.course, job.patient, followed.samples.tolist()
    ids = [job.sample_ids[patient.samples[sample]] for sample in samples]
    for column, (sample, call) in enumerate(zip(samples, _calls(course.tumor), strict=True)):
        when = float(patient.days[sample]), patient.materials[sample]
        yield "burdens", (ids[column], *call, *when, bool(course.looks_swapped[column]))
    events: dict[tuple[int, ...], tuple[str, int]] = {
        (e.clone, e.sample): (e.event, ids[e.earlier]) for e in course.events
    }
    for cell, call in zip(
        np.ndindex(course.clones.detected.shape), _calls(course.clones), strict=True
    ):
        yield "detections", (ids[cell[1]], clones[cell[0]], *call, *events.get(cell, (None, None)))
    for fit in course.growth:
        yield (
            "growths",
            (clones[fit.clone], ids[fit.first], ids[fit.last], fit.rate, fit.low, fit.high),
        )
    for row, column in np.argwhere(course.hot).tolist():
        yield "hot_measurements", (ids[column], int(job.variant_ids[followed.variants[row]]))


def _calls(found: Detection) -> Iterator[tuple[Any, ...]]:
    status = np.select(
        [found.detected, np.isnan(found.prevalence)], ["detected", "not_measured"], "not_detected"
    )
    columns = (status, found.prevalence, found.low, found.high, found.limit)
    return zip(*(column.ravel().tolist() for column in columns), strict=True)
