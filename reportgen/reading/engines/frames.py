"""A query engine's lazy frame, with the few queries that reading asks of it. narwhals writes them for each engine."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import narwhals as nw
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.reading.formats.columnar import from_arrow
from reportgen.reading.formats.large_sources import engine_of
from reportgen.reading.tables.table import Origin, Table

MAX_COLLECTED_ROWS = 10_000_000
MAX_COLLECTED_CELLS = 100_000_000  # lowers the limit of a wide frame, down to a tenth
SAMPLE_ROWS = 5_000
COUNT = "rows in group"
TO_COLLECT = {"Spark": "toArrow()", "DuckDB": "to_arrow_table()", "Polars": "collect()"}
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")


class EngineFrame(Struct, frozen=True):
    """A lazy frame, and the names by which messages call it and its engine."""

    frame: nw.LazyFrame[Any]
    engine: str
    origin: Origin

    @classmethod
    def of(cls, native: Any, origin: Origin) -> "EngineFrame":
        """Wrap a Spark data frame, a DuckDB relation or a lazy Polars frame."""
        return cls(nw.from_native(native), engine_of(native) or "", origin)

    @property
    def row_limit(self) -> int:
        """The most rows that are collected and read one by one."""
        rows = MAX_COLLECTED_CELLS // max(len(self.frame.collect_schema()), 1)
        return min(max(rows, MAX_COLLECTED_ROWS // 10), MAX_COLLECTED_ROWS)

    def collect_if_small(self) -> pa.Table | None:
        """Return all the rows, or None if there are more than the limit.

        A few rows take one query, so they may come from a stream that can be read only once.
        """
        few = self.row_limit // 100
        if len(table := to_arrow(self.frame.head(few + 1))) <= few:
            return table
        rows = to_arrow(self.frame.head(self.row_limit + 1).select(nw.len()))[0][0].as_py()
        if rows > self.row_limit:
            return None
        table = to_arrow(self.frame)
        if len(table) != rows:
            raise self.unstable_error()
        return table

    def first_rows(self) -> pa.Table:
        """Return the rows from which roles are inferred."""
        return to_arrow(self.frame.head(SAMPLE_ROWS))

    def as_table(self, rows: pa.Table) -> Table:
        """Return some of the frame's rows as a table that goes by its name."""
        return from_arrow(self.origin, f"{self.engine} frame", rows)

    def filter(self, condition: nw.Expr) -> "EngineFrame":
        """Return the frame of the rows that meet a condition."""
        return replace(self, frame=self.frame.filter(condition))

    def column(self, name: str) -> nw.Expr:
        """Return the expression for a column as `Table` names it, which may be a field of a struct."""
        names = {heading.strip(): heading for heading in self.frame.collect_schema()}
        if name in names and "." in name and self.engine == "Spark":
            raise self.refusal(f"Spark cannot group by '{name}', whose name has a dot. Rename it.")
        if name in names:
            return nw.col(names[name])
        outer, _, field = name.rpartition(".")
        if not outer:
            raise self.refusal(f"more than one column is named like '{name}'. Rename all but one.")
        return self.column(outer).struct.field(field)

    def type_of(self, name: str) -> Any:
        """Return a column's narwhals data type."""
        return self.frame.select(value=self.column(name)).collect_schema()["value"]

    def without_time(self, name: str, sample: Table) -> nw.Expr:
        """Return a column with any times cut down to their days, in the zone that the column is shown in."""
        if self.type_of(name) == nw.Datetime:
            return self.column(name).dt.date()
        texts = list(filter(None, sample.sample(name)))
        are_times = self.type_of(name) == nw.String and texts and all(map(_ISO_TIME.fullmatch, texts))
        return self.column(name).str.slice(0, 10) if are_times else self.column(name)

    def group(
        self, columns: Mapping[str, nw.Expr], keys: Iterable[str], limit: int, aggregates: Iterable[nw.Expr] = ()
    ) -> pa.Table | None:
        """Return the number of rows and the aggregates for each distinct key, or None if over `limit` keys occur."""
        groups = self.frame.select(**columns).group_by(*keys).agg(nw.len().alias(COUNT), *aggregates)
        table = to_arrow(groups.head(limit + 1))
        return table if len(table) <= limit else None

    def first_values_recur(self, name: str) -> bool:
        """Return whether any of a column's first values is in a second row, anywhere in the frame.

        To count all the distinct values would take the engine as much memory as the column itself.
        """
        values = self.frame.select(value=self.column(name)).drop_nulls()
        first = values.head(SAMPLE_ROWS).rename({"value": "first"})
        matches = values.join(first, left_on="value", right_on="first", how="semi")
        repeats = matches.group_by("value").agg(nw.len().alias(COUNT)).filter(nw.col(COUNT) > 1)
        return len(to_arrow(repeats.head(1))) > 0

    def refusal(self, problem: str) -> InputError:
        """Return the error for something that grouped rows cannot give. `problem` ends with what to do."""
        return InputError(
            f"{self.origin.path} has over {self.row_limit:,} rows, so {self.engine} groups them, and {problem} "
            f"If the rows fit in memory, pass frame.{TO_COLLECT[self.engine]} to have them read one by one."
        )

    def unstable_error(self) -> InputError:
        """Return the error for a frame that gave other rows to a second query."""
        return InputError(
            f"{self.origin.path} gave other rows when {self.engine} read it again, as a stream, a random sample or a "
            f"table that is being written does. Save it first, or pass frame.{TO_COLLECT[self.engine]}."
        )


def to_arrow(frame: nw.LazyFrame[Any]) -> pa.Table:
    """Run a query and return its rows, with times in the zone that the engine shows them in."""
    streaming = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    table = frame.collect(backend="pyarrow", **streaming).to_native()
    for place, data_type in enumerate(frame.collect_schema().dtypes()):
        if isinstance(data_type, nw.Datetime) and data_type.time_zone:  # Spark hands them over in UTC
            zoned = pa.timestamp(table[place].type.unit, data_type.time_zone)
            table = table.set_column(place, table.column_names[place], table[place].cast(zoned))
    return table
