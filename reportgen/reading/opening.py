"""Opening a source. The content picks the format, so pipes and misnamed files work too."""

import gzip
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError, suggestion
from reportgen.options import ReadingOptions
from reportgen.reading.tables import columnar
from reportgen.reading.tables.delimited import DelimitedTable
from reportgen.reading.tables.json_records import from_json
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.tables.text import as_utf8
from reportgen.reading.tables.workbook import sheet_as_csv
from reportgen.reading.words.conventions import squash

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
    if columnar.is_arrow_table(source):
        return columnar.from_arrow(origin, "Arrow table", pa.table(source))
    if hasattr(source, "__len__"):
        return columnar.from_mapping(origin, "array", {bare_column: source})
    raise InputError(f"{origin.path}: expected a path, a data frame or a dict of arrays, not {type(source).__name__}.")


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
        sheet, data = sheet_as_csv(data, origin, options.sheet, _named(options))
        form = "workbook, sheet “" + sheet.replace("{", "{{").replace("}", "}}") + "”"
    else:
        encoding, data = as_utf8(data, origin, options.encoding)
        form = f"{encoding} text with {{delimiter}}"
        if start := _JSON_START.match(data):
            return from_json(origin, data[start.end() :].rstrip(b"` \t\r\n"))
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


def _named(options: ReadingOptions) -> set[str]:
    single = (options.actual, options.id, options.model_column, options.group, options.weight, options.count)
    return {squash(name) for name in (*single, *options.predicted, *options.score, *options.by) if name}
