import subprocess
import sys
from pathlib import Path

import pytest
import typer
from conftest import ROOT

from cohort import Cohort
from cohort.cli.app import app
from cohort.settings import MEANINGS


def test_demo_runs_the_whole_job_and_can_run_again(run):
    for _ in range(2):
        ran = run("demo", "d")
        assert ran.status == 0 and "clonal tree 1" in ran.out
    cohort = Cohort("d/cohort.duckdb")
    assert cohort.subgroups()["n_patients"].to_list() == [6, 6, 6]
    truth = set(Path("d/inputs/truth/trees.tsv").read_text().splitlines())
    found = cohort.sql(
        "SELECT patient, coalesce(parent, '0'), clone FROM clone_trees WHERE rank = 1"
    )
    assert len({"\t".join(row) for row in found.rows()} & truth) >= 0.9 * len(found)


def test_tree_is_drawn(run, cases):
    run("import", cases / "remission.tsv")
    assert "Run `cohort update`" in run("tree", "remission").err
    run("update")
    drawn = [line[:7].rstrip() for line in run("tree", "remission").out.splitlines()[2:6]]
    assert drawn == ["normal", "└─ 1", "   ├─ 2", "   └─ 3"]
    assert run("tree", "remission", "--format", "json").rows[0]["parent"] is None
    assert run("tree", "remission", "--rank", "2").status == 2
    assert "Try: remission" in run("tree", "remision").err
    run("config", "seed=4")
    assert "out of date" in run("tree", "remission").err


def test_formats(run, cases):
    run("import", cases / "labels.tsv")
    query = "SELECT '=1+1' AS a, NULL AS b, sum(2) AS c, 0/0 AS d, INTERVAL 1 DAY AS e, 1 AS a"
    row = {"a": "=1+1", "b": None, "c": 2, "d": None, "e": "1 day", "a_1": 1}
    assert run("sql", query, "--format", "json").rows == [row]
    assert run("sql", query, "--format", "csv").out.splitlines()[1].startswith("'=1+1,,2,")
    assert run("status", "--format", "tsv").out.splitlines()[1].endswith("\t48\tlabels")


def test_config(run, cases):
    run("import", cases / "labels.tsv")
    run("config", "sum_p=0.05", "resamples=500")
    listed = run(
        "config", "--patient", "labels", "seed=3", "--unset", "resamples", "--format", "json"
    )
    values = {row["setting"]: (row["value"], row["set_by"]) for row in listed.rows}
    assert values["seed"] == ("3", "patient") and values["alpha"] == ("0.05", "default")
    assert values["resamples"] == ("500", "cohort")
    for bad in ("sum_p=2", "sum_p=nan", "resamples=1.5", "sump=0.1", "sum_p", "patient=x"):
        assert run("config", bad).status == 2


def test_the_database_comes_from_the_option_then_the_environment(run, cases, monkeypatch):
    monkeypatch.setenv("COHORT_DB", "env.duckdb")
    run("import", cases / "labels.tsv")
    run("--db", "named.duckdb", "import", cases / "labels.tsv")
    assert {path.name for path in Path().glob("*.duckdb")} == {"env.duckdb", "named.duckdb"}


def test_simulate_overwrites_nothing_else(run):
    assert run("simulate", "s", "--patients", "2", "--family", "dense-3x2").status == 0
    assert run("simulate", "s", "--patients", "3").status == 2
    assert run("simulate", "t", "--family", "C").status == 2


def test_help_imports_no_numeric_library():
    code = (
        "import sys, cohort.cli; print({'numpy', 'polars', 'duckdb', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def docs():
    return "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))


def test_commands_options_and_settings_are_documented(docs):
    commands = typer.main.get_command(app).commands
    options = {o for c in commands.values() for p in c.params for o in p.opts if o.startswith("--")}
    assert [name for name in (*commands, *options, *MEANINGS) if f"`{name}" not in docs] == []


def test_views_are_documented(docs, cohort, cases):
    cohort.import_(cases / "labels.tsv")
    views = cohort.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal")["view_name"]
    assert [name for name in views if f"`{name}`" not in docs] == []
