"""PhyloWGS's input: ssm_data.txt, with a list of reference reads and one of depths in each row."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from cohort.inputs.readers.batch import Batch
from cohort.inputs.readers.cells import NUMBER
from cohort.inputs.readers.pairtree import read_parameters
from cohort.inputs.readers.table import Source, Table
from cohort.model.errors import InputError
from cohort.model.phrases import listed

_VARIANTS, _PARAMS, _COPY_NUMBER = "ssm_data.txt", "params.json", "cnv_data.txt"
_LOCUS = r"^(?:chr)?(\d\d?|X|Y)_(\d+)$"
_HAPLOID_BELOW = 0.25  # `mu_v` is near 0.5 at a site with two normal copies, and near 0 with one


def main_file(path: Path) -> Path:
    """The files that PhyloWGS's parser writes beside the variants stand for those."""
    is_companion = path.name in (_PARAMS, _COPY_NUMBER) and path.with_name(_VARIANTS).is_file()
    return path.with_name(_VARIANTS) if is_companion else path


def as_long(table: Table, batch: Batch) -> Table:
    """A row for each variant and sample. `gene` is any name, and is the variant's if unique."""
    sources, names = table.cells["source"], table.text("gene")
    lists = {role: table.text(role).str.split(",") for role in ("ref_reads", "total_reads")}
    widths = pl.DataFrame([sources, lists["total_reads"].list.len()]).unique("source", keep="first")
    named = {index: _samples(table.sources[index], n, batch) for index, n in widths.rows()}
    samples = pl.Series([named[index] for index in sources], dtype=pl.List(pl.String))
    for role, values in lists.items():
        table.refuse(
            values.list.len() != samples.list.len(),
            table.index(role),
            "{} does not have one value for each sample",
            f"Make it agree with the first row, and with any {_PARAMS}",
        )
    is_unique = pl.DataFrame([sources, names]).is_unique() & (names != "")
    is_haploid = table.read("mu_v", table.index("mu_v"), NUMBER) < _HAPLOID_BELOW
    table = table.with_roles(
        variant=names.zip_with(is_unique, table.text("variant")),
        gene=names.set(is_unique | names.str.contains(_LOCUS), ""),
        chr=names.str.extract(_LOCUS, 1).fill_null(""),
        pos=names.str.extract(_LOCUS, 2).fill_null(""),
        normal_cn=table.constant("").set(is_haploid.fill_null(False), "1"),
        sample=samples,
        **lists,
    )
    table = replace(table, cells=table.cells.explode(pl.selectors.list()))
    reference, depth = (table.read(role, table.index(role)) for role in lists)
    table.refuse(
        reference > depth,
        table.index("ref_reads"),
        "{} reference reads are more than the depth",
        "Give the reference reads in a, and all reads in d",
    )
    return table.with_roles(alt_reads=(depth - reference).cast(pl.String).fill_null(""))


def _samples(source: Source, n_samples: int, batch: Batch) -> list[str]:
    copy_number, parameters = map(source.path.with_name, (_COPY_NUMBER, _PARAMS))
    if copy_number.is_file() and copy_number.stat().st_size:
        batch.note(source.index, f"{_COPY_NUMBER} is not read. Import the caller's segments")
    if batch.options.sample and n_samples == 1:
        return [batch.options.sample]
    if parameters.is_file():
        return read_parameters(parameters).samples
    naming = f'{_PARAMS} beside it, such as {{"samples": ["Primary", "Relapse"]}}'
    if batch.options.sample:
        cause = f"--sample names one sample, but the file has {n_samples}"
        raise InputError(source.path, cause, f"Leave it out, and name them in a {naming}")
    names = [f"S{number}" for number in range(1, n_samples + 1)]
    batch.note(source.index, f"its samples are called {listed(names, 5)}, for want of a {naming}")
    return names
