"""A source of named columns, whatever its format."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from reportgen.errors import InputError, suggestion
from reportgen.formatting import printable, quoted
from reportgen.reading.words.conventions import squash

SAMPLE_ROWS = 500
# A hint for formats that store only text. Whatever type comes back, the readers of values cope.
Use = Literal["labels", "numbers", "ids", "text"]


@dataclass(frozen=True)
class Origin:
    path: str  # as the user gave it, for messages
    name: str  # without folders, for the report


def arrow_buffer(data: bytes) -> pa.Buffer:
    """A copy that Arrow owns. Its threads may let go of a buffer as Python exits, which aborts if Python owns it."""
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer


class Table(ABC):
    has_header = True

    def __init__(self, origin: Origin, form: str, columns: Sequence[str]) -> None:
        self.origin, self.form = origin, form
        self.columns: list[str] = []
        seen: Counter[str] = Counter()
        for column in (printable(column).strip() for column in columns):
            seen[column] += 1
            self.columns.append(column if seen[column] == 1 else f"{column} ({seen[column]})")
        self._repeated = {column for column, times in seen.items() if times > 1 and column}

    @abstractmethod
    def sample(self, column: str) -> list[str]:
        """The first values of a column, as text."""

    @abstractmethod
    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]: ...

    def place(self, row: int) -> str:
        """Where a user finds a row."""
        return f"row {row + 1:,}"

    def read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        for column in self._repeated & uses.keys():
            raise self.error(f"more than one column is named '{column}'. Rename all but one.")
        columns = self._read(uses)
        if not all(len(column) for column in columns.values()):
            raise self.no_rows()
        return columns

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
            raise self.error(
                f"there is no column '{name}' for {option}.{suggestion(name, self.columns)} {self.listing}"
            )
        return column

    @property
    def listing(self) -> str:
        return f"Its columns are {quoted(self.columns, 15)}."

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.origin.path}{'' if row is None else ', ' + self.place(row)}: {message}")

    def no_rows(self) -> InputError:
        return self.error("there are no rows of data. Check the export that made it.")
