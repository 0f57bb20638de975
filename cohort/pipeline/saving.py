"""Save analyses, register their trees, and retire the results that they supersede."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from typing import Any

import numpy as np
import polars as pl

from cohort.analysis import Analysis
from cohort.clustering import OUTLIER
from cohort.ordering import Ordering
from cohort.pipeline.inputs import Job, of_patients
from cohort.registration import register
from cohort.store import Connection, query
from cohort.trees import Tree

Rows = Iterator[tuple[str, tuple[Any, ...]]]
"""(table, row), with the row's patient and run left off."""


def save(
    db: Connection, run: int, results: Sequence[tuple[Job, Analysis]]
) -> list[tuple[Job, Analysis]]:
    """Returns the results that were saved: those whose inputs are still the current ones."""
    ids = [job.patient_id for job, _ in results]
    wanted = set(
        db.rows(
            f"SELECT patient_id, fingerprint, settings {of_patients('patient_states', ids)} "
            "AND state IN ('stale', 'failed')"
        )
    )
    results = [(j, a) for j, a in results if (j.patient_id, j.fingerprint, j.settings) in wanted]
    if not results:
        return []
    ids = [job.patient_id for job, _ in results]
    db.run(f"CREATE TEMP TABLE saved AS SELECT unnest({ids}) AS patient_id, {run} AS run_id")
    db.run(query("supersede"))

    tables = defaultdict(list)
    for job, analysis in results:
        for table, row in _rows(job, analysis):
            tables[table].append((job.patient_id, run, *row))
    for table, rows in tables.items():
        db.insert(table, rows)
    _save_assignments(db, run, results)
    db.run(query("adopt_imported_trees"))
    _register(db, run, ids)
    db.run(query("place_in_subgroups"))
    return results


def _save_assignments(db: Connection, run: int, results: Sequence[tuple[Job, Analysis]]) -> None:
    """A failed patient keeps their last assignments, from which the next names will come."""
    db.run(query("forget_assignments"))
    frames = [
        pl.DataFrame(
            {
                "variant_id": job.variant_ids[found.inferred],
                "cluster": pl.Series([None, None, *found.names], dtype=pl.String)[
                    found.of_variants[found.inferred] + 2
                ],
                "probability": found.probability[found.inferred],
                "is_outlier": found.of_variants[found.inferred] == OUTLIER,
                "overrides": job.patient.settings.clusters == "inferred",
                "patient_id": job.patient_id,
                "run_id": run,
            }
        )
        for job, analysis in results
        if (found := analysis.clusters) and found.inferred.any()
    ]
    if frames:
        db.register("assigned", pl.concat(frames))
        db.run("INSERT INTO assignments BY NAME FROM assigned")


def _register(db: Connection, run: int, ids: Sequence[int]) -> None:
    edges = db.rows(f"{of_patients('registration_edges', ids)} ORDER BY patient_id, trees")
    db.insert(
        "vectors",
        [
            (patient_id, run, kind, *entry)
            for (patient_id, kind), rows in groupby(edges, lambda edge: edge[:2])
            for entry in register(Tree.from_edges(row[2:] for row in rows)).items()
        ],
    )


def _rows(job: Job, analysis: Analysis) -> Rows:
    ordering = analysis.ordering
    search: tuple[object, ...] = (None,) * 5
    if analysis.parsimony:
        yield from _tree_rows("parsimony", 1, analysis.parsimony)
    if found := analysis.clusters:
        sizes = np.bincount(found.of_variants + 2, minlength=len(found.names) + 2)[2:].tolist()
        yield from (("clusters", row) for row in zip(found.names, sizes, found.flags, strict=True))
    if ordering:
        yield from _ordering_rows(ordering, [job.sample_ids[name] for name in ordering.samples])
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
    values = np.stack(list(vars(ordering.fractions).values()), axis=2)[ordering.measured].tolist()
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
