from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import edges, results, rows, tree
from oracles import adjusted_rand_index
from scipy import stats

from cohort import Cohort
from cohort.methods.clustering import cluster_variants, many
from cohort.methods.clustering.evidence import Evidence, Noise
from cohort.methods.naming import name_clusters
from cohort.methods.simulation import simulate
from cohort.model.reads import Reads


def cluster(reads):
    n_variants = len(reads.vaf)
    return cluster_variants(reads, np.full(n_variants, -1), 0, np.ones(n_variants, bool), seed=0)


def table(name, groups, samples="AB", first=0, **columns):
    """`groups` is (variants, VAF by sample). Variants lie on all chromosomes, at a depth of 300."""
    rng = np.random.default_rng(first)
    vaf = np.repeat([levels for _, levels in groups], [size for size, _ in groups], axis=0)
    number = first + np.arange(len(vaf))
    counts = {
        f"{sample}.{kind}": values
        for sample, levels in zip(samples, vaf.T, strict=True)
        for kind, values in (("var.count", rng.binomial(300, levels)), ("depth", 300))
    }
    frame = {"patient": "P", "chr": number % 22 + 1, "pos": 1000 + number} | counts | columns
    pl.DataFrame(frame).write_csv(name, separator="\t")
    return name


def sizes(cohort, patient="P"):
    return dict(cohort.clusters(patient).select("cluster", "n_variants").rows())


@pytest.mark.parametrize(("family", "least"), [("A", 0.9), ("B", 0.93), ("sparse-10x5", 0.82)])
def test_simulated_clusters_are_found(family, least):
    patients = [simulate(family, 11, number) for number in range(12)]
    found = [cluster(Reads.of(p.alt_reads, p.total_reads)).clusters for p in patients]
    assert np.mean(list(map(adjusted_rand_index, found, (p.clusters for p in patients)))) > least


def test_without_noise_the_likelihood_is_nearly_the_binomial():
    alt, depth = np.array([[20], [35], [28]]), np.full((3, 1), 100)
    fit = Evidence.of(Reads.of(alt, depth)).at(np.array([[0.5, 0.6]]), Noise(0, 1e-9))
    expected = stats.binom.logpmf(alt.T, 100, [[0.25], [0.3]]) - stats.binom.logpmf(
        alt.T, 100, alt.T / 100
    )
    assert fit.log_likelihood[0] == pytest.approx(expected, abs=0.01)


def test_a_small_cluster_is_found_among_more_variants_than_are_fitted(monkeypatch):
    monkeypatch.setattr(many, "_FITTED", 200)
    truth, depth = np.repeat([0, 1, 2], [6000, 3000, 25]), np.full((9025, 2), 150)
    vaf = np.array([[0.45, 0.45], [0.25, 0], [0, 0.3]])[truth]
    found = cluster(Reads.of(np.random.default_rng(0).binomial(depth, vaf), depth))
    assert adjusted_rand_index(found.clusters, truth) > 0.99
    assert (found.clusters[truth == 2] == found.clusters[-1]).all() and found.clusters.max() == 2


def test_loss_of_heterozygosity_makes_no_cluster(cohort, cases):
    cohort.import_(cases / "loh.tsv")
    pl.read_csv(cases / "loh.tsv", separator="\t").drop("patient", "purity").write_csv("impure.csv")
    cohort.import_("impure.csv")
    cohort.update()
    assert sizes(cohort, "P3") == sizes(cohort, "impure") == {"1": 24, "2": 12}


def test_trunk_variants_in_an_uncorrected_loss_rejoin_the_trunk(cohort):
    groups = [(30, [0.45, 0.45]), (20, [0.25, 0]), (8, [0.85, 0.85])]
    chromosomes = np.append(np.arange(50) % 22 + 1, [17] * 8)
    cohort.import_(table("p.tsv", groups, chr=chromosomes))
    cohort.update()
    assert edges(cohort, "P") == tree(">1 1>2")
    assert sizes(cohort) == {"1": 38, "2": 20}


def test_the_users_cluster_in_an_uncorrected_loss_is_flagged_and_kept_out(cohort, run):
    groups = [(30, [0.45, 0.45]), (20, [0.25, 0]), (8, [0.85, 0.85])]
    chromosomes = np.append(np.arange(50) % 22 + 1, [17] * 8)
    labels = np.repeat(["2", "3", "1"], [30, 20, 8])
    cohort.import_(table("p.tsv", groups, chr=chromosomes, cluster=labels))
    cohort.update()
    assert edges(cohort, "P") == tree(">2 2>3")
    said = run("tree", "P").err
    assert "Cluster 1 is flagged and not in the tree: uncorrected copy number" in said
    assert "arm 17p" in said


@pytest.mark.parametrize(
    ("groups", "samples", "expected"),
    [
        ([(1, [0.3, 0.2])], "AB", {"1": 1}),
        ([(30, [0.45]), (20, [0.12])], "A", {"1": 30, "2": 20}),
        ([(30, [0.45, 0, 0.4]), (20, [0.2, 0, 0])], "ABC", {"1": 30, "2": 20}),
        ([(10, [0, 0])], "AB", {"1": 10}),
    ],
)
def test_one_variant_one_sample_and_empty_samples(cohort, groups, samples, expected):
    cohort.import_(table("p.tsv", groups, samples))
    assert cohort.update()["state"].to_list() == ["current"]
    assert sizes(cohort) == expected


def test_among_few_variants_a_lone_one_is_a_clone(cohort):
    cohort.import_(table("p.tsv", [(60, [0.45, 0.45]), (30, [0.2, 0]), (1, [0, 0.45])]))
    cohort.update()
    assert sizes(cohort) == {"1": 60, "2": 1, "3": 30}
    assert edges(cohort, "P") == tree(">1 1>2 1>3")


def test_an_outlier_stays_unassigned_with_its_reason(cohort):
    cohort.import_(table("p.tsv", [(90, [0.45, 0.45]), (30, [0.2, 0]), (1, [0, 0.45])]))
    cohort.update()
    assert sizes(cohort) == {"1": 90, "2": 30, None: 1}
    ((reason,),) = rows(cohort, "variant_clusters WHERE cluster ISNULL", "reason")
    assert "outlier" in reason
    assert rows(cohort, "variant_clusters WHERE cluster NOTNULL", "min(probability) > 0.9") == [
        (True,)
    ]


def test_vaf_or_ccf_alone_and_gaps(cohort, cases):
    wide = pl.read_csv(cases / "remission.tsv", separator="\t").select("chr", "pos", "^.*vaf$")
    gappy = pl.when(pl.int_range(pl.len()) % 4 > 0).then(pl.col("Relapse.vaf"))
    wide.with_columns(gappy).write_csv("vaf.csv")
    wide.with_columns(pl.col("^.*vaf$") * 2).rename(
        lambda name: name.replace("vaf", "ccf")
    ).write_csv("ccf.csv")
    cohort.import_("vaf.csv", "ccf.csv")
    cohort.update()
    assert sizes(cohort, "vaf") == sizes(cohort, "ccf") == {"1": 12, "2": 12, "3": 12}


def test_labels_stand_and_later_variants_join_or_start_a_cluster(cohort):
    labels = ["trunk"] * 19 + ["odd"] + ["left"] * 9 + [None]
    cohort.import_(table("p.tsv", [(20, [0.45, 0.45]), (10, [0.2, 0])], cluster=labels))
    cohort.import_(table("more.tsv", [(5, [0.2, 0]), (7, [0, 0.25])], first=100))
    cohort.update()
    assert sizes(cohort) == {"trunk": 19, "odd": 1, "left": 14, "1": 7, None: 1}
    cohort.config("P", clusters="inferred")
    cohort.update()
    assert sizes(cohort) == {"1": 7, "trunk": 20, "left": 15}


def test_names_follow_the_larger_part_and_arrival_changes_nothing_else(cohort):
    groups = [(30, [0.45, 0.45]), (8, [0.2, 0.4]), (15, [0.2, 0])]
    both = pl.read_csv(table("both.tsv", groups), separator="\t")
    both.drop("^B.*$").write_csv("first.csv")
    cohort.import_("first.csv")
    cohort.update()
    assert sizes(cohort) == {"1": 30, "2": 23}
    cohort.import_("both.tsv")
    cohort.update()
    assert sizes(cohort) == {"1": 30, "2": 15, "3": 8}

    other = Cohort("other.duckdb")
    other.import_("both.tsv")
    other.update()
    assert sizes(other) == {"1": 30, "2": 8, "3": 15}
    for view, columns in [
        ("variant_clusters", "variant, probability"),
        ("tree_vectors", "trees, position, length"),
    ]:
        assert rows(other, view, columns) == rows(cohort, view, columns)


def test_a_merged_clusters_name_is_not_used_again():
    merged = np.array([0, 0, 0, 1])
    assert name_clusters(merged, [], ["2", "2", "1", None], ["1", "2"]) == ["2", "3"]


def test_shuffled_rows_give_identical_results(cohort):
    Cohort.simulate("s", 3, family="A")
    unlabelled = pl.read_csv("s/measurements.tsv", separator="\t").drop("cluster")
    cohorts = [cohort, Cohort("other.duckdb")]
    for seed, each in enumerate(cohorts):
        unlabelled.sample(fraction=1, shuffle=True, seed=seed).write_csv("rows.csv")
        each.import_(Path("rows.csv"))
        each.update()
    assert results(cohorts[0]) == results(cohorts[1])
    assert rows(cohorts[0], "variant_clusters") == rows(cohorts[1], "variant_clusters")


def test_real_mixtures(cohort, data):
    cohort.import_(data / "formats/pyclone_vi/mixing.tsv")
    cohort.update()
    truth = pl.read_csv(data / "formats/pyclone_vi/mixing.tsv", separator="\t").unique(
        "mutation_id"
    )
    both = cohort.sql("FROM variant_clusters").join(
        truth, left_on="variant", right_on="mutation_id"
    )
    numbers = (
        both[name].rank("dense").fill_null(0).to_numpy().astype(int) - 1
        for name in ("cluster", "variant_cases")
    )
    assert adjusted_rand_index(*numbers) > 0.95


def test_real_patients_get_clonal_trees_with_no_options(cohort, data):
    cohort.import_(data / "renal", data / "lung", data / "glioma")
    cohort.update()
    assert rows(cohort, "clone_trees", "count(DISTINCT patient)") == [(42,)]
    hypermutated = cohort.sql(
        "SELECT count(*) AS n, max(n_variants) / sum(n_variants) AS largest FROM patient_clusters "
        "WHERE patient LIKE 'P%' GROUP BY patient HAVING sum(n_variants) > 500"
    )
    assert len(hypermutated) >= 5 and hypermutated["n"].max() < 20
    assert hypermutated["largest"].min() > 0.4


def test_a_few_trunk_variants_stand_apart_from_a_hypermutated_relapse(cohort, write):
    rng = np.random.default_rng(0)
    levels = [(0.25, 0.4)] * 6 + [(0.25, 0)] * 30 + [(0, 0.37)] * 2000
    lines = [
        f"{sample} v{n} {rng.binomial(70, vaf * rng.uniform(0.7, 1.3))} 70"
        for n, pair in enumerate(levels)
        for sample, vaf in zip("AB", pair, strict=True)
    ]
    cohort.import_(write("p.tsv", "sample variant alt_reads total_reads", *lines))
    cohort.update()
    founders = cohort.tree("p").filter(pl.col("parent").is_null())
    assert founders["n_variants"].to_list() == [6]
