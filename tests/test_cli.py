import subprocess
import sys
from pathlib import Path

import pytest

from cohort import UsageError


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


def test_driver_genes_make_nobody_stale(cohort, write):
    cohort.import_(write("p.tsv", "variant gene cluster A.vaf", "u TP53 1 40", "v TTN 2 20"))
    cohort.update()
    cohort.config(driver_genes="tp53, KRAS")
    assert cohort.tree("p")["drivers"].to_list() == ["TP53", None] and cohort.update().is_empty()
    with pytest.raises(UsageError, match="whole cohort"):
        cohort.config("p", driver_genes="TTN")


def test_results_say_when_they_are_out_of_date(six, run):
    six.recluster()
    commands = ["subgroups", "export edges", "seeding P0001", "monitor P0001", "panel P0001"]
    assert not any("out of date" in run(*command.split()).err for command in commands)
    six.config("P0001", seed=1)
    assert all("out of date" in run(*command.split()).err for command in commands)
