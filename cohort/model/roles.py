"""What a variant is to the patient's cancer."""

TUMOR = "tumor"
"""The only role that counts toward the burden."""
GERMLINE = "germline"
CLONAL_HEMATOPOIESIS = "clonal_hematopoiesis"
DONOR = "donor"
ARTEFACT = "artefact"

ROLES = (TUMOR, GERMLINE, CLONAL_HEMATOPOIESIS, DONOR, ARTEFACT)
SOMATIC = (TUMOR, CLONAL_HEMATOPOIESIS)
"""The roles of the variants that are clustered, and so can be in the tree."""

FEW_VARIANTS = 12
"""Up to this many, a patient is shown gene by gene, and clones go by their genes."""
