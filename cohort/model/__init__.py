"""The words that all other parts share: reads, trees, settings and errors."""
