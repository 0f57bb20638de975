"""The `cohort` command. A command parses, calls the API and renders."""

import atexit
import gc
import io
import sys

from cohort.cli import jobs, pictures, questions
from cohort.cli.app import app
from cohort.cli.output import say
from cohort.model.errors import CohortError

__all__ = ["jobs", "main", "pictures", "questions"]  # importing them registers their commands


def main(args: list[str] | None = None) -> None:
    # Most objects live to the end, and looking for cycles would take a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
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
