"""The commands. Nothing heavy is imported until one of them runs."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Context, Option

import cohort as package
from cohort.cli.output import Format, plural, progress, say, show
from cohort.errors import UsageError
from cohort.settings import check_name
from cohort.trees import Kind

if TYPE_CHECKING:
    import polars as pl

    from cohort.api import Cohort

# A traceback must not print local variables, which hold patient data.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)

FormatOption = Annotated[Format, Option("--format", help="How to print rows.")]
NameOption = Annotated[str, Option("--name", help="The grouping.")]
WorkersOption = Annotated[int, Option("--workers", min=1, help="Local processes to compute in.")]
SchedulerOption = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to compute on.")
]
PatientArgument = Annotated[str, Argument(metavar="PATIENT")]
PatientsArgument = Annotated[
    list[str] | None, Argument(metavar="[PATIENT]...", help="Default: all.")
]


def _open(context: Context, **options: Any) -> "Cohort":
    from cohort.api import Cohort

    return Cohort(context.obj, **options)


def _pairs(texts: list[str] | None, form: str) -> dict[str, str]:
    for text in texts or []:
        if "=" not in text:
            raise UsageError(f"Write {form}, not {text!r}.")
    return dict(text.split("=", 1) for text in texts or [])


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cohort {package.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: Context,
    db: Annotated[
        Path | None, Option(help="The database. Default: $COHORT_DB, else cohort.duckdb.")
    ] = None,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Clone trees and patient subgroups from repeated cancer sequencing. For research use."""
    context.obj = db


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("cohort-demo")) -> None:
    """Simulate a small longitudinal cohort, and run the whole job on it."""
    from cohort.api import Cohort

    with progress() as advance:
        cohort = Cohort.demo(folder, advance)
    _show_tree(cohort, cohort.tree("P0003"), "table")
    print()
    _show_subgroups(cohort.subgroups(), "table")
    say(f"\nNext, try: cohort --db {shlex.quote(str(cohort.path))} patients")


@app.command("import")
def import_(
    context: Context,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files or folders.")],
    patient: Annotated[str | None, Option(help="For files that name no patient.")] = None,
    sample: Annotated[str | None, Option(help="For files that name no sample.")] = None,
    date: Annotated[str | None, Option(help="For samples with no date, as 2026-03-17.")] = None,
    from_: Annotated[
        str | None, Option("--from", metavar="FORMAT", help="Default: recognize each file.")
    ] = None,
    units: Annotated[
        Literal["percent", "fraction"] | None,
        Option(help="Of VAF and CCF, if a file leaves it open."),
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="The column that plays a role.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Let new values win over stored ones.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check and summarize; store nothing.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", help="List every line left out.")] = False,
    format: FormatOption = "table",
) -> None:
    """Store variant calls, copy number, sheets or trees: all of the files, or none."""
    with progress():
        imported = _open(context).import_(
            *paths,
            patient=patient,
            sample=sample,
            date=date,
            format=from_,
            units=units,
            columns=_pairs(column, "--column ROLE=NAME"),
            replace=replace,
            dry_run=dry_run,
        )
    show(imported.files, format)
    for file, reason, lines in (
        imported.left_out.group_by("file", "reason", maintain_order=True).agg("line").rows()
    ):
        shown = lines if verbose else lines[:20]
        more = f" and {len(lines) - len(shown):,} more (see --verbose)" * (shown != lines)
        say(f"{file}: left out, {reason}: line {', '.join(map(str, shown))}{more}")
    for note in imported.notes:
        say(note)
    changes = ", ".join(
        plural(count, table.replace("_", " ").removesuffix("s"))
        for table, count in imported.changed.items()
        if count
    )
    verb = "Would store" if dry_run else "Stored"
    say(f"{verb} {changes}." if changes else "Nothing changed: all of this is already stored.")


@app.command()
def update(
    context: Context,
    patients: PatientsArgument = None,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    format: FormatOption = "table",
) -> None:
    """Recompute stale patients, and place them in the standing subgroups."""
    with progress() as advance:
        cohort = _open(context, progress=advance)
        computed = cohort.update(*patients or [], workers=workers, scheduler=scheduler)
    if len(computed) or format != "table":
        show(computed, format)
    say(f"Computed {plural(len(computed), 'patient')}.")
    _exit_if_failed(computed)


@app.command()
def recluster(
    context: Context,
    name: NameOption = "main",
    trees: Annotated[Kind | None, Option(help="The trees to group. At first: clonal.")] = None,
    k: Annotated[
        int | None, Option("--k", min=0, help="Subgroups. At first, or 0: by the gap statistic.")
    ] = None,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Group the patients who meet this; '' for all.")
    ] = None,
    workers: WorkersOption = 1,
    scheduler: SchedulerOption = None,
    format: FormatOption = "table",
) -> None:
    """Update, then regroup patients by tree shape. A grouping remembers its options."""
    with progress() as advance:
        cohort = _open(context, progress=advance)
        summary = cohort.recluster(
            name, trees=trees, k=k, where=where, workers=workers, scheduler=scheduler
        )
    _show_subgroups(summary, format)
    _exit_if_failed(cohort.patients())


def _exit_if_failed(patients: "pl.DataFrame") -> None:
    failures = patients.filter(state="failed").select("patient", "note").rows()
    for patient, reason in failures:
        say(f"{patient} failed: {reason}")
    if failures:
        raise typer.Exit(1)


@app.command()
def status(context: Context, format: FormatOption = "table") -> None:
    """What is stored, stale, failed or flagged, and why."""
    show(_open(context).status(), format)


@app.command()
def patients(
    context: Context, names: PatientsArgument = None, format: FormatOption = "table"
) -> None:
    """A row for each patient."""
    show(_open(context).patients(*names or []), format)


@app.command()
def tree(
    context: Context,
    patient: PatientArgument,
    rank: Annotated[int, Option(min=1, help="Which tree; 1 is the best.")] = 1,
    all_: Annotated[bool, Option("--all", help="Every stored tree.")] = False,
    trees: Annotated[
        Kind | None, Option(help="Default: the first kind that the patient has.")
    ] = None,
    pruned: Annotated[
        bool, Option("--pruned", help="Without clusters seen in one sample.")
    ] = False,
    format: FormatOption = "table",
) -> None:
    """Draw a patient's best tree, with support, fractions and drivers."""
    cohort = _open(context)
    edges = cohort.tree(patient, rank=rank, all=all_, trees=trees, pruned=pruned)
    _show_tree(cohort, edges, format)


def _show_tree(cohort: "Cohort", edges: "pl.DataFrame", format: Format) -> None:
    from cohort.cli.drawing import draw_trees, explain_conflicts

    patient = edges["patient"][0]
    status = cohort.patients(patient).row(0, named=True)
    if format == "table":
        print(draw_trees(edges, cohort.fractions(patient), status))
    else:
        show(edges, format)
    if edges["passes_sum_rule"][0] is False:
        (print if format == "table" else say)(
            explain_conflicts(cohort.conflicts(patient), cohort.config(patient))
        )
    if edges["trees"][0] == "clonal":
        flagged = cohort.clusters(patient).drop_nulls(["cluster", "flags"])
        for cluster, in_tree, flags in flagged.select("cluster", "in_tree", "flags").rows():
            say(
                f"Cluster {cluster} is flagged{'' if in_tree else ' and not in the tree'}: {flags}."
            )
    _warn_if_stale(status)


def _warn_if_stale(status: dict[str, Any]) -> None:
    if status["state"] == "stale":
        say(f"This is out of date, because {status['note']}. Run `cohort update`.")


@app.command()
def clusters(context: Context, patient: PatientArgument, format: FormatOption = "table") -> None:
    """A patient's clusters with their flags, and why any variants are in none."""
    show(_open(context).clusters(patient), format)


@app.command()
def seeding(
    context: Context,
    patient: PatientArgument,
    source: Annotated[str | None, Option(help="The seeding sample. Default: the earliest.")] = None,
    format: FormatOption = "table",
) -> None:
    """Which clones seeded each later sample, and whether one did or several."""
    show(_open(context).seeding(patient, source=source), format)


@app.command()
def monitor(
    context: Context,
    patient: PatientArgument,
    as_of: Annotated[str | None, Option(metavar="RUN|DATE", help="What was reported then.")] = None,
    format: FormatOption = "table",
) -> None:
    """A patient's course: samples, treatments, burden, clones and events."""
    from cohort.cli.course import draw_course

    cohort = _open(context)
    course = cohort.monitor(patient, as_of=as_of)
    if format == "table":
        details = cohort.monitor_details(patient)
        if as_of:  # growth and hot sites are today's
            details |= {name: details[name].clear() for name in ("growth", "hot_sites")}
        print(draw_course(course, details))
    else:
        show(course, format)
    if not as_of:
        _warn_if_stale(cohort.patients(patient).row(0, named=True))


@app.command()
def changes(
    context: Context,
    since: Annotated[str | None, Option(metavar="RUN|DATE", help="Default: the last job.")] = None,
    format: FormatOption = "table",
) -> None:
    """New events, changed trees and subgroups, and failures, the most urgent first."""
    found = _open(context).changes(since)
    if format != "table":
        show(found, format)
    elif len(found):
        show(found.drop("urgency", "reported_at"), format)
    else:
        say("Nothing is new.")


@app.command()
def panel(
    context: Context,
    patient: PatientArgument,
    size: Annotated[int, Option("--size", "-n", min=1, help="How many variants.")] = 24,
    format: FormatOption = "table",
) -> None:
    """The variants that best track every clone of a patient, for the next assay."""
    show(_open(context).panel(patient, size), format)


@app.command()
def subgroups(context: Context, name: NameOption = "main", format: FormatOption = "table") -> None:
    """The subgroups of a grouping."""
    _show_subgroups(_open(context).subgroups(name), format)


def _show_subgroups(summary: "pl.DataFrame", format: Format) -> None:
    show(summary.drop("note") if format == "table" else summary, format)
    if note := summary["note"][0]:
        say(f"Note: {note}.")


@app.command()
def sql(
    context: Context,
    query: Annotated[str, Argument(metavar="QUERY")],
    format: FormatOption = "table",
) -> None:
    """Run one read-only query."""
    show(_open(context).sql(query), format)


@app.command()
def export(
    context: Context,
    what: Annotated[
        str,
        Argument(
            metavar="WHAT",
            help="variants, edges, newick, fishplot, clonevol, pyclone-vi, pairtree, revolver, "
            "or the name of a view.",
        ),
    ],
    patient: Annotated[str | None, Argument(metavar="[PATIENT]")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Its suffix chooses TSV, CSV or Parquet.")
    ] = None,
    trees: Annotated[Kind | None, Option(help="For edges and newick.")] = None,
    all_: Annotated[bool, Option("--all", help="With the alternative trees.")] = False,
    format: Annotated[Format, Option("--format", help="How to print rows, without -o.")] = "tsv",
) -> None:
    """Write results, or input for another tool."""
    exported = _open(context).export(what, patient, output, trees=trees, all=all_)
    if output:
        say(f"Wrote {output}.")
    elif what == "newick":
        print("\n".join(exported["newick"]))
    else:
        show(exported, format)


@app.command()
def config(
    context: Context,
    changes: Annotated[list[str] | None, Argument(metavar="[SETTING=VALUE]...")] = None,
    patient: Annotated[str | None, Option(help="Default: the whole cohort.")] = None,
    unset: Annotated[list[str] | None, Option(metavar="SETTING", help="Forget a setting.")] = None,
    format: FormatOption = "table",
) -> None:
    """Show or change the analysis settings of the cohort, or of one patient."""
    values = dict.fromkeys(map(check_name, unset or [])) | {
        check_name(name): value for name, value in _pairs(changes, "SETTING=VALUE").items()
    }
    show(_open(context).config(patient, **values), format)


@app.command()
def simulate(
    folder: Annotated[Path, Argument(metavar="DIR")],
    patients: Annotated[int, Option(min=1, help="How many.")] = 20,
    family: Annotated[str, Option(help="course, A, B, sparse-KxS or dense-KxS.")] = "course",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same patients.")] = 0,
) -> None:
    """Write simulated patients into a folder, with their true trees in truth/."""
    from cohort.api import Cohort

    Cohort.simulate(folder, patients, family=family, seed=seed)
    say(f"Wrote {plural(patients, 'patient')}. Next: cohort import {shlex.quote(str(folder))}")
