"""A database of each released format version opens whole."""

import duckdb
import pytest
from conftest import ROOT
from helpers import edges, rows, tree

from cohort import Cohort

DUMPS = sorted((ROOT / "fixtures" / "databases").glob("version*"))
COLUMNS = "duckdb_columns() WHERE NOT internal", "table_name, column_name, data_type"


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.name)
def dump(request, cohort):
    with duckdb.connect(cohort.path) as db:
        db.execute(f"IMPORT DATABASE '{request.param}'").complete()
    return request.param


def test_it_opens_whole(dump, cohort):
    assert cohort.check().is_empty()
    for table in dump.glob("*.csv"):
        [(n_rows,)] = rows(cohort, table.stem, "count(*)")
        assert n_rows >= len(table.read_text("utf-8").splitlines()) - 1 > 0, table.stem
    for (view,) in rows(cohort, "duckdb_views() WHERE NOT internal", "view_name"):
        assert cohort.sql(f"FROM {view}").width > 1
    assert edges(cohort, "AML7") == tree(">1 1>2 1>3")
    assert cohort.monitor("AML7", as_of=2)["sample"].n_unique() == 2
    assert cohort.tree("T")["drivers"].to_list() == ["TP53", None, "KRAS"]
    assert cohort.subgroups()["n_patients"].sum() == 4


def test_work_goes_on_in_it(dump, cohort, cases):
    cohort.import_(cases / "remission.tsv")
    assert cohort.recluster()["n_patients"].sum() == 5 and cohort.check().is_empty()


def test_it_ends_with_the_schema_of_a_new_database(dump, cohort, cases):
    """This fails if a released migration or a view is edited with no new migration."""
    new = Cohort("new.duckdb")
    new.import_(cases / "labels.tsv")
    assert rows(cohort, *COLUMNS) == rows(new, *COLUMNS)
    assert cohort.config()["setting"].to_list() == new.config()["setting"].to_list()
    assert rows(new, "migrations", "count(*)") == [(len(DUMPS),)]
