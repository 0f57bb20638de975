"""What users give: readers turn files into a batch, and one write path stores it."""
