"""The stage that makes each series or array in the options a column of the tables whose rows it describes.

A pandas index is followed where it can only be a set of labels, and the order of the rows where there is no index.
Where both are possible and differ, the values are refused.
"""

import dataclasses
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.formatting import counted, listing
from reportgen.options import ReadingOptions
from reportgen.reading.columns.id_column import id_rank
from reportgen.reading.formats.given_columns import CROSS, GivenColumn, unused_name
from reportgen.reading.formats.in_memory import from_mapping
from reportgen.reading.opening import OpenedSource
from reportgen.reading.tables.table import Origin, Table, as_strings
from reportgen.reading.tables.values import Column, as_text, read_column

MAX_NAMES = 200


class _Placement(Struct, frozen=True):
    """How the values line up with one table's rows."""

    basis: Literal["labels", "order", "unclear"]
    rows: Codes | None = None  # of the values, for each row of the table; None where they are in its order


def place_given_columns(
    opened: list[OpenedSource], options: ReadingOptions
) -> tuple[list[OpenedSource], ReadingOptions]:
    """Return the sources with the given columns, and the options with the names that those have there."""
    tables = [table for source in opened for table in source.tables]
    sizes = [len(read_column(table, table.columns[0]).values) for table in tables]
    added: dict[Table, dict[str, pa.ChunkedArray]] = {table: {} for table in tables}
    placed: list[GivenColumn] = []
    for given in options.given_columns:
        series = _Series(given, options.id)
        if names := series.as_column_names(tables, sizes):
            options = _renamed(options, given, names)
            continue
        if not (columns := series.as_new_columns(opened, sizes, bool(options.where))):
            continue
        name = unused_name(given.name, lambda name: _is_taken(name, added))
        for table, values in columns.items():
            added[table][name] = values
        options = _renamed(options, given, [name])
        placed.append(GivenColumn(given.keyword, name, series.column.values if series.is_placed_by_order else None))
    opened = [replace(source, added={table: added[table] for table in source.tables}) for source in opened]
    return opened, dataclasses.replace(options, given_columns=tuple(placed))


def _is_taken(name: str, added: dict[Table, dict[str, pa.ChunkedArray]]) -> bool:
    return any(name in columns or name in table.columns or table.find(name) for table, columns in added.items())


def _renamed(options: ReadingOptions, given: GivenColumn, names: list[str]) -> ReadingOptions:
    """Return the options with these names wherever they referred to the given values."""
    if given.keyword != "by":
        change: dict[str, Any] = {given.keyword: names[0]}
        return dataclasses.replace(options, **change)

    def renamed(columns: tuple[str, ...]) -> tuple[str, ...]:
        crossings = (column.split(CROSS) for column in columns)
        spelled = (
            CROSS.join(name if part == given.name else part for part in parts) for parts in crossings for name in names
        )
        return tuple(dict.fromkeys(spelled))

    if names != [given.name] and any(given.name in column.split(CROSS) for column in options.gated):
        raise given.error("is also a column with other values, so --each could mean either. Give them another name.")
    return dataclasses.replace(options, by=renamed(options.by), errors_with=renamed(options.errors_with))


def _index_of(table: Table) -> Any:
    """Return the pandas index of one source's rows, or None."""
    return table.indexes[0] if table.indexes else None


def _counts_rows(index: Any) -> bool:
    """Return whether a pandas index is absent or only numbers the rows, as it does by default."""
    return index is None or (index.name is None and np.array_equal(index, np.arange(len(index))))


class _Series:
    """Given values as an Arrow column, with their pandas index if they have one."""

    def __init__(self, given: GivenColumn, id_name: str | None) -> None:
        self._given, self._id_name = given, id_name
        self._index: Any = given.values.index if hasattr(given.values, "iloc") else None
        if not len(given.values):
            raise given.error("has no values.")
        is_arrow = hasattr(given.values, "__arrow_c_stream__") and self._index is None
        values = pa.chunked_array(given.values) if is_arrow else given.values
        table = from_mapping(Origin(given.name, given.name), "array", {"values": values})
        if table.columns != ["values"]:
            raise given.error("should hold one plain value for each row.")
        column = read_column(table, "values")
        if pa.types.is_floating(column.values.type):  # NaN would not equal itself
            column = replace(column, values=pc.if_else(pc.is_nan(column.values), None, column.values))
        self.column, self._size = column, len(column.values)
        self.is_placed_by_order = False

    def as_column_names(self, tables: list[Table], sizes: list[int]) -> list[str]:
        """Return the values if they are names of columns, as those of `frame.columns[:2]` are, and else nothing."""
        if self._given.keyword != "by" or self._size in sizes or self._size > MAX_NAMES:
            return []
        names = as_strings(self.column.values)
        return names if all(any(table.find(name) for table in tables) for name in names) else []

    def as_new_columns(
        self, opened: list[OpenedSource], sizes: list[int], is_filtered: bool
    ) -> dict[Table, pa.ChunkedArray]:
        """Return the column to add to each table; none if the values are those that their name already stands for."""
        tables, name = [table for source in opened for table in source.tables], self._given.name
        namesakes = [table for table in tables if table.find(name) is not None]
        if (copied := next(filter(self._is_column_of, namesakes), None)) is None:
            columns = self._by_table(tables, sizes, is_filtered)
        elif copied is namesakes[0]:
            return {}
        else:
            columns = {copied: read_column(copied, copied.require(name, "")).values}
        for source in opened:
            columns |= self._for_other_folds(source, columns.keys())
        return columns

    def _is_column_of(self, table: Table) -> bool:
        """Return whether the table's column of this name holds the same values, in order or by their index."""
        column = read_column(table, table.require(self._given.name, ""))
        if self._equals(column, None):
            return True
        rows = None if self._index is None or _index_of(table) is None else _positions(self._index, _index_of(table))
        return rows is not None and self._equals(column, rows)

    def _equals(self, column: Column, rows: Codes | None) -> bool:
        values = self._taken(rows)
        if len(values) != len(column.values) or values.type == column.values.type:
            return bool(values.equals(column.values))
        try:
            return bool(as_text(replace(self.column, values=values)).equals(as_text(column)))
        except InputError:  # such as lists
            return False

    def _taken(self, rows: Codes | None) -> pa.ChunkedArray:
        return self.column.values if rows is None else self.column.values.take(rows)

    def _by_table(self, tables: list[Table], sizes: list[int], is_filtered: bool) -> dict[Table, pa.ChunkedArray]:
        """Return the values in the row order of each table that they fit. Labels count for more than an order."""
        placements = {
            table: placement
            for table, size in zip(tables, sizes, strict=True)
            if (placement := self._placement(table, size))
        }
        labelled = {table: placement for table, placement in placements.items() if placement.basis == "labels"}
        unclear = next((table for table, placement in placements.items() if placement.basis == "unclear"), None)
        if unclear and not labelled:
            raise self._given.error(
                f"has an index that is not that of {unclear.origin.path}, so its rows could be matched in two ways. "
                "To match them by position, pass series.to_numpy(). To match them by label, pass "
                "series.loc[frame.index], or name the index after the column of ids."
            )
        if not placements:
            rows = listing([f"{table.origin.path} has {size:,}" for table, size in zip(tables, sizes, strict=True)], 4)
            index = "" if self._index is None else ", or a series whose index has each row's label once"
            raise self._given.error(
                f"has {counted(self._size, 'value')}, which do not line up with the rows: {rows}. Give a value for "
                f"each row{', also those that --where leaves out' * is_filtered}{index}."
            )
        self.is_placed_by_order = not labelled
        return {table: self._taken(placement.rows) for table, placement in (labelled or placements).items()}

    def _for_other_folds(self, source: OpenedSource, placed: Collection[Table]) -> dict[Table, pa.ChunkedArray]:
        """Return the values for all of a model's frames, where only some have them, or refuse.

        The index of a first fold may be 0, 1, 2 by nature. It was not reset if no other fold has those labels.
        """
        lacking = [table for table in source.tables if table not in placed]
        if len(lacking) in (0, len(source.tables)):
            return {}
        if self._index is not None and all(table.indexes for table in source.tables):
            rows = {table: _positions(self._index, _index_of(table)) for table in source.tables}
            held = [table_rows for table_rows in rows.values() if table_rows is not None]
            if len(held) == len(rows) and np.bincount(np.concatenate(held)).max() == 1:
                return {table: self._taken(table_rows) for table, table_rows in rows.items()}
        raise self._given.error(f"does not line up with the rows of {lacking[0].origin.path}. Make it a column there.")

    def _placement(self, table: Table, size: int) -> _Placement | None:
        """Return how the values line up with a table's rows, or None if they do not."""
        index, in_order = self._index, _Placement("order") if size == self._size else None
        if index is None:
            return in_order
        if index.name is not None and (key := table.find(str(index.name))) is not None:
            rows = self._positions_of_ids(table, key)
            return None if rows is None else _Placement("labels", rows)
        if _counts_rows(_index_of(table)):
            if in_order and not _counts_rows(index) and self._could_be_labels(table, size):
                return _Placement("unclear")
            return in_order
        rows = _positions(index, _index_of(table))
        if in_order and _counts_rows(index):  # of the frame before it was sorted, or made from an array after?
            return in_order if rows is None else _Placement("unclear")
        return (in_order and _Placement("unclear")) if rows is None else _Placement("labels", rows)

    def _could_be_labels(self, table: Table, size: int) -> bool:
        """Return whether the index holds the table's row numbers or its ids, in another order than the table's."""
        if self._index.nlevels > 1:
            return any(table.find(str(level)) for level in self._index.names)
        ids = [table.find(self._id_name)] if self._id_name else filter(id_rank, table.columns)
        orders = [self._positions_of_ids(table, name) for name in ids if name is not None]
        if any(rows is not None and np.array_equal(rows, np.arange(size)) for rows in orders):
            return False
        return any(rows is not None for rows in orders) or bool(self._index.isin(range(size)).all())

    def _positions_of_ids(self, table: Table, name: str) -> Codes | None:
        """Return the place in the index of each of a column's ids, or None unless each has just one."""
        index = from_mapping(self.column.table.origin, "array", {"id": self._index})
        labels, ids = as_text(read_column(index, "id")), as_text(read_column(table, name))
        if labels.equals(ids):
            return np.arange(len(ids))
        rows = pc.index_in(ids, labels.combine_chunks())
        return None if rows.null_count or not self._index.is_unique else np.asarray(rows)


def _positions(index: Any, labels: Any) -> Codes | None:
    """Return the place in a pandas index of each label, or None unless each has just one."""
    if index.equals(labels):
        return np.arange(len(index))
    if not index.is_unique or index.nlevels != labels.nlevels:
        return None
    rows: Codes = index.get_indexer(labels)
    return None if (rows < 0).any() else rows
