"""What a reader must know beside a tree, in the words that the terminal and the figures share."""

from collections.abc import Sequence

import polars as pl

from cohort.model.phrases import listed, together
from cohort.model.verdicts import CONFLICT, SOUND, UNCERTAIN, tally_line

LIKELY_KEY = "A gene with ? is a driver outside the tree, shown on its likeliest clone."
NOT_TUMOR = "(not tumor)"
_NO_PLACE = "Driver variants with no place in the tree"
_MOST_NAMED = 6
_SUREST = 0.99  # so that rounding never makes a placement look certain


def tally_of_patients(statuses: pl.DataFrame, whose: str = "") -> str:
    """From rows of `patient_status`."""
    verdicts = statuses["verdict"].to_list()
    n_sound, n_uncertain, n_conflict = map(verdicts.count, (SOUND, UNCERTAIN, CONFLICT))
    return tally_line(n_sound, n_uncertain, n_conflict, whose)


def tally_of_subgroups(summary: pl.DataFrame) -> str:
    """From rows of `subgroup_summary`."""
    return tally_line(*summary.select(pl.sum("n_sound", "n_uncertain", "n_conflict")).row(0))


def placement_lines(placements: pl.DataFrame) -> list[str]:
    """From rows of `driver_placements`: each driver's likeliest clone, or why it has none."""
    likely = [
        f"{driver}? is in clone {clone} with probability {min(probability, _SUREST):.2f}"
        for driver, clone, probability in placements.filter("is_placed")[
            "driver", "clone", "probability"
        ].rows()
    ]
    lines = [f"{LIKELY_KEY} {'; '.join(likely)}."] if likely else []
    unplaced = placements.filter(~pl.col("is_placed")).group_by("reason", maintain_order=True)
    for reason, drivers in unplaced.agg(pl.col("driver").unique(maintain_order=True)).rows():
        lines.append(f"{_NO_PLACE}: {', '.join(drivers)} ({reason}).")
    return lines


def unplaced_note(placements: pl.DataFrame) -> str:
    """The same drivers with no place, short enough for a figure."""
    drivers = placements.filter(~pl.col("is_placed"))["driver"].unique(maintain_order=True)
    names = listed(drivers.to_list(), _MOST_NAMED)
    return f"{_NO_PLACE}: {names}." if names else ""


def loss_marks(losses: pl.DataFrame) -> dict[str, str]:
    """From rows of `clone_losses`: for each clone, such as `15 lost (TP53)`."""
    return {
        clone: f"{n_lost:,} lost" + (f" ({listed(drivers, _MOST_NAMED)})" if drivers else "")
        for clone, n_lost, drivers in losses["clone", "n_lost", "drivers"].rows()
    }


def hematopoiesis_note(clones: Sequence[str]) -> str:
    """For a tree with these clones of lasting clonal hematopoiesis. It is empty if it has none."""
    if not clones:
        return ""
    names = together(clones, _MOST_NAMED)
    subject = f"Clone {names} is" if len(clones) == 1 else f"Clones {names} are"
    return (
        f"{subject} clonal hematopoiesis, not tumor. So shares are of all mutated cells, and not "
        "of the tumor."
    )
