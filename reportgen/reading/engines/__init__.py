"""Lazy frames of Spark, DuckDB and Polars: collected where they are small, and otherwise grouped by their engine."""
