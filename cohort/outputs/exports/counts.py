"""A patient's reads as input for ClonEvol, PyClone-VI and Pairtree."""

import json
from itertools import compress

import numpy as np
import polars as pl

from cohort.model.arrays import Bools, Floats, Ints, median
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
    """ClonEvol takes clusters numbered from 1, in percent, and stops on a missing value."""
    tumors = request.tumors
    request.some(tumors.variants.drop_nulls("cluster"), "cluster")
    is_used = _holds_tumor(request)
    is_complete = ~np.isnan(tumors.reads.vaf_or_half_ccf()[:, is_used]).any(axis=1)
    is_kept = is_complete & tumors.variants["cluster"].is_not_null().to_numpy()
    variants = request.some(
        tumors.variants.filter(is_kept & is_used.any()),
        "clustered variant that is measured in every sample with tumor, which ClonEvol needs",
    )
    samples = list(compress(tumors.samples, is_used))
    reads = tumors.reads.of_variants(is_kept).of_samples(is_used)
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
    return table.sort("cluster", "variant")


def _holds_tumor(request: Request) -> Bools:
    """For each sample: it measures every cluster, and shows tumor. ClonEvol stops on any other."""
    tumors = request.tumors
    levels, clusters = tumors.reads.vaf_or_half_ccf(), tumors.variants["cluster"]
    members = (clusters.eq_missing(name).to_numpy() for name in clusters.drop_nulls().unique())
    centers = np.array([median(levels[rows]) for rows in members])
    negatives = request.db.column(
        "SELECT sample FROM sample_burden WHERE patient = $patient AND status = 'not_detected'",
        patient=request.patient,
    )
    is_complete = ~np.isnan(centers).any(axis=0)
    return is_complete & (centers > 0).any(axis=0) & ~np.isin(tumors.samples, negatives)


def pyclone_vi(request: Request) -> pl.DataFrame:
    """A row for every variant and sample, since PyClone-VI drops a variant that lacks one."""
    samples, reads = request.tumors.samples, request.tumors.reads
    names = request.tumors.variants["variant"]
    alt, depth = _counts(request, reads)
    variant, sample = np.indices(alt.shape).reshape(2, -1)
    table = {"mutation_id": names[variant], "sample_id": pl.Series(samples)[sample]}
    cells = {"ref_counts": depth - alt, "alt_counts": alt} | _whole_copies(reads)
    table |= {name: pl.Series(values.ravel()) for name, values in cells.items()}
    if not np.isnan(reads.purity).all():
        table["tumour_content"] = pl.Series(_purities(request)[sample])
    return pl.DataFrame(table)


def _whole_copies(reads: Reads) -> dict[str, Ints]:
    """Unknown copies are the normal ones. PyClone-VI drops a variant whose major allele has 0."""
    normal = np.nan_to_num(reads.normal_cn, nan=2)
    one = np.nan_to_num(reads.major_cn, nan=1)
    other = np.where(np.isnan(reads.minor_cn), (normal - 1).clip(0, 1), reads.minor_cn)
    major, minor = np.maximum(one, other), np.minimum(one, other)
    copies = {"major_cn": np.maximum(major, major > 0), "minor_cn": minor, "normal_cn": normal}
    return {name: values.round().astype(int) for name, values in copies.items()}


def _purities(request: Request) -> Floats:
    """As given, else as estimated where tumor is detected, else PyClone-VI's own default of 1."""
    detected = (
        "SELECT sample, round(tumor_fraction::DOUBLE, 4) FROM sample_burden "
        "WHERE patient = $patient AND status = 'detected'"
    )
    estimates = dict(request.db.rows(detected, patient=request.patient))
    otherwise = np.array([estimates.get(sample) or 1.0 for sample in request.tumors.samples])
    given = request.tumors.reads.purity
    return np.where(np.isnan(given), otherwise.clip(max=1), given)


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
    artefacts = [f"s{row}" for row in (request.tumors.variants["role"] == "artefact").arg_true()]
    return json.dumps(
        {
            "samples": request.tumors.samples,
            "clusters": [groups[number] for number in range(1, len(groups) + 1)],
            "garbage": unassigned if groups else artefacts,
        }
    )
