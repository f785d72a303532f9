"""Parquet files, and folders of Parquet parts: plain, Hive-partitioned or Delta Lake."""

import json
import os
from collections.abc import Callable
from functools import reduce
from operator import and_
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import MAX_LFS_POINTER_BYTES, InputError, refuse_lfs_pointer
from reportgen.formatting import quoted
from reportgen.reading.formats.columnar import ColumnarTable
from reportgen.reading.formats.large_sources import MIN_BYTES_PER_ROW, refuse_too_large
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.vocabulary.column_names import splits_in_name

MAGIC = b"PAR1"
MAX_COLUMNS_READ_SINGLY = 20
# These formats keep replaced parts beside the live ones, and only their own log tells which is which.
LOGGED_TABLES = {"Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
EXPORT_ADVICE = "Read it with its own library, and save the rows as plain Parquet."
# These change no row of a part, or show in the log where they do.
DELTA_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"),
    *("variantType", "variantType-preview"),
}
Parts = dict[Path, dict[str, str]]  # each file, with the values of its partition


def is_parquet(path: Path) -> bool:
    """Return whether a file starts with Parquet's magic bytes."""
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def from_parquet(origin: Origin, source: Path | bytes) -> Table:
    """Open one Parquet file, given by its path or its content, as a table whose columns are read on demand."""
    from pyarrow import parquet

    file = parquet.ParquetFile(source if isinstance(source, Path) else pa.BufferReader(arrow_buffer(source)))
    refuse_too_large(origin, file.metadata.num_rows * MIN_BYTES_PER_ROW)

    def read(columns: list[str], rows: int | None) -> Any:
        first = next(file.iter_batches(rows, columns=columns, use_threads=False), None) if rows else None
        return file.read(columns) if first is None else first

    return _table(origin, file.schema_arrow, read)


def _table(origin: Origin, schema: pa.Schema, read: Callable[[list[str], int | None], Any]) -> Table:
    """Return a table that gets its columns from `read`, which takes their names and a limit on the rows."""

    def fetch(indexes: list[int], rows: int | None) -> list[Any]:
        names = list(dict.fromkeys(schema.field(index).name for index in indexes))
        # One by one takes less memory, but in a wide file each read costs as much as the whole schema.
        together = read(names, rows) if len(names) > MAX_COLUMNS_READ_SINGLY else None
        columns: dict[int, Any] = {}
        for name in names:
            table = read([name], rows) if together is None else together
            stored = map(table.column, table.schema.get_all_field_indices(name))  # a name may repeat
            columns |= dict(zip(schema.get_all_field_indices(name), stored, strict=True))
        return [columns[index] for index in indexes]

    return ColumnarTable(origin, "Parquet", schema, fetch)


def from_folder(origin: Origin, folder: Path) -> Table:
    """Open the parts as one table. A column that was added later is empty in the earlier parts."""
    from pyarrow import dataset, fs, parquet

    parts = _delta_parts(origin, folder) if (folder / "_delta_log").is_dir() else _plain_parts(origin, folder)
    if not parts:
        raise InputError(
            f"{origin.path} is a folder with no Parquet parts. Name the prediction files in it; if they are one "
            f"model's, with a quoted pattern such as 'model={folder / '*.csv'}'."
        )
    for part in parts:
        if part.stat().st_size < MAX_LFS_POINTER_BYTES:
            refuse_lfs_pointer(os.fspath(part), part.read_bytes())
    try:
        stored = pa.unify_schemas([*map(parquet.read_schema, parts)], promote_options="permissive")
    except pa.ArrowTypeError:
        raise InputError(f"{origin.path}: its parts hold different kinds of value in one column.") from None
    # As text, or the partition `site=007` would become the number 7.
    keys = dict.fromkeys(key for values in parts.values() for key in values if key not in stored.names)
    schema = pa.schema([*stored, *((key, pa.string()) for key in keys)], stored.metadata)
    partitions = [
        reduce(and_, (dataset.field(key) == values[key] for key in keys if values.get(key)), dataset.scalar(True))
        for values in parts.values()
    ]
    whole = dataset.FileSystemDataset.from_paths(
        [*map(os.fspath, parts)], schema, dataset.ParquetFileFormat(), fs.LocalFileSystem(), partitions
    )
    refuse_too_large(origin, whole.count_rows() * MIN_BYTES_PER_ROW)
    return _table(origin, schema, lambda names, rows: whole.head(rows, names) if rows else whole.to_table(names))


def _plain_parts(origin: Origin, folder: Path) -> Parts:
    """Return the Parquet files under a folder, refusing table formats with a log and a mix of data splits."""
    for name, marker in LOGGED_TABLES.items():
        if any(folder.glob(marker)):
            raise InputError(f"{origin.path} is a table in {name}'s format, which keeps replaced rows. {EXPORT_ADVICE}")
    parts, splits = {}, set()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        steps = path.relative_to(folder).parts
        if not any(step.startswith((".", "_")) for step in steps) and (path.suffix == ".parquet" or is_parquet(path)):
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            parts[path] = {key: value for key, value in pairs if value != "__HIVE_DEFAULT_PARTITION__"}
            # A partition such as `split=train` is a column, and is checked as one.
            splits |= {split for step in steps if "=" not in step for split in splits_in_name(step)}
    if len(splits) > 1:
        raise InputError(f"{origin.path} holds parts for {quoted(sorted(splits))}. Name only those of the test set.")
    return parts


def _delta_parts(origin: Origin, folder: Path) -> Parts:
    """Return the parts that the log has added and not removed, if they alone make up the table."""
    commits = sorted((folder / "_delta_log").glob("[0-9]" * 20 + ".json"))
    live: dict[str, Any] = {}
    latest: dict[str, Any] = {}  # the last action of each kind
    try:
        for commit in commits:
            actions = [json.loads(line) for line in commit.read_bytes().splitlines() if line.strip()]
            removed = {action["remove"]["path"] for action in actions if "remove" in action}
            live = {path: part for path, part in live.items() if path not in removed}
            live |= {action["add"]["path"]: action["add"] for action in actions if "add" in action}
            latest |= {kind: content for action in actions for kind, content in action.items()}
        is_whole = bool(commits) and int(commits[-1].stem) == len(commits) - 1
        obstacle = _delta_obstacle(latest, live) if is_whole else "a log that lacks its early commits"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        obstacle = "a log that cannot be read"
    if obstacle:
        raise InputError(
            f"{origin.path} is a Delta table with {obstacle}, which reportgen cannot read. {EXPORT_ADVICE}"
        )
    return {folder / unquote(path): live[path].get("partitionValues") or {} for path in sorted(live)}


def _delta_obstacle(latest: dict[str, Any], live: dict[str, Any]) -> str | None:
    """Return a phrase for the feature that keeps a Delta table from being read as plain parts, or None."""
    protocol, settings = latest.get("protocol", {}), latest.get("metaData", {}).get("configuration") or {}
    if protocol.get("minReaderVersion", 1) > 3:
        return f"version {protocol['minReaderVersion']} of the protocol"
    if unknown := set(protocol.get("readerFeatures") or ()) - DELTA_FEATURES:
        return f"the feature {quoted(sorted(unknown))}"
    if settings.get("delta.columnMapping.mode", "none") != "none":
        return "column mapping"
    if any(part.get("deletionVector") for part in live.values()):
        return "deletion vectors"
    return "parts in another place" if any(":/" in path for path in live) else None
