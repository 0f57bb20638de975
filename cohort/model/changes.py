"""What `cohort changes` can report."""

BY_URGENCY = (
    "returned",
    "confirmed",
    "emerged",
    "new_variant",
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
