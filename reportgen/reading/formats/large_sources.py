"""Recognises sources that may not fit in memory: the lazy frames of query engines, and files that are too large."""

import os
from collections.abc import Iterable
from typing import Any

from reportgen.errors import InputError
from reportgen.reading.tables.table import Origin

# By the package and the name of a class, so that no engine need be imported.
ENGINES = {
    ("pyspark", "DataFrame"): "Spark",
    ("duckdb", "DuckDBPyRelation"): "DuckDB",
    ("polars", "LazyFrame"): "Polars",
}
MIN_BYTES_PER_ROW = 16  # a report on the labels of one model takes more
ADVICE = (
    "Open it with DuckDB, Polars or Spark, and give that frame to reportgen.compare in Python, as in "
    "compare(duckdb.read_parquet(path)): the engine then groups the rows. See docs/large-data.md."
)


def engine_of(source: Any) -> str | None:
    """Return the name of the engine whose lazy frame this is, or None for any other source."""
    kinds = ((kind.__module__.partition(".")[0].lstrip("_"), kind.__name__) for kind in type(source).__mro__)
    return next((ENGINES[kind] for kind in kinds if kind in ENGINES), None)


def has_lazy_frame(contents: Iterable[Any]) -> bool:
    """Return whether any of these sources is an engine's lazy frame."""
    return any(map(engine_of, contents))


def physical_memory() -> float:
    """Return the machine's memory in bytes, or infinity on Windows, which has no `sysconf`."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else float("inf")


def refuse_too_large(origin: Origin, needed_bytes: int) -> None:
    """Refuse a file that needs more memory than the machine has, before any time is spent on it."""
    if needed_bytes > (memory := physical_memory()):
        raise InputError(
            f"{origin.path} needs at least {needed_bytes / 1e9:,.1f} GB of memory, and this machine has "
            f"{memory / 1e9:,.1f} GB. {ADVICE}"
        )
