"""A patient's reads as input for ClonEvol, PyClone-VI and Pairtree."""

import json

import numpy as np
import polars as pl

from cohort.model.arrays import Floats, Ints
from cohort.model.errors import UsageError
from cohort.model.reads import Reads
from cohort.outputs.exports.request import Request


def _counts(request: Request, reads: Reads) -> tuple[Ints, Ints]:
    """Variant reads and depth. Both tools take 0 of 0 for a site that was not measured."""
    depth = np.where(np.isnan(reads.vaf), np.nan, np.ceil(reads.depth))
    if np.isnan(depth).all():
        raise UsageError(f"{request.what} needs read counts, and {request.patient} has none.")
    return np.nan_to_num(reads.vaf * depth).round().astype(int), np.nan_to_num(depth).astype(int)


def _numbered(clusters: pl.Series) -> pl.Series:
    """Clusters as 1, 2, 3 and so on, which keeps labels that already are."""
    labels = sorted(clusters.drop_nulls().unique(), key=lambda label: (len(label), label))
    return clusters.replace_strict(
        labels, range(1, len(labels) + 1), default=None, return_dtype=pl.Int32
    )


def clonevol(request: Request) -> pl.DataFrame:
    """ClonEvol takes only clustered variants, with clusters numbered from 1, in percent."""
    variants, samples, reads = request.tumors.variants, request.tumors.samples, request.tumors.reads
    alt, depth = (reads.vaf * np.ceil(reads.depth)).round(), np.ceil(reads.depth)
    cells: dict[str, Floats] = {
        "vaf": (100 * reads.vaf).round(10),
        "ccf": (100 * reads.ccf).round(10),
    }
    cells |= {"ref.count": depth - alt, "var.count": alt, "depth": depth}
    table = variants.select(
        cluster=_numbered(variants["cluster"]),
        label="cluster",
        variant="variant",
        gene=pl.col("gene").fill_null("-"),
        **{"is.driver": pl.col("is_driver").cast(pl.String).str.to_uppercase()},
    ).with_columns(
        pl.Series(f"{sample}.{name}", column, nan_to_null=True).cast(
            float if name in ("vaf", "ccf") else int
        )
        for name, values in cells.items()
        for sample, column in zip(samples, values.T, strict=True)
        if not np.isnan(column).all()
    )
    return request.some(table.drop_nulls("cluster").sort("cluster", "variant"), "cluster")


def pyclone_vi(request: Request) -> pl.DataFrame:
    """A row for every variant and sample, since PyClone-VI drops a variant that lacks one."""
    samples, reads = request.tumors.samples, request.tumors.reads
    names = request.tumors.variants["variant"]
    alt, depth = _counts(request, reads)
    variant, sample = np.indices(alt.shape).reshape(2, -1)
    table = {"mutation_id": names[variant], "sample_id": pl.Series(samples)[sample]}
    cells = {"ref_counts": depth - alt, "alt_counts": alt} | {
        name: np.nan_to_num(getattr(reads, name), nan=usual).round().astype(int)
        for name, usual in (("major_cn", 1), ("minor_cn", 1), ("normal_cn", 2))
    }
    table |= {name: pl.Series(values.ravel()) for name, values in cells.items()}
    if not np.isnan(reads.purity).any():
        table["tumour_content"] = pl.Series(reads.purity[sample])
    return pl.DataFrame(table)


def pairtree(request: Request) -> pl.DataFrame:
    alt, depth = _counts(request, request.tumors.reads)
    chance = request.tumors.clonal_vaf().round(6)
    lists = {"var_reads": alt, "total_reads": depth, "var_read_prob": chance}
    return request.tumors.variants.select(
        id=pl.format("s{}", pl.int_range(pl.len())),
        name="variant",
        **{
            name: pl.Series(values).cast(pl.List(pl.String)).list.join(",")
            for name, values in lists.items()
        },
    )


def pairtree_parameters(request: Request) -> str:
    groups: dict[int | None, list[str]] = {}
    for row, number in enumerate(_numbered(request.tumors.variants["cluster"])):
        groups.setdefault(number, []).append(f"s{row}")
    unassigned = groups.pop(None, [])
    return json.dumps(
        {
            "samples": request.tumors.samples,
            "clusters": [groups[number] for number in range(1, len(groups) + 1)],
            "garbage": unassigned if groups else [],
        }
    )
