"""Draw one figure."""

from importlib import import_module
from typing import TYPE_CHECKING

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cohort.db.portrait import Portrait
from cohort.outputs.figures.canvas import (
    STYLE,
    NothingToDrawError,
    Picture,
    figure_of,
    frame,
    sheet,
)
from cohort.outputs.figures.kinds import KINDS

if TYPE_CHECKING:
    from cohort.db.overview import Overview


def picture(kind: str, subject: "Portrait | Overview") -> Picture:
    with matplotlib.style.context(["default", STYLE]):
        figure = Picture()
        figure.reason = _draw(kind, subject, figure.add_axes((0, 0, 1, 1)))
    return figure


def draw_on(ax: Axes, kind: str, subject: "Portrait | Overview") -> Figure:
    with matplotlib.style.context(STYLE):
        _draw(kind, subject, ax)
    return figure_of(ax)


def _draw(kind: str, subject: "Portrait | Overview", ax: Axes) -> str | None:
    """Returns why there was nothing to draw, if so."""
    (module, function), title = KINDS[kind].function.split("."), KINDS[kind].title
    warning, reason = "", None
    if isinstance(subject, Portrait):
        title, warning = f"{subject.name}: {title}", _warning(subject)
    try:
        note = getattr(import_module(f"cohort.outputs.figures.{module}"), function)(ax, subject)
    except NothingToDrawError as error:
        sheet(ax, 4.5, 0.1)
        note = reason = str(error)
    frame(ax, title, f"{warning}{note}".strip())
    return reason


def _warning(patient: Portrait) -> str:
    status = patient.status
    warning = ""
    if status["state"] == "stale":
        warning = f"Out of date: {status['note']}. "
    elif status["state"] == "failed":
        warning = "Out of date: the last update failed. "
    return warning + "No tree passes the sum rule. " * (status["n_passing"] == 0)
