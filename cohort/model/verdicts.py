"""A tree's verdict in words, for every command, figure and page that uses the tree."""

from collections.abc import Mapping
from typing import Any

SOUND, UNCERTAIN, CONFLICT = "sound", "uncertain", "conflict"


def verdict_line(status: Mapping[str, Any]) -> str:
    """From a row of `patient_status`. It is empty for a patient with no clonal tree."""
    verdict, reason, remedy = (status[f"verdict{part}"] for part in ("", "_reason", "_remedy"))
    if verdict is None:
        return ""
    line = f"Tree verdict: {verdict}. {reason[:1].upper()}{reason[1:]}."
    return f"{line} To settle it, {remedy[:1].lower()}{remedy[1:]}." if remedy else line


def tally_line(n_sound: int, n_uncertain: int, n_conflict: int, whose: str = "") -> str:
    """The verdicts of several patients. It is empty if none of them has one."""
    if not (n_sound or n_uncertain or n_conflict):
        return ""
    subject = f"Tree verdicts of {whose}" if whose else "Tree verdicts"
    line = f"{subject}: {n_sound:,} sound, {n_uncertain:,} uncertain, {n_conflict:,} in conflict."
    if not (n_uncertain or n_conflict):
        return line
    return f"{line} `cohort patients PATIENT` says why, and what would settle it."
