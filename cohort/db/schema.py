"""The tables, which change by migration, and the views, which belong to the program."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from re import findall

from cohort import __version__
from cohort.db.connection import SQL, Connection
from cohort.model import cancer_genes, changes, roles, settings, versions

_MARK = "Installed by cohort: "  # starts the comment on each of the program's views


@cache
def scripts(folder: str) -> list[tuple[str, str]]:
    """The name and text of each file in a folder of sql/, in order."""
    return sorted((file.name, file.read_text("utf-8")) for file in (SQL / folder).iterdir())


def latest_version() -> int:
    return len(scripts("migrations"))


def migrate(db: Connection, version: int) -> None:
    """Apply the migrations after `version`."""
    for number, (name, script) in enumerate(scripts("migrations")[version:], version + 1):
        db.run(script)
        db.insert(
            "migrations", {"version": [number], "name": [name], "program_version": [__version__]}
        )


def has_current_views(db: Connection) -> bool:
    return _installed(db) == _comments(_views())


def install_views(db: Connection) -> None:
    """Replace the program's views, and drop those that it has retired. A user's own stay."""
    script = _views()
    comments = _comments(script)
    for name in _installed(db).keys() - comments.keys():
        db.run(f'DROP VIEW "{name}"')
    db.run(script)
    db.run("".join(f"COMMENT ON VIEW {name} IS '{text}';" for name, text in comments.items()))


def _installed(db: Connection) -> dict[str, str]:
    marked = "SELECT view_name, comment FROM duckdb_views() WHERE starts_with(comment, $mark)"
    return dict(db.rows(marked, mark=_MARK))


@cache
def _comments(script: str) -> dict[str, str]:
    """Each view's comment, which has a digest of them all. Replacing a view erases its comment."""
    comment = _MARK + sha256(script.encode()).hexdigest()[:16]
    return dict.fromkeys(findall(r"CREATE OR REPLACE VIEW (\w+)", script), comment)


def _views() -> str:
    """First the program's own facts as views, for the others to join."""
    urgencies = [(urgency, change) for change, urgency in changes.URGENCY.items()]
    driver_limits = cancer_genes.MANY_VARIANTS, cancer_genes.MOST_DRIVERS
    facts = [
        _constant_view("default_settings", "name, value", settings.DEFAULTS.items()),
        _constant_view("current_method", "method", [(versions.ANALYSIS,)]),
        _constant_view("few_variants", "most", [(roles.FEW_VARIANTS,)]),
        _constant_view("change_urgency", "urgency, change", urgencies),
        _constant_view("driver_limits", "many_variants, most_drivers", [driver_limits]),
        _cancer_genes_view(),
    ]
    return "\n".join([*facts, *(text for _, text in scripts("views"))])


def _cancer_genes_view() -> str:
    """From one string, since hundreds of literals would slow the planning of most queries."""
    rows = ",".join(f"{gene} {lists} {kind}" for gene, lists, kind in cancer_genes.cancer_genes())
    return (
        "CREATE OR REPLACE VIEW cancer_genes AS "
        "SELECT cells[1] AS gene, cells[2]::INTEGER AS lists, cells[3] AS kind "
        f"FROM (SELECT string_split(unnest(string_split('{rows}', ',')), ' ') AS cells);"
    )


def _constant_view(name: str, columns: str, rows: Iterable[tuple[int | str, ...]]) -> str:
    def literal(value: int | str) -> str:
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"CREATE OR REPLACE VIEW {name} AS FROM (VALUES {values}) AS facts ({columns});"
