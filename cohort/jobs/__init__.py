"""The jobs: find what is stale, run it, and save it."""
