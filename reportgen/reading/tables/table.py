"""A source of named columns, whatever its format."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

import pyarrow as pa
from msgspec import Struct, field

from reportgen.arrays import Codes
from reportgen.errors import InputError, Remedy, suggestion
from reportgen.formatting import printable, quoted
from reportgen.reading.vocabulary.column_names import Name
from reportgen.reading.vocabulary.conventions import squash

SAMPLE_ROWS = 500
MAX_COLUMNS = 100_000
# A hint for formats that store only text. Whatever type comes back, the readers of values cope.
Use = Literal["labels", "numbers", "ids", "text"]


class NothingToRead(InputError):
    """The source is absent or empty."""


class Origin(Struct, frozen=True):
    path: str  # as the user gave it, for messages
    name: str  # without folders, for the report


class Known(Struct, frozen=True):
    """What the layout itself says about its columns, so that nothing need be guessed."""

    actual: str | None = None
    id: str | None = None
    count: str | None = None
    divisions: tuple[str, ...] = ()  # the columns that tell folds and repeats apart
    names: Mapping[str, Name] = field(default_factory=dict)  # in place of what a column's own name suggests
    score_orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the classes of a column's lists
    about_positive: str = ""  # how the tool's own choice of the positive class may differ
    unpairable: str = ""  # why the same position need not be the same case in another file


def arrow_buffer(data: bytes) -> pa.Buffer:
    """A copy that Arrow owns. Its threads may let go of a buffer as Python exits, which aborts if Python owns it."""
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


class Table(ABC):
    has_header = True
    known = Known()
    kept_rows: Codes | None = None  # of its file, where it is not all of it
    total_rows = 0  # from which those were kept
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
    def _sample(self, column: str) -> list[str]: ...

    @abstractmethod
    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]: ...

    def sample(self, column: str) -> list[str]:
        """The first values of a column, as text."""
        if column not in self._samples:
            self._samples[column] = self._sample(column)
        return self._samples[column]

    def may_hold_words(self, column: str) -> bool:
        """False where the column's type rules it out, which spares a look at thousands of features."""
        return True

    def place(self, row: int) -> str:
        """Where a user finds a row."""
        return f"row {row + 1:,}"

    def read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        for column in self.repeated & uses.keys():
            namesakes = [name for name in self.columns if re.fullmatch(rf"{re.escape(column)}(?: \(\d+\))?", name)]
            first, *others = self._read(dict.fromkeys(namesakes, "text")).values()
            if not all(map(first.equals, others)):
                raise self.error(f"more than one column is named '{column}', and they differ. Rename all but one.")
        columns = self._read(uses)
        if not all(len(column) for column in columns.values()):
            raise self.no_rows()
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"'{column}' has {len(values):,}" for column, values in columns.items())
            raise self.error(f"the columns differ in length: {lengths}.")
        return columns

    def cells(self) -> list[list[str]]:
        """Every row as text, totals and all. For small tables."""
        columns = self._read(dict.fromkeys(self.columns, "text")).values()
        return [list(row) for row in zip(*(as_sample(values) for values in columns), strict=True)]

    def find(self, name: str) -> str | None:
        """The column that a user means, whatever its letter case and spacing."""
        for key in (str.strip, str.casefold, squash):
            found = [column for column in self.columns if key(column) == key(name)]
            if len(found) == 1:
                return found[0]
        return "" if name == "index" and "" in self.columns else None

    def require(self, name: str, option: str) -> str:
        column = self.find(name)
        if column is None:
            raise self.no_column(name, option)
        return column

    def no_column(self, name: str, option: str) -> InputError:
        return self.error(f"there is no column '{name}' for {option}.{suggestion(name, self.columns)} {self.listing}")

    @property
    def listing(self) -> str:
        return f"Its columns are {quoted(self.columns, 15)}."

    def where(self, row: int | None = None) -> str:
        return self.origin.path if row is None else f"{self.origin.path}, {self.place(row)}"

    def error(self, message: str, row: int | None = None, remedies: Sequence[Remedy] = ()) -> InputError:
        return InputError(f"{self.where(row)}: {message}", remedies)

    def no_rows(self) -> InputError:
        return NothingToRead(f"{self.where()}: there are no rows of data. Check the export that made it.")


def as_sample(values: pa.ChunkedArray | pa.Array) -> list[str]:
    try:
        return ["" if value is None else str(value) for value in values.to_pylist()]
    except (OverflowError, ValueError):  # Python has no date for the year 0, which a database may use for "never"
        return [values.slice(row, 1).to_string() for row in range(len(values))]


def first_rows(values: pa.ChunkedArray | pa.Array) -> list[str]:
    """Of long lists, a few rows tell as much as many."""
    is_long = len(values) and values.type.num_fields and len(as_sample(values[:1])[0]) > SAMPLE_ROWS
    return as_sample(values[: SAMPLE_ROWS // 25 if is_long else SAMPLE_ROWS])
