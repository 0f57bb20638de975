import datetime
import gzip
from pathlib import Path

import pytest
from helpers import rows

from cohort import InputError
from cohort.inputs.readers import text

READS = "sample, variant, alt_reads, total_reads, vaf"
LONG = "sample chr pos cluster alt_reads total_reads"


def test_long_and_wide_tables_store_the_same(cohort, write):
    cohort.import_(
        write(
            "long.tsv", LONG, "A chr1 5 x 10 40", "B 1 5 x 0 50", "A 23 9 NA 3 30", "B X 9 NA 0 0"
        ),
        write(
            "wide.tsv",
            "Chrom POS Cluster A.var.count A.ref.count B_var_count B_Depth",
            "1 5 x 10 30 0 50",
            "23.0 9 _ 3 27 0 0",
        ),
    )
    for patient in ("long", "wide"):
        assert rows(cohort, f"variant_reads WHERE patient = '{patient}'", READS) == [
            ("A", "1:5", 10, 40, 0.25),
            ("A", "X:9", 3, 30, 0.1),
            ("B", "1:5", 0, 50, 0),
            ("B", "X:9", 0, 0, None),
        ]
    assert rows(cohort, "variant_clusters", "DISTINCT variant, cluster") == [
        ("1:5", "x"),
        ("X:9", None),
    ]


def test_lichee_has_fractions_and_a_normal(cohort, write):
    table = write(
        "p.txt", "#chr position description profile Normal R1 R2", "1 5 KRAS 011 0 0.3 0.004"
    )
    assert cohort.import_(table).files["format"][0] == "lichee"
    assert rows(cohort, "variant_reads", "sample, vaf") == [("R1", 0.3), ("R2", 0.004)]
    assert rows(cohort, "variant_clusters", "gene") == [("KRAS",)]


def test_ids_stay_text(cohort, write):
    header = "patient sample variant ref alt cluster vaf"
    cohort.import_(write("p.tsv", header, "001 1E5 007 C T 01 40", "O'Neil;-- =1+1 1.0 T T TRUE 3"))
    assert rows(
        cohort,
        "variant_reads JOIN variant_clusters USING (patient, variant)",
        "patient, sample, variant, alt, cluster",
    ) == [
        ("001", "1E5", "007", "T", "01"),
        ("O'Neil;--", "=1+1", "1.0", "T", "TRUE"),
    ]


@pytest.mark.parametrize("name", ["r_export.txt", "spreadsheet.csv"])
def test_files_as_r_and_a_spreadsheet_save_them(cohort, cases, name):
    cohort.import_(cases / "remission.tsv")
    assert not any(cohort.import_(cases / name, patient="remission").changed.values())


@pytest.mark.parametrize(
    "saved",
    [
        lambda clean: clean.replace("\n", "\r\n").encode("utf-16"),
        lambda clean: clean.replace("\n", "\r").encode("cp1252"),
        lambda clean: f"Résumé, 2026\n\n{clean}\n\t\t\n".encode("utf-8-sig"),
        lambda clean: clean.replace("\t", " , ").encode(),
        lambda clean: clean.replace("\n", "\t\n").encode(),
        lambda clean: (clean + clean).encode(),
        lambda clean: (
            '"' + clean.strip().replace("\t", '","').replace("\n", '"\n"') + '"'
        ).encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_values(cohort, cases, saved):
    clean = (cases / "remission.tsv").read_text().replace("Relapse", "Récidive")
    Path("clean.tsv").write_text(clean, "utf-8")
    Path("saved.txt").write_bytes(saved(clean))
    cohort.import_("clean.tsv", "saved.txt")
    assert rows(cohort, "variant_reads WHERE patient = 'saved'", f"{READS}, reported_vaf") == rows(
        cohort, "variant_reads WHERE patient = 'clean'", f"{READS}, reported_vaf"
    )


def test_a_file_read_in_many_blocks_is_the_same(cohort, cases, monkeypatch):
    cohort.import_(cases / "hot_site.tsv", cases / "r_export.txt")
    Path("r_export.txt.gz").write_bytes(gzip.compress((cases / "r_export.txt").read_bytes()))
    monkeypatch.setattr(text, "BLOCK", 700)
    assert not any(cohort.import_(cases / "hot_site.tsv", "r_export.txt.gz").changed.values())
    with pytest.raises(InputError, match="line 41"):
        cohort.import_(cases / "broken/cut_short.tsv")


@pytest.mark.parametrize(
    ("lines", "options", "vaf"),
    [
        (["variant A.vaf A.var.count A.depth", "v 0.4 4 1000"], {}, 0.004),
        (["variant A.vaf A.var.count A.depth", "v 0.4 400 1000"], {}, 0.4),
        (["variant A.vaf B.vaf", "v 0.4 35"], {}, 0.004),
        (["variant A", "v 0.4%"], {}, 0.004),
        (["variant A", "v 0,4"], {"units": "fraction"}, 0.4),
        (["variant A.vaf", "v 0.4"], {"units": "percent"}, 0.004),
    ],
)
def test_units(cohort, write, lines, options, vaf):
    cohort.import_(write("p.tsv", *lines), **options)
    assert rows(cohort, "variant_reads WHERE sample = 'A'", "reported_vaf") == [(vaf,)]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["variant A.vaf", "v 0.4"], "line 1, column A.vaf: .* --units"),
        (["variant A.vaf B.vaf", "v 40 3", "w 20 140"], "line 3, column B.vaf: 140 is too large"),
        ([LONG, "A 1 5 x ten 40"], "line 2, column alt_reads: 'ten' is not a whole number"),
        ([LONG, "A 1 5 x 1.5 40"], "'1.5' is not a whole number"),
        ([LONG, "A 1 5 x -1 40"], "'-1' is not a whole number"),
        ([LONG, "A 1 5 x 1 1.000"], "column total_reads"),
        ([LONG, "_ 1 5 x 1 40"], "line 2, column sample: the sample is missing"),
        ([LONG, "A 1 5 x 1 40", "A 1 6 x 1 40 9"], "line 3: the line has 7 cells"),
        (
            [LONG, "A 1 5 x 1 40", "A 1 5 x 2 40"],
            "line 3, column alt_reads: .* 2 here, but 1 in line 2",
        ),
        (
            [LONG, "A 1 5 x 1 40", "B 1 5 y 1 40"],
            "line 3, column cluster: .* y here, but x in line 2",
        ),
        ([LONG, 'A 1 5 "x 1 40', "B 1 5 y 1 40"], "line 2: a quoted cell is not closed"),
        (["variant A.vaf", "v 40", "w 20", "Total 60"], "line 4: .* a row of totals"),
        ([LONG], "no rows"),
        ([], "empty"),
        (["sample chr pos reads", "A 1 5 9"], "missing: alt_reads .* --column alt_reads=NAME"),
        (["variant vaf", "v 40"], "--sample"),
        (["variant A.vaf A.vaf", "v 40 30"], "both give vaf"),
        (["sample date", "A 03/04/2026"], "line 2, column date: .* day or the month first"),
        (["sample date", "A 13/04/2026", "B 04/13/2026"], "line 3.* the month first"),
        (["sample material", "A urine"], "one of tissue, marrow"),
        (["parent child", "0 1", "2 3", "3 2"], "cycle"),
        (["parent child", "0 1", "0 2", "1 2"], "line 4, column child: .* 2 is a child twice"),
        (["parent child", "0 1", "5 2"], "both roots"),
        (["((A,B),C;"], "Newick"),
        (["(A:x,B);"], "not an edge length"),
        (["(" * 400 + "A" + ")" * 400 + ";"], "limit of 300"),
    ],
)
def test_bad_input_names_its_place_and_cause(cohort, write, lines, message):
    with pytest.raises(InputError, match=f"^bad.tsv.*{message}"):
        cohort.import_(write("bad.tsv", *lines))
    assert not cohort.path.exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [("counts_swapped.tsv", ["alt_reads", "total_reads"]), ("cut_short.tsv", ["line 41"])],
)
def test_broken_files_exit_2_and_change_nothing(run, cohort, cases, name, words):
    cohort.import_(cases / "remission.tsv")
    before = cohort.path.read_bytes()
    ran = run("import", cases / "labels.tsv", cases / "broken" / name)
    assert ran.status == 2 and all(word in ran.err for word in [name, *words])
    assert cohort.path.read_bytes() == before


def test_the_same_file_again_and_a_dry_run_change_nothing(cohort, cases):
    assert cohort.import_(cases / "panel", dry_run=True).changed["measurements"] == 84
    assert not cohort.path.exists()
    cohort.import_(cases / "panel")
    before = cohort.path.read_bytes()
    assert not any(cohort.import_(cases / "panel").changed.values())
    cohort.import_(cases / "labels.tsv", dry_run=True)
    assert cohort.path.read_bytes() == before


def test_other_counts_are_refused_unless_they_replace(cohort, write):
    cohort.import_(write("p.tsv", "variant A.vaf A.var.count A.depth major_cn", "v 25 10 40 2"))
    before = cohort.path.read_bytes()
    again = write("p.tsv", "variant A.var.count A.depth", "w 1 10", "v 20 40")
    with pytest.raises(
        InputError, match=r"line 3, column A.var.count: .* 10 in the database.*--replace"
    ):
        cohort.import_(again)
    assert cohort.path.read_bytes() == before
    cohort.import_(again, replace=True)
    stored = rows(cohort, "variant_reads", "variant, alt_reads, reported_vaf, major_cn")
    assert stored == [("v", 20, None, 2), ("w", 1, None, None)]


def test_a_few_impossible_counts_are_kept_as_not_measured(cohort, write):
    lines = [f"A 1 {pos} x {50 if pos == 7 else 5} 40" for pos in range(100)]
    assert cohort.import_(write("p.tsv", LONG, *lines)).left_out["line"].to_list() == [9]
    assert rows(cohort, "variant_reads WHERE vaf ISNULL", READS) == [("A", "1:7", None, None, None)]


def test_options_name_what_a_file_leaves_out(run, cohort, write):
    table = write("x.tsv", "MUT r R", "m1 3 30")
    columns = ["--column", "variant=MUT", "--column", "alt_reads=r", "--column", "total_reads=R"]
    assert (
        run(
            "import", table, "--patient", "P", "--sample", "S", "--date", "2026-03-17", *columns
        ).status
        == 0
    )
    assert rows(cohort, "variant_reads", f"patient, {READS}") == [("P", "S", "m1", 3, 30, 0.1)]
    assert rows(cohort, "sample_sheet", "date") == [(datetime.date(2026, 3, 17),)]


@pytest.mark.parametrize(
    "dates",
    ["2026-03-04 2026-03-14", "04/03/2026 14/03/2026", "3/4/26 3/14/26", "4.3.2026 14-Mar-2026"],
)
def test_dates_are_settled_by_their_column(cohort, write, dates):
    cohort.import_(
        write("p.tsv", "sample date", *(f"S{n} {d}" for n, d in enumerate(dates.split())))
    )
    assert rows(cohort, "sample_sheet", "date::TEXT, day") == [
        ("2026-03-04", 0),
        ("2026-03-14", 10),
    ]


def test_patients_and_treatments(cohort, write):
    cohort.import_(
        write("a.tsv", "Patient OS-Months Stage", "P 21,5 2a", "Q NA _"),
        write("b.tsv", "patient treatment start end", "P TMZ 10 40", "Q XRT 2026-01-05 _"),
    )
    assert rows(cohort, "patient_attributes") == [("P", "os_months", "21.5"), ("P", "stage", "2a")]
    treatments = rows(
        cohort, "patient_treatments", "treatment, start_day, end_day, start_date::TEXT"
    )
    assert treatments == [("TMZ", 10, 40, None), ("XRT", None, None, "2026-01-05")]
    assert cohort.patients()["state"].to_list() == ["empty", "empty"]


@pytest.mark.parametrize(
    "lines",
    [
        ["parent child length", "n t 6", "t a 3", "t b _"],
        ["parent child length", "NA t 6", "t a 3", "t b 1"],
        ["((a:3,b)t:6)normal;"],
        ["[&R] (a:3,b):6;"],
        ["(a:3,b:1,Normal:6);"],
        ["((a:3,b:1)100:2,Normal:4);"],
    ],
)
def test_every_spelling_of_a_tree_gives_one_vector(cohort, write, lines):
    cohort.import_(write("p.txt", *lines))
    cohort.update()
    assert rows(cohort, "tree_vectors", "trees, position, length") == [
        ("imported", "0", 0.6),
        ("imported", "00", 0.3),
        ("imported", "01", 0.1),
    ]


def test_pairtree(cohort, write):
    header = "id name var_reads total_reads var_read_prob"
    write(
        "p.ssm",
        header,
        "s0 1_500 40,9 100,90 0.5,0.5",
        "s1 TTN 5,0 50,0 1,1",
        "s2 TTN 1,1 9,9 .5,.5",
    )
    Path("p.params.json").write_text(
        '{"samples": ["D", "R 1"], "clusters": [["s1"], ["s0"]], "garbage": ["s2"]}'
    )
    cohort.import_("p.ssm", "p.params.json")
    assert rows(cohort, "variant_clusters", "variant, gene, cluster") == [
        ("1_500", None, "2"),
        ("s1", "TTN", "1"),
        ("s2", "TTN", None),
    ]
    assert rows(cohort, "variant_reads WHERE variant = '1_500'", READS) == [
        ("D", "1_500", 40, 100, 0.4),
        ("R 1", "1_500", 9, 90, 0.1),
    ]
    with pytest.raises(InputError, match="line 2, column var_reads"):
        cohort.import_(write("p.ssm", header, "s0 a 40 100,90 0.5,0.5"))


def test_annotations_are_not_taken_for_bare_samples(cohort, write):
    table = write("p.tsv", "variant exon CADD_phred dx dx_depth", "v 7 23.1 0.45 80")
    assert "VAFs: dx" in cohort.import_(table, units="fraction").notes[-2]
    assert rows(cohort, "variant_reads", "sample, vaf") == [("dx", 0.45)]


def test_one_purity_never_rescales_the_others(cohort, write):
    with pytest.raises(InputError, match="in no one unit"):
        cohort.import_(write("p.tsv", "sample purity", "A 0.8", "B 1.02"))
    cohort.import_(write("p.tsv", "sample purity", "A 0.8", "B 80%"))
    assert rows(cohort, "sample_sheet", "purity") == [(0.8,), (0.8,)]


def test_a_corrected_vaf_replaces_counts(cohort, write):
    cohort.import_(write("p.tsv", "variant A.var.count A.depth", "v 40 100"))
    cohort.import_(write("p.tsv", "variant A.vaf", "v 10%"), replace=True)
    assert rows(cohort, "variant_reads", "alt_reads, vaf") == [(None, 0.1)]


def test_rows_with_no_ids_must_keep_their_genes(cohort, write):
    cohort.import_(write("p.tsv", "cluster gene P.vaf", "1 TP53 45", "1 - 44"))
    with pytest.raises(InputError, match="column gene"):
        cohort.import_(write("p.tsv", "cluster gene R.vaf", "1 - 30", "1 TP53 10"))


def test_dates_join_days_through_a_sample_that_has_both(cohort, write):
    lines = ["P A 100 2020-01-01", "P B _ 2020-01-31", "Q A 5 _", "Q B _ 2020-01-31"]
    cohort.import_(write("p.tsv", "patient sample day date", *lines))
    assert [day for *_, day in rows(cohort, "sample_sheet", "patient, sample, day")] == [
        100,
        130,
        5,
        None,
    ]
