"""One division of the cohort: computed with no connection, then named and saved."""

from dataclasses import astuple
from zlib import crc32

import numpy as np
import polars as pl

from cohort.db.groupings import Grouping
from cohort.db.memberships import Vectors, place_saved, take_places
from cohort.db.store import Connection, query
from cohort.methods.naming import name_clusters
from cohort.methods.subgroups import SAMPLED_PATIENTS, divide
from cohort.methods.subgroups.partition import EXACT_PATIENTS, is_approximate
from cohort.model.arrays import Ints


class Regrouping:
    def __init__(self, grouping: Grouping, entries: pl.DataFrame, seed: int) -> None:
        self._grouping, self._vectors = grouping, Vectors(entries)
        # Sampling by name keeps most of the sample, and so k, while the cohort grows.
        lots = [crc32(name.encode(), seed) for name in self._vectors.patients["patient"]]
        sample = np.sort(np.argsort(lots, kind="stable")[:SAMPLED_PATIENTS])
        self._division = divide(self._vectors.best, sample, grouping.k, grouping.method, seed)
        self._placed = self._vectors.placed(self._division.centers, self._division.labels)

    def save(self, db: Connection, run: int, fingerprint: str) -> None:
        """The table `grouped` has the patients, and the runs that their vectors were from."""
        grouping, division, name = self._grouping, self._division, self._grouping.name
        db.run(query("forget_other_trees"), name=name, trees=grouping.trees)
        numbers = self._numbers(db)
        take_places(
            db, name, self._placed.with_columns(subgroup=numbers[division.labels], run_id=run)
        )
        db.run(query("note_flows"))
        db.run(query("drop_ungrouped"), name=name)

        positions, gaps = self._vectors.positions.categories.to_list(), division.gaps
        tables: dict[str, list[tuple[object, ...]]] = {
            "groupings": [(*astuple(grouping)[1:], run, fingerprint, self._note())],
            "gaps": [(k, *row) for k, row in enumerate(zip(gaps.gap, gaps.se, strict=True), 1)],
            "centers": [
                (resample, number, positions[column], length)
                for resample, centers in enumerate(division.centers)
                for cells in [centers.means.tocoo()]
                for number, column, length in zip(
                    numbers[centers.subgroups[cells.row]].tolist(),
                    cells.col,
                    cells.data.tolist(),
                    strict=True,
                )
            ],
        }
        for table, rows in tables.items():
            db.run(f"DELETE FROM {table} WHERE name = $name", name=name)
            db.insert(table, [(name, *row) for row in rows])
        db.run(query("recomputed_meanwhile"))
        place_saved(db, grouping)

    def _numbers(self, db: Connection) -> Ints:
        """A subgroup keeps the number that most of its patients had. None is used twice."""
        name = self._grouping.name
        earlier = dict(
            db.rows(
                "SELECT patient_id, subgroup::TEXT FROM memberships WHERE name = $name", name=name
            )
        )
        taken = db.frame("SELECT subgroup::TEXT AS taken FROM flows WHERE name = $name", name=name)
        of_patients = [earlier.get(patient_id) for patient_id in self._placed["patient_id"]]
        return np.array(
            name_clusters(self._division.labels, [], of_patients, taken["taken"]), dtype=int
        )

    def _note(self) -> str | None:
        grouping, labels, notes = self._grouping, self._division.labels, []
        if labels.max() + 1 < (grouping.k or 2):
            notes.append("there are too few distinct trees to divide further")
        elif not grouping.k and self._division.gaps.first_peak(1) == 1:
            notes.append("the gap statistic would prefer no division at all")
        if is_approximate(len(labels), grouping.method):
            notes.append(
                f"the linkage is approximate, as there are over {EXACT_PATIENTS:,} patients"
            )
        return "; ".join(notes) or None
