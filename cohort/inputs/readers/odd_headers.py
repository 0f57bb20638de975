"""The layouts of segment files whose header is missing, or is shorter than their rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cohort.inputs.readers.layout import Layout, recognize
from cohort.inputs.readers.options import Options
from cohort.inputs.readers.text import split

_ASCATNGS_HEADER = "segment,chr,start,end,normal_total,normal_minor,tumour_total,tumour_minor"
_ASCATNGS_ROW = re.compile(r"\d+,(chr)?(\d\d?|X|Y)(,\d[\d.e+]*){2},[0-2],[01],\d+,\d+\s*")


def layout_of(path: Path, top: Sequence[str], options: Options) -> Layout:
    if top and options.format in (None, "ascatngs") and _ASCATNGS_ROW.fullmatch(top[0]):
        return replace(recognize(path, [_ASCATNGS_HEADER, *top], options), header_line=0)
    layout = recognize(path, top, options)
    if layout.format.name == "battenberg" and len(top) > layout.header_line:
        return _with_unnamed_columns(layout, top)
    return layout


def _with_unnamed_columns(layout: Layout, top: Sequence[str]) -> Layout:
    """Rows may have cells below the blank names that end a header."""
    header, row = (split(top[layout.header_line + n], layout.separator) for n in (-1, 0))
    n_blank = next(place for place, name in enumerate(reversed(header)) if name)
    n_extra = max(0, min(n_blank, len(row) - layout.width))
    return replace(layout, width=layout.width + n_extra, header=layout.header + ("",) * n_extra)
