"""The commands that only ask the database."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Context, Option

from cohort.cli.app import (
    FormatOption,
    NameOption,
    PatientArgument,
    PatientsArgument,
    PrunedOption,
    RankOption,
    TreesOption,
    app,
    open_cohort,
)
from cohort.cli.output import Format, out_of_date, say, show

if TYPE_CHECKING:
    import polars as pl

    from cohort.api import Cohort

command = partial(app.command, rich_help_panel="Questions")


@command()
def status(context: Context, format: FormatOption = "table") -> None:
    """What is stored, stale, failed or flagged, and why."""
    show(open_cohort(context).status(), format)


@command()
def patients(
    context: Context, names: PatientsArgument = None, format: FormatOption = "table"
) -> None:
    """A row for each patient."""
    show(open_cohort(context).patients(*names or []), format)


@command()
def tree(
    context: Context,
    patient: PatientArgument,
    rank: RankOption = 1,
    all_: Annotated[bool, Option("--all", help="Every stored tree.")] = False,
    trees: TreesOption = None,
    pruned: PrunedOption = False,
    format: FormatOption = "table",
) -> None:
    """Draw a patient's best tree, with support, fractions and drivers."""
    options = {"rank": rank, "all": all_, "trees": trees, "pruned": pruned}
    show_tree(open_cohort(context), patient, format, **options)


def show_tree(cohort: "Cohort", patient: str, format: Format, **options: Any) -> None:
    from cohort.cli.tree_text import draw_trees, explain_conflicts, explain_flags

    with cohort._snapshot() as now:
        edges, status = now.tree(patient, **options), now.patients(patient).row(0, named=True)
        fractions, clusters = now.fractions(patient), now.clusters(patient)
        fails = edges["passes_sum_rule"][0] is False
        why = fails and explain_conflicts(now.conflicts(patient), now.config(patient), clusters)
    if format == "table":
        print(draw_trees(edges, fractions, clusters, status))
    else:
        show(edges, format)
    if why:
        (print if format == "table" else say)(why)
    if edges["trees"][0] == "clonal":
        for line in explain_flags(clusters):
            say(line)


@command()
def clusters(context: Context, patient: PatientArgument, format: FormatOption = "table") -> None:
    """A patient's clusters with their flags, and why any variants are in none."""
    found = open_cohort(context).clusters(patient)
    if format == "table":  # only few variants are listed, and then the drivers may repeat them
        if found["genes"].is_null().all():
            found = found.drop("genes")
        elif found["genes"].eq_missing(found["drivers"]).all():
            found = found.drop("drivers")
    show(found, format)


@command()
def seeding(
    context: Context,
    patient: PatientArgument,
    source: Annotated[
        str | None, Option(help="The seeding sample. Default: the earliest, or the primary.")
    ] = None,
    format: FormatOption = "table",
) -> None:
    """Which clones seeded each later sample, and whether one did or several."""
    show(open_cohort(context).seeding(patient, source=source), format)


@command()
def monitor(
    context: Context,
    patient: PatientArgument,
    as_of: Annotated[str | None, Option(metavar="RUN|DATE", help="What was reported then.")] = None,
    format: FormatOption = "table",
) -> None:
    """A patient's latest sample in a sentence, then their course: burden, clones and events."""
    show_course(open_cohort(context), patient, format, as_of)


def show_course(cohort: "Cohort", patient: str, format: Format, as_of: str | None = None) -> None:
    from cohort.cli.course_text import draw_course

    with cohort._snapshot() as now:
        course = now.monitor(patient, as_of=as_of)
        details = now.monitor_details(patient, as_of=as_of) if format == "table" else {}
        status = now.patients(patient).row(0, named=True)
    if format == "table":
        print(draw_course(course, details, "" if as_of else out_of_date(status)))
    else:
        show(course, format)
    if not as_of and status["state"] == "current" and status["note"]:
        command = "clusters" if course["clone"].has_nulls() else "tree"
        say(f"Note: {status['note']}. See `cohort {command}`.")


@command()
def changes(
    context: Context,
    since: Annotated[str | None, Option(metavar="RUN|DATE", help="Default: the last job.")] = None,
    format: FormatOption = "table",
) -> None:
    """New events, changed trees and subgroups, and failures, the most urgent first."""
    found = open_cohort(context).changes(since)
    if format != "table":
        show(found, format)
    elif len(found):
        genes = found["genes"]
        named = found.with_columns(
            clone=genes.fill_null(found["clone"]),
            detail=found["detail"].str.strip_prefix(genes.fill_null("") + ": "),
        )
        show(named.drop("urgency", "reported_at", "genes"), format)
    else:
        say("Nothing is new.")


@command()
def panel(
    context: Context,
    patient: PatientArgument,
    size: Annotated[int, Option("--size", "-n", min=1, help="How many variants.")] = 24,
    format: FormatOption = "table",
) -> None:
    """The variants that best track every clone of a patient, for the next assay."""
    show(open_cohort(context).panel(patient, size), format)


@command()
def subgroups(context: Context, name: NameOption = "main", format: FormatOption = "table") -> None:
    """The subgroups of a grouping."""
    show_subgroups(open_cohort(context).subgroups(name), format)


def show_subgroups(summary: "pl.DataFrame", format: Format) -> None:
    brief = summary.drop("name", "trees", "variance", "note")
    show(brief if format == "table" else summary, format)
    for note in summary["note"].drop_nulls().unique():
        say(f"Note: {note}.")


@command()
def associate(
    context: Context,
    name: NameOption = "main",
    order: Annotated[
        bool, Option("--order", help="Only which driver precedes which, in full.")
    ] = False,
    format: FormatOption = "table",
) -> None:
    """Test subgroups against sampling, attributes, survival and drivers."""
    cohort = open_cohort(context)
    if order:
        return show(cohort.driver_order(), format)
    tests = cohort.associate(name)
    show(tests, format)
    if format == "table" and len(orders := cohort.driver_order()):
        print(f"\nThe commonest orders of drivers (--order lists all {len(orders):,}):")
        show(orders.head(10), format)
    if (tests.filter(kind="sampling")["p"].item() or 1) < 0.05:
        say(
            "Note: the subgroups differ in their number of samples. More samples give bushier "
            "trees, so sampling may explain them."
        )


@command()
def sql(
    context: Context,
    query: Annotated[str, Argument(metavar="QUERY")],
    format: FormatOption = "table",
) -> None:
    """Run one read-only query."""
    show(open_cohort(context).sql(query), format)


@command()
def similar(
    context: Context,
    patient: PatientArgument,
    n: Annotated[int, Option("-n", min=1, help="How many.")] = 10,
    trees: TreesOption = None,
    format: FormatOption = "table",
) -> None:
    """The patients whose trees are nearest in shape."""
    show(open_cohort(context).similar(patient, n, trees=trees), format)


@command()
def check(context: Context, format: FormatOption = "table") -> None:
    """Look for faults in the database, and exit with 1 if there are any."""
    faults = open_cohort(context).check()
    if len(faults) or format != "table":
        show(faults, format)
    if len(faults):
        raise typer.Exit(1)
    say("No faults found.")
