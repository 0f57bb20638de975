"""The families that a search meets, each judged at most once.

A family is one parent with one set of children. The sum rule and the likelihood both split into a
term for each family, and many trees share each one.
"""

from collections.abc import Callable

import numpy as np

from cohort.methods.ordering.lineage import all_nodes
from cohort.model.arrays import Bools, Floats, Ints

Judge = Callable[[Ints, Bools], Floats | Bools]
"""From families' parents and members to one value for each."""

_UNKNOWN = -1
_MOST_CELLS = 20_000_000  # families times clusters: 100 MB, at five bytes each
_SPARE_ROWS = 256  # so that small tables are not copied for every few new families


class Families:
    """Numbers each family. The first numbers are the childless families, in the nodes' order.

    A tree can then be held as a family number for each node, so that a search moves and judges
    by indexing. `parents` and `members` (families by clusters) say what each number stands for.
    """

    def __init__(self, n_clusters: int) -> None:
        self.n_clusters = n_clusters
        self.forget()

    def forget(self) -> None:
        """Go back to the childless families. All other numbers lose their meaning."""
        n_nodes = self.n_clusters + 1
        self.parents = all_nodes(self.n_clusters)
        self.members = np.zeros((n_nodes, self.n_clusters), dtype=bool)
        self._toggled = np.full(self.members.shape, _UNKNOWN, dtype=np.int32)
        # A key has a bit for each child, and above those the number of the childless family.
        self._keys = [number << self.n_clusters for number in range(n_nodes)]
        self._numbers = {key: number for number, key in enumerate(self._keys)}
        self._judged: dict[Judge, Floats] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def is_crowded(self) -> bool:
        """Whether the tables have outgrown their memory."""
        return len(self) * self.n_clusters > _MOST_CELLS

    def childless(self) -> Ints:
        """Each node's family before it has children."""
        return np.arange(self.n_clusters + 1)

    def of(self, parents: Ints) -> Ints:
        """Trees by nodes: each node's family. A node that is its own parent is nobody's child."""
        families = np.tile(self.childless(), (len(parents), 1))
        for child, parent in enumerate(parents.T[:-1]):
            rows = np.flatnonzero(parent != child)
            families[rows, parent[rows]] = self.toggled(families[rows, parent[rows]], child)
        return families

    def pairs(self) -> Ints:
        """Parents by clusters: the families of one child."""
        return self.toggled(self.childless()[:, None], np.arange(self.n_clusters))

    def toggled(self, families: Ints, child: Ints | int) -> Ints:
        """The families that result when `child` joins these, or leaves those that it is in."""
        slots = families.astype(np.int64) * self.n_clusters + child
        found = self._toggled.ravel()[slots]
        if (found == _UNKNOWN).any():
            self._fill(np.unique(slots[found == _UNKNOWN]))
            found = self._toggled.ravel()[slots]
        return found

    def _fill(self, slots: Ints) -> None:
        """Work out these cells of the table of toggles, and record the families that are new."""
        families, children = np.divmod(slots, self.n_clusters)
        n_known = len(self)
        results = self._number_toggles(families, children)
        if len(self) > len(self.parents):
            self.parents = _grown(self.parents, len(self), 0)
            self.members = _grown(self.members, len(self), False)
            self._toggled = _grown(self._toggled, len(self), _UNKNOWN)
        self._toggled[families, children] = results
        self._toggled[results, children] = families

        new = results >= n_known
        is_toggled = children[new, None] == np.arange(self.n_clusters)
        self.parents[results[new]] = self.parents[families[new]]
        self.members[results[new]] = self.members[families[new]] ^ is_toggled

    def _number_toggles(self, families: Ints, children: Ints) -> Ints:
        """The number of each family with its child toggled. A new family takes the next one."""
        keys, numbers = self._keys, self._numbers
        results = []
        for family, child in zip(families.tolist(), children.tolist(), strict=True):
            key = keys[family] ^ (1 << child)
            number = numbers.setdefault(key, len(keys))
            if number == len(keys):
                keys.append(key)
            results.append(number)
        return np.array(results)

    def remembering(self, judge: Judge) -> Callable[[Ints], Floats]:
        """`judge` as a function of family numbers, which calls it only for new ones."""

        def recall(families: Ints) -> Floats:
            values = self._judged.get(judge, np.empty(0))
            if len(values) < len(self):
                values = self._judged[judge] = _grown(values, len(self), np.nan)
            is_new = np.isnan(values[families])
            if is_new.any():
                new = np.unique(families[is_new])
                values[new] = judge(self.parents[new], self.members[new])
            return values[families]

        return recall


def _grown(array: np.ndarray, needed: int, filler: float) -> np.ndarray:
    """A copy with room for half as many rows again as are needed."""
    n_rows = needed * 3 // 2 + _SPARE_ROWS
    result = np.full((n_rows, *array.shape[1:]), filler, dtype=array.dtype)
    result[: len(array)] = array
    return result
