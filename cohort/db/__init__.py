"""The only code that connects: the file, its schema, and what other parts read from it."""
