"""Each somatic caller's VCF gives its own counts, and only its somatic calls."""

import gzip
from itertools import permutations
from pathlib import Path

import pytest
from helpers import rows

from cohort.inputs import readers
from cohort.inputs.readers.options import Options
from cohort.inputs.readers.text import stem
from cohort.model.errors import InputError

READS = "sample, variant, alt_reads, total_reads"
SAGE = "##sageVersion=3.4"
DRAGEN = '##DRAGENCommandLine=<ID=dragen,Version="SW: 4.2">'


@pytest.fixture
def files(cases):
    return cases / "files"


def vcf(name, header, columns, *records):
    """Each record is `POS REF ALT FILTER` and an AD for each column."""
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Depths">',
        *header,
        "\t".join(f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {columns}".split()),
    ]
    for pos, ref, alt, filters, *depths in map(str.split, records):
        lines.append("\t".join(["chr1", pos, ".", ref, alt, ".", filters, ".", "AD", *depths]))
    Path(name).write_text("\n".join(lines) + "\n")
    return Path(name)


def read(path, **options):
    """The calls of a file, with nothing stored."""
    batch = readers.read([Path(path)], Options(**options))
    if "measurements" not in batch:
        return []
    return sorted(
        batch["measurements"]
        .join(batch["samples"].select("sample", sample_key="key"), "sample_key")
        .join(batch["variants"].select("variant", variant_key="key"), "variant_key")
        .select(READS.split(", "))
        .rows()
    )


@pytest.mark.parametrize("order", [("dx", "fu"), ("fu", "dx")])
def test_filtered_rows_measure_the_patients_variants(cohort, files, order):
    forced = files / "forced"
    for name in order:
        imported = cohort.import_(forced / f"{name}.vcf", forced / "samples.tsv")
    assert any("P, fu: the reads of" in note for note in imported.notes)
    stored = rows(cohort, "variant_reads WHERE sample = 'fu'", READS)
    assert sorted(stored) == read(forced / "fu_pass.vcf")
    assert not any(cohort.import_(forced / "fu.vcf", patient="P").changed.values())
    assert rows(cohort, "variant_reads WHERE sample = 'fu'", READS) == stored


def test_a_force_called_follow_up_has_declined(cohort, files):
    cohort.import_(*(files / "forced" / name for name in ("dx.vcf", "fu.vcf", "samples.tsv")))
    cohort.update()
    assert rows(cohort, "clone_events WHERE sample = 'fu'", "event") == [("declined",)]
    [(fraction,)] = rows(cohort, "sample_burden WHERE sample = 'fu'", "tumor_fraction")
    assert fraction == pytest.approx(2 * 5 / 800, rel=0.3)


def test_a_filtered_row_needs_the_same_allele_and_yields_to_a_call(cohort):
    paths = [
        vcf("dx.vcf", [], "dx", "10 CA C PASS 5,5", "20 C T PASS 5,5", "30 C T PASS 5,5"),
        vcf("fu.vcf", [], "fu", "10 CAA CA weak 98,2", "20 C G weak 97,3", "30 C T weak 96,4"),
        vcf("again.vcf", [], "fu", "30 C T PASS 190,10", "40 C T weak 9,1"),
    ]
    for number, order in enumerate(list(permutations(paths))[::2]):
        for path in order:
            cohort.import_(path, patient=f"P{number}")
        assert rows(
            cohort, f"variant_reads WHERE sample = 'fu' AND patient = 'P{number}'", READS
        ) == [
            ("fu", "1:11:A>-", 2, 100),
            ("fu", "1:30:C>T", 10, 200),
        ]


@pytest.mark.parametrize(
    ("name", "sample", "alt", "total"),
    [
        ("unfiltered/T.mutect2.vcf", "T", 20, 50),
        ("vardict/T.vcf", "T", 40, 100),
        ("others/caveman.vcf", "caveman", 40, 100),
        ("others/freebayes.vcf", "freebayes", 40, 100),
        ("others/iontorrent.vcf", "T", 40, 100),
        ("others/lofreq.vcf", "lofreq", 40, 100),
        ("sage/T.sage.vcf", "P1T", 40, 100),
    ],
)
def test_only_the_somatic_call_is_read(files, name, sample, alt, total):
    assert read(files / name) == [(sample, "1:1000:C>T", alt, total)]


def test_dropped_fields_are_not_measured(files):
    assert read(files / "others" / "v43.vcf") == [
        ("A", "1:1001:AA>-", 30, 100),
        ("A", "1:2000:C>T", 30, 100),
        ("B", "1:1001:AA>-", 0, 100),
        ("B", "1:2000:C>T", None, None),
    ]


def test_ion_torrent_gives_flow_counts_and_no_absent_hotspot(files):
    text = (files / "others" / "iontorrent.vcf").read_text().replace("0/1:40:60:", "0/1:45:70:")
    hotspot = "chr1 2000 . C T . PASS . GT:AO:RO:FAO:FRO 0/0:1:99:1:99\n".replace(" ", "\t")
    Path("ion.vcf").write_text(text + hotspot)
    assert read("ion.vcf") == [("T", "1:1000:C>T", 40, 100)]


def test_vardict_has_the_tumor_first(files):
    text = (files / "vardict" / "T.vcf").read_text()
    Path("v.vcf").write_text(text.replace("TUMOR\tNORMAL", "A\tA-match"))
    assert read("v.vcf") == [("A", "1:1000:C>T", 40, 100)]


def test_unfiltered_calls_are_judged_by_the_normal():
    header = ["##source=freeBayes v1.3.6"]
    records = ["1 C T . 95,5 60,40", "2 C T . 95,5 94,6", "3 C T . 70,30 5,95", "4 C T . 9,1 9,1"]
    with pytest.raises(InputError, match="Add a ##normal_sample=NAME"):
        read(vcf("f.vcf", header, "N T", *records), sample="T")
    path = vcf("f.vcf", [*header, "##normal_sample=N"], "N T", *records)
    assert [variant for _, variant, *_ in read(path)] == ["1:1:C>T", "1:4:C>T"]
    assert "not filtered" in readers.read([path], Options()).notes[0]


@pytest.mark.parametrize(
    ("header", "columns", "depths"), [(DRAGEN, "N T", ""), (SAGE, "N T T_RNA", "1,9")]
)
def test_the_tumor_follows_the_normal(header, columns, depths):
    path = vcf("calls.vcf", [header], columns, f"1 C T PASS 50,0 60,40 {depths}")
    assert read(path) == [("T", "1:1:C>T", 40, 100)]
    assert read(path, sample="Primary") == [("Primary", "1:1:C>T", 40, 100)]


@pytest.mark.parametrize(
    ("header", "columns", "depths"),
    [
        ([SAGE], "T RNA", "60,40 1,9"),
        ([SAGE], "N Donor T", "9,0 9,0 60,40"),
        ([], "T N", "60,40 9,0"),
    ],
)
def test_a_tumor_in_doubt_is_chosen_with_sample(header, columns, depths):
    path = vcf("calls.vcf", header, columns, f"1 C T PASS {depths}")
    with pytest.raises(InputError, match="--sample NAME"):
        read(path)
    assert read(path, sample="T") == [("T", "1:1:C>T", 40, 100)]


def test_the_normal_cannot_be_chosen(files):
    with pytest.raises(InputError, match="that column is the normal"):
        read(files / "unfiltered" / "T.mutect2.vcf", sample="N")
    assert [row[:2] for row in read(files / "unfiltered" / "T.mutect2.vcf")] == [
        ("T", "1:1000:C>T")
    ]


def test_several_tumors_take_no_new_name():
    path = vcf("joint.vcf", ["##normal_sample=N"], "N A B", "1 C T PASS 9,0 60,40 80,20")
    with pytest.raises(InputError, match="Leave --sample out, or name one of those"):
        read(path, sample="T")
    assert read(path) == [("A", "1:1:C>T", 40, 100), ("B", "1:1:C>T", 20, 100)]
    assert read(path, sample="B") == [("B", "1:1:C>T", 20, 100)]


@pytest.mark.parametrize("pattern", ["T.*", "T_vs_N.*"])
def test_split_files_are_one_sample(cohort, files, pattern):
    cohort.import_(*(files / "split").glob(pattern))
    assert rows(cohort, "sample_sheet", "sample") == [("T",)]
    assert rows(cohort, "variant_reads WHERE variant LIKE '1:1_0_:%'", READS) == [
        ("T", "1:1000:C>T", 40, 100),
        ("T", "1:1501:A>-", 40, 100),
    ]


def test_only_the_kind_of_variant_leaves_the_stem():
    names = ["P.snvs.dx.vcf", "P.indels.fu.vcf.gz", "P_snpEff.vcf", "P.snvs.tsv"]
    assert [stem(Path(name)) for name in names] == ["P.dx", "P.fu", "P_snpEff", "P.snvs"]


def counted(path, column):
    """The variant reads and depth of each somatic call, from the text alone."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt") as stream:
        records = [line.rstrip("\n").split("\t") for line in stream if line[0] != "#"]
    for record in records:
        ref, alt, filters, info = record[3], record[4], record[6], record[7].split(";")
        cells = dict(zip(record[8].split(":"), record[9 + column].split(":"), strict=False))
        if not filters.startswith(("PASS", ".", "Tier")) or ("RD" in cells and "SS=2" not in info):
            continue
        if "AD" in cells:
            depths = [cells["RD"], cells["AD"]] if "RD" in cells else cells["AD"].split(",")
        else:
            names = ("TAR", "TIR") if "TIR" in cells else (f"{ref}U", f"{alt}U")
            depths = [cells[name].split(",")[0] for name in names]
        yield from ((int(reads), sum(map(int, depths))) for reads in depths[1:])


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("callers/muse.vcf", 0),
        ("callers/strelka2_snpeff.vcf.gz", 1),
        ("vcf/mutect2_tumor_normal.vcf.gz", 1),
        ("vcf/mutect2_tumor_only.vcf.gz", 0),
        ("vcf/strelka2_somatic.indels.vcf.gz", 1),
        ("vcf/strelka2_somatic.snvs.vcf.gz", 1),
        ("vcf/varscan2_somatic.vcf", 1),
        ("purple/COLO829v003T.purple.somatic.subsampled.vcf.gz", 1),
    ],
)
def test_real_files_match_a_count_from_their_text(data, name, column):
    path = data / "formats" / name
    assert sorted(row[2:] for row in read(path)) == sorted(counted(path, column))


def test_colo829_gives_a_tree(cohort, data):
    cohort.import_(*(data / "formats" / "purple").glob("COLO829*"), patient="COLO829")
    cohort.update()
    assert rows(
        cohort, "variant_reads GROUP BY ALL", "sample, count(*), count(major_cn) > 2800"
    ) == [("COLO829v003T", 2827, True)]
    assert len(cohort.tree("COLO829", trees="clonal")) >= 1
