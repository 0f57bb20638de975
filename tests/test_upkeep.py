import stat
from pathlib import Path

import duckdb
import pytest
from helpers import results, rows

from cohort import Cohort


@pytest.fixture
def busy(cohort, cases, write):
    secret = write(
        "in.tsv", "variant gene cluster Zq7sample.vaf", "Zq7variant Zq7gene Zq7cluster 40"
    )
    cohort.import_(secret, patient="Zq7patient")
    cohort.import_(write("a.tsv", "patient note", "Zq7patient Zq7note"), cases / "panel")
    cohort.config("Zq7patient", founder="Zq7cluster")
    cohort.recluster()
    cohort.recluster("others", where="patient <> 'Zq7patient'")
    return cohort


def test_remove_leaves_no_trace_and_spares_the_others(busy, run):
    kept = rows(busy, "clone_fractions WHERE patient = 'P1'")
    assert run("remove", "Zq7patient").status == 2 and b"Zq7" in busy.path.read_bytes()
    assert run("remove", "Zq7patient", "--yes").status == 0
    assert [path for path in Path().glob("cohort.duckdb*") if b"Zq7" in path.read_bytes()] == []
    assert stat.S_IMODE(busy.path.stat().st_mode) == 0o600
    assert rows(busy, "clone_fractions") == kept
    assert busy.check().is_empty() and busy.update().is_empty()
    assert busy.subgroups()["patients"].to_list() == [["P1"]]


def test_a_backup_is_a_whole_cohort_that_older_clients_open(busy, run, cases):
    assert run("backup", "it's.duckdb").status == 0
    assert run("backup", "it's.duckdb").status == 2
    copy = Cohort("it's.duckdb")
    assert results(copy) == results(busy) and stat.S_IMODE(copy.path.stat().st_mode) == 0o600
    assert (
        "v1.0.0" in copy.sql("SELECT tags::TEXT FROM duckdb_databases() WHERE path NOTNULL").item()
    )
    copy.import_(cases / "labels.tsv")
    assert copy.update()["patient"].to_list() == ["labels"]


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("DELETE FROM variants WHERE variant = 'Zq7variant'", "measurements refer to variants"),
        ("INSERT INTO measurements FROM measurements LIMIT 1", "measurements repeat"),
        ("DELETE FROM vectors", "trees have no vector"),
    ],
)
def test_check_finds_damage(busy, run, damage, problem):
    assert run("check").status == 0
    with duckdb.connect(busy.path) as db:
        db.execute(damage)
    ran = run("check")
    assert ran.status == 1 and problem in ran.out
