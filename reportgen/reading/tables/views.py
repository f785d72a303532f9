"""Tables made of other tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from reportgen.arrays import Codes
from reportgen.reading.tables.table import SAMPLE_ROWS, Table, Use, first_rows
from reportgen.reading.tables.values import from_numpy

FEWEST_IN_SAMPLE = 20


class _View(Table):
    def __init__(self, base: Table, columns: Sequence[str], form: str) -> None:
        super().__init__(base.origin, form, columns)
        self.repeated = base.repeated
        self.base, self.has_header, self.known, self.metadata = base, base.has_header, base.known, base.metadata


class Recast(_View):
    """A table with some columns replaced, added or left out, and with more that is known about them."""

    def __init__(
        self,
        base: Table,
        tool: str = "",
        made: Mapping[str, pa.Array | pa.ChunkedArray] | None = None,
        without: Collection[str] = (),
        **known: Any,
    ) -> None:
        self._made = {name: pa.chunked_array(values) for name, values in (made or {}).items()}
        columns = dict.fromkeys([*(column for column in base.columns if column not in without), *self._made])
        super().__init__(base, list(columns), f"{base.form}, from {tool}" if tool else base.form)
        self.known = replace(base.known, **known)

    def _sample(self, column: str) -> list[str]:
        return first_rows(self._made[column]) if column in self._made else self.base.sample(column)

    def may_hold_words(self, column: str) -> bool:
        return column in self._made or self.base.may_hold_words(column)

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        own = {column: use for column, use in uses.items() if column not in self._made}
        columns = self._made | (self.base.read(own) if own else {})
        return {column: columns[column] for column in uses}

    def where(self, row: int | None = None) -> str:
        return self.base.where(row)


class Selected(_View):
    """Some of a table's rows, in ascending order."""

    def __init__(self, base: Table, rows: Codes) -> None:
        super().__init__(base, base.columns, base.form)
        self.kept_rows = self._rows = rows

    def _sample(self, column: str) -> list[str]:
        sample = self.base.sample(column)
        kept = [sample[row] for row in self._rows[:SAMPLE_ROWS].tolist() if row < len(sample)]
        # Where the rows start further down, those above are the best guide to what the columns hold.
        return kept if len(kept) >= min(FEWEST_IN_SAMPLE, len(self._rows)) else sample

    def may_hold_words(self, column: str) -> bool:
        return self.base.may_hold_words(column)

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        rows = from_numpy(self._rows)
        return {column: values.take(rows) for column, values in self.base.read(uses).items()}

    def where(self, row: int | None = None) -> str:
        return self.base.where(None if row is None else int(self._rows[row]))
