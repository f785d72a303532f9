"""The `Table` interface: a source of named columns, whatever its format."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pyarrow as pa
from msgspec import Struct, field

from reportgen.arrays import Codes
from reportgen.errors import InputError, Remedy, did_you_mean
from reportgen.formatting import printable, quoted
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import normalize_name

SAMPLE_ROWS = 500
MAX_COLUMNS = 100_000
# A hint for formats that store only text. Whatever type comes back, the readers of values cope.
ColumnUse = Literal["labels", "numbers", "ids", "flags", "text"]


class NothingToRead(InputError):
    """The error for a source that is absent or empty."""


class Origin(Struct, frozen=True):
    """The names by which a source is shown to the user."""

    path: str  # as the user gave it, for messages
    name: str  # without folders, for the report


class LayoutHints(Struct, frozen=True):
    """What a tool's layout itself says about its columns, so that nothing need be guessed."""

    actual: str | None = None
    id: str | None = None
    count: str | None = None
    divisions: tuple[str, ...] = ()  # the columns that tell folds and repeats apart
    names: Mapping[str, ParsedName] = field(default_factory=dict)  # in place of what a column's own name suggests
    score_orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the classes of a column's lists
    about_positive: str = ""  # how the tool's own choice of the positive class may differ
    unpairable: str = ""  # why the same position need not be the same case in another file
    given: tuple[str, ...] = ()  # the columns that options gave in memory, which have no other role


def arrow_buffer(data: bytes) -> pa.Buffer:
    """Return a copy of the bytes in a buffer that Arrow owns.

    Its threads may let go of a buffer as Python exits, which aborts if Python owns it.
    """
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


class Table(ABC):
    """Named columns that can be sampled cheaply and read on demand, with errors that point into the source.

    `form` describes the format to the user. `headings` are the names as written, and `columns` the same made unique.
    """

    has_header = True
    known = LayoutHints()
    kept_rows: Codes | None = None  # of its file, where it is not all of it
    total_rows = 0  # from which those were kept
    indexes: tuple[Any, ...] = ()  # of the pandas objects that it was made from, end to end, before any row is left out
    metadata: Mapping[bytes, bytes] = {}

    def __init__(self, origin: Origin, form: str, columns: Sequence[str]) -> None:
        self.origin, self.form = origin, form
        if len(columns) > MAX_COLUMNS:
            raise self.error(f"it has {len(columns):,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer.")
        self.headings = [printable(column).strip() for column in columns]  # these may repeat
        self.columns: list[str] = []
        seen: Counter[str] = Counter()
        for column in self.headings:
            seen[column] += 1
            self.columns.append(column if seen[column] == 1 else f"{column} ({seen[column]})")
        self.repeated = {column for column, times in seen.items() if times > 1 and column}
        self._samples: dict[str, list[str]] = {}

    @abstractmethod
    def _sample(self, column: str) -> list[str]:
        """Return the first values of a column as text, without caching."""

    @abstractmethod
    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        """Return whole columns, without the checks of `read`."""

    def sample(self, column: str) -> list[str]:
        """Return the first values of a column as text."""
        if column not in self._samples:
            self._samples[column] = self._sample(column)
        return self._samples[column]

    def may_hold_words(self, column: str) -> bool:
        """Return False if the column's type rules out text, which spares a look at thousands of features."""
        return True

    def row_location(self, row: int) -> str:
        """Return where a user finds a row, such as "row 12" or "line 14"."""
        return f"row {row + 1:,}"

    def read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        """Return whole columns, refusing an empty table, unequal lengths, and differing columns that share a name."""
        for column in self.repeated & uses.keys():
            namesakes = [name for name in self.columns if re.fullmatch(rf"{re.escape(column)}(?: \(\d+\))?", name)]
            first, *others = self._read(dict.fromkeys(namesakes, "text")).values()
            if not all(map(first.equals, others)):
                raise self.error(f"more than one column is named '{column}', and they differ. Rename all but one.")
        columns = self._read(uses)
        if not all(len(column) for column in columns.values()):
            raise self.no_rows_error()
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"'{column}' has {len(values):,}" for column, values in columns.items())
            raise self.error(f"the columns differ in length: {lengths}.")
        return columns

    def cells(self) -> list[list[str]]:
        """Return every row as text, totals and all. This is meant for small tables."""
        columns = self._read(dict.fromkeys(self.columns, "text")).values()
        return [list(row) for row in zip(*(as_strings(values) for values in columns), strict=True)]

    def find(self, name: str) -> str | None:
        """Return the column that a user means, whatever its letter case and spacing; None unless just one fits."""
        for key in (str.strip, str.casefold, normalize_name):
            matches = [column for column in self.columns if key(column) == key(name)]
            if len(matches) == 1:
                return matches[0]
        return "" if name == "index" and "" in self.columns else None

    def require(self, name: str, option: str) -> str:
        """Return the column that an option names, or refuse the name."""
        column = self.find(name)
        if column is None:
            raise self.no_column_error(name, option)
        return column

    def no_column_error(self, name: str, option: str) -> InputError:
        """Return the error for an option that names an absent column, with a suggestion."""
        return self.error(
            f"there is no column '{name}' for {option}.{did_you_mean(name, self.columns)} {self.column_listing}"
        )

    @property
    def column_listing(self) -> str:
        """A sentence that lists the columns, for error messages."""
        return f"Its columns are {quoted(self.columns, 15)}."

    def where(self, row: int | None = None) -> str:
        """Return the source's path, and the location of a row if one is given."""
        return self.origin.path if row is None else f"{self.origin.path}, {self.row_location(row)}"

    def error(self, message: str, row: int | None = None, remedies: Sequence[Remedy] = ()) -> InputError:
        """Return an input error whose message starts with the source, and with the row if one is given."""
        return InputError(f"{self.where(row)}: {message}", remedies)

    def no_rows_error(self) -> InputError:
        """Return the error for a table with no rows of data."""
        return NothingToRead(f"{self.where()}: there are no rows of data. Check the export that made it.")


def as_strings(values: pa.ChunkedArray | pa.Array) -> list[str]:
    """Return all the given values as Python strings, with an empty one for a null."""
    try:
        return ["" if value is None else str(value) for value in values.to_pylist()]
    except (OverflowError, ValueError):  # Python has no date for the year 0, which a database may use for "never"
        return [values.slice(row, 1).to_string() for row in range(len(values))]


def first_rows(values: pa.ChunkedArray | pa.Array) -> list[str]:
    """Return the first values as text. Of long lists, a few rows tell as much as many, so fewer are taken."""
    is_long = len(values) and values.type.num_fields and len(as_strings(values[:1])[0]) > SAMPLE_ROWS
    return as_strings(values[: SAMPLE_ROWS // 25 if is_long else SAMPLE_ROWS])
