"""A Parquet file, or a folder of parts."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.formats.columnar import ColumnarTable
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.words.splits import splits_in_name

MAGIC = b"PAR1"
# These formats keep replaced parts beside the live ones, and only their own log tells which is which.
LOGGED_TABLES = {"Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
EXPORT_IT = "Read it with its own library, and save the rows as plain Parquet."


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def from_parquet(origin: Origin, source: Path | bytes) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(source if isinstance(source, Path) else pa.BufferReader(arrow_buffer(source)))
    schema = file.schema_arrow
    names = schema.names

    def fetch(index: int, rows: int | None) -> Any:
        columns = [names[index]]
        first = next(file.iter_batches(rows, columns=columns, use_threads=False), None) if rows else None
        return (file.read(columns) if first is None else first).column(0)

    def fetch_many(indexes: list[int]) -> list[Any]:
        wanted = [names[index] for index in indexes]
        return list(file.read(wanted).select(wanted).columns)

    return ColumnarTable(origin, "Parquet", zip(names, schema.types, strict=True), fetch, schema.metadata, fetch_many)


def from_folder(origin: Origin, folder: Path) -> Table:
    from pyarrow import dataset

    files = _live_parts(origin, folder)
    if not files:
        raise InputError(f"{origin.path} is a folder with no Parquet parts. Name the prediction files in it.")
    inner = [file.relative_to(folder) for file in files]
    if len(splits := {split for path in inner for split in _splits_in_path(path)}) > 1:
        raise InputError(f"{origin.path} holds parts for {quoted(sorted(splits))}. Name only those of the test set.")
    # Without a schema, the partition `site=007` would become the number 7.
    keys = dict.fromkeys(part.partition("=")[0] for path in inner for part in path.parent.parts if "=" in part)
    stored = dataset.dataset(os.fspath(files[0]), format="parquet").schema.names
    partitions = pa.schema([(key, pa.string()) for key in keys if key not in stored])
    parts = dataset.dataset(
        list(map(os.fspath, files)),
        format="parquet",
        partitioning=dataset.partitioning(partitions, flavor="hive"),
        partition_base_dir=os.fspath(folder),
    )
    schema = parts.schema

    def fetch(index: int, rows: int | None) -> Any:
        columns = [schema.names[index]]
        return (parts.head(rows, columns=columns) if rows else parts.to_table(columns=columns)).column(0)

    return ColumnarTable(origin, "Parquet", zip(schema.names, schema.types, strict=True), fetch, schema.metadata)


def _splits_in_path(path: Path) -> set[str]:
    """A partition such as `split=train` is a column, and is checked as one."""
    return {split for part in path.parts if "=" not in part for split in splits_in_name(part)}


def _live_parts(origin: Origin, folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        return _delta_parts(origin, folder)
    for name, marker in LOGGED_TABLES.items():
        if any(folder.glob(marker)):
            raise InputError(f"{origin.path} is a table in {name}'s format, which keeps replaced rows. {EXPORT_IT}")
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
        and path.is_file()
        and (path.suffix == ".parquet" or is_parquet(path))
    )


def _delta_parts(origin: Origin, folder: Path) -> list[Path]:
    """The parts that the log has added and not removed."""
    refusal = InputError(
        f"{origin.path} is a Delta table whose live rows cannot be told from its list of parts alone. {EXPORT_IT}"
    )
    commits = sorted((folder / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if not commits or int(commits[-1].stem) != len(commits) - 1:  # early commits have given way to a checkpoint
        raise refusal
    live: dict[str, Any] = {}
    try:
        for commit in commits:
            actions = [json.loads(line) for line in commit.read_bytes().splitlines() if line.strip()]
            removed = {action["remove"]["path"] for action in actions if "remove" in action}
            live = {path: part for path, part in live.items() if path not in removed}
            live |= {action["add"]["path"]: action["add"] for action in actions if "add" in action}
        is_plain = not any(part.get("deletionVector") or ":/" in path for path, part in live.items())
    except (ValueError, LookupError, TypeError, RecursionError):
        raise refusal from None
    if not is_plain:
        raise refusal
    return sorted(folder / unquote(path) for path in live)
