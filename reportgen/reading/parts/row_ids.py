"""Encodes the parts' ids as shared integer codes, for joining rows and finding repeats."""

import contextlib
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import (
    Column,
    as_key,
    concatenate_columns,
    dictionary_encode_together,
    from_numpy,
    to_mask,
    to_numpy,
)

ABSENT = -1


class RowIds(Struct, frozen=True, dict=True):
    """The ids of several parts, coded alike. Each property is computed only if it is asked for."""

    parts: list[Part]  # each has ids

    @classmethod
    def of(cls, parts: list[Part]) -> "RowIds":
        """Return the keys of those parts that have ids."""
        return cls([part for part in parts if part.ids])

    def index_of(self, part: Part) -> int | None:
        """Return a part's position among those with ids, or None if it has none."""
        return next((index for index, other in enumerate(self.parts) if other is part), None)

    @cached_property
    def values(self) -> list[pa.ChunkedArray]:
        """Each part's ids, all of one type. In a log that reuses ids, each is combined with its day."""
        keys = cast_to_one_type([id_keys(part.ids, part.roles.has_certain_id) for part in self.parts if part.ids])
        if days := [part.days for part in self.parts if part.days is not None]:
            span, ids = max(int(codes.max()) for codes in days) + 1, encode_keys(keys)[0]
            dated = (codes.astype(np.int64) * span + day for codes, day in zip(ids, days, strict=True))
            keys = [pa.chunked_array([from_numpy(key)]) for key in dated]
        pairs = zip(keys, self.parts, strict=True)
        return [key if part.rows is None else key.take(from_numpy(part.rows)) for key, part in pairs]

    @cached_property
    def are_in_one_order(self) -> bool:
        """Whether every part lists the same ids in the same order."""
        return all(key.equals(self.values[0]) for key in self.values[1:])

    @cached_property
    def _coded(self) -> tuple[list[Codes], int]:
        """Each part's codes, and a number that all the codes are below."""
        if not self.are_in_one_order:
            return encode_keys(self.values)
        codes, size = encode_keys(self.values[:1])
        return codes * len(self.parts), size

    @property
    def codes(self) -> list[Codes]:
        """For each part, the code of each row's id."""
        return self._coded[0]

    @cached_property
    def rows(self) -> list[Codes]:
        """For each part, its last row with each code, or ABSENT."""
        codes, size = self._coded
        if self.are_in_one_order:
            return [_row_of_each(codes[0], size)] * len(codes)
        return [_row_of_each(part_codes, size) for part_codes in codes]

    @cached_property
    def have_repeats(self) -> list[bool]:
        """For each part, whether some id is there twice."""
        if not self.parts or (self.are_in_one_order and _is_ascending(self.values[0])):
            return [False] * len(self.parts)
        return [
            int(np.count_nonzero(rows != ABSENT)) < part.size for part, rows in zip(self.parts, self.rows, strict=True)
        ]

    @property
    def are_one_set(self) -> bool:
        """Whether every part has the same ids, in any order."""
        first = None if self.are_in_one_order else self.rows[0] == ABSENT
        return first is None or all(np.array_equal(rows == ABSENT, first) for rows in self.rows[1:])


def id_keys(column: Column, is_certain: bool) -> pa.ChunkedArray:
    """Return ids as integers where the file has them so, and otherwise as text in which 12.0 is 12.

    If the column is certainly an id, a blank is refused.
    """
    values = column.values
    if pa.types.is_floating(values.type):
        with contextlib.suppress(pa.ArrowInvalid):  # as text, large ones would get an exponent
            values = values.cast(pa.int64())
    if pa.types.is_integer(values.type) and values.type != pa.uint64():
        key, blank = values.cast(pa.int64()), values.is_null() if values.null_count else None
    else:
        key = as_key(column)
        blank = pc.invert(pc.and_kleene(key.is_valid(), pc.binary_length(key).cast(pa.bool_())))
    if is_certain and blank is not None:
        column.refuse_any(to_mask(blank), ", but every row needs an id. Fill it in, or match by position with --no-id.")
    return key


def cast_to_one_type(keys: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Return the keys as they are if they share a type, and otherwise all as text."""
    return keys if len({key.type for key in keys}) < 2 else [key.cast(pa.string()) for key in keys]


def encode_keys(keys: list[pa.ChunkedArray]) -> tuple[list[Codes], int]:
    """Return the keys as shared integer codes, and a number that all the codes are below."""
    if keys[0].type == pa.int64() and not any(key.null_count for key in keys):
        together = concatenate_columns(keys)
        lowest, highest = (end.as_py() for end in pc.min_max(together).values())
        if highest - lowest < 2 * len(together):  # dense integers are their own codes
            shifted = (to_numpy(key, np.int64) - lowest for key in keys)
            return [codes.astype(np.int32) for codes in shifted], highest - lowest + 1
    codes, distinct = dictionary_encode_together(keys)
    return codes, len(distinct) + 1


def _is_ascending(key: pa.ChunkedArray) -> bool:
    return len(key) < 2 or bool(pc.all(pc.less(key[:-1], key[1:])).as_py())


def _row_of_each(codes: Codes, size: int) -> Codes:
    """Return the last row that has each code, or ABSENT."""
    rows = np.full(size, ABSENT, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return rows
