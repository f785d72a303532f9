"""Sources that keep their columns typed: Parquet, and frames or arrays in memory."""

import functools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.reading.tables.table import SAMPLE_ROWS, Origin, Table, Use, arrow_buffer

SPARK_VECTOR = {"type", "size", "indices", "values"}


class ColumnarTable(Table):
    """Columns are fetched when first asked for. The fields of a struct become columns named `struct.field`."""

    def __init__(
        self, origin: Origin, form: str, fields: Iterable[tuple[str, pa.DataType]], fetch: Callable[[int], Any]
    ) -> None:
        leaves = [
            (leaf, index, path) for index, (name, kind) in enumerate(fields) for leaf, path in _leaves(name, kind)
        ]
        super().__init__(origin, form, [leaf for leaf, _, _ in leaves])
        self._paths = {column: (index, path) for column, (_, index, path) in zip(self.columns, leaves, strict=True)}
        self._fetch = functools.cache(fetch)
        if not leaves:
            raise self.no_rows()

    def sample(self, column: str) -> list[str]:
        return ["" if value is None else str(value) for value in self._column(column)[:SAMPLE_ROWS].to_pylist()]

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        columns = {column: self._column(column) for column in uses}
        self._fetch.cache_clear()
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"'{column}' has {len(values):,}" for column, values in columns.items())
            raise self.error(f"the columns differ in length: {lengths}.")
        return columns

    def _column(self, column: str) -> pa.ChunkedArray:
        index, path = self._paths[column]
        try:
            values = self._fetch(index)
        except (pa.ArrowException, OSError) as error:
            raise self.error(f"column '{column}' cannot be read; the file may be damaged ({error}).") from None
        values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        for field in path:
            values = values.flatten()[values.type.get_field_index(field)]
        return values


def _leaves(name: str, kind: pa.DataType) -> list[tuple[str, tuple[str, ...]]]:
    if not pa.types.is_struct(kind):
        return [(name, ())]
    if {field.name for field in kind} == SPARK_VECTOR:
        return [(name, ("values",))]
    return [(leaf, (field.name, *path)) for field in kind for leaf, path in _leaves(f"{name}.{field.name}", field.type)]


def is_arrow_table(source: Any) -> bool:
    is_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    return is_arrow and not isinstance(source, pa.Array | pa.ChunkedArray) and not hasattr(source, "dtype")


def from_arrow(origin: Origin, form: str, table: pa.Table) -> Table:
    return ColumnarTable(origin, form, zip(table.column_names, table.schema.types, strict=True), table.column)


def from_parquet(origin: Origin, source: Path | bytes) -> Table:
    from pyarrow import parquet

    if isinstance(source, Path) and source.is_dir():
        parts = parquet.ParquetDataset(source)
        schema, read = parts.schema, parts.read
    else:
        file = parquet.ParquetFile(source if isinstance(source, Path) else pa.BufferReader(arrow_buffer(source)))
        schema, read = file.schema_arrow, file.read
    fields = zip(schema.names, schema.types, strict=True)
    return ColumnarTable(origin, "Parquet", fields, lambda index: read(columns=[schema.names[index]]).column(0))


def from_mapping(origin: Origin, form: str, columns: Mapping[Any, Any]) -> Table:
    return _from_pairs(origin, form, list(columns.items()))


def from_frame(origin: Origin, frame: Any) -> Table:
    index = [(frame.index.name or "", frame.index)] if frame.index.nlevels == 1 else frame.index.to_frame().items()
    return _from_pairs(
        origin, "data frame", [*(pair for pair in index if pair[0] not in frame.columns), *frame.items()]
    )


def _from_pairs(origin: Origin, form: str, pairs: list[tuple[Any, Any]]) -> Table:
    for name, values in pairs:
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise InputError(f"{origin.path}: '{name}' should be an array with one value for each row.")
    fetch = functools.cache(lambda index: _array(pairs[index][1]))
    # Only a column of dicts must be converted to learn its names.
    kinds = [fetch(i).type if isinstance(next(iter(v), None), dict) else pa.null() for i, (_, v) in enumerate(pairs)]
    return ColumnarTable(origin, form, zip((str(name) for name, _ in pairs), kinds, strict=True), fetch)


def _array(values: Any) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        return (
            _array(matrix[:, 0])
            if matrix.shape[1] == 1
            else pa.FixedSizeListArray.from_arrays(_array(matrix.ravel()), matrix.shape[1])
        )
    if "interval" in repr(getattr(values, "dtype", "")):  # the bins of pandas.cut
        values = values.map(str, na_action="ignore")
    if not hasattr(values, "dtype"):
        values = list(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, such as 1 and "other"
        return pa.array([None if value is None else str(value) for value in values])
