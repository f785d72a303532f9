"""Lines of delimited text as records, and the way of quoting under which every line is accounted for.

The `csv` module cannot do this: it refuses long fields unless a setting of the whole process is changed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reportgen.formatting import counted

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}  # the likeliest first
Quoting = Literal["doubled", "escaped", "none"]  # how a quote stands inside a value: as "", as \", or as itself
_INSIDE_QUOTES = {"doubled": r'(?:[^"]++|"")*+', "escaped": r'(?:[^"\\]++|\\[\s\S]|"")*+'}


class Dialect(Struct, frozen=True, dict=True):
    delimiter: str
    quoting: Quoting = "doubled"

    @cached_property
    def blank_line(self) -> str:
        """A line with no value. Other punctuation is a value, unless the line lacks the delimiter itself."""
        own, other = re.escape(self.delimiter), re.escape(",;|".replace(self.delimiter, ""))
        return rf'(?:[ \t{own}]|"")*|[{other}]{{2,}}|```'

    def is_closed(self, line: str) -> bool:
        return self.quoting == "none" or '"' not in line or bool(self._closed.fullmatch(line))

    def fields(self, text: str) -> list[tuple[str, str]]:
        """For each field, what stands in quotes and what follows them."""
        if self.quoting == "none" or '"' not in text:
            return [("", cell) for cell in text.split(self.delimiter)]
        found = self._field.findall(text + self.delimiter)
        return [(inside.replace('\\"', '""'), after) for inside, after in found] if self.quoting == "escaped" else found

    @cached_property
    def _field(self) -> re.Pattern[str]:
        delimiter = re.escape(self.delimiter)
        return re.compile(f'(?:"({_INSIDE_QUOTES[self.quoting]})")?+([^{delimiter}]*+){delimiter}')

    @cached_property
    def _closed(self) -> re.Pattern[str]:
        delimiter = re.escape(self.delimiter)
        field = f'(?:"{_INSIDE_QUOTES[self.quoting]}"|(?!"))[^{delimiter}]*+'
        return re.compile(f"{field}(?:{delimiter}{field})*+")


class Record(NamedTuple):
    start: int  # the number of lines before it
    lines: list[str]
    is_closed: bool
    fields: list[tuple[str, str]]

    @property
    def cells(self) -> list[str]:
        return [inside.replace('""', '"') + after for inside, after in self.fields]


def records(lines: Iterable[str], dialect: Dialect) -> Iterator[Record]:
    """Without the blank lines."""
    numbered, is_blank = enumerate(lines), re.compile(dialect.blank_line).fullmatch
    for start, line in numbered:
        if is_blank(line.rstrip("\r\n")):
            continue
        own, is_closed = [line], dialect.is_closed(line)
        while not is_closed and (following := next(numbered, None)):
            own.append(following[1])
            is_closed = dialect.is_closed('"' + following[1])
        yield Record(start, own, is_closed, dialect.fields("".join(own).rstrip("\r\n")))


class Fault(Struct, frozen=True):
    start: int
    message: str
    may_be_bare_quote: bool


class Audit(Struct, frozen=True, dict=True):
    """Checks that every line is blank, or part of exactly one row."""

    width: int
    model_row: str  # what the width was taken from
    first_rows: list[list[str]]

    @cached_property
    def _seen(self) -> list[set[str]]:
        return [{row[place] for row in self.first_rows} - {""} for place in range(self.width)]

    def choose(self, lines: Callable[[], Iterable[str]], usual: Dialect, is_whole: bool) -> Dialect | Fault:
        """The usual dialect if it fits; else another way of quoting that does; else what is wrong."""
        fault = self._first_fault(lines(), usual, is_whole)
        if fault is None:
            return usual
        others: list[Quoting] = ["escaped", "none"] if fault.may_be_bare_quote else ["escaped"]
        dialects = (replace(usual, quoting=quoting) for quoting in others)
        return next((own for own in dialects if not self._first_fault(lines(), own, is_whole)), fault)

    def _first_fault(self, lines: Iterable[str], dialect: Dialect, is_whole: bool) -> Fault | None:
        for record in records(lines, dialect):
            is_cut_off = not (record.is_closed or is_whole)
            if self._swallows_rows(record, dialect.delimiter) or not (is_cut_off or _is_sound(record)):
                message = 'a quote (") opens here and is not closed properly, so rows would be lost. Mend the quoting.'
                return Fault(record.start, message, len(record.lines) > 1 or record.lines[0].endswith("\n"))
            if len(record.fields) != self.width and not is_cut_off:
                return Fault(record.start, self._ragged(len(record.fields), dialect), dialect.delimiter != ",")
        return None

    def _swallows_rows(self, record: Record, delimiter: str) -> bool:
        """Whether the lines of one quoted value are really rows. Prose may have a row's commas, but not its values."""
        if len(record.lines) == 1:
            return False
        lines = [line.rstrip("\r\n").split(delimiter) for line in record.lines if line.strip()]
        first, last = len(lines[0]), len(lines[-1])
        # A bare quote opens in one row and closes in another. A table in a cell adds the row's other fields to its own.
        if min(first, last) < self.width or first + last == 3 * self.width - 1:
            return False
        rows = [cells for cells in lines if len(cells) == self.width and not _is_indented(cells, delimiter)]
        if len(rows) < 2 or 2 * len(rows) <= len(lines):
            return False
        columns = zip(self._seen, zip(*rows, strict=True), strict=True)
        return delimiter == "\t" or any(sum(cell in seen for cell in cells) > 1 for seen, cells in columns)

    def _ragged(self, fields: int, dialect: Dialect) -> str:
        remedy = f"Quote any value that holds {DELIMITERS[dialect.delimiter]}, and give every column a name."
        if fields < self.width:
            remedy = "The file may be cut short."
        return f"it has {counted(fields, 'field')}, where the {self.model_row} has {self.width}. {remedy}"


def _is_indented(cells: list[str], delimiter: str) -> bool:
    return delimiter == "\t" and len(cells) > 1 and not any(cells[:-1])


def _is_sound(record: Record) -> bool:
    """A value that runs over several lines must end with its quote."""
    return record.is_closed and not any("\n" in inside and after.strip() for inside, after in record.fields)
