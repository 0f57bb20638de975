"""Rows for several tables, gathered column by column so that they load in bulk."""

from collections import defaultdict
from typing import Any

import numpy as np


class Rows:
    """Every call for a table must give the same columns."""

    def __init__(self) -> None:
        self.tables: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        self.blocks: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
        """Columns that are too long for lists, each as its pieces."""
        self.shared: dict[str, Any] = {}
        """Values that each row added from now on has too, such as its patient."""

    def add(self, table: str, /, **values: Any) -> None:
        """One row."""
        columns = self.tables[table]
        for name, value in (self.shared | values).items():
            columns[name].append(value)

    def extend(self, table: str, /, **values: Any) -> None:
        """A row for each item of the lists or arrays. Any other value is that of every row."""
        lists = {
            name: value.ravel().tolist() if isinstance(value, np.ndarray) else value
            for name, value in values.items()
            if isinstance(value, np.ndarray | list | tuple)
        }
        [n_rows] = set(map(len, lists.values()))
        if n_rows:
            columns = self.tables[table]
            for name, value in (self.shared | values).items():
                columns[name] += lists[name] if name in lists else [value] * n_rows

    def add_block(self, table: str, /, **values: np.ndarray) -> None:
        """A row for each item of the arrays, which stay arrays."""
        [n_rows] = set(map(len, values.values()))
        if n_rows:
            shared = {name: np.broadcast_to(value, n_rows) for name, value in self.shared.items()}
            for name, column in (shared | values).items():
                self.blocks[table][name].append(column)

    def joined(self, table: str) -> dict[str, np.ndarray]:
        """The columns of all of a table's blocks."""
        return {
            name: np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
            for name, pieces in self.blocks[table].items()
        }
