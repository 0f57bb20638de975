"""Work in pieces of a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], share: Callable[[Item], float]) -> Iterator[list[Item]]:
    """Lists of items, each ended as soon as their shares add up to 1."""
    batch, filled = [], 0.0
    for item in items:
        batch.append(item)
        if (filled := filled + share(item)) >= 1:
            yield batch
            batch, filled = [], 0.0
    if batch:
        yield batch
