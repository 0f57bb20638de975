"""Pairtree's and Orchard's input: X.ssm, with a list in each cell, beside X.params.json."""

import json
from dataclasses import replace
from pathlib import Path

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.table import Source, Table
from cohort.inputs.readers.text import open_text
from cohort.model.errors import InputError

_PARAMS = ".params.json"


def main_file(path: Path) -> Path:
    """The parameters are read with their .ssm file, whether or not the user names them too."""
    is_params = path.name.endswith(_PARAMS)
    return path.with_name(path.name.removesuffix(_PARAMS) + ".ssm") if is_params else path


def as_long(table: Table, batch: Batch) -> Table:
    """A row for each variant and sample. A variant takes its `name` where that is unique."""
    ids, names = table.text("variant"), table.text("gene")
    parameters = {index: _parameters(source) for index, source in table.sources.items()}
    owners = [parameters[source] for source in table.cells["source"]]
    samples = pl.Series([samples for samples, _ in owners], dtype=pl.List(pl.String))
    labels = pl.Series(
        [labels.get(id, "") for (_, labels), id in zip(owners, ids, strict=True)], dtype=pl.String
    )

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


def _parameters(source: Source) -> tuple[list[str], dict[str, str]]:
    """The samples, and each id's cluster. Clusters are numbered from 1."""
    path = source.path.with_name(Path(source.path.name.removesuffix(".gz")).stem + _PARAMS)
    with open_text(path) as stream:
        text = stream.read()
    try:
        given = json.loads(text)
        clusters = enumerate(given.get("clusters", []), 1)
        labels = {id: str(number) for number, ids in clusters for id in ids}
        return [str(sample) for sample in given["samples"]], labels
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"this is not JSON with a list of samples and lists of clusters ({error!r})"
        raise InputError(path, cause, "Mend it", getattr(error, "lineno", None)) from error
