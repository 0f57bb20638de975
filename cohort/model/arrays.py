"""Array types and helpers that the numeric modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(top: NDArray[Any], bottom: NDArray[Any], otherwise: float = np.nan) -> Floats:
    """`top / bottom` where the bottom is positive, and `otherwise` elsewhere."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), float(otherwise))
    return np.divide(top, bottom, out=result, where=bottom > 0)


def mean(values: Floats, axis: int = 0) -> Floats:
    """The mean of the values that are not NaN, and quietly NaN if there are none."""
    known = ~np.isnan(values)
    return ratio(np.where(known, values, 0).sum(axis), known.sum(axis))


def median(values: Floats) -> Floats:
    """The median along the first axis of the values that are not NaN, and NaN if there are none."""
    ordered = np.sort(values, axis=0)  # NaN sorts last
    count = (~np.isnan(values)).sum(axis=0)
    middle = np.stack([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)


def groups(labels: Ints, within: Floats | None = None) -> list[Ints]:
    """The indexes that have each label from 0 up, in order of `within`."""
    order = np.lexsort((labels,) if within is None else (within, labels))
    return np.split(order, np.cumsum(np.bincount(labels))[:-1])


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The index of each distinct row, and for every row which of those it is."""
    row_as_bytes = f"V{rows.shape[1] * rows.itemsize}"  # sorts faster than np.unique(axis=0)
    keys = np.ascontiguousarray(rows).view(row_as_bytes).ravel()
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return first, same


def row_keys(values: Floats) -> Floats:
    """A number for each row, by which to order rows whatever their names or their arrival."""
    filled = np.fmax(values, -1)  # NaN becomes -1
    column_weights = np.sqrt(np.arange(values.shape[1]) + 2)  # mostly irrational, so ties are rare
    return (filled * column_weights).sum(axis=1)
