"""Pairtree's and Orchard's input: X.ssm, with a list in each cell, beside X.params.json."""

import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.table import Source, Table
from cohort.inputs.readers.text import open_text
from cohort.model.errors import InputError

_PARAMS = ".params.json"


class Parameters(NamedTuple):
    samples: list[str]
    labels: dict[str, str]
    """Each id's cluster, numbered from 1."""
    garbage: frozenset[str]
    """The ids that fit no tree."""


def main_file(path: Path) -> Path:
    """The parameters are read with their .ssm file, whether or not the user names them too."""
    is_params = path.name.endswith(_PARAMS)
    return path.with_name(path.name.removesuffix(_PARAMS) + ".ssm") if is_params else path


def as_long(table: Table, batch: Batch) -> Table:
    """A row for each variant and sample. A variant takes its `name` where that is unique."""
    ids, names = table.text("variant"), table.text("gene")
    parameters = {i: read_parameters(_beside(source)) for i, source in table.sources.items()}
    rows = [(parameters[i], id) for i, id in zip(table.cells["source"], ids, strict=True)]
    samples = pl.Series([given.samples for given, _ in rows], dtype=pl.List(pl.String))
    labels = pl.Series([given.labels.get(id, "") for given, id in rows], dtype=pl.String)
    # Where there are clusters, having none keeps a variant out of them. Otherwise its role must.
    is_garbage = pl.Series([id in given.garbage and not given.labels for given, id in rows])
    if is_garbage.any():
        table = table.with_roles(role=table.text("role").set(is_garbage, "artefact"))

    lists = {}
    for role in ("alt_reads", "total_reads", "var_read_prob"):
        lists[role] = table.text(role).str.split(",")
        cause = f"{{}} does not have one value for each of the samples in the {_PARAMS} file"
        table.refuse(
            lists[role].list.len() != samples.list.len(),
            table.index(role),
            cause,
            "Make them agree",
        )
    is_unique = pl.DataFrame([table.cells["source"], names]).is_unique() & (names != "")
    genes = names.set(is_unique, "")
    table = table.with_roles(
        variant=names.zip_with(is_unique, ids), gene=genes, sample=samples, cluster=labels, **lists
    )
    return replace(table, cells=table.cells.explode(pl.selectors.list()))


def _beside(source: Source) -> Path:
    return source.path.with_name(Path(source.path.name.removesuffix(".gz")).stem + _PARAMS)


def read_parameters(path: Path) -> Parameters:
    with open_text(path) as stream:
        text = stream.read()
    try:
        given = json.loads(text)
        garbage = frozenset(given.get("garbage", []))
        clusters = enumerate(given.get("clusters", []), 1)
        labels = {id: str(number) for number, ids in clusters for id in ids if id not in garbage}
        return Parameters([str(sample) for sample in given["samples"]], labels, garbage)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"this is not JSON with a list of samples and lists of clusters ({error!r})"
        raise InputError(path, cause, "Mend it", getattr(error, "lineno", None)) from error
