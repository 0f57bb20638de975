"""All that the figures and the report show of a grouping."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cohort.db.groupings import Grouping, read_entries
from cohort.db.memberships import Vectors
from cohort.db.store import Connection, queries
from cohort.methods.association.variables import Facts


@dataclass(frozen=True)
class Overview:
    """From `summary` on, the frames are the queries in sql/queries/overview.sql."""

    grouping: Grouping
    facts: Facts
    entries: pl.DataFrame
    summary: pl.DataFrame
    nodes: pl.DataFrame
    mean_trees: pl.DataFrame
    gaps: pl.DataFrame
    carriers: pl.DataFrame
    orders: pl.DataFrame

    @classmethod
    def read(cls, db: Connection, grouping: Grouping) -> "Overview":
        name = grouping.name
        db.register("chosen", db.frame("FROM memberships WHERE name = $name", name=name))
        entries = read_entries(db, grouping).filter(rank=1)
        frames = (db.frame(sql, name=name) for sql in queries("overview"))
        return cls(grouping, Facts.read(db, name), entries, *frames)

    @cached_property
    def vectors(self) -> Vectors:
        """In the order of `facts.members`."""
        return Vectors(self.entries)
