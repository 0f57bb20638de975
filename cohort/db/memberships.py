"""Put patients in subgroups, by their stored vectors and the subgroups' centers."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from cohort.db.groupings import Grouping, read_entries
from cohort.db.store import Connection, query
from cohort.methods.subgroups.centers import Centers, confidence
from cohort.model.arrays import Ints


class Vectors:
    """Patients' trees as the rows of a matrix, in order of patient and rank."""

    def __init__(self, entries: pl.DataFrame, more_positions: Sequence[str] = ()) -> None:
        """`entries` is from the query `grouping_vectors`."""
        self.positions = pl.Enum(sorted({*entries["position"].unique(), *more_positions}))
        rows, self.trees = self.matrix(entries, "patient", "rank")
        is_best = (rows["rank"] == 1).to_numpy()
        self.best = self.trees[np.flatnonzero(is_best)]
        self.patients = rows.filter(is_best).select("patient", "patient_id", "run_id")
        self._owners, self._weights = is_best.cumsum() - 1, rows["probability"].to_numpy()

    def matrix(self, entries: pl.DataFrame, *keys: str) -> tuple[pl.DataFrame, csr_array]:
        """The first entry of each row, and the rows. `entries` are sorted by the keys."""
        row = entries.select(pl.struct(keys).rle_id()).to_series()
        rows = entries.filter(row.is_first_distinct())
        column = entries["position"].cast(self.positions).to_physical()
        cells = row.cast(pl.Int32).to_numpy(), column.cast(pl.Int32).to_numpy()  # for scikit-learn
        shape = len(rows), len(self.positions.categories)
        return rows, csr_array((entries["length"].to_numpy(), cells), shape)

    def placed(self, centers: Sequence[Centers], labels: Ints) -> pl.DataFrame:
        """Rows for `memberships`. With no resamples, the cohort's own centers stand in."""
        resamples = centers[1:] or centers
        sure = confidence(self.trees, self._owners, self._weights, labels, resamples)
        return self.patients.with_columns(
            subgroup=labels,
            confidence=sure.round(4),
            distance=centers[0].distance(self.best, labels).round(7),
        )


def place_saved(db: Connection, grouping: Grouping) -> None:
    """Give each patient in the table `saved` the subgroup whose center is nearest.

    A grouping with a filter takes in new patients only when it is next reclustered.
    """
    name = grouping.name
    db.run(query("choose_saved"), name=name, is_filtered=bool(grouping.where))
    entries = read_entries(db, grouping)
    means = db.frame("FROM centers WHERE name = $name ORDER BY ALL", name=name)
    if len(entries) and len(means):
        vectors = Vectors(entries, means["position"].unique().to_list())
        centers = [
            Centers(rows["subgroup"].to_numpy(), matrix)
            for part in means.partition_by("resample", maintain_order=True)
            for rows, matrix in [vectors.matrix(part, "subgroup")]
        ]
        take_places(db, name, vectors.placed(centers, centers[0].nearest(vectors.best)))


def take_places(db: Connection, name: str, placed: pl.DataFrame) -> None:
    db.register("placements", placed.drop("patient").with_columns(name=pl.lit(name)))
    db.run(query("take_places"))
