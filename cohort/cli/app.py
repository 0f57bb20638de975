"""What the commands share. Nothing heavy is imported until one of them runs."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Context, Option

import cohort as package
from cohort.cli.output import Format
from cohort.model.errors import UsageError
from cohort.model.tree import Kind

if TYPE_CHECKING:
    from cohort.api import Cohort

# A traceback must not print local variables, which hold patient data.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)


def log_more(asked: bool) -> bool:
    if asked:
        logging.getLogger("cohort").setLevel(logging.INFO)
    return asked


VerboseOption = Annotated[
    bool,
    Option("--verbose", callback=log_more, help="Log each step, and each failure's traceback."),
]
FormatOption = Annotated[Format, Option("--format", help="How to print rows.")]
NameOption = Annotated[str, Option("--name", help="The grouping.")]
WorkersOption = Annotated[int, Option("--workers", min=1, help="Local processes to compute in.")]
SchedulerOption = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to compute on.")
]
TimeoutOption = Annotated[
    float, Option("--timeout", metavar="SECONDS", help="After which a patient fails.")
]
RankOption = Annotated[int, Option(min=1, help="Which tree; 1 is the best.")]
TreesOption = Annotated[Kind | None, Option(help="Default: the first kind that the patient has.")]
PrunedOption = Annotated[bool, Option("--pruned", help="Without clusters seen in one sample.")]
AnyPatientArgument = Annotated[str | None, Argument(metavar="[PATIENT]")]
PatientArgument = Annotated[str, Argument(metavar="PATIENT")]
PatientsArgument = Annotated[
    list[str] | None, Argument(metavar="[PATIENT]...", help="Default: all.")
]


def open_cohort(context: Context, **options: Any) -> "Cohort":
    from cohort.api import Cohort

    return Cohort(context.obj, **options)


def pairs(texts: list[str] | None, form: str) -> dict[str, str]:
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
    verbose: VerboseOption = False,
) -> None:
    """Clone trees and patient subgroups from repeated cancer sequencing. For research use."""
    context.obj = db
