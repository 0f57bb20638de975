"""A patient's course, drawn in the terminal."""

from typing import Any

import polars as pl

from cohort.cli.output import table
from cohort.cli.tree_text import branches
from cohort.model.phrases import level, listed, percent
from cohort.model.tree import Tree

_WIDE = 8  # samples that the table of clones shows


def draw_course(course: pl.DataFrame, details: dict[str, pl.DataFrame], mark: str) -> str:
    """From `Cohort.monitor` and `Cohort.monitor_details`. The mark follows the title."""
    first = course.row(0, named=True)
    title = "{patient}, as reported on {reported_at:%Y-%m-%d} (run {run_id})".format(**first)
    notes = [*_notes(course, details), "For research use only."]
    return "\n\n".join(
        [title + mark, _timeline(course, details["treatments"]), _clones(course), "\n".join(notes)]
    )


def _timeline(course: pl.DataFrame, treatments: pl.DataFrame) -> str:
    rows: list[dict[str, Any]] = []
    for part in course.partition_by("sample", maintain_order=True):
        row, events = part.row(0, named=True), part.drop_nulls("event")
        tumor = row["sample_status"].replace("_", " ")
        if tumor == "detected":
            tumor = "{} ({} to {})".format(
                *(percent(row[f"tumor_{n}"]) for n in ("fraction", "low", "high"))
            )
        elif tumor == "not detected":
            tumor += f" (limit {percent(row['tumor_detection_limit'])})"
        happened = events.group_by("event", maintain_order=True).agg("clone").rows()
        said = "; ".join(f"{', '.join(clones)} {event}" for event, clones in happened)
        rows.append(
            {key: row[key] for key in ("day", "sample", "material")}
            | {"tumor fraction": tumor, "events": said}
        )
    for name, start, end, date in treatments.select(
        "treatment", "start_day", "end_day", "start_date"
    ).rows():
        span = f" from {date}" if start is None else "" if end is None else f" until day {end:g}"
        rows.append({"day": start, "events": f"Treatment: {name}{span}"})
    return table(
        pl.DataFrame(rows, infer_schema_length=None).sort(
            "day", nulls_last=True, maintain_order=True
        )
    )


def _clones(course: pl.DataFrame) -> str:
    parts = course.partition_by("sample", maintain_order=True)
    parts = parts if len(parts) <= _WIDE else [parts[0], *parts[1 - _WIDE :]]
    order, lines = branches(Tree.from_edges(parts[0].select("parent", "clone", length=1).rows()))
    columns = {"clone": pl.Series(lines) + parts[0]["clone"][order]}
    for part in parts:
        cells = part[order].select("status", "prevalence", "detection_limit").rows()
        columns[f"{part['sample'][0]} "] = pl.Series([level(*cell) for cell in cells])
    return table(pl.DataFrame(columns | {"drivers": parts[0]["drivers"][order]}))


def _days(days: float) -> str:
    return f"{days:.3g}" if days < 100 else f"{days:,.0f}"


def _notes(course: pl.DataFrame, details: dict[str, pl.DataFrame]) -> list[str]:
    notes = ["Clones show their prevalence; < is a detection limit, and ? is not measured."]
    if course["sample"].n_unique() > _WIDE:
        notes.append(f"They are shown for the first sample and the last {_WIDE - 1}.")
    if course["day"].has_nulls():
        notes.append("Samples with no date or day are taken for regions, and have no events.")
    for row in details["growth"].filter(pl.col("low") * pl.col("high") > 0).iter_rows(named=True):
        days, *ends = (
            abs(row["doubling_days"] * row["rate"] / row[name]) for name in ("rate", "low", "high")
        )
        notes.append(
            f"Clone {row['clone']} {'doubles' if row['rate'] > 0 else 'halves'} "
            f"in {_days(days)} days ({_days(min(ends))} to {_days(max(ends))}), "
            f"from {row['first_sample']} to {row['last_sample']}."
        )
    for sample, variants in (
        details["hot_sites"].group_by("sample", maintain_order=True).agg("variant").rows()
    ):
        notes.append(f"Flagged as a hot site in {sample}, and not counted: {listed(variants, 3)}.")
    for sample in course.filter("looks_swapped")["sample"].unique(maintain_order=True):
        notes.append(
            f"{sample} looks swapped, or is another tumor: it has none of the others' clones."
        )
    return notes
