"""JSON Lines, JSON records, and the other shapes in which pandas writes JSON."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.reading.tables.columnar import from_arrow, from_mapping
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.tables.text import with_plain_breaks


def from_json(origin: Origin, data: bytes) -> Table:
    from pyarrow import json as arrow_json

    data = with_plain_breaks(data)
    first_line = data[: data.find(b"\n")].strip()
    is_lines = b"\n" in data and first_line.startswith(b"{") and first_line.endswith(b"}")
    form = "JSON Lines" if is_lines else "JSON"
    # Arrow is several times faster than `json`, but gives up where a field changes type, as from 1 to "1".
    with contextlib.suppress(pa.ArrowException):
        if is_lines or (data.startswith(b"[") and data.endswith(b"]")):
            lines = pa.BufferReader(arrow_buffer(data if is_lines else _as_lines(data)))
            return from_arrow(origin, form, arrow_json.read_json(lines))
    try:
        # As one list that keeps its line breaks, so that an error names the right line.
        document = json.loads(b"[" + re.sub(rb"\}(?=[ \t\r]*\n)", b"},", data) + b"]" if is_lines else data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin.path}: it is not valid JSON, and may be cut short ({error}).") from None
    return from_mapping(origin, form, _json_columns(origin, document))


def _as_lines(records: bytes) -> bytes:
    """A list of records as JSON Lines. A break made inside a string or an inner list makes Arrow give up."""
    return re.sub(rb"\}\s*,\s*\{", b"}\n{", records[1:-1].translate(None, b"\r\n"))


def _columns_of_object(origin: Origin, document: dict[str, Any]) -> Mapping[Any, Any]:
    if {"format", "verdict", "models"} <= document.keys():
        raise InputError(f"{origin.path} is a saved report, not predictions. Open it with `reportgen render`.")
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    records = [value for value in lists.values() if isinstance(value[0], dict)]
    if len(records) == 1:
        return _json_columns(origin, records[0])
    if {"columns", "data"} <= lists.keys():
        return _json_columns(origin, [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"]])
    if all(isinstance(value, dict) for value in document.values()):
        return _columns_by_index(document)
    return lists if len(lists) > 1 else _json_columns(origin, [document])


def _columns_by_index(document: dict[str, dict[str, Any]]) -> Mapping[Any, Any]:
    """pandas' default: column, index, value."""
    index = list(dict.fromkeys(key for column in document.values() for key in column))
    return {"": index} | {name: list(map(column.get, index)) for name, column in document.items()}


def _json_columns(origin: Origin, document: Any) -> Mapping[Any, Any]:
    if isinstance(document, dict):
        return _columns_of_object(origin, document)
    if not isinstance(document, list) or not all(isinstance(record, dict) for record in document):
        raise InputError(f'{origin.path}: the JSON should be a list of records, as in [{{"y_true": 1, "y_pred": 0}}].')
    keys = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, document)) for key in shape)
    return {key: _RecordField(document, key) for key in keys}


class _RecordField:
    """One field of a list of records, gathered only if it is used."""

    def __init__(self, records: list[dict[str, Any]], key: str) -> None:
        self.records, self.key = records, key

    def __iter__(self) -> Any:
        return (record.get(self.key) for record in self.records)
