"""One side's labels or scores for every row, under the names that its file uses."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
from msgspec import Struct
from scipy import sparse

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError, setting
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import Column, encode, from_numpy, number_rows, to_mask, to_numpy
from reportgen.reading.words import conventions
from reportgen.reading.words.spelling import flag_of

MOST_LABELS = 10_000
NO_FLAG = ", where 0 or 1 is needed. Correct it; if these are a model's scores, name them with --score."
ABSENT, PRESENT, BLANK, OTHER = range(4)


class Sheet(Struct, frozen=True):
    column: Column  # the first, where there are several
    title: str
    names: list[str]
    named_by: Literal["cells", "headings", "places"]
    how: str  # the layout, for the account

    def error(self, message: str, row: int | None = None) -> InputError:
        return self.column.table.error(f"'{self.title}' {message}", row)


class Marks(Sheet, frozen=True):
    matrix: Any  # sparse, rows by names
    missing: Mask


class Grid(Sheet, frozen=True):
    values: Floats  # names by rows
    is_partial: bool = False  # only some labels are listed in each row, and the others stand at minus infinity


def too_many_labels(column: Column, number: int) -> InputError:
    return column.error(
        f"has {number:,} different labels, and the limit is {MOST_LABELS:,}. If these are ids or free text, name "
        "the labels with --actual and --predicted; if not, keep the commonest."
    )


def places(width: int) -> list[str]:
    return [str(place) for place in range(width)]


def by_rows(lengths: Codes, items: Codes, width: int) -> Any:
    """A sparse matrix from each row's number of items, and all their places."""
    starts = np.concatenate([[0], np.cumsum(lengths)])
    return sparse.csr_array((np.ones(len(items), np.bool_), items, starts), shape=(len(lengths), width))


def from_dense(flags: Mask) -> Any:
    """Labels by rows, as sparse rows by labels."""
    labels, rows = np.divmod(np.flatnonzero(flags), flags.shape[1])
    return by_rows(np.bincount(labels, minlength=len(flags)), rows, flags.shape[1]).T.tocsr()


def states_of(values: pa.ChunkedArray) -> Codes:
    """ABSENT, PRESENT, BLANK or OTHER for each value."""
    kind = values.type
    if pa.types.is_boolean(kind):
        values, kind = values.cast(pa.uint8()), pa.uint8()
    if not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        codes, distinct = encode(values)
        return np.array([*map(_state_of, as_sample(distinct)), BLANK], np.uint8)[codes]
    own = to_numpy(values, kind.to_pandas_dtype())
    states: Codes = (own == 1).view(np.uint8)
    if (is_other := own != states).any():
        states[is_other] = np.where(np.isnan(own[is_other]), BLANK, OTHER)
    if values.null_count:
        states[to_mask(values.is_null())] = BLANK
    return states


def _state_of(text: str) -> int:
    flag = flag_of(text)
    return flag if flag is not None else BLANK if text.strip().casefold() in conventions.MISSING else OTHER


def from_flag_columns(title: str, columns: dict[str, Column], names: list[str], allows_blanks: bool) -> Marks:
    """A row with every column blank is missing. With only some, a blank may as well mean 0."""
    first, *_ = own = list(columns.values())
    if len(own) > MOST_LABELS:
        raise too_many_labels(Column(first.table, title, first.values), len(own))
    states = np.stack([states_of(column.values) for column in own])
    missing = np.zeros(states.shape[1], np.bool_)
    if states.max() > PRESENT:
        states[:, _unlabelled(own, states)] = BLANK
        missing, is_empty = (states == BLANK).any(axis=0), (states == BLANK).all(axis=0)
        for column, line in zip(own, states, strict=True):
            column.refuse_any(line == OTHER, NO_FLAG)
            # Where no 0 is ever written, leaving out the rows with blanks would leave only those with every label.
            if not allows_blanks or not (line == ABSENT).any():
                unknown = f" Where it is unknown, leave such rows out with {setting('--missing', 'drop')}."
                column.refuse_any(
                    (line == BLANK) & ~is_empty,
                    ", where 0 or 1 is needed. Write 0 where the label does not apply."
                    + ("" if allows_blanks else unknown),
                )
    return Marks(first, title, names, "headings", "a column for each label", from_dense(states == PRESENT), missing)


def _unlabelled(columns: list[Column], states: Codes) -> Codes:
    """The rows with a mark such as -1 for every label."""
    rows = np.flatnonzero((states == OTHER).all(axis=0))
    for column in columns:
        codes, distinct = encode(column.values.take(from_numpy(rows)))
        rows = rows[np.array([text in conventions.NO_FLAG_KNOWN for text in as_sample(distinct)], np.bool_)[codes]]
    return rows


def from_score_columns(title: str, columns: dict[str, Column], names: list[str]) -> Grid:
    own = list(columns.values())
    return Grid(own[0], title, names, "headings", "a column for each label", number_rows(own))
