"""Views of other tables: with changed columns, with some of the rows, or several concatenated."""

import bisect
import itertools
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from reportgen.arrays import Mask
from reportgen.formatting import counted
from reportgen.reading.tables.table import SAMPLE_ROWS, ColumnUse, Origin, Table, first_rows
from reportgen.reading.tables.values import concatenate_columns, from_numpy, text_array
from reportgen.reading.vocabulary import column_names

MIN_IN_SAMPLE = 20
FILE_COLUMN = "(file)"  # the column that tells the files of one model apart


class _View(Table):
    """A table that reads from a base table, and inherits what is known about it."""

    def __init__(self, base: Table, columns: Sequence[str], form: str) -> None:
        super().__init__(base.origin, form, columns)
        self.repeated = base.repeated
        self.base, self.has_header, self.known, self.metadata = base, base.has_header, base.known, base.metadata
        self.kept_rows, self.total_rows, self.indexes = base.kept_rows, base.total_rows, base.indexes
        self._computed: dict[str, pa.ChunkedArray] = {}

    def may_hold_words(self, column: str) -> bool:
        return column == FILE_COLUMN or column in self._computed or self.base.may_hold_words(column)


class AdaptedTable(_View):
    """A view with some columns replaced, added or left out, and with more that is known about them.

    `made` holds the new columns, and `known` sets fields of `LayoutHints`.
    """

    def __init__(
        self,
        base: Table,
        tool: str = "",
        made: Mapping[str, pa.Array | pa.ChunkedArray] | None = None,
        without: Collection[str] = (),
        **known: Any,
    ) -> None:
        columns = dict.fromkeys([*(column for column in base.columns if column not in without), *(made or {})])
        super().__init__(base, list(columns), f"{base.form}, from {tool}" if tool else base.form)
        self._computed = {name: pa.chunked_array(values) for name, values in (made or {}).items()}
        self.known = replace(base.known, **known)

    def _sample(self, column: str) -> list[str]:
        return first_rows(self._computed[column]) if column in self._computed else self.base.sample(column)

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        base_uses = {column: use for column, use in uses.items() if column not in self._computed}
        columns = self._computed | (self.base.read(base_uses) if base_uses else {})
        return {column: columns[column] for column in uses}

    def where(self, row: int | None = None) -> str:
        return self.base.where(row)


class RowSubset(_View):
    """A view of some of a table's rows, in ascending order."""

    def __init__(self, base: Table, is_kept: Mask) -> None:
        super().__init__(base, base.columns, base.form)
        self.kept_rows = self._rows = np.flatnonzero(is_kept)
        self.total_rows = len(is_kept)

    def _sample(self, column: str) -> list[str]:
        sample = self.base.sample(column)
        kept = [sample[row] for row in self._rows[:SAMPLE_ROWS].tolist() if row < len(sample)]
        # Where the rows start further down, those above are the best guide to what the columns hold.
        return kept if len(kept) >= min(MIN_IN_SAMPLE, len(self._rows)) else sample

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        rows = from_numpy(self._rows)
        return {column: values.take(rows) for column, values in self.base.read(uses).items()}

    def where(self, row: int | None = None) -> str:
        """Return the source's path, and where a row of this view lies in the base table."""
        return self.base.where(None if row is None else int(self._rows[row]))


class ConcatenatedTable(_View):
    """A view of one model's files, one after another, with a column that names each row's file."""

    def __init__(self, tables: list[Table], model: str, named: Collection[str]) -> None:
        first, self._tables, self._starts = tables[0], tables, [0]
        for table in tables:
            _refuse_unlike(first, table, named)
            _refuse_unlike(table, first, named)
        shared = [column for column in first.columns if all(column in table.columns for table in tables)]
        super().__init__(first, [*shared, FILE_COLUMN], first.form)
        self.origin = Origin(f"{model} ({counted(len(tables), 'file')})", counted(len(tables), "file"))
        self.known = replace(first.known, divisions=(FILE_COLUMN, *first.known.divisions))
        are_indexed = all(table.indexes for table in tables)
        self.indexes = tuple(index for table in tables for index in table.indexes) if are_indexed else ()
        paths = [PurePath(table.origin.path).parts for table in tables]
        above = sum(1 for _ in itertools.takewhile(lambda step: len(set(step)) == 1, zip(*paths, strict=False)))
        self._names = ["/".join(path[above:]) for path in paths]

    def _sample(self, column: str) -> list[str]:
        if column == FILE_COLUMN:
            return self._names[:1] * len(self.base.sample(self.base.columns[0]))
        return self.base.sample(column)

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        file_uses = {column: use for column, use in uses.items() if column != FILE_COLUMN} or {self.columns[0]: "text"}
        parts = [table.read(file_uses) for table in self._tables]
        sizes = [len(next(iter(part.values()))) for part in parts]
        self._starts = [0, *itertools.accumulate(sizes)]
        files = from_numpy(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))
        columns = {
            FILE_COLUMN: pa.chunked_array([pa.DictionaryArray.from_arrays(files, text_array(self._names).chunk(0))])
        }
        for column in file_uses:
            try:
                columns[column] = _concatenate_as_one_type([part[column] for part in parts])
            except pa.ArrowException:
                raise self.error(f"column '{column}' holds another kind of value in each. Save them alike.") from None
        return {column: columns[column] for column in uses}

    def where(self, row: int | None = None) -> str:
        """Return the file that holds a row and its location there; without a row, the name of all the files."""
        if row is None:
            return self.origin.path
        index = bisect.bisect_right(self._starts, row) - 1
        return self._tables[index].where(row - self._starts[index])


def _refuse_unlike(table: Table, other: Table, named: Collection[str]) -> None:
    """Refuse `other` if it lacks a named or conventional column of `table`, or scores other classes."""
    wanted = {table.find(name) for name in named}
    for column in table.columns:
        if column not in other.columns and (column in wanted or column_names.is_conventional(column)):
            raise other.error(f"it lacks the column '{column}' of {table.origin.path}. Save one model's files alike.")
    if table.known.score_orders != other.known.score_orders:
        raise other.error(f"it scores other classes than {table.origin.path} does. Save one model's files alike.")


def _concatenate_as_one_type(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Concatenate the parts of a column, casting them to a common type if theirs differ."""
    types = {part.type for part in parts}
    if len(types) > 1:
        are_numbers = all(pa.types.is_floating(data_type) for data_type in types)
        data_type = pa.float64() if are_numbers else pa.list_(pa.float64()) if parts[0].type.num_fields else pa.string()
        parts = [part.cast(data_type) for part in parts]
    return concatenate_columns(parts)
