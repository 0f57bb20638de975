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
    facts = [
        _constant_view("default_settings", "name, value", settings.DEFAULTS.items()),
        _constant_view("current_method", "method", [(versions.ANALYSIS,)]),
        _constant_view("few_variants", "most", [(roles.FEW_VARIANTS,)]),
        _constant_view("change_urgency", "urgency, change", urgencies),
        _constant_view("cancer_genes", "gene, lists, kind", cancer_genes.cancer_genes()),
        "CREATE OR REPLACE MACRO most_drivers(n_variants) AS CASE WHEN n_variants > "
        f"{cancer_genes.MANY_VARIANTS} THEN {cancer_genes.MOST_DRIVERS} ELSE n_variants END;",
    ]
    return "\n".join([*facts, *(text for _, text in scripts("views"))])


def _constant_view(name: str, columns: str, rows: Iterable[tuple[int | str, ...]]) -> str:
    def literal(value: int | str) -> str:
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"CREATE OR REPLACE VIEW {name} AS FROM (VALUES {values}) AS facts ({columns});"
