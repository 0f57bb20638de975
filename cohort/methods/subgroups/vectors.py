"""Registered trees as the rows of a sparse matrix, on the scale that a grouping chose."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from cohort.methods.subgroups.centers import Centers, confidence
from cohort.model.arrays import Ints
from cohort.model.grouping import Lengths

_TREE = ("patient", "patient_id", "run_id", "rank", "probability")
_TRUNK = "0"  # its position


def scaled(entries: pl.DataFrame, lengths: Lengths) -> pl.DataFrame:
    """Each tree's entries, with their `position`, `length` and `level`, on another scale.

    A profile forgets the positions. It holds the roots of the trunk and of the other edges, from
    longest to shortest, and then the length at each level below the trunk.
    """
    if lengths == "linear":
        return entries
    length, is_trunk = pl.col("length"), pl.col("position") == _TRUNK
    if lengths == "sqrt":
        return entries.with_columns(length.sqrt())
    place = length.rank("ordinal", descending=True).over("patient_id", "rank", is_trunk)
    position = pl.when(is_trunk).then(pl.lit("trunk")).otherwise(pl.format("branch {}", place))
    edges = entries.select(*_TREE, position=position, length=length.sqrt())
    levels = (
        entries.filter(pl.col("level") > 1)
        .group_by(*_TREE, position=pl.format("level {}", "level"))
        .agg(length.sum().round(12))
    )
    return pl.concat([edges, levels]).sort("patient", "rank", "position")


class Vectors:
    """Patients' trees as the rows of a matrix, in order of patient and rank."""

    def __init__(self, entries: pl.DataFrame, more_positions: Sequence[str] = ()) -> None:
        """`entries` is from `scaled`, in order of patient and rank."""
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
