"""The kinds of export, besides the views. Nothing heavy is imported here."""

from typing import Literal

ExportKind = Literal[
    "variants", "edges", "newick", "fishplot", "clonevol", "pyclone-vi", "pairtree", "revolver"
]
