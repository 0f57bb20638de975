import stat
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import edges, rows

from cohort import Cohort, UsageError


@pytest.fixture
def source(cohort, cases):
    cohort.import_(cases / "remission.tsv", cases / "visits.tsv", cases / "many_small.tsv")
    cohort.update()
    return cohort


def again(path, **options):
    other = Cohort("other.duckdb")
    other.import_(path, **options)
    other.update()
    return other


@pytest.mark.parametrize(
    ("what", "name"),
    [("variants", "x.csv"), ("clonevol", "x.tsv"), ("pyclone-vi", "x.tsv"), ("pairtree", "x.ssm")],
)
def test_reads_round_trip(source, what, name):
    source.export(what, "remission", name)
    other, reads = again(name, patient="remission"), "variant_reads WHERE patient = 'remission'"
    columns = "sample, variant, alt_reads, total_reads"
    left_out = " AND sample <> 'Remission'" if what == "clonevol" else ""
    assert rows(other, reads, columns) == rows(source, reads + left_out, columns)
    if what != "pyclone-vi":
        assert edges(other, "remission") == edges(source, "remission")


def test_variants_round_trip_whole_and_stay_text(cohort, write, cases):
    odd = write(
        "odd.tsv", "variant gene cluster =A.vaf Normal.vaf", "=1+1 @x -a 0.4% 0", "001 _ NA 0.2 0"
    )
    cohort.import_(odd, cases / "loh.tsv", cases / "panel", cases / "constant_ccf.tsv")
    cohort.update()
    table = cohort.export("variants", output="all.csv")
    assert (
        table.filter(patient="P1", sample="Diagnosis", clone="1")["cluster_ccf"].to_list()
        == [1] * 12
    )
    assert "'=1+1" in Path("all.csv").read_text() and ",=" not in Path("all.csv").read_text()
    assert stat.S_IMODE(Path("all.csv").stat().st_mode) == 0o600
    other = again("all.csv")
    assert rows(other, "all_reads", "* EXCLUDE (reported_vaf)") == rows(
        cohort, "all_reads", "* EXCLUDE (reported_vaf)"
    )
    for view, columns in [
        ("variant_clusters", "* EXCLUDE (label, probability)"),
        ("clone_trees", "* REPLACE (round(support, 4) AS support)"),
    ]:
        assert rows(other, view, columns) == rows(cohort, view, columns)


@pytest.mark.parametrize(("what", "name"), [("edges", "x.tsv"), ("newick", "many_small.nwk")])
def test_trees_round_trip_with_their_alternatives_listed(source, what, name):
    exported = source.export(what, "many_small", name, all=True)
    assert exported["rank"].n_unique() == source.tree("many_small", all=True)["rank"].max() > 10
    first = (
        "tree_edges WHERE patient = 'many_small' AND rank = 1 AND trees IN ('clonal', 'imported')"
    )
    assert rows(again(name), first, "parent, node, length") == rows(
        source, first, "parent, node, length"
    )


def test_newick_quotes_names(cohort, write):
    cohort.import_(write("p.tsv", "parent child length", "n it's(1) 2.5", "it's(1) a_b 1"))
    cohort.update()
    assert cohort.export("newick", "p", "q.nwk")["newick"][0] == "(('a_b':1)'it''s(1)':2.5);"
    assert rows(again("q.nwk"), "tree_edges", "node") == [("a_b",), ("it's(1)",)]


def test_fishplot_input_nests_and_has_no_gaps(cohort):
    cohort.import_(*Cohort.simulate("s", 6, family="sparse-8x6"))
    cohort.update()
    for patient in cohort.patients()["patient"]:
        table = cohort.export("fishplot", patient)
        percent = table["percent"].to_numpy().reshape(6, 8).T
        parents = table["parent"][:8].to_numpy()
        for parent, room in enumerate([np.full(6, 100), *percent]):
            assert (percent[parents == parent].sum(axis=0) <= room).all()
        assert (parents <= np.arange(8)).all() and percent[0].min() > 99.9
        assert all(np.diff(np.flatnonzero(row)).max(initial=1) == 1 for row in percent)


def test_fishplot_shows_a_remission_at_its_day(source):
    remission = source.export("fishplot", "remission").filter(sample="Remission")
    assert set(remission["timepoint"]) == {60} and 0 < remission["percent"].max() < 0.1


def test_revolver(source):
    founder = source.export("revolver", "remission").filter(cluster="1")
    assert set(founder.select("is.clonal", "CCF").rows()) == {("TRUE", "Diagnosis:1.0;Relapse:1.0")}


def test_any_view(source, run):
    assert run("export", "clone_fractions", "remission", "-o", "f.parquet").status == 0
    assert pl.read_parquet("f.parquet").rows() == rows(
        source, "clone_fractions WHERE patient = 'remission'"
    )
    assert run("export", "patient_status").out.startswith("patient\tstate")
    for arguments in (
        ["clone_tree"],
        ["newick"],
        ["pairtree", "remission"],
        ["edges", None, source.path],
    ):
        with pytest.raises(UsageError):
            source.export(*arguments)


@pytest.fixture
def male(cohort, write):
    """A man's leukemia, with a remission. Its purity is known only at diagnosis."""
    levels = {"1": (400, 0, 300), "2": (200, 0, 0), "3": (0, 0, 150)}
    lines = ["patient sample day purity variant chr gene is_driver cluster alt_reads total_reads"]
    for cluster, counts in levels.items():
        for n in range(12):
            chr, copies = ("X", 1) if n > 9 else ("1", 2)
            gene = {0: "TET2", 1: f"NKX{cluster}-1"}.get(n)
            variant = f"v{cluster}-{n} {chr} {gene or 'TTN'} {bool(gene)} {cluster}"
            visits = ("Diagnosis 0 0.8", "Remission 60 NA", "Relapse-1 300 NA")
            for visit, count in zip(visits, counts, strict=True):
                alt = count and count * 2 // copies + n - 6
                lines.append(f"P-01 {visit} {variant} {alt} 1000")
    cohort.import_(write("P.tsv", *lines), write("p.txt", "patient sex", "P-01 Male"))
    cohort.update()
    return cohort


def test_a_male_with_a_remission_meets_each_tools_rules(male):
    revolver = male.export("revolver")
    for column in ("patientID", "variantID", "cluster", "CCF"):
        assert not revolver[column].str.contains(r"[-\s]|^$").any()
    assert set(revolver.filter(pl.col("is.clonal") == "TRUE")["cluster"]) == {"1"}
    drivers = revolver.filter(pl.col("is.driver") == "TRUE")
    assert len(drivers) == 6 and drivers["variantID"].is_unique().all()
    assert drivers.filter(variantID="TET2")["cluster"].to_list() == ["1"]
    assert revolver["CCF"].str.contains(r"^Diagnosis:[\d.]+;Relapse_1:[\d.]+$").all()

    pyclone = male.export("pyclone-vi", "P-01")
    assert len(pyclone) == 36 * 3 and not any(pyclone.null_count().row(0))
    copies = pyclone.group_by("major_cn", "minor_cn", "normal_cn").len()
    assert set(copies.rows()) == {(1, 1, 2, 90), (1, 0, 1, 18)}
    assert dict(pyclone.select("sample_id", "tumour_content").rows()) == {
        "Diagnosis": 0.8, "Remission": 1, "Relapse-1": pytest.approx(0.6, abs=0.02),
    }  # fmt: skip

    clonevol = male.export("clonevol", "P-01")
    assert [name for name in clonevol.columns if "vaf" in name] == [
        "Diagnosis.vaf", "Relapse-1.vaf",
    ]  # fmt: skip
    assert len(clonevol) == 36 and set(clonevol["cluster"]) == {1, 2, 3}


def test_clonevol_gets_no_missing_value(cohort, write):
    cohort.import_(
        write(
            "P.tsv",
            "variant cluster A.vaf B.vaf Plasma.vaf",
            *("a 1 40 30 2", "b 1 41 NA 2", "c 2 20 0 NA"),
        )
    )
    table = cohort.export("clonevol", "P")
    assert table.select("variant", pl.col("^.*vaf$")).rows() == [("a", 40, 30), ("c", 20, 0)]


def test_revolver_gets_one_clonal_cluster_of_two_cancers(cohort, cases):
    cohort.import_(cases / "two_primaries.tsv")
    cohort.update()
    table = cohort.export("revolver")
    assert set(table.select("cluster", "is.clonal").rows()) == {("1", "TRUE"), ("3", "FALSE")}
    assert not table["CCF"].str.contains(";").any()


def test_revolver_refuses_patients_whose_ids_would_be_one(cohort, write):
    cohort.import_(write("p.tsv", "patient variant cluster A.vaf", "P-1 a 1 40", "P_1 a 1 40"))
    cohort.update()
    with pytest.raises(UsageError, match="P-1 and P_1 would both be P_1"):
        cohort.export("revolver")


def test_the_cases_for_pyclone_vi_and_revolver(cohort, cases):
    cohort.import_(cases / "files/pyclone", cases / "files/revolver")
    purities = cohort.export("pyclone-vi", "P").select("sample_id", "tumour_content")
    assert set(purities.rows()) == {("A", 0.3), ("B", 1)}
    cohort.update()
    drivers = cohort.export("revolver", "P-01").filter(pl.col("is.driver") == "TRUE")
    assert drivers.select("patientID", "variantID", "cluster").rows() == [
        ("P_01", "TET2", "1"), ("P_01", "NKX2_1", "1"), ("P_01", "TET2_hit2", "2"),
    ]  # fmt: skip
