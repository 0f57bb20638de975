"""The recluster job: regroup the cohort from its stored vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cohort import subgroups
from cohort.clustering.naming import name_clusters
from cohort.errors import CohortError, UsageError
from cohort.pipeline.saving import place_saved
from cohort.store import Connection, Store, query


@dataclass(frozen=True)
class Grouping:
    name: str
    trees: str
    k: int | None
    where: str | None


def remembered(
    store: Store, name: str, trees: str | None, k: int | None, where: str | None
) -> Grouping:
    """The stored options, overridden by those given. A `k` of 0 or an empty `where` clears."""
    with store.read() as db:
        stored = db.rows("SELECT trees, k, filter FROM groupings WHERE name = $name", name=name)
        old = Grouping(name, *(stored[0] if stored else ("clonal", None, None)))
        grouping = Grouping(
            name,
            trees or old.trees,
            (old.k if k is None else k) or None,
            (old.where if where is None else where) or None,
        )
        if grouping.where:
            _chosen(db, grouping.where)  # so that a mistake shows before the long work
    return grouping


def recluster(store: Store, grouping: Grouping, run: int) -> None:
    with store.read() as db:
        entries = db.frame(query("grouping_vectors"), trees=grouping.trees)
        kinds = [kind for (kind,) in db.rows("SELECT DISTINCT trees FROM tree_vectors ORDER BY 1")]
        seed = int(db.value("SELECT value FROM cohort_settings WHERE name = 'seed'"))
        if grouping.where:
            entries = entries.join(_chosen(db, grouping.where), "patient", "semi")
    patients = entries.select("patient", "patient_id", "run_id").unique().sort("patient")
    _check_size(grouping, len(patients), kinds)

    rows, columns = (entries[name].rank("dense").to_numpy() - 1 for name in ("patient", "position"))
    positions = entries["position"].unique().sort().to_list()
    vectors = np.zeros((len(patients), len(positions)))
    vectors[rows, columns] = entries["length"].to_numpy()
    division = subgroups.divide(vectors, grouping.k, seed)

    with store.write() as db:
        _save(db, run, grouping, division, patients, positions)


def _chosen(db: Connection, where: str) -> pl.DataFrame:
    """The patients that meet a condition on their attributes and `patient_status`."""
    patients = db.frame("FROM patient_status")
    attributes = db.frame("FROM patient_attributes").pivot(
        "attribute", index="patient", values="value"
    )
    numbers = (column.cast(pl.Float64, strict=False) for column in attributes.drop("patient"))
    attributes = attributes.with_columns(
        column for column in numbers if column.null_count() == attributes[column.name].null_count()
    )
    db.register("candidates", attributes.join(patients, "patient", "right", suffix="_status"))
    return db.user_frame(f"SELECT patient FROM candidates WHERE {where}")


def _check_size(grouping: Grouping, n_patients: int, kinds: list[str]) -> None:
    if not n_patients:
        among = " among those that --where chooses" if grouping.where else ""
        others = [kind for kind in kinds if kind != grouping.trees]
        hint = f"Try --trees {' or --trees '.join(others)}" if others else "See `cohort status`"
        raise UsageError(f"No patient{among} has a {grouping.trees} tree. {hint}.")
    if grouping.k and grouping.k > n_patients:
        raise UsageError(f"--k {grouping.k} is more than the {n_patients} patients to group.")
    if n_patients > subgroups.MAX_PATIENTS:
        raise CohortError(
            f"{n_patients:,} patients is past the limit of {subgroups.MAX_PATIENTS:,} for one "
            "grouping. Choose fewer with --where."
        )


def _save(
    db: Connection,
    run: int,
    grouping: Grouping,
    division: subgroups.Division,
    patients: pl.DataFrame,
    positions: list[str],
) -> None:
    name, gaps = grouping.name, division.gaps
    numbers = _numbers(db, grouping, division, patients)
    note = None
    if len(division.means) < (grouping.k or 2):
        note = "there are too few distinct trees to divide further"
    elif not grouping.k and gaps.first_peak(1) == 1:
        note = "the gap statistic would prefer no division at all"
    tables: dict[str, Sequence[Sequence[object]]] = {
        "groupings": [(run, grouping.trees, grouping.k, grouping.where, note)],
        "gaps": [(k, *row) for k, row in enumerate(zip(gaps.gap, gaps.se, strict=True), 1)],
        "subgroups": list(zip(numbers, division.variances, strict=True)),
        "mean_trees": [
            (numbers[label], positions[column], division.means[label, column])
            for label, column in np.argwhere(division.means).tolist()
        ],
        "memberships": [
            (patient_id, run, numbers[label], None)
            for patient_id, label in zip(
                patients["patient_id"], division.labels.tolist(), strict=True
            )
        ],
    }
    db.register(
        "placed",
        patients.select(
            "patient_id", name=pl.lit(name), run_id=run, subgroup=np.array(numbers)[division.labels]
        ),
    )
    db.run(query("note_moves"))
    db.run("DROP VIEW placed")
    for table, rows in tables.items():
        db.run(f"DELETE FROM {table} WHERE name = $name", name=name)
        db.insert(table, [(name, *row) for row in rows])
    db.run("DELETE FROM memberships WHERE patient_id NOT IN (SELECT patient_id FROM patients)")
    # Patients whom another job recomputed meanwhile are placed by their new vectors.
    db.register("grouped", patients)
    db.run(query("recomputed_meanwhile"))
    place_saved(db)


def _numbers(
    db: Connection, grouping: Grouping, division: subgroups.Division, patients: pl.DataFrame
) -> list[int]:
    """A subgroup keeps the number that most of its patients had under the same options."""
    same = {
        "name": grouping.name,
        "trees": grouping.trees,
        "k": grouping.k,
        "filter": grouping.where,
    }
    db.run(query("forget_other_grouping"), **same)
    earlier = dict(
        db.rows(
            "SELECT patient_id, subgroup::TEXT FROM memberships WHERE name = $name",
            name=grouping.name,
        )
    )
    names = name_clusters(
        division.labels, [], [earlier.get(id) for id in patients["patient_id"]], earlier.values()
    )
    return list(map(int, names))
