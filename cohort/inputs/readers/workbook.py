"""Excel workbooks, as one text table for each sheet."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel

from cohort.inputs.readers.text import check_size
from cohort.model.errors import InputError


def sheets(path: Path) -> Iterator[tuple[str, io.StringIO]]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(part.file_size for part in archive.infolist()))
        book = fastexcel.read_excel(path.read_bytes())
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and sheet.visible == "visible":
                yield (
                    name,
                    io.StringIO(sheet.to_polars().write_csv(separator="\t", include_header=False)),
                )
    except (zipfile.BadZipFile, fastexcel.FastExcelError, NotImplementedError) as error:
        raise InputError(
            path, f"the workbook cannot be read ({error})", "Save it again as .xlsx"
        ) from error
