"""One spelling for a protein change: `p.Arg882His`, `p.(R882H)` and `R882H` are all `R882H`."""

import polars as pl

_AMINO_ACIDS = {
    **{"Ala": "A", "Arg": "R", "Asn": "N", "Asp": "D", "Cys": "C", "Gln": "Q", "Glu": "E"},
    **{"Gly": "G", "His": "H", "Ile": "I", "Leu": "L", "Lys": "K", "Met": "M", "Phe": "F"},
    **{"Pro": "P", "Ser": "S", "Thr": "T", "Trp": "W", "Tyr": "Y", "Val": "V", "Ter": "*"},
}
_CAPITALS = {name.upper(): letter for name, letter in _AMINO_ACIDS.items()}
_PREFIX = r"(?i)^(?:.*[\s:(])?p\.\s*"  # with any transcript or cDNA change before it
_CHANGE = r"^[A-Za-z*]{1,3}\d"
_THREE_LETTER_SUBSTITUTION = r"^[A-Za-z]{3}\d+([A-Za-z]{3}|[*X=])$"
_ONE_LETTER_SUBSTITUTION = r"^[A-Za-z]\d+[A-Za-z*]$"


def short_form(cells: pl.Expr) -> pl.Expr:
    """HGVS with one-letter codes and no `p.`. Other text, such as `ITD`, stays as it is."""
    bare = cells.str.replace(_PREFIX, "").str.replace_all(r"[()\s]", "")
    capitals = bare.str.to_uppercase()
    change = (
        pl.when(bare.str.contains(_ONE_LETTER_SUBSTITUTION))
        .then(capitals)
        .when(bare.str.contains(_THREE_LETTER_SUBSTITUTION) & ~capitals.str.contains("DEL|DUP"))
        .then(capitals.str.replace_many(_CAPITALS))
        .otherwise(bare.str.replace_many(_AMINO_ACIDS))
        .str.replace(r"(\d|fs)X(\d*)$", "${1}*${2}")  # the older sign for a stop
    )
    other = cells.str.replace(r"^p\.([A-Z])", "$1")
    return pl.when(bare.str.contains(_CHANGE)).then(change).otherwise(other)
