"""The stage that opens each source as a table.

The content picks the format, so pipes and misnamed files work too.
"""

import contextlib
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import LFS_POINTER_START, InputError, did_you_mean, refuse_lfs_pointer
from reportgen.options import ReadingOptions
from reportgen.reading.formats import archives, parquet
from reportgen.reading.formats.columnar import from_arrow
from reportgen.reading.formats.delimited import DelimitedTable
from reportgen.reading.formats.excel import sheet_as_csv
from reportgen.reading.formats.in_memory import from_object
from reportgen.reading.formats.json_records import from_json
from reportgen.reading.formats.large_sources import refuse_too_large
from reportgen.reading.formats.sources import Source, is_path, origin_of
from reportgen.reading.formats.text import as_utf8
from reportgen.reading.tables.table import NothingToRead, Origin, Table, arrow_buffer
from reportgen.reading.tables.views import AdaptedTable, ConcatenatedTable
from reportgen.reading.tools import adapters, llm_evals
from reportgen.reading.vocabulary.conventions import normalize_name

GZIP, OLD_WORKBOOK, FEATHER, ARROW_STREAM = b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"ARROW1\0\0", b"\xff\xff\xff\xff"
READ_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, pa.ArrowException)
# After a byte-order mark, and any comment or code fence that came along from a chat or a README.
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?:```|#|//)[^\r\n]*[\r\n]\s*)*(?=\{\s*["}]|\[\s*[{\[\]])')
_pipes: ContextVar[dict[Path, pa.Buffer]] = ContextVar("pipes")


@contextlib.contextmanager
def keeping_pipes() -> Iterator[None]:
    """Keep what each pipe gave, so that it can be opened again under other options."""
    token = _pipes.set({})
    try:
        yield
    finally:
        _pipes.reset(token)


def kept_pipes() -> Mapping[Path, pa.Buffer]:
    """Return what each pipe has given within `keeping_pipes`."""
    return _pipes.get({})


class OpenedSource(Struct, frozen=True):
    """The tables of one model's files, or of the truth file, before any tool's layout is adapted."""

    model: str
    tables: list[Table]
    is_truth: bool = False
    added: Mapping[Table, Mapping[str, pa.ChunkedArray]] = {}  # the columns that options gave in memory

    def adapted(self, options: ReadingOptions) -> Table:
        """Return the files as one table in the plain layout, whichever tool wrote them."""
        tables = [self._adapted(table, options) for table in self.tables]
        return tables[0] if len(tables) == 1 else ConcatenatedTable(tables, self.model, options.named_columns)

    def _adapted(self, table: Table, options: ReadingOptions) -> Table:
        adapted, added = adapters.apply_adapters(table, options, self.is_truth), self.added.get(table)
        return AdaptedTable(adapted, made=added, given=tuple(added)) if added else adapted

    def with_empty_rows(self) -> "OpenedSource":
        """Return a copy in which a row of delimited text with no value counts as a case."""
        return replace(
            self,
            tables=[table.with_empty_rows() if isinstance(table, DelimitedTable) else table for table in self.tables],
        )


def open_sources(sources: list[Source], options: ReadingOptions, optional: str | None) -> list[OpenedSource]:
    """Open every model's sources, after the truth file if there is one, whose model name is empty.

    The model named `optional` is skipped if its only file is absent or empty, unless it is the only model.
    """
    opened = []
    for source in sources:
        try:
            pairs = zip(source.contents, source.origins, strict=True)
            opened.append(
                OpenedSource(source.model, [_open(content, origin, options, "prediction") for content, origin in pairs])
            )
        except NothingToRead:
            if source.model != optional or len(sources) == 1 or len(source.contents) > 1:
                raise
    if options.truth is None:
        return opened
    return [
        OpenedSource("", [_open(options.truth, origin_of(options.truth, "truth"), options, "actual")], True),
        *opened,
    ]


def _open(source: Any, origin: Origin, options: ReadingOptions, bare_column: str) -> Table:
    if not is_path(source):
        return from_object(origin, source, bare_column)
    try:
        return _File(Path(source), origin, options, bare_column).open()
    except FileNotFoundError:
        siblings = [path.name for path in Path(source).parent.glob("*")]
        hint = did_you_mean(Path(source).name, siblings) or " Check the path."
        raise NothingToRead(f"{origin.path}: there is no such file.{hint}") from None
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"{origin.path} cannot be read: {cause}.") from None


class _File(Struct, frozen=True):
    """A path to open, in the format that its content shows."""

    path: Path
    origin: Origin
    options: ReadingOptions
    bare_column: str

    def open(self) -> Table:
        """Detect the format, decompressing if need be, and return the table."""
        if self.path.is_dir():
            return parquet.from_folder(self.origin, self.path)
        if self.path.is_file() and parquet.is_parquet(self.path):
            return parquet.from_parquet(self.origin, self.path)
        refuse_too_large(self.origin, self.path.stat().st_size)
        data = stored = self._read_bytes()
        refuse_lfs_pointer(self.origin.path, data)
        if data.startswith(GZIP):
            data = gzip.decompress(data)
        if log := llm_evals.open_inspect_log(self.origin, data, self.options):
            return log
        if data.startswith(archives.ZIP):
            content = archives.open_zip(self.origin, data)
            if isinstance(content, Table):
                return content
            data = data if content is None else content
        return self._binary(data) or self._text(data, stored)

    def _read_bytes(self) -> bytes:
        """Return the content, keeping that of a pipe for the next time if `keeping_pipes` is active."""
        pipes = _pipes.get(None)
        if pipes is None or self.path.is_file():
            return self.path.read_bytes()
        if self.path not in pipes:
            pipes[self.path] = arrow_buffer(self.path.read_bytes())
        return bytes(pipes[self.path])

    def _binary(self, data: bytes) -> Table | None:
        """Open data in a binary format, or return None if it is in none that is known."""
        if data.startswith(parquet.MAGIC):
            return parquet.from_parquet(self.origin, data)
        if data.startswith((FEATHER, ARROW_STREAM)):
            opener = pa.ipc.open_file if data.startswith(FEATHER) else pa.ipc.open_stream
            return from_arrow(self.origin, "Feather", opener(arrow_buffer(data)).read_all())
        if data.startswith(archives.NPY):
            return archives.from_npy(self.origin, data, self.bare_column)
        if archives.PICKLE.match(data):
            raise archives.pickle_error(self.origin)
        if data.startswith((archives.ZIP, OLD_WORKBOOK)):
            sheet, text = sheet_as_csv(data, self.origin, self.options.sheet, self._named)
            return self._delimited("workbook, sheet “" + sheet.replace("{", "{{").replace("}", "}}") + "”", text)
        return None

    def _text(self, data: bytes, stored: bytes) -> Table:
        """Open data as JSON or delimited text. `stored` is the content before any decompression."""
        if data.startswith(LFS_POINTER_START):
            raise InputError(
                f"{self.origin.path} is a pointer of Git LFS, in place of the file. Fetch that with `git lfs pull`."
            )
        encoding, text = as_utf8(data, self.origin, self.options.encoding)
        if grid := adapters.from_square(text):
            return self._delimited(f"{encoding} text", grid)
        if start := _JSON_START.match(text):
            return from_json(self.origin, text[start.end() :].rstrip(b"` \t\r\n"))
        if delimited := adapters.as_delimited(text):
            return self._delimited(f"{encoding} text", delimited)
        return self._delimited(f"{encoding} text with {{delimiter}}", text, text is stored)

    def _delimited(self, form: str, text: bytes, is_as_stored: bool = False) -> Table:
        """Open delimited text. If it `is_as_stored`, it is read from the file again, and not kept in memory."""
        if not text or text.isspace():
            raise NothingToRead(f"{self.origin.path}: the file is empty. Check the export that made it.")
        kept, path = kept_pipes().get(self.path) if is_as_stored else None, os.fsencode(self.path)
        if kept is None and not (is_as_stored and self.path.is_file()):
            kept = arrow_buffer(text)
        return DelimitedTable(
            self.origin,
            form,
            text,
            lambda: pa.OSFile(path) if kept is None else pa.BufferReader(kept),
            self._named,
            not self.options.no_header,
        )

    @property
    def _named(self) -> set[str]:
        """The normalized names of the columns that the options name."""
        return set(map(normalize_name, self.options.named_columns))
