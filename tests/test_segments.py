"""Copy number as it is stored, ploidy, and tables that list only their own sample's calls."""

import csv
from itertools import permutations

import numpy as np
import pytest
from helpers import rows

from cohort import Cohort
from cohort.methods.copy_number.log_ratios import with_copies_from_ratios
from cohort.model.errors import InputError
from cohort.model.reads import Reads

FACETS = "chrom start end cf.em tcn.em lcn.em"


@pytest.fixture
def tumors(cases):
    return cases / "tumors"


@pytest.fixture
def stored(cohort, write):
    """The copies that segments give to a variant on each of their chromosomes."""

    def stored(*lines):
        sites = (f"{line.split()[0]} 50 30" for line in lines[1:])
        files = write("v.tsv", "chr pos vaf", *sites), write("s.tsv", *lines)
        cohort.import_(files, patient="P", sample="T")
        return copies(cohort)

    return stored


def copies(cohort, where="true"):
    view = f"variant_reads JOIN variant_clusters USING (patient, variant) WHERE {where}"
    found = rows(cohort, view, "DISTINCT chr, major_cn, minor_cn")
    return {chr: (round(major, 4), round(minor, 4)) for chr, major, minor in found}


def fingerprint(cohort):
    return rows(cohort, "patients", "fingerprint")


def test_battenberg_states_are_averaged(cohort, tumors):
    cohort.import_(tumors / "battenberg", patient="P", sample="T")
    assert copies(cohort) == {"1": (1, 0.9), "2": (1, 1)}


def test_each_allele_is_averaged_by_itself(stored):
    assert stored(
        "chr startpos endpos nMaj1_A nMin1_A frac1_A nMaj2_A nMin2_A frac2_A",
        "1 1 99 2 1 0.25 3 1 0.75",
        "2 1 99 2 0 0.6 2 1 NA",
        "3 1 99 2 2 1 NA NA NA",
    ) == {"1": (2.75, 1), "2": (2, 0.4), "3": (2, 2)}


def test_facets_shares_are_of_all_cells_in_any_order_of_import(tumors):
    prints = []
    for number, files in enumerate(permutations(sorted((tumors / "subclonal_loss").iterdir()))):
        cohort = Cohort(f"{number}.duckdb")
        for file in files:
            cohort.import_(file, patient="P")
        altered = {c: n for c, n in copies(cohort, "sample = 'S4'").items() if n != (1, 1)}
        assert altered == dict.fromkeys(("3", "9", "17"), (1, 0.8))  # 0.14 of 0.7
        assert set(copies(cohort, "sample = 'S1'").values()) == {(1, 1)}
        prints.append(fingerprint(cohort))
    assert prints == prints[:1] * 6


def test_facets_clonal_segments_stand_in_until_a_purity_is_given(cohort, write, stored):
    found = stored(
        FACETS,
        *("1 1 99 0.6 1 0", "2 1 99 0.3 4 1", "3 1 99 1 2 1", "4 1 99 0.15 3 NA"),
        *("5 1 99 1 2 NA", "6 1 99 NA 9 NA", "23 1 99 0.9 1 0"),
    )
    unmixed = {"3": (1, 1), "5": (1, 1), "6": (8, 1), "X": (1, 0)}
    assert found == {"1": (1, 0), "2": (2, 1), "4": (1.25, 1)} | unmixed
    cohort.import_(write("sheet.tsv", "sample purity", "T 0.75"), patient="P")
    assert copies(cohort) == {"1": (1, 0.2), "2": (1.8, 1), "4": (1.2, 1)} | unmixed
    cohort.import_(write("sheet.tsv", "sample purity", "T 0.5"), patient="P", replace=True)
    assert copies(cohort) == {"1": (1, 0), "2": (2.2, 1), "4": (1.3, 1)} | unmixed


def test_a_faint_lone_change_is_not_taken_for_the_purity(cohort, write, cases):
    variants = write("v.tsv", "chr pos vaf", "1 50 30", "X 50 30")
    segments = cases.parent / "formats" / "facets" / "T.cncf.tsv"
    notes = cohort.import_(variants, segments, patient="P", sample="T").notes
    assert copies(cohort) == {"1": (1, 0.9), "X": (1, 1)}
    assert "Give a purity for P T" in notes[0]


@pytest.mark.parametrize(("given", "sample"), [(None, "T"), ("Mine", "Mine")])
def test_facets_suite_names_its_sample_unless_the_user_does(cohort, cases, given, sample):
    cohort.import_(cases.parent / "formats" / "facets" / "T_hisens.cncf.txt", sample=given)
    assert rows(cohort, "sample_sheet", "sample") == [(sample,)]


def test_log2_segments_give_two_clones(cohort, tumors):
    cohort.import_(tumors / "log2_segments")
    with (tumors / "log2_segments" / "segments.seg").open() as file:
        table = csv.DictReader(file, delimiter="\t")
        ratios = {row["Chromosome"]: float(row["Segment_Mean"]) for row in table}
    found = rows(cohort, "variant_reads", "variant, log2_ratio, major_cn")
    assert len(found) == 90
    for variant, ratio, major in found:
        assert (ratio, major) == (pytest.approx(ratios[variant.split(":")[0]]), None)
    assert rows(cohort, "variant_reads WHERE variant = '12:2997259'", "total_reads") == [(208,)]
    cohort.update()
    assert len(rows(cohort, "clone_trees WHERE rank = 1")) == 2


@pytest.mark.parametrize(
    "lines",
    [
        ["ID chrom loc.start loc.end num.mark seg.mean", "T 1 50 99 9 -0.5"],
        ["chromosome start end gene log2 depth probes weight", "chr1 49 99 - -0.5 80 9 8"],
    ],
)
def test_ratios_and_ploidy_are_inputs_of_the_analysis(cohort, write, lines):
    cohort.import_(write("v.tsv", "chr pos vaf", "1 49 30", "1 50 30"), patient="P", sample="T")
    prints = fingerprint(cohort)
    for file in write("s.txt", *lines), write("sheet.tsv", "sample ploidy", "T 3.1"):
        cohort.import_(file, patient="P", sample="T")
        prints += fingerprint(cohort)
    assert len(set(prints)) == 3
    assert rows(cohort, "variant_reads", "variant, log2_ratio") == [("1:49", None), ("1:50", -0.5)]
    assert rows(cohort, "sample_sheet", "ploidy") == [(3.1,)]


def test_an_export_keeps_ratios_and_ploidy(cohort, run, write, tumors):
    cohort.import_(tumors / "log2_segments", write("sheet.tsv", "sample ploidy", "T1 2.1"))
    assert run("export", "variants", "-o", "all.tsv").status == 0
    again = Cohort("again.duckdb")
    again.import_("all.tsv")
    for view, column in (("variant_reads", "variant, log2_ratio"), ("sample_sheet", "ploidy")):
        assert rows(again, view, column) == rows(cohort, view, column)


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("s.seg", ["chrom start end seg.mean", *(f"{c} 1 9 1.1" for c in range(22))], "no log2"),
        ("s.seg", ["chrom start end seg.mean", "1 1 9 gain"], "'gain' is not a log2 ratio"),
        ("s.cnr", ["chromosome start end log2", "1 1 9 0.1"], "CNVkit's bins"),
        ("s.tsv", [FACETS, "1 1 9 60 1 0"], "'60' is not a fraction"),
        ("s.tsv", ["sample ploidy", "T 0"], "'0' is not a ploidy"),
    ],
)
def test_bad_copy_number_is_refused_with_its_cause(cohort, write, name, lines, cause):
    with pytest.raises(InputError, match=cause):
        cohort.import_(write(name, *lines), sample="T")


def test_a_ploidy_in_words_is_not_used(cohort, write):
    notes = cohort.import_(write("s.tsv", "patient sample ploidy", "P T aneuploid")).notes
    assert "ploidy is not used" in notes[0] and rows(cohort, "sample_sheet", "ploidy") == [(None,)]


def converted(ratios, purity=np.nan, ploidy=np.nan, vaf=0.3, **given):
    ratios = np.array(ratios, dtype=float)[:, None]
    depth = np.full(ratios.shape, 1000)
    known = {"purity": np.array([purity]), "ploidy": np.array([ploidy]), "log2_ratio": ratios}
    reads = with_copies_from_ratios(Reads.of(depth * np.c_[vaf], depth, **known, **given))
    return np.c_[reads.major_cn, reads.minor_cn].round(2).tolist()


@pytest.mark.parametrize("purity", [0.1, 0.3, 0.7, 1, np.nan])
def test_noise_in_a_neutral_segment_is_no_change(purity):
    assert converted([-0.14, -0.05, 0, 0.149], purity) == [[1, 1]] * 4


def test_ratios_become_copies():
    # At a purity of 0.5, n copies give (n + 2) / 4 of the coverage, or (n + 2) / 6 if tetraploid.
    ratios = np.log2([2 / 4, 3 / 4, 5 / 4, 8 / 4]) + 0.04
    assert converted(ratios, 0.5) == [[0, 0], [1, 0], [2, 1], [5, 1]]
    assert converted(np.log2([4 / 6, 1, 7 / 6]), 0.5, ploidy=4) == [[1, 1], [3, 1], [4, 1]]
    assert converted([np.log2(1.5 / 2), -5, -25], 1) == [[1, 0.5], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("ploidy", "clonal_vaf", "coverage"), [(2, 0.2, 2.8 / 2), (4, 0.8 / 2.8, 2 / 2.8)]
)
def test_the_purity_comes_from_clonal_variants_at_neutral_sites(ploidy, clonal_vaf, coverage):
    vaf = [0.6, *[clonal_vaf] * 10, *[0.07] * 20]  # a purity of 0.4
    found = converted([np.log2(coverage), *[0] * 30], ploidy=ploidy, vaf=vaf)
    assert found[0] == ([3, 1] if ploidy == 2 else [1, 1])


def test_given_copies_stand_and_sex_chromosomes_stay_unknown():
    found = converted(
        [-1, -1, np.nan],
        purity=1,
        major_cn=np.c_[[2, np.nan, np.nan]],
        minor_cn=np.c_[[2, np.nan, np.nan]],
        on_sex_chromosome=np.array([False, True, False]),
    )
    assert found[0] == [2, 2] and np.isnan(found[1:]).all()


def calls_only(cohort):
    return [sample for (sample,) in rows(cohort, "sample_sheet WHERE calls_only", "sample")]


@pytest.mark.parametrize("order", list(permutations(["primary", "relapse"])))
def test_lists_of_own_calls_give_a_trunk_and_two_branches(cohort, write, tumors, order):
    for sample in order:
        file = tumors / "own_calls" / f"{sample}.txt"
        notes = cohort.import_(file, patient="P", sample=sample).notes
        assert calls_only(cohort) == ([] if sample == order[0] else ["primary", "relapse"])
    assert "primary lacks 30 of 95" in notes[0] and "relapse lacks 25 of 95" in notes[0]
    cohort.update()
    sizes = rows(cohort, "variant_clusters GROUP BY cluster", "count(*)")
    assert sizes == [(25,), (30,), (40,)]

    sheet = write("sheet.tsv", "sample calls_only", "primary false", "relapse false")
    cohort.import_(sheet, patient="P")
    assert calls_only(cohort) == [] and cohort.patients()["state"][0] == "stale"


@pytest.mark.parametrize(
    ("sites", "header", "cells", "expected"),
    [
        (range(20), "", "30 100", ["A", "B"]),  # B has lost variants, and gained none
        (range(37), "", "30 100", []),  # a few sites failed
        (range(10), "", "30 100", []),  # too short a list to tell
        (range(20), "", "600 2000", []),  # resequenced
        (range(20), "assay", "600 2000 exome", ["A", "B"]),
        (range(20), "assay", "30 100 panel", []),
        (range(20), "material", "30 100 plasma", []),
    ],
)
def test_which_tables_are_lists_of_calls(cohort, write, sites, header, cells, expected):
    columns = "variant alt_reads total_reads"
    first = write("a.tsv", columns, *(f"v{site} 30 100" for site in range(40)))
    second = write("b.tsv", f"{columns} {header}", *(f"v{site} {cells}" for site in sites))
    cohort.import_(first, patient="P", sample="A")
    cohort.import_(second, patient="P", sample="B")
    assert calls_only(cohort) == expected


def test_a_zero_count_or_a_joint_table_shows_that_a_missing_row_was_not_measured(cohort, write):
    columns = "patient sample variant alt_reads total_reads"
    lists = {
        (patient, sample): [f"{patient} {sample} v{site} 30 100" for site in sites]
        for patient in "PQ"
        for sample, sites in (("A", range(30)), ("B", range(15, 45)))
    }
    cohort.import_(write("joint.tsv", columns, *lists["Q", "A"], *lists["Q", "B"]))
    cohort.import_([write(f"{s}.tsv", columns, *lists["P", s]) for s in "AB"])
    assert rows(cohort, "sample_sheet WHERE calls_only", "DISTINCT patient") == [("P",)]
    cohort.import_(write("zero.tsv", columns, "P B v0 0 100"))
    assert calls_only(cohort) == []


def test_every_single_table_imports(cohort, tumors):
    files = sorted(tumors.glob("*.tsv"))
    cohort.import_(files)
    assert len(cohort.patients()) == len(files) and calls_only(cohort) == []
    view = "variant_reads WHERE patient = 'high_vaf_labels' AND variant = '4:12197958'"
    found = rows(cohort, view, "sample, alt_reads, total_reads")
    assert found == [("met", 126, 163), ("pri", 104, 126)]
