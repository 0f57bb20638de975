"""The families that a search meets, each judged at most once."""

from collections.abc import Callable

import numpy as np

from cohort.model.arrays import Bools, Floats, Ints

Judge = Callable[[Ints, Bools], Floats | Bools]
"""From families' parents and members to one value for each."""

_UNKNOWN = -1
_MOST_CELLS = 20_000_000  # families times clusters, at five bytes each


class Families:
    """Numbers each family. Numbers 0 to K are the childless families, the normal cell's last.

    A tree is an array of K + 1 family numbers, so that a search moves and judges by indexing.
    """

    def __init__(self, n_clusters: int) -> None:
        self.n_clusters = n_clusters
        self.forget()

    def forget(self) -> None:
        """Go back to the childless families. All other numbers lose their meaning."""
        nodes = range(self.n_clusters + 1)
        self.parents = np.array(nodes)
        self.members = np.zeros((len(nodes), self.n_clusters), dtype=bool)
        self._toggled = np.full(self.members.shape, _UNKNOWN, dtype=np.int32)
        self._keys = [parent << self.n_clusters for parent in nodes]
        self._numbers = {key: number for number, key in enumerate(self._keys)}
        self._judged: dict[Judge, Floats] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def is_crowded(self) -> bool:
        return len(self) * self.n_clusters > _MOST_CELLS

    def of(self, parents: Ints) -> Ints:
        """The trees that have these parents. A node that is its own parent is in no family."""
        trees = np.tile(np.arange(parents.shape[1]), (len(parents), 1))
        for child, column in enumerate(parents.T[:-1]):
            rows = np.flatnonzero(column != child)
            trees[rows, column[rows]] = self.toggled(trees[rows, column[rows]], child)
        return trees

    def pairs(self) -> Ints:
        """Parents by clusters: the families of one child."""
        nodes = np.arange(self.n_clusters + 1)
        return self.toggled(nodes[:, None], nodes[:-1])

    def toggled(self, families: Ints, child: Ints | int) -> Ints:
        """The families that result when `child` joins these, or leaves those that it is in."""
        slots = families.astype(np.int64) * self.n_clusters + child
        found = self._toggled.ravel()[slots]
        if (found == _UNKNOWN).any():
            self._fill(np.unique(slots[found == _UNKNOWN]))
            found = self._toggled.ravel()[slots]
        return found

    def _fill(self, slots: Ints) -> None:
        families, children = np.divmod(slots, self.n_clusters)
        keys, numbers, known = self._keys, self._numbers, len(self)
        found = []
        for family, child in zip(families.tolist(), children.tolist(), strict=True):
            key = keys[family] ^ (1 << child)
            found.append(numbers.setdefault(key, len(keys)))
            if found[-1] == len(keys):
                keys.append(key)
        results = np.array(found)
        if len(self) > len(self.parents):
            self.parents = _grown(self.parents, len(self), 0)
            self.members = _grown(self.members, len(self), False)
            self._toggled = _grown(self._toggled, len(self), _UNKNOWN)
        self._toggled[families, children], self._toggled[results, children] = results, families
        new = results >= known
        self.parents[results[new]] = self.parents[families[new]]
        self.members[results[new]] = self.members[families[new]] ^ (
            children[new, None] == np.arange(self.n_clusters)
        )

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
    result = np.full((needed * 3 // 2 + 256, *array.shape[1:]), filler, dtype=array.dtype)
    result[: len(array)] = array
    return result
