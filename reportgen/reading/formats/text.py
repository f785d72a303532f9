"""Text decoding, and the splitting of delimited text into records under a quoting that accounts for every line."""

import csv
import importlib.util
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.reading.tables.table import Origin

# With more to choose from, a short file's `café` is read as `cafť`.
ENCODINGS = {
    **dict.fromkeys(["ascii", "utf-8", "utf-8-sig"], "UTF-8"),
    **dict.fromkeys(["utf-16", "utf-16-le", "utf-16-be"], "UTF-16"),
    "cp1252": "cp1252",
}

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}  # the likeliest first
Quoting = Literal["doubled", "escaped", "none"]  # how a quote stands inside a value: as "", as \", or as itself
_FORM = "Predictions need a row for each case, a name for each column, and quotes around a value with a delimiter."

# A second instance of csv's parser, so that lifting its limit on a field's length leaves the caller's alone.
_SPEC: Any = importlib.util.find_spec("_csv")
_PARSER = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(_PARSER)
_PARSER.field_size_limit(2**31 - 1)


def as_utf8(data: bytes, origin: Origin, given: str | None) -> tuple[str, bytes]:
    """Return the name of the encoding, detected unless it is `given`, and the text converted to UTF-8."""
    if not given and data.isascii() and 0 not in data[:2]:  # nothing to convert, and the library takes 60 ms to load
        return "UTF-8", data
    import chardet

    codec = given or chardet.detect(
        data, max_bytes=len(data), include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    ).get("encoding")
    if codec is None:
        raise InputError(
            f"{origin.path} is not text in UTF-8, UTF-16 or cp1252, nor Parquet or a workbook. "
            "If it is text, name its encoding with --encoding."
        )
    name = given or ENCODINGS[codec]
    try:
        return name, data if name == "UTF-8" and not given else data.decode(codec).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{origin.path} cannot be read {'with --encoding' if given else 'as'} {name}: {error}."
        ) from None


def normalize_newlines(data: bytes) -> bytes:
    """Return text with every kind of line break turned into a line feed."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


class Dialect(Struct, frozen=True):
    """The delimiter and the quoting style of delimited text."""

    delimiter: str
    quoting: Quoting = "doubled"

    @property
    def blank_line(self) -> str:
        """The pattern of a line with no value. Other punctuation is a value, unless the line lacks the delimiter."""
        delimiter, others = re.escape(self.delimiter), re.escape(",;|".replace(self.delimiter, ""))
        return rf'(?:[ \t{delimiter}]|"")*|[{others}]{{2,}}|```'

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        """Return a `csv` reader of the lines in this dialect, with no limit on a field's length."""
        quoting = csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL
        escape = "\\" if self.quoting == "escaped" else None
        return _PARSER.reader(lines, delimiter=self.delimiter, quoting=quoting, escapechar=escape, strict=strict)


class Record(Struct, frozen=True):
    """One parsed row of delimited text, which spans several lines if a quoted value holds a line break."""

    start: int  # the number of lines before it
    lines: list[str]
    is_closed: bool  # no quote is left open at the end of the text
    cells: list[str]


def iter_records(lines: Iterable[str], dialect: Dialect) -> Iterator[Record]:
    """Yield the records, without the blank lines."""
    # An open quote swallows the empty line at the end too.
    parsed, raw = itertools.tee(itertools.chain(lines, [""]))
    reader, start, is_blank = dialect.reader(parsed), 0, re.compile(dialect.blank_line).fullmatch
    for cells in reader:
        taken = list(itertools.islice(raw, reader.line_num - start))
        if not is_blank(taken[0].rstrip("\r\n")):
            yield Record(start, list(filter(None, taken)), bool(taken[-1]), cells)
        start = reader.line_num


class RecordFault(Struct, frozen=True):
    """A malformed record: the number of lines before it, and the message for the user."""

    start: int
    message: str
    may_be_bare_quote: bool  # the text may be sound if quotes are read as ordinary characters


class RowAudit(Struct, frozen=True, dict=True):
    """A check that every line is blank or part of exactly one row, so that no row is silently lost."""

    width: int
    width_source: str  # what the width was taken from
    first_rows: list[list[str]]

    @cached_property
    def _seen(self) -> list[set[str]]:
        """The values in each column of the first rows."""
        return [{row[place] for row in self.first_rows} - {""} for place in range(self.width)]

    def choose_dialect(
        self, lines: Callable[[], Iterable[str]], usual: Dialect, is_whole: bool
    ) -> Dialect | RecordFault:
        """Return the usual dialect if it fits; else another way of quoting that does; else the first fault.

        `is_whole` says that the lines reach the end of the file.
        """
        fault = self._first_fault(lines(), usual, is_whole)
        if fault is None:
            return usual
        others: list[Quoting] = ["escaped", "none"] if fault.may_be_bare_quote else ["escaped"]
        dialects = (Dialect(usual.delimiter, quoting) for quoting in others)
        return next((other for other in dialects if not self._first_fault(lines(), other, is_whole)), fault)

    def _first_fault(self, lines: Iterable[str], dialect: Dialect, is_whole: bool) -> RecordFault | None:
        for record in iter_records(lines, dialect):
            is_cut_off = not (record.is_closed or is_whole)
            if self._swallows_rows(record, dialect.delimiter) or not (is_cut_off or _is_sound(record, dialect)):
                message = 'a quote (") opens here and is not closed properly, so rows would be lost. Mend the quoting.'
                return RecordFault(record.start, message, len(record.lines) > 1 or record.lines[0].endswith("\n"))
            if len(record.cells) != self.width and not is_cut_off:
                fields = (
                    f"it has {counted(len(record.cells), 'field')}, where the {self.width_source} has {self.width}."
                )
                return RecordFault(record.start, f"{fields} {_FORM}", dialect.delimiter != ",")
        return None

    def _swallows_rows(self, record: Record, delimiter: str) -> bool:
        """Return whether the lines of one quoted value are really rows.

        Prose may have a row's commas, but not its values.
        """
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


def _is_indented(cells: list[str], delimiter: str) -> bool:
    return delimiter == "\t" and len(cells) > 1 and not any(cells[:-1])


def _is_sound(record: Record, dialect: Dialect) -> bool:
    """Return whether its quotes are closed. A value that runs over several lines must also end with its quote."""
    if len(record.lines) > 1:
        try:
            list(dialect.reader((re.sub(r'" +(?=[\t;,|\n]|$)', '"', line) for line in record.lines), strict=True))
        except _PARSER.Error:
            return False
    return record.is_closed
