"""JSON Lines, JSON records, and the other shapes in which pandas writes JSON."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.reading.formats.columnar import from_arrow
from reportgen.reading.formats.in_memory import from_mapping
from reportgen.reading.formats.text import normalize_newlines
from reportgen.reading.tables.table import SAMPLE_ROWS, Origin, Table, arrow_buffer

MAX_DEPTH = 6  # levels of nesting that become columns
MAX_SPARSE_KEYS = 100  # a field with more keys than this, most of which most records lack, holds data and not columns
NESTED = "(nested)"
_ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def from_json(origin: Origin, data: bytes) -> Table:
    """Open JSON or JSON Lines text as a table."""
    data = normalize_newlines(data)
    first_line = data[: data.find(b"\n")].strip()
    is_lines = b"\n" in data and first_line.startswith(b"{") and first_line.endswith(b"}")
    form = "JSON Lines" if is_lines else "JSON"
    # Arrow is several times faster than `json`, but only takes records of one regular shape.
    with contextlib.suppress(pa.ArrowException, ValueError, RecursionError):
        if is_lines or (data.startswith(b"[") and data.endswith(b"]")):
            return from_arrow(origin, form, _read_regular(data if is_lines else _as_lines(data)))
    try:
        # As one list that keeps its line breaks, so that an error names the right line.
        document = json.loads(b"[" + re.sub(rb"\}(?=[ \t]*\n)", b"},", data) + b"]" if is_lines else data)
    except RecursionError:
        raise InputError(f"{origin.path}: the JSON is nested too deeply. Leave out the nested fields.") from None
    except ValueError as error:
        raise InputError(f"{origin.path}: it is not valid JSON ({error}).") from None
    return from_document(origin, form, document)


def from_document(origin: Origin, form: str, document: Any) -> Table:
    """Open an already parsed JSON document as a table."""
    return from_mapping(origin, form, _json_columns(origin, document))


def _as_lines(records: bytes) -> bytes:
    """Rewrite a list of records as JSON Lines. A break made inside a string or an inner list makes Arrow give up."""
    return re.sub(rb"\}\s*,\s*\{", b"}\n{", records[1:-1].translate(None, b"\n"))


def _read_regular(lines: bytes) -> pa.Table:
    """Parse JSON Lines with Arrow, using the types of the first records.

    Arrow's own guesses turn dates into times and huge ids into floats.
    """
    from pyarrow import json as arrow_json

    first = [json.loads(line[0]) for line in itertools.islice(re.finditer(rb"\S.*", lines), SAMPLE_ROWS)]
    if not pa.types.is_struct(record_type := _common_type(first, 0)):
        raise ValueError("not records")
    options = arrow_json.ParseOptions(explicit_schema=pa.schema(list(record_type)), unexpected_field_behavior="error")
    return arrow_json.read_json(pa.BufferReader(arrow_buffer(lines)), parse_options=options)


def _common_type(values: list[Any], depth: int) -> pa.DataType:
    """Return the Arrow type that all the values share. Raises ValueError if they have no regular shape."""
    values = [value for value in values if value is not None]
    types = set(map(type, values))
    types -= {int} if float in types else set()
    if len(types) > 1 or depth > MAX_DEPTH or (types == {dict} and _keys_vary(values)):
        raise ValueError("not regular")
    if types == {list}:
        return pa.list_(_common_type([item for value in values for item in value], depth + 1))
    if types == {dict}:
        return pa.struct(
            [(key, _common_type([record.get(key) for record in values], depth + 1)) for key in _keys(values)]
        )
    return _ARROW_TYPES[types.pop()] if types else pa.null()


def _keys(records: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))


def _keys_vary(records: list[dict[str, Any]]) -> bool:
    """Return whether the records have so many rarely used keys that the keys are data, and not columns."""
    keys = len(_keys(records))
    return keys > MAX_SPARSE_KEYS and keys * len(records) > 4 * sum(map(len, records))


def _json_columns(origin: Origin, document: Any) -> Mapping[Any, Any]:
    if isinstance(document, dict):
        return _columns_of_object(origin, document)
    if not isinstance(document, list) or not all(isinstance(record, dict) for record in document):
        raise InputError(f'{origin.path}: the JSON should be a list of records, as in [{{"y_true": 1, "y_pred": 0}}].')
    return dict(_fields(document, "", 0))


def _columns_of_object(origin: Origin, document: dict[str, Any]) -> Mapping[Any, Any]:
    """Return the columns of a JSON object: wrapped records, one of pandas' shapes, one record, or lists by name."""
    if {"format", "verdict", "models"} <= document.keys():
        raise InputError(f"{origin.path} is a saved report, not predictions. Open it with `reportgen render`.")
    if {"results", "configs", "n-shot"} <= document.keys():
        raise InputError(f"{origin.path} holds the harness's totals, and no case. Give a file of --log_samples.")
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    records = [value for value in lists.values() if isinstance(value[0], dict)]
    if len(records) == 1:
        return _json_columns(origin, records[0])
    if {"columns", "data"} <= lists.keys():
        return _json_columns(origin, [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"]])
    if all(isinstance(value, dict) for value in document.values()):
        return _json_columns(origin, _records_by_index(document))
    if len(lists) < 2:
        return _json_columns(origin, [document])
    return {key: [_shallow(value) for value in values] for key, values in lists.items()}


def _records_by_index(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the records of pandas' default shape: column, index, value."""
    records: dict[str, dict[str, Any]] = {}
    for name, column in document.items():
        for index, value in column.items():
            records.setdefault(index, {"": index})[name] = value
    return list(records.values())


def _fields(records: list[dict[str, Any]], prefix: str, depth: int) -> Iterator[tuple[str, "_Field"]]:
    """Yield each field of the records with its name, flattening nested objects to `outer.inner`."""
    nested = {key for record in records for key, value in record.items() if type(value) is dict}
    for key in _keys(records):
        if key in nested and len(nested) <= MAX_SPARSE_KEYS and depth < MAX_DEPTH:
            inner = [value if type(value := record.get(key)) is dict else {} for record in records]
            if not _keys_vary(inner):
                yield from _fields(inner, f"{prefix}{key}.", depth + 1)
                continue
        yield f"{prefix}{key}", _Field(records, key)


class _Field(Struct, frozen=True):
    """One field of a list of records, gathered only if it is used."""

    records: list[dict[str, Any]]
    key: str

    def __iter__(self) -> Iterator[Any]:
        return (_shallow(record.get(self.key)) for record in self.records)


def _shallow(value: Any) -> Any:
    """Return a plain value or a flat list as it is, a nested list as JSON text, and a placeholder for a dict.

    Arrow would give every dict a place for all the others' keys.
    """
    if type(value) is dict:
        return NESTED
    if type(value) is list and value and type(value[0]) in (list, dict):
        try:
            return json.dumps(value)
        except RecursionError:
            return NESTED
    return value
