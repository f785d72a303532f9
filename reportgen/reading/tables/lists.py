"""A column of lists of any length, whether the format stores lists or their printed text."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes, Mask
from reportgen.reading.tables.values import SPACES, from_numpy, parse_nested, to_mask, to_numpy
from reportgen.reading.words import conventions
from reportgen.reading.words.spelling import LISTED

MISSING_TEXT = "(?i:{})".format("|".join(map(re.escape, sorted(conventions.MISSING - {""}))))


class Lists(Struct, frozen=True):
    lengths: Codes
    items: pa.ChunkedArray
    missing: Mask  # the rows with no list, which differ from those with an empty one

    @classmethod
    def of(cls, lists: pa.ChunkedArray) -> "Lists":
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

    def holding(self, items: Mask) -> Mask:
        """Return the rows with any of these items."""
        return np.bincount(self.rows[items], minlength=len(self.lengths)) > 0


def matching(texts: pa.ChunkedArray, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def printed_lists(texts: pa.ChunkedArray) -> tuple[Lists, Mask]:
    """Return lists as Python, NumPy, JSON, R or a database prints them, and the rows that hold something else."""
    missing = matching(texts, f"|None|{MISSING_TEXT}") | to_mask(texts.is_null())
    if to_mask(pc.starts_with(texts, 'c("')).any():  # R prints one item bare, and none as character(0)
        texts = pc.replace_substring_regex(pc.replace_substring(texts, "character(0)", "c()"), "^([^()]+)$", r'c("\1")')
    bodies = pc.replace_substring_regex(texts, f"^(?:{LISTED.pattern})$", r"\1")
    bodies = pc.replace_substring_regex(bodies, r"np\.\w+\(('[^']*'|\"[^\"]*\"|[^()]*)\)", r"\1")
    bodies = pc.utf8_trim(bodies, SPACES + ",")
    is_quoted = matching(bodies, r"""(?s)['"].*['"]""")
    if is_quoted.any() and (is_quoted | missing | matching(bodies, "")).all():
        marked = pc.replace_substring_regex(bodies, r"""^['"]|['"](?:\s*,\s*|\s+)['"]|['"]$""", "\0")
        pieces = pc.split_pattern(marked, "\0")
    else:
        pieces = pc.split_pattern_regex(
            bodies, r"\s*,\s*" if pc.any(pc.match_substring(bodies, ",")).as_py() else r"\s+"
        )
    return Lists.of_pieces(pieces, missing), ~(missing | matching(texts, LISTED.pattern))


def unescaped(item: str) -> str:
    """Return an item of a printed list without the escapes of JSON or Python."""
    parsed = parse_nested(f'"{item}"') if "\\" in item else None
    return parsed if isinstance(parsed, str) else item
