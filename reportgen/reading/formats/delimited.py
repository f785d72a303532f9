"""CSV, TSV and other delimited text, as people save it."""

import copy
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reportgen.errors import InputError
from reportgen.reading.formats.header import fault_in_last_row, find_table_start, strip_quotes
from reportgen.reading.formats.text import DELIMITERS, Dialect, RecordFault, iter_records, normalize_newlines
from reportgen.reading.tables.table import ColumnUse, Origin, Table, arrow_buffer
from reportgen.reading.vocabulary.spelling import INTEGER, has_decimal_comma

# A block that fits the processor's cache is parsed a quarter faster, but no row may be longer than a block.
FAST_BLOCK_BYTES, MAX_BLOCK_BYTES = 1 << 19, 1 << 22
# A block makes an array for each column, so a wide table needs larger blocks: this much for each column.
FAST_COLUMN_BYTES, MIN_COLUMN_BYTES = 12_000, 4_000
TAIL_BYTES = 1 << 19
LABEL_TYPE = pa.dictionary(pa.int32(), pa.string())


class DelimitedTable(Table):
    """A table in delimited text, whose columns are parsed by Arrow when asked for.

    `data` is UTF-8, and `reopen` gives it again, so that a large file need not stay in memory.
    """

    _has_empty_rows = False

    def __init__(
        self,
        origin: Origin,
        form: str,
        data: bytes,
        reopen: Callable[[], pa.NativeFile],
        named: set[str],
        has_header: bool,
    ) -> None:
        self._head = head = find_table_start(data, named, has_header)
        self.has_header, self._dialect, self._reopen = head.has_header, head.dialect, reopen
        form = form.format(delimiter=DELIMITERS[head.dialect.delimiter])
        super().__init__(origin, f"{form}, and types under its header" if head.has_types else form, head.columns)
        self._column_indexes = {column: index for index, column in enumerate(self.columns)}
        if not re.search(rb"[^\s,;|]", memoryview(data)[head.start :]):
            raise self.no_rows_error()
        # Only a quote can make one row of several lines.
        self._line_count = _count_lines(data, head.start) if data.find(b'"', head.start) >= 0 else 0
        tail = data[max(head.start, len(data) - TAIL_BYTES) :].decode(errors="replace")
        self._fault_in_last_row = fault_in_last_row(tail, head.dialect.delimiter)

    def with_empty_rows(self) -> "DelimitedTable":
        """Return a copy in which a row with no value is a case. With one column, so is an empty line."""
        table = copy.copy(self)
        table._has_empty_rows = True
        return table

    def _sample(self, column: str) -> list[str]:
        cells = list(map(itemgetter(self._column_indexes[column]), self._head.rows))
        return list(map(strip_quotes if '"' in "".join(cells) else str.strip, cells))

    def row_location(self, row: int) -> str:
        """Return the line of the file on which a row starts."""
        if self._has_empty_rows:
            return self._line(row)
        record = next(itertools.islice(iter_records(self._lines(), self._dialect), row, None), None)
        return self._line(record.start) if record else super().row_location(row)

    def _line(self, lines_before: int) -> str:
        return f"line {self._head.lines_above + lines_before + 1:,}"

    def read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        """Return whole columns, refusing a file whose last row holds totals or looks truncated."""
        if self._fault_in_last_row:
            raise self.error(self._fault_in_last_row)
        return super().read(uses)

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        try:
            table = self._parse_any(uses)
        except pa.ArrowInvalid:
            table = None
        if table is None or table.num_rows < self._line_count:
            dialect = self._audited_dialect()
            if table is None or dialect != self._dialect:
                self._dialect = dialect
                try:
                    table = self._parse_any(uses)
                except pa.ArrowInvalid as error:
                    raise self.error(f"it cannot be read as a table ({error}).") from None
            self._line_count = min(self._line_count, table.num_rows)  # the other lines are accounted for
        return dict(zip(uses, table.columns, strict=True))

    def _audited_dialect(self) -> Dialect:
        """Return the dialect under which every line of the whole file is accounted for, or refuse the first fault."""
        choice = self._head.audit.choose_dialect(self._lines, Dialect(self._dialect.delimiter), is_whole=True)
        if isinstance(choice, RecordFault):
            raise InputError(f"{self.origin.path}, {self._line(choice.start)}: {choice.message}")
        return choice

    def _parse_any(self, uses: Mapping[str, ColumnUse]) -> pa.Table:
        """Parse the columns with their types if the file is tidy, and otherwise as text."""
        as_text = {column: LABEL_TYPE if use == "labels" else pa.string() for column, use in uses.items()}
        typed = as_text | {column: pa.float64() for column, use in uses.items() if use == "numbers"}
        typed |= {column: pa.int8() for column, use in uses.items() if use == "flags"}
        for column, use in uses.items():
            if use == "ids" and all(re.fullmatch(INTEGER, text) for text in self.sample(column)):
                typed[column] = pa.int64()
        try:
            table = self._parse(self._reopen(), self._head.start, typed, self._decimal_mark(uses))
        except pa.ArrowInvalid:
            return self._parse_untidy(as_text)
        is_untidy = not self._has_empty_rows and all(map(_has_blank, table.columns))
        return self._parse_untidy(as_text) if is_untidy else table

    def _decimal_mark(self, uses: Mapping[str, ColumnUse]) -> str:
        numbers = (text for column, use in uses.items() if use == "numbers" for text in self.sample(column)[:20])
        return "," if any(map(has_decimal_comma, numbers)) else "."

    def _parse(
        self,
        stream: pa.NativeFile,
        start: int,
        types: dict[str, pa.DataType],
        decimal_mark: str = ".",
        block: int = FAST_BLOCK_BYTES,
    ) -> pa.Table:
        keys = {str(self._column_indexes[column]): data_type for column, data_type in types.items()}
        quoting, width = self._dialect.quoting, len(self.columns)
        with stream:
            stream.seek(start)
            return arrow_csv.read_csv(
                stream,
                arrow_csv.ReadOptions(
                    column_names=[str(index) for index in range(width)],
                    block_size=max(block, min(FAST_COLUMN_BYTES * width, MAX_BLOCK_BYTES), MIN_COLUMN_BYTES * width),
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._dialect.delimiter,
                    quote_char=False if quoting == "none" else '"',
                    escape_char="\\" if quoting == "escaped" else False,
                    newlines_in_values=bool(self._line_count) and quoting != "none",
                    ignore_empty_lines=not (self._has_empty_rows and len(self.columns) == 1),
                ),
                arrow_csv.ConvertOptions(
                    column_types=keys,
                    include_columns=list(keys),
                    null_values=[""],
                    decimal_point=decimal_mark,
                ),
            )

    def _parse_untidy(self, types: dict[str, pa.DataType]) -> pa.Table:
        """Drop the blank lines, and parse every column as text, to be tidied later.

        This is the slower way, for empty rows and for numbers as people write them.
        """
        with self._reopen() as stream:
            body = normalize_newlines(stream.read()[self._head.start :])
        blank = r"[ \t]*" if self._has_empty_rows else self._dialect.blank_line
        body = re.sub(rf"\n(?:{blank})(?=\n)".encode(), b"", b"\n" + body + b"\n")
        return self._parse(pa.BufferReader(arrow_buffer(body)), 0, types, block=MAX_BLOCK_BYTES)

    def _lines(self) -> Iterator[str]:
        with self._reopen() as stream:
            stream.seek(self._head.start)
            yield from io.TextIOWrapper(stream, "utf-8", "replace")


def _count_lines(data: bytes, start: int) -> int:
    return (data.count(b"\n", start, -1) or data.count(b"\r", start, -1)) + 1


def _has_blank(column: pa.ChunkedArray) -> bool:
    if pa.types.is_dictionary(column.type):
        return any(_has_blank(chunk.dictionary) for chunk in column.chunks)
    if pa.types.is_string(column.type):
        return bool(pc.any(pc.match_substring_regex(column, r'^[\s"]*$')).as_py())
    return bool(column.null_count)
