"""What a gene panel's files add: roles, limits and error rates. And the family `panel`."""

import polars as pl
import pytest
from helpers import rows

from cohort import Cohort, analyse
from cohort.inputs.frames import read_patient
from cohort.inputs.readers.options import Options
from cohort.model.errors import InputError
from cohort.model.settings import Settings

COUNTS = "sample variant alt_reads total_reads"


def fingerprint(cohort):
    return rows(cohort, "patients", "fingerprint")


def rates(cohort):
    joined = "measurements JOIN samples USING (sample_id) JOIN variants USING (variant_id)"
    return rows(cohort, joined, "sample, variant, error_rate, site_error_rate")


@pytest.mark.parametrize(
    ("typed", "role"),
    [
        ("Somatic", "tumor"),
        ("CHIP", "clonal_hematopoiesis"),
        ("CH", "clonal_hematopoiesis"),
        ("clonal_hematopoiesis", "clonal_hematopoiesis"),
        ("Clonal-Haematopoiesis", "clonal_hematopoiesis"),
        ("GERMLINE", "germline"),
        ("donor", "donor"),
        ("artifact", "artefact"),
    ],
)
def test_roles_are_read_as_people_type_them(cohort, write, typed, role):
    long = write("long.tsv", f"{COUNTS} Role", f"A x 5 10 {typed}", "B x 5 10 _", "A y 5 10 _")
    wide = write("wide.tsv", "variant role A B", f"x {typed} 50 50", "y _ 50 50")
    cohort.import_(long, wide)
    assert rows(cohort, "variants", "variant, role") == [("x", role)] * 2 + [("y", None)] * 2


def test_a_role_column_that_means_something_else_is_noted_and_not_used(cohort, write):
    path = write("p.tsv", f"{COUNTS} role", "A x 5 10 oncogene", "A y 5 10 TSG", "A z 5 10 _")
    assert any("role is not used, since 'oncogene'" in n for n in cohort.import_(path).notes)
    assert rows(cohort, "variants", "DISTINCT role") == [(None,)]
    cohort.import_(write("people.tsv", "patient role", "p proband"))
    assert rows(cohort, "patient_attributes") == [("p", "role", "proband")]


def test_a_mistyped_or_changed_role_is_refused(cohort, write):
    with pytest.raises(InputError, match=r"line 3.*'germlin' is not one of tumor"):
        cohort.import_(write("p.tsv", f"{COUNTS} role", "A x 5 10 tumor", "A y 5 10 germlin"))
    with pytest.raises(InputError, match="has role germline here, but tumor"):
        cohort.import_(write("p.tsv", f"{COUNTS} role", "A x 5 10 tumor", "B x 5 10 germline"))


@pytest.mark.parametrize(
    ("vaf", "typed", "limit"),
    [
        ("40", "1%", 0.01),
        ("40", "0.01%", 0.0001),
        ("40", "1", 0.01),
        ("40", "2", 0.02),
        ("0.4", "0.01", 0.01),
        ("0.4", "0,5%", 0.005),
        ("40", "0.01", None),
        ("0.4", "0.5", None),
        ("40", "200", None),
    ],
)
def test_a_limit_is_stored_as_a_fraction_or_refused(cohort, write, vaf, typed, limit):
    path = write("p.tsv", "sample variant vaf vaf_limit", f"A x {vaf} {typed}")
    units = "fraction" if vaf == "0.4" else None
    if limit is None:
        with pytest.raises(InputError, match=r"line 2.*vaf_limit.*(% sign|too large)"):
            cohort.import_(path, units=units)
    else:
        cohort.import_(path, units=units)
        assert rows(cohort, "sample_sheet", "vaf_limit") == [(limit,)]


def test_a_sheet_gives_limits_but_not_in_two_bare_units(cohort, write):
    with pytest.raises(InputError, match=r"0\.05% or 5%"):
        cohort.import_(write("p.tsv", "sample vaf_limit", "A 2", "B 0.05"))
    cohort.import_(write("p.tsv", "sample vaf_limit", "A 2%", "B 0.05", "C _"))
    assert rows(cohort, "sample_sheet", "vaf_limit") == [(0.02,), (0.05,), (None,)]


def test_error_rates_go_to_the_variant_only_where_they_differ(cohort, write):
    first, second = ["A x 5 10 0.01", "A y 5 10 0.02"], ["B x 5 10 0.03", "B y 5 10 _"]
    whole = write("p.tsv", f"{COUNTS} error_rate", *first, *second)
    cohort.import_(whole)
    assert rates(cohort) == [
        ("A", "x", None, 0.01),
        ("A", "y", None, 0.02),
        ("B", "x", 0.03, None),
        ("B", "y", 0.03, None),
    ]
    assert not any(cohort.import_(whole).changed.values())
    stepwise = Cohort("stepwise.duckdb")
    for lines in (second, first, first[:1]):
        stepwise.import_(write("p.tsv", f"{COUNTS} error_rate", *lines))
    assert (rates(stepwise), fingerprint(stepwise)) == (rates(cohort), fingerprint(cohort))

    corrected = write("p.tsv", f"{COUNTS} error_rate", "A x 5 10 0.05")
    with pytest.raises(InputError, match="--replace"):
        cohort.import_(corrected)
    cohort.import_(corrected, replace=True)
    assert rates(cohort)[:2] == [("A", "x", None, 0.05), ("A", "y", None, 0.02)]


def test_a_wide_tables_error_rates_hold_in_each_sample(cohort, write):
    cohort.import_(write("p.tsv", "variant error_rate A B", "x 0.01 40 30", "y 0.02 20 10"))
    assert [row[2:] for row in rates(cohort)] == [(None, 0.01), (None, 0.02)] * 2


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [("role", "CH", "_"), ("vaf_limit", "1%", "1%"), ("error_rate", "0.01", "0.02")],
)
def test_a_new_column_changes_the_fingerprint(cohort, write, column, one, other):
    cohort.import_(write("p.tsv", COUNTS, "A x 5 10", "A y 5 10"))
    before = fingerprint(cohort)
    cohort.import_(write("p.tsv", f"{COUNTS} {column}", f"A x 5 10 {one}", f"A y 5 10 {other}"))
    assert fingerprint(cohort) != before


def test_the_export_gives_back_what_was_given_and_no_inferred_role(cohort, cases, write):
    own = f"patient {COUNTS} role vaf_limit error_rate"
    cohort.import_(
        cases / "panels" / "germline.csv",
        write("own.tsv", own, "Y A x 5 10 CH 20% 0.01", "Y A y 5 10 _ 20% 0.02"),
        write("sheet.tsv", "patient sample error_rate", "Y A 0.001"),
    )
    cohort.update()
    assert ("germline",) in rows(cohort, "variant_clusters", "role")
    cohort.export("variants", output="all.tsv")
    (again := Cohort("again.duckdb")).import_("all.tsv")
    assert rates(again) == rates(cohort)
    for table, columns in (("variants", "variant, role"), ("samples", "sample, vaf_limit")):
        assert rows(again, table, columns) == rows(cohort, table, columns)


def test_analyse_reads_the_new_columns():
    frame = pl.DataFrame(
        {
            "sample": "A",
            "variant": ["x", "y", "z"],
            "alt_reads": [500, 400, 400],
            "total_reads": 1000,
            "role": ["artifact", None, None],
            "vaf_limit": "1%",
            "error_rate": [0.001, 0.002, 0.003],
        }
    )
    patient, _ = read_patient(frame, Options(), Settings())
    assert patient.roles == ["artefact", None, None]
    assert patient.reads.vaf_limit.tolist() == [0.01]
    assert patient.reads.site_error_rate.ravel().tolist() == [0.001, 0.002, 0.003]
    assert len(analyse(frame).clusters) == 3


def test_simulated_panels_agree_with_their_truth(cohort):
    cohort.import_(Cohort.simulate("sim", 30, family="panel"))
    variants, fractions = (
        pl.read_csv(f"sim/truth/{name}.tsv", separator="\t") for name in ("variants", "fractions")
    )
    assert variants["patient"].value_counts()["count"].is_between(2, 8).all()
    assert set(variants["role"]) == {"tumor", "germline", "clonal_hematopoiesis"}
    assert variants["has_lost_allele"].any()
    assert rows(cohort, "sample_sheet", "bool_and(date NOTNULL)") == [(True,)]

    reads = cohort.sql("FROM variant_reads").join(variants, ["patient", "variant"])
    tumor = reads.filter(role="tumor").join(fractions, ["patient", "sample", "clone"])
    copies = tumor["has_lost_allele"].cast(int) + 1
    expected = tumor["cluster_ccf"] * tumor["tumor_fraction"] * copies / 2
    assert ((tumor["vaf"] - expected).abs() < 0.05 * expected.sqrt() + 0.001).all()
    assert (reads.filter(role="germline")["vaf"] - 0.5).abs().max() < 0.03
    assert reads.filter(role="clonal_hematopoiesis")["vaf"].min() > 0.05
    last = fractions.group_by("patient").agg(pl.col("tumor_fraction").last())["tumor_fraction"]
    assert 0 < (last == 0).sum() < (last > 0).sum()
