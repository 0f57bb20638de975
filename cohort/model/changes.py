"""What `cohort changes` can report."""

BY_URGENCY = (
    "returned",
    "emerged",
    "expanded",
    "failed",
    "swap",
    "detected",
    "tree",
    "split",
    "merge",
    "subgroup",
    "declined",
    "cleared",
)
