"""CSV and its relatives, as people save them."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.reading.tables.header import (
    DELIMITERS,
    MOST_LINES_ABOVE,
    fault_in_last_row,
    find_delimiter,
    find_header,
    unquoted,
)
from reportgen.reading.tables.table import SAMPLE_ROWS, Origin, Table, Use, arrow_buffer
from reportgen.reading.tables.text import with_plain_breaks
from reportgen.reading.words.numbers import INTEGER, has_decimal_comma

HEAD_BYTES = 1 << 19
LABELS = pa.dictionary(pa.int32(), pa.string())
_EMPTY_ROW = r'(?:[ \t,;|]|"")*|```'

csv.field_size_limit(2**31 - 1)  # a column of documents is no reason to refuse a file


class DelimitedTable(Table):
    """`reopen` gives `data`, which is UTF-8, again; so a large file need not stay in memory."""

    def __init__(
        self,
        origin: Origin,
        form: str,
        data: bytes,
        reopen: Callable[[], pa.NativeFile],
        named: set[str],
        has_header: bool,
    ) -> None:
        self._reopen = reopen
        raw_lines = data[:HEAD_BYTES].splitlines(keepends=True)[: MOST_LINES_ABOVE + SAMPLE_ROWS]
        lines = [line.decode(errors="replace").removeprefix("\ufeff") for line in raw_lines]
        top, keeps_spaces = find_header(lines, named) if has_header else (0, False)
        if has_header and lines:
            lines[top] = lines[top].removeprefix("# ")  # as numpy.savetxt writes a header
        self._delimiter = find_delimiter(lines[top : top + (1 if has_header else 20)], allow_space=not keeps_spaces)

        reader = csv.reader(lines[top:], delimiter=self._delimiter)
        rows = filter(self._holds_data, reader)
        header = next(rows, [])
        self._first_line = top + reader.line_num if has_header else 0
        self._start = sum(map(len, raw_lines[: self._first_line]))
        self._head = [row for row in itertools.chain([] if has_header else [header], rows) if len(row) == len(header)]
        self.has_header = has_header
        columns = [unquoted(name) for name in header] if has_header else [str(i + 1) for i in range(len(header))]
        super().__init__(origin, form.format(delimiter=DELIMITERS[self._delimiter]), columns)
        self._places = {column: place for place, column in enumerate(self.columns)}

        if not re.search(rb"[^\s,;|]", memoryview(data)[self._start :]):
            raise self.no_rows()
        has_quotes = data.find(b'"', self._start) >= 0
        self._line_count = data.count(b"\n", self._start, -1) + 1 if has_quotes else None
        if fault := fault_in_last_row(
            data[max(self._start, len(data) - HEAD_BYTES) :].decode(errors="replace"), self._delimiter
        ):
            raise self.error(fault)

    def sample(self, column: str) -> list[str]:
        return [unquoted(row[self._places[column]]) for row in self._head]

    def place(self, row: int) -> str:
        line = next(itertools.islice(self._numbered_rows(), row, None), (0, []))[0]
        return f"line {line:,}"

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        as_text = {column: LABELS if use == "labels" else pa.string() for column, use in uses.items()}
        typed = as_text | {column: pa.float64() for column, use in uses.items() if use == "numbers"}
        for column, use in uses.items():
            if use == "ids" and all(re.fullmatch(INTEGER, text) for text in self.sample(column)):
                typed[column] = pa.int64()
        try:
            table = self._parse(self._reopen(), self._start, typed, self._decimal_mark(uses))
            is_clean = not all(map(_has_blank, table.columns))
        except pa.ArrowInvalid:
            is_clean = False
        if not is_clean:
            table = self._parse_untidy(as_text)
        if self._line_count and table.num_rows < self._line_count:
            collections.deque(self._numbered_rows(strict=True), maxlen=0)  # a stray quote may have swallowed rows
        return dict(zip(uses, table.columns, strict=True))

    def _decimal_mark(self, uses: Mapping[str, Use]) -> str:
        numbers = (text for column, use in uses.items() if use == "numbers" for text in self.sample(column)[:20])
        return "," if any(map(has_decimal_comma, numbers)) else "."

    def _parse(
        self, stream: pa.NativeFile, start: int, types: dict[str, pa.DataType], decimal_mark: str = "."
    ) -> pa.Table:
        keys = {str(self._places[column]): kind for column, kind in types.items()}
        with stream:
            stream.seek(start)
            return arrow_csv.read_csv(
                stream,
                arrow_csv.ReadOptions(
                    column_names=[str(place) for place in range(len(self.columns))],
                    block_size=max(1 << 22, 4000 * len(self.columns)),
                ),
                arrow_csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=self._line_count is not None),
                arrow_csv.ConvertOptions(
                    column_types=keys, include_columns=list(keys), null_values=[""], decimal_point=decimal_mark
                ),
            )

    def _parse_untidy(self, types: dict[str, pa.DataType]) -> pa.Table:
        """The slower way, for empty rows and numbers as people write them: all as text, to be tidied later."""
        with self._reopen() as stream:
            body = with_plain_breaks(stream.read()[self._start :])
        body = re.sub(rf"\n(?:{_EMPTY_ROW})(?=\n)".encode(), b"", b"\n" + body + b"\n")
        try:
            return self._parse(pa.BufferReader(arrow_buffer(body)), 0, types)
        except pa.ArrowInvalid as error:
            raise self._ragged_row() or self.error(f"it cannot be read as a table ({error}).") from None

    def _ragged_row(self) -> InputError | None:
        for line, row in self._numbered_rows():
            if len(row) != len(self.columns):
                remedy = (
                    "The file may be cut short."
                    if len(row) < len(self.columns)
                    else (f"Quote any value that holds {DELIMITERS[self._delimiter]}, and give every column a name.")
                )
                return InputError(
                    f"{self.origin.path}, line {line:,}: it has {counted(len(row), 'field')}, where the "
                    f"{'header' if self.has_header else 'first row'} has {len(self.columns)}. {remedy}"
                )
        return None

    def _numbered_rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        with self._reopen() as stream:
            stream.seek(self._start)
            text = io.TextIOWrapper(stream, "utf-8", "replace", newline="")
            reader = csv.reader(text, delimiter=self._delimiter, strict=strict)
            line = self._first_line + 1
            try:
                for row in reader:
                    if self._holds_data(row):
                        yield line, row
                    line = self._first_line + reader.line_num + 1
            except csv.Error:
                raise InputError(
                    f'{self.origin.path}, line {line:,}: a quote (") opens here and is not closed properly, so rows '
                    "would be lost. Remove it, or save the file again with quoting."
                ) from None

    def _holds_data(self, row: list[str]) -> bool:
        return not re.fullmatch(_EMPTY_ROW, "".join(row))


def _has_blank(column: pa.ChunkedArray) -> bool:
    if pa.types.is_dictionary(column.type):
        return any(_has_blank(chunk.dictionary) for chunk in column.chunks)
    if pa.types.is_string(column.type):
        return bool(pc.any(pc.match_substring_regex(column, r'^[\s"]*$')).as_py())
    return bool(column.null_count)
