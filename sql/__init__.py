"""The schema's migrations, its views and the queries that the package runs."""
