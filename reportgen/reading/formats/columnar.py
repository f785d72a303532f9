"""Sources that keep their columns typed."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pyarrow as pa

from reportgen.reading.tables.table import SAMPLE_ROWS, Origin, Table, Use, first_rows

MANY = 20  # columns; in a wide file, each fetch costs as much as its whole schema
# Gives the field at an index: all of it, or at least so many of its first rows.
Fetch = Callable[[int, int | None], Any]


class ColumnarTable(Table):
    """Columns are fetched when asked for. The fields of a struct become columns named `struct.field`."""

    def __init__(
        self,
        origin: Origin,
        form: str,
        fields: Iterable[tuple[str, pa.DataType]],
        fetch: Fetch,
        metadata: Mapping[bytes, bytes] | None = None,
        fetch_many: Callable[[list[int]], list[Any]] | None = None,
    ) -> None:
        leaves = [(index, *leaf) for index, (name, kind) in enumerate(fields) for leaf in _leaves(name, kind)]
        super().__init__(origin, form, [name for _, name, _, _ in leaves])
        self._paths = {column: (index, path) for column, (index, _, path, _) in zip(self.columns, leaves, strict=True)}
        self._kinds = {column: kind for column, (_, _, _, kind) in zip(self.columns, leaves, strict=True)}
        self._fetch, self.metadata = fetch, metadata or {}
        self._fetch_many = fetch_many
        if not leaves:
            raise self.no_rows()

    def _sample(self, column: str) -> list[str]:
        return first_rows(self._columns([column], SAMPLE_ROWS, {})[column])

    def may_hold_words(self, column: str) -> bool:
        kind = self._kinds[column]
        return not (pa.types.is_floating(kind) or pa.types.is_integer(kind))

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        indexes, fetched = list(dict.fromkeys(self._paths[column][0] for column in uses)), {}
        if self._fetch_many and len(indexes) > MANY and not self.repeated:
            with contextlib.suppress(pa.ArrowException, OSError, ValueError):  # one by one, the bad column is named
                fetched = dict(zip(indexes, self._fetch_many(indexes), strict=True))
        return self._columns(uses, None, fetched)

    def _columns(
        self, names: Iterable[str], rows: int | None, fetched: dict[int, pa.ChunkedArray]
    ) -> dict[str, pa.ChunkedArray]:
        columns: dict[str, pa.ChunkedArray] = {}
        for column in names:
            index, path = self._paths[column]
            try:
                fetched[index] = fetched[index] if index in fetched else pa.chunked_array(self._fetch(index, rows))
            except (pa.ArrowException, OSError) as error:
                raise self.error(f"column '{column}' cannot be read; the file may be damaged ({error}).") from None
            values = fetched[index]
            for field in path:
                values = values.flatten()[values.type.get_field_index(field)]
            columns[column] = values
        return columns


def _leaves(name: str, kind: pa.DataType) -> list[tuple[str, tuple[str, ...], pa.DataType]]:
    if not pa.types.is_struct(kind):
        return [(name, (), kind)]
    return [
        (leaf, (field.name, *path), own)
        for field in kind
        for leaf, path, own in _leaves(f"{name}.{field.name}", field.type)
    ]


def is_arrow_table(source: Any) -> bool:
    is_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    return is_arrow and not isinstance(source, pa.Array | pa.ChunkedArray) and not hasattr(source, "dtype")


def from_arrow(origin: Origin, form: str, table: pa.Table) -> Table:
    fields = zip(table.column_names, table.schema.types, strict=True)
    return ColumnarTable(origin, form, fields, lambda index, _: table.column(index), table.schema.metadata)
