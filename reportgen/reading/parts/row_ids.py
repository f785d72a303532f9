"""The parts' ids, coded alike. Each step is worked out only if it is asked for."""

import contextlib
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import Column, as_key, encode_together, end_to_end, from_numpy, to_mask, to_numpy

ABSENT = -1


class Keys(Struct, frozen=True, dict=True):
    parts: list[Part]  # each has ids

    @classmethod
    def of(cls, parts: list[Part]) -> "Keys":
        return cls([part for part in parts if part.ids])

    def index_of(self, part: Part) -> int | None:
        return next((index for index, own in enumerate(self.parts) if own is part), None)

    @cached_property
    def values(self) -> list[pa.ChunkedArray]:
        keys = of_one_type([key_of(part.ids, part.roles.has_certain_id) for part in self.parts if part.ids])
        if days := [part.days for part in self.parts if part.days is not None]:
            span, ids = max(int(codes.max()) for codes in days) + 1, as_codes(keys)[0]
            dated = (codes.astype(np.int64) * span + day for codes, day in zip(ids, days, strict=True))
            keys = [pa.chunked_array([from_numpy(key)]) for key in dated]
        pairs = zip(keys, self.parts, strict=True)
        return [key if part.rows is None else key.take(from_numpy(part.rows)) for key, part in pairs]

    @cached_property
    def are_in_one_order(self) -> bool:
        return all(key.equals(self.values[0]) for key in self.values[1:])

    @cached_property
    def _coded(self) -> tuple[list[Codes], int]:
        if not self.are_in_one_order:
            return as_codes(self.values)
        codes, size = as_codes(self.values[:1])
        return codes * len(self.parts), size

    @property
    def codes(self) -> list[Codes]:
        return self._coded[0]

    @cached_property
    def rows(self) -> list[Codes]:
        """For each part, its last row with each code, or ABSENT."""
        codes, size = self._coded
        if self.are_in_one_order:
            return [_row_of_each(codes[0], size)] * len(codes)
        return [_row_of_each(own, size) for own in codes]

    @cached_property
    def repeat(self) -> list[bool]:
        """For each part, whether some id is there twice."""
        if not self.parts or (self.are_in_one_order and _is_ascending(self.values[0])):
            return [False] * len(self.parts)
        return [
            int(np.count_nonzero(own != ABSENT)) < part.size for part, own in zip(self.parts, self.rows, strict=True)
        ]

    @property
    def are_one_set(self) -> bool:
        first = None if self.are_in_one_order else self.rows[0] == ABSENT
        return first is None or all(np.array_equal(own == ABSENT, first) for own in self.rows[1:])


def key_of(column: Column, is_certain: bool) -> pa.ChunkedArray:
    """Ids as integers where the file has them so, and otherwise as text in which 12.0 is 12."""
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


def of_one_type(keys: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    return keys if len({key.type for key in keys}) < 2 else [key.cast(pa.string()) for key in keys]


def as_codes(keys: list[pa.ChunkedArray]) -> tuple[list[Codes], int]:
    """The keys as codes, and a number that all the codes are below."""
    if keys[0].type == pa.int64() and not any(key.null_count for key in keys):
        together = end_to_end(keys)
        least, most = (end.as_py() for end in pc.min_max(together).values())
        if most - least < 2 * len(together):  # dense integers are their own codes
            shifted = (to_numpy(key, np.int64) - least for key in keys)
            return [codes.astype(np.int32) for codes in shifted], most - least + 1
    codes, distinct = encode_together(keys)
    return codes, len(distinct) + 1


def _is_ascending(key: pa.ChunkedArray) -> bool:
    return len(key) < 2 or bool(pc.all(pc.less(key[:-1], key[1:])).as_py())


def _row_of_each(codes: Codes, size: int) -> Codes:
    rows = np.full(size, ABSENT, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return rows
