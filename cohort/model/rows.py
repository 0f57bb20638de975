"""Rows for several tables, gathered column by column so that they load in bulk."""

from collections import defaultdict
from typing import Any

import numpy as np


class Rows:
    """Every call for a table must give the same columns."""

    def __init__(self) -> None:
        self.tables: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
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
