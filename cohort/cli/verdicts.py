"""Verdicts on stderr, beside results that rest on a tree."""

from typing import TYPE_CHECKING

from cohort.cli.output import say
from cohort.model.verdicts import verdict_line

if TYPE_CHECKING:
    import polars as pl


def say_verdict(statuses: "pl.DataFrame") -> None:
    """For one patient's row of `Cohort.patients`."""
    if line := verdict_line(statuses.row(0, named=True)):
        say(line)


def say_tally(statuses: "pl.DataFrame", whose: str = "") -> None:
    """For rows of `Cohort.patients`."""
    from cohort.outputs.tree_notes import tally_of_patients

    if line := tally_of_patients(statuses, whose):
        say(line)


def say_members(summary: "pl.DataFrame") -> None:
    """For the rows of `Cohort.subgroups`."""
    from cohort.outputs.tree_notes import tally_of_subgroups

    if line := tally_of_subgroups(summary):
        say(line)
