"""The input files of other tools that infer clones, and every real table of data/formats."""

import csv
import gzip
from pathlib import Path

import pytest
from helpers import rows

from cohort import InputError

READS = "sample, variant, alt_reads, total_reads"
PHYLOWGS = "id gene a d mu_r mu_v"
REVOLVER = "Misc patientID variantID CCF is.clonal is.driver cluster"
PYCLONE = "mutation_id ref_counts var_counts normal_cn minor_cn major_cn"
MACHINA = "#sample_index sample_label anatomical_site_index anatomical_site_label character_label"


@pytest.fixture
def files(cases):
    return cases / "files"


def test_phylowgs_gives_reference_reads_and_depth(cohort, files):
    cohort.import_(files / "phylowgs", sample="T")
    assert rows(cohort, "variant_reads", READS) == [
        ("T", "1_1000", 20, 50),
        ("T", "1_2000", 15, 60),
    ]
    assert rows(cohort, "variant_clusters", "chr, pos") == [("1", 1000), ("1", 2000)]


def test_phylowgs_samples_are_named_by_its_parameters(cohort, write):
    Path("run").mkdir()
    Path("run/cnv_data.txt").touch()
    write("run/ssm_data.txt", PHYLOWGS, "s0 TP53 6,9 10,10 1 0.499", "s1 TP53 0,5 8,9 1 0.001")
    with pytest.raises(InputError, match=r"the file has 2.*params\.json"):
        cohort.import_("run", sample="A")
    Path("run/params.json").write_text('{"samples": ["A", "B"]}')
    cohort.import_("run", patient="P")
    assert rows(cohort, "variant_reads", READS) == [
        ("A", "s0", 4, 10), ("A", "s1", 8, 8), ("B", "s0", 1, 10), ("B", "s1", 4, 9),
    ]  # fmt: skip
    assert cohort.export("pyclone-vi", "P")["normal_cn"].to_list() == [2, 2, 1, 1]


def test_dpclust_gives_counts_and_ccfs(cohort, files):
    cohort.import_(files / "dpclust_input.txt")
    assert rows(cohort, "variant_reads", f"{READS}, ccf") == [
        ("dpclust_input", "1:100", 40, 100, 1),
        ("dpclust_input", "2:200", 20, 100, 0.5),
        ("dpclust_input", "3:300", 55, 100, 1),
    ]


def test_dpclusts_states_are_averaged_and_a_wild_ccf_sets_no_unit(cohort, write):
    cohort.import_(
        write(
            "T_allDirichletProcessInfo.txt",
            "chr start end WT.count mut.count nMaj1 nMin1 nMaj2 nMin2 frac2 subclonal.fraction",
            "1 4 5 6 4 2 1 2 0 0.25 0.9",
            "1 6 7 6 4 1 1 NA NA NA 31",
            "1 8 9 6 4 0 0 NA NA NA Inf",
        )
    )
    assert rows(cohort, "variant_reads", "sample, variant, major_cn, minor_cn, ccf") == [
        ("T", "1:5", 2, 0.75, 0.9), ("T", "1:7", 1, 1, None), ("T", "1:9", 0, 0, None),
    ]  # fmt: skip


def test_machinas_reads_have_sites_and_its_frequencies_are_refused(cohort, write):
    counts = "2 #anatomical sites\n2 #samples\n1 #characters\n"
    for name, columns in (("P.tsv", "ref var"), ("F.tsv", "f- f+")):
        path = write(name, f"{MACHINA} {columns}", "0 P_0 0 P 7 72 28", "1 M1_0 1 M1 7 50 40")
        path.write_text(counts + path.read_text())
    with pytest.raises(InputError, match="columns ref and var"):
        cohort.import_("F.tsv")
    cohort.import_("P.tsv")
    assert rows(cohort, "variant_reads", READS) == [("M1_0", "7", 40, 90), ("P_0", "7", 28, 100)]
    assert rows(cohort, "sample_sheet", "site") == [("M1",), ("P",)]


def test_revolver_gives_ccfs_clusters_and_drivers(cohort, files):
    cohort.import_(files / "revolver_input.tsv")
    counted = rows(cohort, "variant_reads GROUP BY ALL", "patient, sample, count(ccf)")
    assert counted == [("K1", "Met", 28), ("K1", "Pri", 28)]
    assert ("TP53", "1") in rows(cohort, "variant_clusters WHERE is_driver", "gene, cluster")


def test_revolvers_repeated_ids_are_different_variants(cohort, write):
    cohort.import_(write("r.tsv", REVOLVER, "x K TTN A:1;B:0.9 T F 1", "x K TTN B:0.2;A:0 F F 2"))
    assert rows(cohort, "variant_reads", "variant, sample, ccf") == [
        ("TTN", "A", 1), ("TTN", "B", 0.9), ("TTN#2", "A", 0), ("TTN#2", "B", 0.2),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ((PHYLOWGS, "s0 g 6,9 10,10 1 0.5", "s1 h 6 10 1 0.5"), "line 3, column a: .*each sample"),
        ((PHYLOWGS, "s0 g 6,11 10,10 1 0.5"), "line 2, column a: '11' .*more than the depth"),
        ((REVOLVER, "x K v A:1;0.5 T F 1"), "line 2, column CCF: .*Pri:1;Met:0.95"),
        ((REVOLVER, "x K v A:high T F 1"), "line 2, column CCF: 'high' is not a fraction"),
    ],
)
def test_bad_lists_are_refused(cohort, write, lines, message):
    with pytest.raises(InputError, match=message):
        cohort.import_(write("bad.tsv", *lines))
    assert not cohort.path.exists()


def test_pairtrees_garbage_is_in_no_cluster(cohort, files):
    cohort.import_(files / "pairtree")
    cohort.update()
    assert rows(cohort, "variant_clusters WHERE cluster ISNULL", "variant") == [("v5",)]


def test_a_pyclone_folder_is_a_patient_if_its_files_share_variants(cohort, write):
    for folder, second in (("P7", "m"), ("two", "n")):
        Path(folder).mkdir()
        write(f"{folder}/A.tsv", PYCLONE, "m 6 4 2 1 1")
        write(f"{folder}/B.tsv", PYCLONE, f"{second} 9 1 2 1 1")
    assert "one patient, P7" in cohort.import_("P7").notes[0]
    cohort.import_("two")
    cohort.import_("two", patient="Q")
    assert rows(cohort, "variant_reads", "patient, sample, alt_reads") == [
        ("A", "A", 4), ("B", "B", 1), ("P7", "A", 4), ("P7", "B", 1), ("Q", "A", 4), ("Q", "B", 1),
    ]  # fmt: skip


def test_pyclone_input_with_an_unknown_sample_column_is_not_one_sample(cohort, write):
    path = write("P.tsv", f"{PYCLONE} biopsy_x", "m 6 4 2 1 1 A", "m 9 1 2 1 1 B")
    with pytest.raises(InputError, match="--column sample=NAME"):
        cohort.import_(path)
    cohort.import_(path, columns={"sample": "biopsy_x"})
    assert rows(cohort, "variant_reads", READS) == [("A", "m", 4, 10), ("B", "m", 1, 10)]


def test_a_negative_newick_length_is_zero(cohort, files):
    assert "negative lengths (1)" in cohort.import_(files / "newick").notes[0]
    cohort.update()
    lengths = dict(rows(cohort, "tree_edges", "node, length"))
    assert (lengths["A"], lengths["B"], lengths["C"]) == (10, 0, 7)


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def numbers(*columns):
    return lambda row: [float(row[name]) for name in columns if row[name] not in ("", "NA")]


def phylowgs_reads(row):
    return [int(d) - int(a) for a, d in zip(row["a"].split(","), row["d"].split(","), strict=True)]


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("dpclust/simulated_001_01_dp_input.txt", "alt_reads", numbers("mut.count")),
        ("phylowgs/ssm_data.txt", "alt_reads", phylowgs_reads),
        ("conipher/input_table.tsv", "alt_reads", numbers("VAR_COUNT")),
        ("pyclone/loci.tsv", "reported_vaf", numbers("variant_allele_frequency")),
        ("pyclone_vi/CRUK0001.tsv", "alt_reads", numbers("alt_counts")),
        ("pyclone_vi/mixing.tsv", "alt_reads", numbers("alt_counts")),
        ("pyclone_vi/mixing_clusters.tsv", "ccf", numbers("cellular_prevalence")),
        (
            "sciclone/AML28.clusters.tsv",
            "alt_reads",
            numbers("AML28 Tumor.var", "AML28 Relapse.var"),
        ),
        # Of CALDER's two columns with one name, the second holds the variant reads.
        ("calder/CLL003_clustered.txt", "alt_reads", lambda row: [*map(int, [*row.values()][1:])]),
    ],
)
def test_real_measurements_match_a_plain_count(cohort, data, name, column, values):
    path = data / "formats" / name
    cohort.import_(path)
    expected = [value for row in records(path) for value in values(row)]
    [stored] = rows(cohort, "variant_reads", f"count({column}), sum({column})::DOUBLE")
    assert stored == (len(expected), pytest.approx(sum(expected)))


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("copy_number/A17.ascat.segments.txt", "endpos"),
        ("copy_number/battenberg.tsv.gz", "endpos"),
        ("purple/COLO829v003T.purple.cnv.somatic.tsv", "end"),
        ("purple/tumor_sample.purple.cnv.somatic.tsv", "end"),
        ("segments/HCC2218_cnvkit-call.cns", "end"),
        ("segments/HCC2218_facets_cncf.tsv", "end"),
        ("segments/HCC2218_purple.cnv.tsv", "end"),
    ],
)
def test_real_segments_match_a_plain_count(cohort, data, name, end):
    path = data / "formats" / name
    cohort.import_(path, sample="T")
    expected = records(path)
    spans = "(SELECT sample_id, unnest(spans, recursive := true) FROM segments)"
    [stored] = rows(cohort, spans, "count(DISTINCT sample_id), count(*), sum(last)::BIGINT")
    assert stored == (
        len({row.get("sample") for row in expected}),
        len(expected),
        sum(int(float(row[end])) for row in expected),
    )


def test_purples_real_purity(cohort, data):
    path = data / "formats/purple/tumor_sample.purple.purity.tsv"
    cohort.import_(path, patient="P", sample="T")
    assert rows(cohort, "sample_sheet", "purity, ploidy") == [(0.99, 3.1)]
    assert rows(cohort, "patient_attributes") == [("P", "sex", "male")]
