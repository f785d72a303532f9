"""Opening a source. The content picks the format, so pipes and misnamed files work too."""

import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from reportgen.errors import InputError, suggestion
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.tables import columnar
from reportgen.reading.tables.delimited import DelimitedTable
from reportgen.reading.tables.header import MOST_LINES_ABOVE
from reportgen.reading.tables.json_records import from_json
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.words import names
from reportgen.reading.words.conventions import squash

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "cp1252"}  # with more, `café` is read as `cafť`
PARQUET, GZIP = b"PAR1", b"\x1f\x8b"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# After a byte-order mark, and any comment or code fence that came along from a chat or a README.
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?:```|#|//)[^\r\n]*[\r\n]\s*)*(?=\{\s*["}]|\[\s*[{\[\]])')


def open_table(source: Any, origin: Origin, options: ReadingOptions, bare_column: str) -> Table:
    """`bare_column` names the one column of a source that is only an array."""
    if isinstance(source, str | os.PathLike):
        try:
            return _open_path(Path(source), origin, options)
        except FileNotFoundError:
            siblings = [path.name for path in Path(source).parent.glob("*")]
            hint = suggestion(Path(source).name, siblings) or " Check the path."
            raise InputError(f"{origin.path}: there is no such file.{hint}") from None
        except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or f"it may be damaged or cut short ({error})"
            raise InputError(f"{origin.path} cannot be read: {cause}.") from None
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return columnar.from_frame(origin, source)
    if hasattr(source, "iloc"):
        return columnar.from_frame(origin, source.to_frame(bare_column))
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        return columnar.from_mapping(origin, "record array", {name: source[name] for name in fields})
    if isinstance(source, Mapping):
        return columnar.from_mapping(origin, "arrays", source)
    if is_arrow_table(source):
        return columnar.from_arrow(origin, "Arrow table", pa.table(source))
    if hasattr(source, "__len__"):
        return columnar.from_mapping(origin, "array", {bare_column: source})
    raise InputError(f"{origin.path}: expected a path, a data frame or a dict of arrays, not {type(source).__name__}.")


def is_arrow_table(source: Any) -> bool:
    is_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    return is_arrow and not isinstance(source, pa.Array | pa.ChunkedArray) and not hasattr(source, "dtype")


def _open_path(path: Path, origin: Origin, options: ReadingOptions) -> Table:
    if path.is_dir():
        if not any(path.rglob("*.parquet")):
            raise InputError(f"{origin.path} is a folder with no Parquet parts. Name the prediction files in it.")
        return columnar.from_parquet(origin, path)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(PARQUET)) == PARQUET:
                return columnar.from_parquet(origin, path)
    data = stored = path.read_bytes()
    if data.startswith(GZIP):
        data = gzip.decompress(data)
    if data.startswith(PARQUET):
        return columnar.from_parquet(origin, data)
    if data.startswith(WORKBOOKS):
        sheet, data = _sheet_as_csv(data, origin, options)
        form = "workbook, sheet “" + sheet.replace("{", "{{").replace("}", "}}") + "”"
    else:
        encoding, data = _as_utf8(data, origin, options.encoding)
        form = f"{encoding} text with {{delimiter}}"
        if start := _JSON_START.match(data):
            return from_json(origin, data[start.end() :].rstrip(b"` \t\r\n"))
    if data[1:40:2] == bytes(20):
        raise InputError(f"{origin.path} looks like UTF-16 without its mark. Pass --encoding utf-16-le.")
    if not data or data.isspace():
        raise InputError(f"{origin.path}: the file is empty. Check the export that made it.")
    kept = None if data is stored and path.is_file() else arrow_buffer(data)
    return DelimitedTable(
        origin,
        form,
        data,
        lambda: pa.BufferReader(kept) if kept is not None else pa.OSFile(os.fsencode(path)),
        _named(options),
        not options.no_header,
    )


def _as_utf8(data: bytes, origin: Origin, encoding: str | None) -> tuple[str, bytes]:
    if encoding:
        try:
            return encoding, data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{origin.path} cannot be read with --encoding {encoding}: {error}.") from None
    # The decoder's own ranking is for prose: it reads a UTF-8 `≥50K` as cp1252. So any match counts, in our order.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(ENCODINGS), threshold=100, preemptive_behaviour=False
    )
    for codec, name in ENCODINGS.items():
        if any(codec in match.could_be_from_charset for match in matches):
            return name, data if codec == "utf_8" else data.decode(codec).encode()
    raise InputError(
        f"{origin.path} is not text in UTF-8, UTF-16 or cp1252, nor Parquet or a workbook. "
        "If it is text, name its encoding with --encoding."
    )


def _sheet_as_csv(data: bytes, origin: Origin, options: ReadingOptions) -> tuple[str, bytes]:
    """A sheet has the same titles, gaps and totals as a CSV saved from it, so one reader handles both."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names if options.sheet in (None, name)}
    except CalamineError as error:
        raise InputError(
            f"{origin.path} cannot be read as a workbook ({error}). If it is an archive, unpack it."
        ) from None
    if not sheets:
        raise InputError(f"{origin.path}: there is no sheet '{options.sheet}'. It has {quoted(book.sheet_names)}.")

    named = _named(options)

    def known_names(name: str) -> int:
        rows = sheets[name].to_python(nrows=MOST_LINES_ABOVE) if sheets[name].height > 1 else []
        counts = (sum(squash(str(c)) in named or names.is_conventional(str(c)) for c in row) for row in rows)
        return min(max(counts, default=-1), 2)

    ranks = {name: known_names(name) for name in sheets}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and ranks[best[0]] >= 0:
        raise InputError(
            f"{origin.path}: the sheets {quoted(best)} could each hold predictions. Pick one with --sheet."
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(sheets[best[0]].to_python(skip_empty_area=False))
    return best[0], text.getvalue().encode()


def _named(options: ReadingOptions) -> set[str]:
    single = (options.actual, options.id, options.model_column, options.group, options.weight, options.count)
    return {squash(name) for name in (*single, *options.predicted, *options.score, *options.by) if name}
