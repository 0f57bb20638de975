"""Save analyses, register their trees, and retire the results that they supersede."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import polars as pl

from cohort.db import groupings
from cohort.db.patients import Job, of_patients
from cohort.db.store import Connection, query
from cohort.jobs.update.rows import analysis_rows
from cohort.methods.analysis import Analysis
from cohort.methods.clustering import OUTLIER
from cohort.methods.registration import levels, register, shape
from cohort.model.tree import Tree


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
        for table, row in analysis_rows(job, analysis):
            tables[table].append((job.patient_id, run, *row))
    for table, rows in tables.items():
        db.insert(table, rows)
    _save_assignments(db, run, results)
    db.run(query("adopt_imported_trees"))
    _register(db, run, ids)
    db.run(query("note_changes"))
    if standing := groupings.stored(db):
        from cohort.db.memberships import place_saved  # it loads scipy.sparse

        db.run(query("drop_treeless"))
        for grouping in standing.values():
            place_saved(db, grouping)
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
    edges = db.rows(f"{of_patients('registration_edges', ids)} ORDER BY patient_id, trees, rank")
    entries, shapes = [], []
    for (patient_id, kind, rank), rows in groupby(edges, lambda edge: edge[:3]):
        vector = register(Tree.from_edges(row[3:] for row in rows))
        cells = zip(vector, vector.values(), levels(vector), strict=True)
        entries += [(patient_id, run, kind, rank, *cell) for cell in cells]
        if vector and rank == 1:
            shapes.append((patient_id, run, kind, *shape(vector)))
    db.insert("vectors", entries)
    db.insert("shapes", shapes)
