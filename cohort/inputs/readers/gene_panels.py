"""A cBioPortal study's gene panels. A variant off a sample's panel was not measured there."""

from pathlib import Path

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import MISSING, clean_name
from cohort.inputs.readers.text import open_text
from cohort.model.errors import InputError
from cohort.model.phrases import listed

_PROFILE = "mutations"  # the matrix has a column for each kind of data
_ALL_GENES = (*MISSING, "wes", "wxs", "wgs", "wxs/wgs")
_PANEL_FILES = ("*gene_panel*.txt", "gene_panels/*.txt")
_MOST_NAMED = 5


def read_settings(path: Path) -> dict[str, str]:
    """A file of `key: value` lines, as meta files, case lists and panels are."""
    with open_text(path) as stream:
        pairs = (line.partition(":") for line in stream)
        return {key.strip(): value.strip() for key, _, value in pairs}


def mark_uncovered(batch: Batch, mafs: list[int], matrix: Path) -> None:
    """Give a depth of 0 to each of a patient's variants that a sample's panel does not cover."""
    panels = _sample_panels(matrix)
    variants = batch["variants"].filter(pl.col("source").is_in(mafs))
    if panels.is_empty() or variants.is_empty():
        return
    calls = variants.select(
        "source", "line", "patient", "sample", "variant", pl.col("gene").str.to_uppercase(), "key"
    )
    panel_calls = calls.join(panels, "sample")
    sequenced = batch["samples"].filter("calls_only").select("patient", "sample").unique()
    uncovered = (
        calls.unique(["patient", "variant"], keep="first", maintain_order=True)
        .drop("sample")
        .join(sequenced.join(panels, "sample"), "patient")
        .join(_covered_genes(batch, matrix, panels, panel_calls), ["panel", "gene"], "anti")
        .join(panel_calls, ["panel", "variant"], "anti")
        .with_columns(sample_key=pl.struct("patient", "sample").hash())
        .sort("source", "line", "sample")
    )
    if uncovered.is_empty():
        return
    no_reads = dict.fromkeys(("alt_reads", "total_reads"), pl.lit(0, pl.UInt32))
    rows = uncovered.select("source", "line", "sample_key", variant_key="key", **no_reads)
    samples = uncovered.unique("sample_key", keep="first", maintain_order=True).select(
        "source", "line", "patient", "sample", key="sample_key", calls_only=True
    )
    batch.add("measurements", rows)
    batch.add("samples", samples)
    batch.notes.append(
        f"{matrix}: {len(rows):,} sites are off the panel of "
        f"{listed(samples['sample'].sort().to_list(), _MOST_NAMED)}, and so not measured there"
    )


def _sample_panels(matrix: Path) -> pl.DataFrame:
    """The sample and panel of those that were not sequenced whole."""
    with open_text(matrix) as stream:
        rows = [
            (number, [cell.strip() for cell in line.split("\t")])
            for number, line in enumerate(stream, 1)
            if line.strip() and not line.startswith("#")
        ]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if "sample_id" not in header:
        cause = "the gene panel matrix has no SAMPLE_ID column"
        raise InputError(matrix, cause, "Give it a header, with tabs between the cells")
    found = []
    for number, cells in rows[1:] if _PROFILE in header else []:
        if len(cells) < len(header):
            cause = f"the line has {len(cells)} cells, but the header has {len(header)}"
            raise InputError(matrix, cause, "Write NA where a sample has no panel", number)
        sample, panel = cells[header.index("sample_id")], cells[header.index(_PROFILE)]
        if panel.lower() not in _ALL_GENES:
            found.append((clean_name(sample), panel))
    return pl.DataFrame(found, {"sample": pl.String, "panel": pl.String}, orient="row").unique()


def _covered_genes(
    batch: Batch, matrix: Path, panels: pl.DataFrame, panel_calls: pl.DataFrame
) -> pl.DataFrame:
    """Each panel's genes: from its file, or else those in which the study has a call on it."""
    files = sorted(file for pattern in _PANEL_FILES for file in matrix.parent.glob(pattern))
    listings = [
        (panel["stable_id"], gene)
        for panel in map(read_settings, files)
        if "stable_id" in panel
        for gene in panel.get("gene_list", "").upper().split()
    ]
    known = pl.DataFrame(listings, {"panel": pl.String, "gene": pl.String}, orient="row")
    if unknown := sorted(set(panels["panel"]) - set(known["panel"])):
        batch.notes.append(
            f"{matrix}: no file lists the genes of {listed(unknown, _MOST_NAMED)}, so a panel is "
            "taken to cover only the genes with a call on it. Put each panel's "
            "data_gene_panel_NAME.txt in the folder before you import"
        )
    return pl.concat([known, panel_calls.filter(pl.col("panel").is_in(unknown))["panel", "gene"]])
