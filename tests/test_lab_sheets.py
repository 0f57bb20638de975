"""A lab's own sheets: genes and protein changes, dates, and words in place of numbers."""

from pathlib import Path

import polars as pl
import pytest
from conftest import ROOT
from helpers import rows

from cohort.inputs import readers
from cohort.inputs.readers.options import Options
from cohort.inputs.readers.protein import short_form
from cohort.model.errors import InputError

FILES = ROOT / "fixtures" / "cases" / "files"


def sheet(*lines, name="P.csv"):
    Path(name).write_text("\n".join(lines) + "\n", "utf-8")
    return Path(name)


def levels(cohort, variant):
    return [
        vaf for _, vaf in rows(cohort, f"variant_reads WHERE variant = '{variant}'", "sample, vaf")
    ]


def read(*lines, **options):
    """Each measurement's sample, date, material, variant and VAF, with nothing stored."""
    batch = readers.read([sheet(*lines)], Options(**options))
    samples = batch["samples"].select(
        "sample",
        *(
            (pl.col(role) if role in batch["samples"] else pl.lit(None)).cast(pl.String).alias(role)
            for role in ("date", "material")
        ),
        sample_key="key",
    )
    joined = (
        batch["measurements"]
        .join(samples, "sample_key")
        .join(batch["variants"].select("variant", variant_key="key"), "variant_key")
    )
    return joined.select("sample", "date", "material", "variant", "vaf").sort(pl.all()).rows()


def test_a_wide_sheet_tells_negatives_from_blanks(cohort):
    cohort.import_(FILES / "lab_sheet_wide.csv")
    dates = ["2025-01-10", "2025-02-14", "2025-04-02", "2025-07-15", "2025-09-01"]
    assert rows(cohort, "sample_sheet", "sample, date::TEXT, vaf_limit") == [
        (date, date, 0.001 if date == "2025-04-02" else None) for date in dates
    ]
    assert levels(cohort, "NPM1_W288Cfs*12") == [0.41, 0, 0, 0.008, 0.352]
    assert levels(cohort, "FLT3_ITD") == [0.284, 0, 0, None, 0.44]
    cohort.update()
    statuses = rows(cohort, "variant_detections WHERE gene = 'NPM1'", "sample, status")
    assert [status for _, status in statuses] == [
        *("detected", "not_detected", "not_detected", "detected", "detected")
    ]


def test_a_long_sheet_names_samples_by_date_and_material(cohort):
    notes = cohort.import_(FILES / "lab_sheet_long.csv").notes
    assert rows(cohort, "sample_sheet", "patient, sample, day, material, vaf_limit") == [
        ("A", "2025-01-10_marrow", 0, "marrow", None),
        ("A", "2025-02-14_marrow", 35, "marrow", None),
        ("A", "2025-04-02_blood", 82, "blood", 0.001),
    ]
    assert levels(cohort, "NPM1_W288Cfs*12") == [0.41, 0, 0]
    assert "lacks 1 of 3" in notes[-1] and "read as not measured" in notes[-1]


def test_genes_by_timepoint(cohort):
    cohort.import_(FILES / "gene_time_frequency.csv")
    assert rows(cohort, "sample_sheet", "day") == [(0,), (51,), (217,), (314,)]
    assert levels(cohort, "NPM1") == [0.41, 0, 0.025, 0.39]


def test_the_measure_may_come_before_the_sample(cohort, write):
    cohort.import_(FILES / "measure_first.csv")
    counts = "sample, alt_reads, total_reads"
    assert rows(cohort, "variant_reads WHERE variant = '1:1007919'", counts) == [
        ("1", 7978, 19766),
        ("2", 23, 20135),
        ("3", 5901, 19778),
    ]
    cohort.update()
    assert rows(cohort, "variant_clusters", "count(DISTINCT cluster)") == [(3,)]
    header = "variant ref_allele alt_allele tot_met1 alt_met1 vaf_mean"
    cohort.import_(write("Q.tsv", header, "v A T 90 30 0.2"))
    assert rows(cohort, "variant_reads WHERE patient = 'Q'", counts) == [("met1", 30, 90)]


@pytest.mark.parametrize(
    ("short", "spellings"),
    [
        ("R882H", "p.R882H|p.Arg882His|p.(Arg882His)|r882h|ARG882HIS|NP_072046.2:p.R882H"),
        ("R882H", "c.2645G>A (p.Arg882His)|p. R882H|P.R882H"),
        ("W288Cfs*12", "p.Trp288CysfsTer12|p.W288CfsX12|p.W288Cfs*12"),
        ("R213*", "p.Arg213Ter|R213X|p.Arg213*"),
        ("E746_A750del", "p.Glu746_Ala750del"),
        ("F508del", "p.Phe508del|F508del"),
        ("ITD", "ITD|p.ITD"),
        ("c.2645G>A", "c.2645G>A"),
    ],
)
def test_a_protein_change_has_one_spelling(short, spellings):
    cells = pl.DataFrame({"cell": spellings.split("|")})
    assert set(cells.select(short_form(pl.col("cell"))).to_series()) == {short}


def test_a_later_sheet_joins_in_any_order_and_spelling(cohort):
    header = "Gene,Protein change,"
    cohort.import_(sheet(header + "Diagnosis", "DNMT3A,p.R882H,46", "NPM1,p.W288Cfs*12,41"))
    later = sheet(
        header + "diagnosis,Relapse", "NPM1,Trp288CysfsTer12,41,9", "DNMT3A,p.Arg882His,46,30"
    )
    assert any("taken for the sample Diagnosis" in note for note in cohort.import_(later).notes)
    assert rows(cohort, "sample_sheet", "sample") == [("Diagnosis",), ("Relapse",)]
    assert levels(cohort, "DNMT3A_R882H") == [0.46, 0.3]
    with pytest.raises(InputError, match=r"NPM1_W288fs may be the same change as P's NPM1_W288Cfs"):
        cohort.import_(sheet(header + "Day90", "NPM1,W288fs,3"))
    notes = cohort.import_(sheet("Gene,Timepoint,VAF", "NPM1,Day90,3")).notes
    assert any("stored apart: NPM1 beside NPM1_W288Cfs*12" in note for note in notes)


def test_variants_named_by_row_are_not_stored_again_by_protein(cohort):
    cohort.import_(sheet("gene,dx.vaf", "NPM1,41"))
    with pytest.raises(InputError, match="may be P's row1"):
        cohort.import_(sheet("gene,protein,dx.vaf", "NPM1,W288fs,41"))


@pytest.mark.parametrize(
    ("header", "sample", "material"),
    [
        ("14/02/2025", "2025-02-14", None),
        ("X2025.02.14", "2025-02-14", None),
        ("2025-02-14 00:00:00", "2025-02-14", None),
        ("14-Feb-25 (PB)", "2025-02-14_blood", "blood"),
        ("cfDNA 2/14/2025", "2025-02-14_plasma", "plasma"),
        ("2025-02-14 VAF (%)", "2025-02-14", None),
        ("VAF 2025-02-14", "2025-02-14", None),
        ("Relapse BM 2025-02-14", "Relapse BM 2025-02-14", "marrow"),
    ],
)
def test_a_header_gives_a_date_and_a_material(header, sample, material):
    assert read(f"Gene,Mutation,{header}", "NRAS,G12D,6") == [
        (sample, "2025-02-14", material, "NRAS_G12D", 0.06)
    ]


def test_a_date_may_be_the_only_name_of_a_sample():
    expected = [("2025-02-14", "2025-02-14", None, "v", 0.06)]
    assert read("sample,variant,vaf", "2025-02-14,v,6") == expected
    assert read("date,variant,vaf", "14.02.2025,v,6") == expected
    with pytest.raises(InputError, match="day or the month first"):
        read("Gene,Protein,03/04/2025,05/06/2025", "NRAS,G12D,6,7")


def test_dates_that_became_numbers_are_refused():
    with pytest.raises(InputError, match="45667 looks like a date"):
        read("Gene,Protein,45667", "NRAS,G12D,6")
    with pytest.raises(InputError, match="'45667' is not a date"):
        read("Gene,Timepoint,VAF", "NRAS,45667,6")


def test_words_for_negative_and_for_not_measured():
    cells = ["ND", "n.d.", "neg", "Not detected", "<LOD", "< 0.5%", "not done", "-", ""]
    found = read("sample,variant,vaf", *(f"S,v{n},{cell}" for n, cell in enumerate(cells)))
    assert [row[-1] for row in found] == [0] * 6 + [None] * 3


def test_a_bound_takes_the_unit_of_its_file(cohort):
    with pytest.raises(InputError, match="no counts settle its unit"):
        read("sample,variant,vaf", "S,v,<0.1", "S,w,ND")
    cohort.import_(
        sheet("sample,variant,VAF (%)", "S,v,<0.1", "S,w,<0.5"),
        sheet("sample,variant,vaf", "T,v,<1", "T,w,0.5%", name="Q.csv"),
        sheet("sample,variant,vaf,vaf_limit", "U,v,<2,1%", name="R.csv"),
    )
    assert rows(cohort, "sample_sheet", "sample, vaf_limit") == [
        ("S", 0.005),
        ("T", 0.01),
        ("U", 0.01),
    ]
    assert levels(cohort, "w") == [0, 0.005]


def test_a_bound_in_percent_does_not_make_fractions_percentages():
    lines = ["Gene,Protein,Dx,CR", "NPM1,W288fs,0.41,<0.1%"]
    with pytest.raises(InputError, match="no counts settle its unit"):
        read(*lines)
    assert [row[-1] for row in read(*lines, units="fraction")] == [0, 0.41]


def test_two_variants_of_one_gene_need_their_protein_changes():
    with pytest.raises(InputError, match=r"line 3.*TET2 has two values in sample Dx.*protein"):
        read("Gene,Timepoint,VAF", "TET2,Dx,40", "TET2,Dx,12")


def test_a_report_of_positives_makes_a_missing_row_negative(cohort):
    cohort.import_(FILES / "lab_sheet_long.csv")
    cohort.import_(sheet("patient,sample,calls_only", "A,2025-02-14_marrow,true"))
    cohort.update()
    statuses = rows(cohort, "variant_detections WHERE gene = 'FLT3'", "sample, status")
    assert [status for _, status in statuses] == ["detected", "not_detected"]


def test_vafs_that_disagree_with_their_counts_are_reported(cohort, write):
    lines = ["sample variant alt_reads depth vaf", "S u 33 100 34", "S v 30 70 30", "S w 0 70 ND"]
    [note] = cohort.import_(write("p.tsv", *lines), patient="P").notes
    assert "in 1 measurement, as in line 3: 30%, but 30 of 70 reads" in note


def test_clones_that_overfill_a_sample_leave_its_burden_an_interval(cohort, cases):
    cohort.import_(cases / "files" / "lab_sheet_wide.csv")
    cohort.update()
    relapse = cohort.sql("FROM sample_burden WHERE sample = '2025-09-01'").row(0, named=True)
    assert relapse["low"] < 0.95 < relapse["high"]
