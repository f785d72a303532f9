"""Conversion of Arrow columns to NumPy codes and numbers, with no Python loop over rows; and the limit on classes."""

import ast
import contextlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.arrays import BLOCK, Codes, Floats, Mask
from reportgen.errors import InputError, Remedy
from reportgen.formatting import quoted
from reportgen.parallel import in_parallel
from reportgen.reading.tables.table import ColumnUse, Table, arrow_buffer, as_strings, first_rows
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import (
    COMMA_THOUSANDS,
    PLAIN_NUMBER,
    POINT_THOUSANDS,
    WRAPPED_SCALAR,
    tidy_label,
)

MAX_CLASSES, MAX_LABELS = 5_000, 10_000
RULED_OUT_SCORE = -1e30  # stands for a logit of minus infinity
SPACES = " \t\r\n\xa0"
_LIST_BODY = re.compile(r"\d[\d.]*\)?[,\s]+(?:[\w.]+\()?-?[\d.]|\[-?\d+\.\d+(?:e-\d+)?\]")
_LIST_START = re.compile(r"\s*(?:\w+\()?[\[(]")
# What printing an array or a tensor puts around its numbers.
_WRAPPING = r"(?s),\s*(?:device|grad_fn|dtype|requires_grad)=.*|[A-Za-z][\w.]*\(|[\[\]()]"


class Column(Struct, frozen=True):
    """The values of one column, with its table and name so that errors can point to it."""

    table: Table
    name: str
    values: pa.ChunkedArray

    def error(self, message: str, row: int | None = None, remedies: Sequence[Remedy] = ()) -> InputError:
        """Return an input error about this column. `message` continues a sentence that begins with its name."""
        return self.table.error(f"column '{self.name}' {message}", row, remedies)

    def refuse_any(self, rows: Mask, message: str, remedies: Sequence[Remedy] = ()) -> None:
        """Raise an error for the first masked row, if there is one. `message` follows the value at fault."""
        if rows.any():
            row = int(rows.argmax())
            value = self.values[row].as_py()
            held = "no value" if value in (None, "") else quoted([str(value)])
            raise self.error(f"holds {held}{message}", row, remedies)


def with_combined_chunks(column: Column) -> Column:
    """Return a numeric column with its chunks combined, and any other column as it is.

    The scraps that parsing leaves are then free for the next file, and later for NumPy's large arrays.
    """
    data_type = column.values.type
    if column.values.num_chunks < 2 or not (pa.types.is_integer(data_type) or pa.types.is_floating(data_type)):
        return column
    return Column(column.table, column.name, pa.chunked_array([column.values.combine_chunks()]))


def read_column(table: Table, name: str, use: ColumnUse = "text") -> Column:
    """Read one whole column of a table."""
    return read_columns(table, {name: use})[name]


def read_columns(table: Table, uses: Mapping[str, ColumnUse]) -> dict[str, Column]:
    """Read several whole columns of a table together."""
    return {name: Column(table, name, values) for name, values in table.read(uses).items()}


def to_numpy(values: pa.ChunkedArray | pa.Array, dtype: Any, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Copy Arrow numbers of the type `dtype` into a NumPy array, leaving nulls unset.

    Arrow's own conversion imports pandas, which takes longer than reading a small file.
    """
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    size = np.dtype(dtype).itemsize
    views = [
        np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * size) for chunk in chunks if len(chunk)
    ]
    return np.concatenate(views or [np.empty(0, dtype)], out=out, casting="unsafe")


def from_numpy(values: NDArray[Any]) -> pa.Array:
    """Copy NumPy numbers into an Arrow array with no nulls, without importing pandas."""
    native = values.astype(values.dtype.newbyteorder("="), copy=False)
    buffer = pa.allocate_buffer(native.nbytes)
    np.frombuffer(buffer, native.dtype)[:] = native
    return pa.Array.from_buffers(pa.from_numpy_dtype(native.dtype), len(native), [None, buffer])


def text_array(texts: Iterable[str]) -> pa.ChunkedArray:
    """Return strings as an Arrow column, without importing pandas."""
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, from_numpy(ends).buffers()[1], arrow_buffer(b"".join(encoded))]
    return pa.chunked_array([pa.Array.from_buffers(pa.string(), len(encoded), buffers)])


def to_mask(values: pa.ChunkedArray | pa.Array) -> Mask:
    """Return Arrow booleans as a NumPy mask, in which a null is False."""
    return to_numpy(pc.and_kleene(values, pc.is_valid(values)).cast(pa.uint8()), np.uint8).view(np.bool_)


def fullmatch_mask(texts: pa.ChunkedArray, pattern: str) -> Mask:
    """Return a mask of the texts that a regular expression matches in full."""
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def any_word_pattern(words: Iterable[str]) -> str:
    """Return a regular expression that matches any of these words, in any letter case."""
    return "(?i:{})".format("|".join(map(re.escape, sorted(words))))


def is_list(values: pa.ChunkedArray) -> bool:
    """Return whether a column has one of Arrow's list types: plain, large or fixed-size."""
    data_type = values.type
    return bool(
        pa.types.is_list(data_type) or pa.types.is_large_list(data_type) or pa.types.is_fixed_size_list(data_type)
    )


def unbatched(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the outer list from batches of one case each, as [3] or [[0.2, 0.8]]. Other values stay as they are."""
    if is_list(values) and pc.unique(pc.list_value_length(values)).drop_null().to_pylist() == [1]:
        return pc.list_element(values, 0)
    return values


def looks_like_lists(sample: list[str]) -> bool:
    """Return whether the non-empty texts of a sample are all printed lists of numbers."""
    filled = list(filter(None, sample))
    return bool(filled) and all(_LIST_START.match(text) and _LIST_BODY.search(text) for text in filled)


def as_text(column: Column, trimmed: str = SPACES + '"') -> pa.ChunkedArray:
    """Return a column as text without the characters `trimmed` at its ends, refusing nested or binary values."""
    try:
        return pc.utf8_trim(column.values.cast(pa.string()), trimmed)
    except pa.ArrowException:
        held = (
            "lists" if is_list(column.values) else "nested fields" if column.values.type.num_fields else "binary data"
        )
        raise column.error(f"holds {held}, where one plain value for each row is needed.") from None


def as_key(column: Column) -> pa.ChunkedArray:
    """Return ids or groups as text to join on, in which 12.0 is 12."""
    text = as_text(column)
    return (
        pc.replace_substring_regex(text, r"^(-?\d+)\.0$", r"\1") if pc.any(pc.ends_with(text, ".0")).as_py() else text
    )


def dictionary_encode(values: pa.ChunkedArray, narrow: bool = False) -> tuple[Codes, pa.Array]:
    """Dictionary-encode a column: return each row's index into the distinct values, and those values.

    A null has the index after the last. With `narrow`, the indexes take the smallest unsigned type that fits.
    """
    # Chunks that are encoded together already share one dictionary; unifying it again would hash it for each chunk.
    encoded = values.unify_dictionaries() if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    if not encoded.num_chunks:
        return np.empty(0, np.int32), pa.nulls(0, encoded.type.value_type)
    distinct = encoded.chunk(0).dictionary
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks]).cast(pa.int32())
    codes = to_numpy(
        indices, np.int32, np.empty(len(indices), np.min_scalar_type(len(distinct) + 1) if narrow else np.int32)
    )
    if indices.null_count:
        codes[to_mask(indices.is_null())] = len(distinct)
    return codes, distinct


def distinct_texts(column: Column) -> tuple[Codes, list[str]]:
    """Return each row's index into the tidied distinct values. The last of those is empty, and stands for null."""
    codes, distinct = dictionary_encode(as_text(column) if column.values.type.num_fields else column.values)
    is_narrow = distinct.type == pa.float32()  # Python would print its 0.3 as 0.30000001
    return codes, [*map(tidy_label, as_strings(distinct.cast(pa.string()) if is_narrow else distinct)), ""]


def concatenate_columns(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Concatenate columns of one type, without copying."""
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], columns[0].type)


def dictionary_encode_together(columns: list[pa.ChunkedArray]) -> tuple[list[Codes], pa.Array]:
    """Dictionary-encode several columns of one type, so that they share their codes."""
    codes, distinct = dictionary_encode(concatenate_columns(columns))
    return np.split(codes, np.cumsum([len(column) for column in columns[:-1]], dtype=np.int64)), distinct


def as_floats(column: Column, whole: bool = False, out: Floats | None = None) -> Floats:
    """Return a column as floats, with NaN for a missing value, refusing infinities and text that is no number.

    `whole` says that a comma can only separate thousands.
    """
    result = _floats(column, whole, out)
    column.refuse_any(np.isinf(result), ", which is not a finite number. Correct it, or leave it empty.")
    return result


def as_float_matrix(columns: list[Column]) -> Floats:
    """Return columns as a matrix of floats, with a row for each column."""
    values = np.empty((len(columns), len(columns[0].values)))
    in_parallel(lambda index: as_floats(columns[index], out=values[index]), range(len(columns)), values.shape[1])
    return values


def _floats(column: Column, whole: bool, out: Floats | None = None) -> Floats:
    values = column.values
    if not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type) or pa.types.is_boolean(values.type)):
        values = _parse_numbers(column, as_text(column), whole)
    values = values.cast(pa.float64(), safe=False)
    result = to_numpy(values, np.float64, out)
    if values.null_count:
        result[to_mask(values.is_null())] = np.nan
    return result


def _parse_numbers(column: Column, text: pa.ChunkedArray, whole: bool) -> pa.ChunkedArray:
    """Parse text as floats, allowing decimal commas, thousands separators and percentages unless they are ambiguous."""
    first = list(filter(None, first_rows(text)))
    others = [value for value in first if not value.isdecimal()]  # `1.204` beside `850`, and no `0.5` or `1.25`
    if whole or (0 < len(others) < len(first) and all(re.fullmatch(POINT_THOUSANDS, value) for value in others)):
        column.refuse_any(
            fullmatch_mask(text, POINT_THOUSANDS), ", whose point may mark thousands. Write it with digits alone."
        )
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = pc.replace_substring_regex(text, f"^{WRAPPED_SCALAR}$", r"\1")
    commas, thousands = to_mask(pc.match_substring(text, ",")), fullmatch_mask(text, COMMA_THOUSANDS)
    has_points = to_mask(pc.match_substring(text, ".")).any()
    if whole or (has_points and thousands.any()):
        column.refuse_any(
            commas & ~thousands, ", with a decimal comma where none is expected. Write all numbers one way."
        )
        text = pc.replace_substring(text, ",", "")
    else:
        if (commas == thousands).all():
            column.refuse_any(commas, ", whose comma may mark decimals or thousands. Write it with a point, or none.")
        text = pc.replace_substring(text, ",", ".")
    missing = f"^{any_word_pattern(conventions.MISSING_NUMBERS)}$"
    for pattern, replacement in ((missing, "nan"), (r"[\s\x{a0}\x{202f}]*%$", "e-2"), ("^−", "-")):
        text = pc.replace_substring_regex(text, pattern, replacement)
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        column.refuse_any(
            ~fullmatch_mask(text, f"{PLAIN_NUMBER}|(?i:[+-]?(?:inf|infinity|nan))") & to_mask(text.is_valid()),
            ", which is not a number. Correct it, or leave it empty.",
        )
        raise column.error("holds a value that is not a number.") from None


def as_objects(column: Column) -> list[Any]:
    """Return nested values as Python objects, also where a file holds them as JSON or as Python prints them."""
    objects: list[Any] = column.values.to_pylist()
    for row, value in enumerate(objects):
        if isinstance(value, str):
            objects[row] = parse_nested(value)
            if objects[row] is None and value.strip():
                raise column.error(f"holds {quoted([value])}, where other rows hold a list.", row)
    return objects


def parse_nested(text: str) -> Any:
    """Parse text as JSON or as a Python literal, and return None if it is neither."""
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return None


def lists_as_matrix(column: Column) -> Floats:
    """Return a column of equally long lists as a matrix of shape (positions, rows). A missing list is all NaN."""
    lists = column.values
    if is_list(lists) and lists.type.value_type.num_fields:
        lists = unbatched(lists)
    if is_list(lists):
        present = to_mask(lists.is_valid())
    else:
        text = pc.utf8_trim(pc.replace_substring_regex(as_text(column), _WRAPPING, ""), SPACES)
        present = to_mask(text.is_valid()) & ~fullmatch_mask(text, any_word_pattern(conventions.MISSING_NUMBERS))
        lists = pc.split_pattern_regex(text, r"\s*[,;]\s*|\s+")
    lengths = to_numpy(pc.list_value_length(lists).cast(pa.int64()), np.int64)
    width = int(lengths[present.argmax()]) if present.any() else 1
    column.refuse_any(
        present & (lengths != width), f", where other rows hold {width} scores. Give every class a score."
    )
    flat = pc.list_flatten(lists if present.all() else lists.take(from_numpy(np.flatnonzero(present))))
    refusal = column.error("holds lists with something other than finite numbers. Give one score for each class.")
    if len(flat) != width * np.count_nonzero(present):
        raise refusal
    # A block at a time, since turning a whole table on its side would miss the cache at every value.
    result, rows, step = np.empty((width, len(present))), np.flatnonzero(present), max(BLOCK // max(width, 1), 64)
    result[:, ~present] = np.nan

    def transpose_block(start: int) -> None:
        part = Column(column.table, column.name, flat.slice(start * width, step * width))
        try:
            scores = _floats(part, whole=False).reshape(-1, width)
        except (InputError, ValueError):
            raise refusal from None
        if np.isinf(scores).any():
            if np.isposinf(scores).any():
                raise refusal
            scores = np.maximum(scores, RULED_OUT_SCORE)
        result[:, slice(start, start + step) if len(rows) == len(present) else rows[start : start + step]] = scores.T

    # Far apart, so that two threads do not wait for the same page of memory.
    halves = np.array_split(np.arange(0, len(rows), step), 2)
    in_parallel(lambda starts: list(map(transpose_block, starts.tolist())), halves, len(flat))
    return result


def check_label_count(column: Column, number: int, is_multi_label: bool = False, are_scores: bool = False) -> None:
    """Refuse a column with more classes, or more labels of multi-label data, than the limit."""
    limit, noun = (MAX_LABELS, "labels") if is_multi_label else (MAX_CLASSES, "classes")
    if number > limit and are_scores:
        raise column.error(
            f"is among scores for {number:,} {noun}, and the limit is {limit:,}. Save the predicted labels, and use "
            "those alone with --no-scores.",
            remedies=[{"no_scores": True}],
        )
    if number > limit:
        raise column.error(
            f"holds {number:,} different values, and the limit is {limit:,} {noun}. If these are ids, free text or a "
            "regression target, name the label columns with --actual and --predicted."
            + ("" if is_multi_label else " If a cell holds several labels, pass --multi-label.")
        )
