"""The `cohort` command. A command parses, calls the API and renders."""

import io
import sys

from cohort.cli import jobs, pictures, questions
from cohort.cli.app import app
from cohort.cli.output import say
from cohort.errors import CohortError

__all__ = ["jobs", "main", "pictures", "questions"]  # importing them registers their commands


def main(args: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale is, as under cron
    try:
        app(args, prog_name="cohort")
    except CohortError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        say(f"Error: {error}")
        sys.exit(1)
