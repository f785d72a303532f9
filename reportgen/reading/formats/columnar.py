"""Tables whose columns are stored with their types, as in Arrow, Parquet and data frames."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.formatting import quoted
from reportgen.reading.tables.table import SAMPLE_ROWS, ColumnUse, Origin, Table, first_rows
from reportgen.reading.tables.values import dictionary_encode, from_numpy, is_list, text_array

BINARY = pa.binary(), pa.large_binary(), pa.binary_view()
# Gives the fields at some indexes: all their rows, or at least so many of the first.
Fetch = Callable[[list[int], int | None], Iterable[Any]]


class ColumnarTable(Table):
    """A table of typed Arrow columns, each fetched only when asked for.

    The fields of a struct become columns named `struct.field`.
    """

    def __init__(self, origin: Origin, form: str, schema: pa.Schema, fetch: Fetch) -> None:
        leaves = [(index, path) for index, field in enumerate(schema) for path in _paths_to_leaves(field)]
        super().__init__(origin, form, [".".join(field.name for field in path) for _, path in leaves])
        self._leaves = dict(zip(self.columns, leaves, strict=True))
        self._fetch, self.metadata = fetch, schema.metadata or {}
        if not leaves:
            raise self.no_rows_error()

    def _sample(self, column: str) -> list[str]:
        values = self._columns([column], SAMPLE_ROWS)[column]
        is_opaque = values.type in BINARY or pa.types.is_struct(values.type)  # such as images, which have no role
        return [""] * len(values) if is_opaque else first_rows(values)

    def may_hold_words(self, column: str) -> bool:
        data_type = self._leaves[column][1][-1].type
        return not (pa.types.is_floating(data_type) or pa.types.is_integer(data_type))

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        return self._columns(list(uses), None)

    def _columns(self, names: list[str], rows: int | None) -> dict[str, pa.ChunkedArray]:
        """Fetch the named columns: their first `rows` rows, or all if that is None."""
        indexes, columns = list(dict.fromkeys(self._leaves[column][0] for column in names)), {}
        try:
            fetched = dict(zip(indexes, map(pa.chunked_array, self._fetch(indexes, rows)), strict=True))
        except (pa.ArrowException, OSError) as error:
            raise self.error(f"{quoted(names)} cannot be read ({error}).") from None
        for column in names:
            index, path = self._leaves[column]
            values = fetched[index][:rows]
            for field in path[1:]:
                values = values.flatten()[values.type.get_field_index(field.name)]
            columns[column] = _in_plain_type(values, path[-1].metadata or {})
        return columns


def _paths_to_leaves(field: pa.Field) -> Iterator[tuple[pa.Field, ...]]:
    if pa.types.is_struct(field.type):
        yield from ((field, *path) for inner in field.type for path in _paths_to_leaves(inner))
    else:
        yield (field,)


def _in_plain_type(values: pa.ChunkedArray, metadata: Mapping[bytes, bytes]) -> pa.ChunkedArray:
    """Return values in a type that all of Arrow's functions take, and that prints as its writer would print it."""
    data_type = values.type
    # Until pandas is imported, its types are known only from the field's metadata.
    frequency = getattr(data_type, "freq", None)
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    if isinstance(data_type, pa.BaseExtensionType):
        values = pa.chunked_array([chunk.storage for chunk in values.chunks], data_type.storage_type)
    if frequency:
        import pandas as pd

        codes, ordinals = dictionary_encode(values)
        periods = pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=frequency)
        return text_array([*map(str, periods), ""]).take(from_numpy(codes))
    if values.type == pa.binary(16):
        return _uuid_texts(values)
    if is_list(values) and isinstance(values.type.value_type, pa.BaseExtensionType):
        return values.cast(pa.large_list(values.type.value_type.storage_type))
    if pa.types.is_run_end_encoded(data_type):
        return pc.run_end_decode(values)
    if values.type in (*BINARY, pa.string_view()):
        with contextlib.suppress(pa.ArrowInvalid):  # some writers do not mark their text as such
            return values.cast(pa.large_string())
    return values


def _uuid_texts(values: pa.ChunkedArray) -> pa.ChunkedArray:
    array = values.combine_chunks()
    stored = memoryview(array.buffers()[1] or b"")[16 * array.offset :][: 16 * len(array)]
    digits = np.frombuffer(stored.hex().encode(), np.uint8).reshape(-1, 32)
    dashed = from_numpy(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1).ravel())
    texts = pa.Array.from_buffers(pa.binary(36), len(array), dashed.buffers()).cast(pa.large_binary())
    return pc.if_else(values.is_valid(), texts.cast(pa.large_string()), None)


def is_arrow_table(source: Any) -> bool:
    """Return whether an object offers a table, and not a single array, through Arrow's C interface."""
    is_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    return is_arrow and not isinstance(source, pa.Array | pa.ChunkedArray) and not hasattr(source, "dtype")


def from_arrow(origin: Origin, form: str, table: pa.Table) -> Table:
    """Wrap an Arrow table as a `Table`. `form` describes its format to the user."""
    return ColumnarTable(origin, form, table.schema, lambda indexes, _: map(table.column, indexes))
