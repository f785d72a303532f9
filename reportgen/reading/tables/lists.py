"""Columns of variable-length lists, stored as lists or as their printed text, and the states of 0/1 flags."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes, Mask
from reportgen.reading.tables.table import as_strings
from reportgen.reading.tables.values import (
    SPACES,
    any_word_pattern,
    dictionary_encode,
    from_numpy,
    fullmatch_mask,
    parse_nested,
    to_mask,
    to_numpy,
)
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import PRINTED_LIST, flag_of

UNSET, PRESENT, BLANK, OTHER = range(4)  # the states of a flag


class Lists(Struct, frozen=True):
    """A ragged array: the length of each row's list, and all their items end to end."""

    lengths: Codes
    items: pa.ChunkedArray
    missing: Mask  # the rows with no list, which differ from those with an empty one

    @classmethod
    def of(cls, lists: pa.ChunkedArray) -> "Lists":
        """Flatten an Arrow column of lists. A null has the length 0 and counts as missing."""
        missing = to_mask(lists.is_null())
        lengths = to_numpy(pc.list_value_length(lists).cast(pa.int64()), np.int64)
        lengths[missing] = 0
        return cls(lengths, pc.list_flatten(lists), missing)

    @classmethod
    def of_pieces(cls, pieces: pa.ChunkedArray, missing: Mask) -> "Lists":
        """Return the lists that splitting text gave, without their empty pieces."""
        lists = cls.of(pieces)
        rows = lists.rows
        kept = np.flatnonzero(to_mask(pc.binary_length(lists.items).cast(pa.bool_())) & ~missing[rows])
        return cls(np.bincount(rows[kept], minlength=len(missing)), lists.items.take(from_numpy(kept)), missing)

    @property
    def rows(self) -> Codes:
        """The row of each item."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def rows_with(self, items: Mask) -> Mask:
        """Return a mask of the rows that hold any of the masked items."""
        return np.bincount(self.rows[items], minlength=len(self.lengths)) > 0


def parse_printed_lists(texts: pa.ChunkedArray) -> tuple[Lists, Mask]:
    """Return lists as Python, NumPy, JSON, R or a database prints them, and the rows that hold something else."""
    missing = fullmatch_mask(texts, f"None|{any_word_pattern(conventions.MISSING)}") | to_mask(texts.is_null())
    if to_mask(pc.starts_with(texts, 'c("')).any():  # R prints one item bare, and none as character(0)
        texts = pc.replace_substring_regex(pc.replace_substring(texts, "character(0)", "c()"), "^([^()]+)$", r'c("\1")')
    bodies = pc.replace_substring_regex(texts, f"^(?:{PRINTED_LIST.pattern})$", r"\1")
    bodies = pc.replace_substring_regex(bodies, r"np\.\w+\(('[^']*'|\"[^\"]*\"|[^()]*)\)", r"\1")
    bodies = pc.utf8_trim(bodies, SPACES + ",")
    is_quoted = fullmatch_mask(bodies, r"""(?s)['"].*['"]""")
    if is_quoted.any() and (is_quoted | missing | fullmatch_mask(bodies, "")).all():
        marked = pc.replace_substring_regex(bodies, r"""^['"]|['"](?:\s*,\s*|\s+)['"]|['"]$""", "\0")
        pieces = pc.split_pattern(marked, "\0")
    else:
        pieces = pc.split_pattern_regex(
            bodies, r"\s*,\s*" if pc.any(pc.match_substring(bodies, ",")).as_py() else r"\s+"
        )
    return Lists.of_pieces(pieces, missing), ~(missing | fullmatch_mask(texts, PRINTED_LIST.pattern))


def unescape_item(item: str) -> str:
    """Return an item of a printed list without the escapes of JSON or Python."""
    parsed = parse_nested(f'"{item}"') if "\\" in item else None
    return parsed if isinstance(parsed, str) else item


def flag_states(values: pa.ChunkedArray) -> Codes:
    """Return each value's state as a flag: UNSET for 0, PRESENT for 1, BLANK if it is missing, and otherwise OTHER."""
    data_type = values.type
    if pa.types.is_boolean(data_type):
        values, data_type = values.cast(pa.uint8()), pa.uint8()
    if not (pa.types.is_floating(data_type) or pa.types.is_integer(data_type)):
        codes, distinct = dictionary_encode(values)
        return np.array([*map(_state_of, as_strings(distinct)), BLANK], np.uint8)[codes]
    numbers = to_numpy(values, data_type.to_pandas_dtype())
    states: Codes = (numbers == 1).view(np.uint8)
    if (is_other := numbers != states).any():
        states[is_other] = np.where(np.isnan(numbers[is_other]), BLANK, OTHER)
    if values.null_count:
        states[to_mask(values.is_null())] = BLANK
    return states


def _state_of(text: str) -> int:
    flag = flag_of(text)
    return flag if flag is not None else BLANK if text.strip().casefold() in conventions.MISSING else OTHER
