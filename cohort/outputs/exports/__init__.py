"""Results as files: the product's own, and the inputs of other tools."""
