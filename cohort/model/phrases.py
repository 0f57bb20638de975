"""Numbers and lists in words."""

from collections.abc import Sequence

_MOST_GENES = 3  # in a clone's name


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{float(f'{100 * share:.2g}'):g}%"


def days(number: float) -> str:
    return f"{number:.3g}" if number < 100 else f"{number:,.0f}"


def role_name(role: str) -> str:
    return role.replace("_", " ")


def level(status: str, share: float, limit: float) -> str:
    """A share that was detected, `<` a detection limit, or `?` for one that was not measured."""
    if status == "not_measured":
        return "?"
    return percent(share) if status == "detected" else f"<{percent(limit)}"


def listed(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def together(names: Sequence[str], most: int) -> str:
    """As in a sentence: `A, B and C`."""
    if len(names) > most or len(names) < 2:
        return listed(names, most)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def clone_name(clone: str, genes: str | None) -> str:
    """`NPM1+FLT3` for a clone that goes by its genes, and else its id."""
    if not genes:
        return clone
    names = genes.split(", ")
    more = f"+{len(names) - _MOST_GENES} more" if len(names) > _MOST_GENES else ""
    return "+".join(names[:_MOST_GENES]) + more


def cell(value: object) -> str:
    """As a table shows it."""
    if isinstance(value, list):
        return listed(list(map(cell, value)), 8)
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}".removesuffix(".0")
    return "" if value is None else str(value)
