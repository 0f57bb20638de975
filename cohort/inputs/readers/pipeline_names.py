"""What nf-core/sarek and nf-core/oncoanalyser call their files, from each one's docs/output.md."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["calls", "copy number"]
SAREK, ONCOANALYSER = "nf-core/sarek", "nf-core/oncoanalyser"


class Tool(NamedTuple):
    name: str
    pipeline: str
    kind: Kind
    endings: tuple[str, ...]
    """A regular expression for each of its files, to follow the id of the sample or the pair."""


_VCF = r"\.vcf(\.gz)?"
_ANNOTATED = (
    rf"((\.bcftools_filtered|\.norm\.sorted)*(?P<notes>(_(?i:snpEff|VEP|BCF))+)\.ann)?{_VCF}"
)
_STRELKA = (rf"\.strelka\.somatic_snvs{_ANNOTATED}", rf"\.strelka\.somatic_indels{_ANNOTATED}")
_PURPLE = (r"\.purple\.cnv\.somatic\.tsv", r"\.purple\.purity\.tsv")

# In order of preference.
TOOLS = (
    Tool("Mutect2", SAREK, "calls", (rf"\.mutect2\.filtered{_ANNOTATED}",)),
    Tool("Strelka2", SAREK, "calls", _STRELKA),
    Tool("MuSE", SAREK, "calls", (rf"\.muse{_ANNOTATED}",)),
    Tool("LoFreq", SAREK, "calls", (rf"\.lofreq{_ANNOTATED}",)),
    Tool("ASCAT", SAREK, "copy number", (r"\.segments\.txt", r"\.purityploidy\.txt")),
    Tool("CNVkit", SAREK, "copy number", (r"(?<!\.call)(?<!\.bintest)\.cns",)),
    Tool("PURPLE", ONCOANALYSER, "calls", (rf"\.purple\.somatic{_VCF}",)),
    Tool("PAVE", ONCOANALYSER, "calls", (rf"\.(sage\.somatic\.pave|pave\.somatic){_VCF}",)),
    Tool("SAGE", ONCOANALYSER, "calls", (rf"\.sage\.somatic{_VCF}",)),
    Tool("PURPLE", ONCOANALYSER, "copy number", _PURPLE),
)

FOLDERS = {
    SAREK: re.compile(r"(variant_calling|annotation)/.+"),
    ONCOANALYSER: re.compile(r"([^/]+/)?(purple|pave|sage(_calling)?/somatic)"),
}
"""Where the files are, below the output folder. oncoanalyser's may also be that of one group."""


@dataclass(frozen=True)
class Output:
    """One file that a pipeline wrote."""

    path: Path
    tool: Tool
    ending: str
    id: str
    """`T_vs_N`, or a sample. For sarek's joint calls, a patient."""
    annotators: str

    @property
    def is_paired(self) -> bool:
        return "_vs_" in self.id

    @property
    def tumor(self) -> str:
        return self.id.partition("_vs_")[0]


def output(path: Path) -> Output | None:
    for tool in TOOLS:
        for ending in tool.endings:
            if match := re.fullmatch(f"(?P<id>.+?){ending}", path.name):
                # CNVkit's files are named after the alignments, and only their folder is sarek's.
                id = path.parent.name if tool.name == "CNVkit" else match["id"]
                return Output(path, tool, ending, id, match.groupdict().get("notes") or "")
    return None


def tumor_of(path: Path) -> str | None:
    """The sample of a file outside its output folder, if its name leaves no doubt."""
    found = output(path)
    if found and found.tool.name != "CNVkit" and (found.is_paired or found.tool.name == "PURPLE"):
        return found.tumor
    return None
