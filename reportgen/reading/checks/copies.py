"""Rows that are there twice, as when a data loader pads the last batch."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Codes, Mask
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.dividers import separating
from reportgen.reading.checks.repeats import find_repeats
from reportgen.reading.columns.contents import is_unique
from reportgen.reading.columns.ids import id_rank
from reportgen.reading.parts.keys import Keys
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import as_text, encode, from_numpy, read_column

LONGEST_PADDING = 1024
WINDOW = 4 * LONGEST_PADDING  # rows from the top, which show how often rows are alike by chance
UNLIKELY = 1e-6
SCORE_NOISE = 1e-3  # relative: in another batch, the same case gets a slightly different score


def without_copies(parts: list[Part], keys: Keys, options: ReadingOptions) -> list[Part]:
    """The parts themselves where they have none. Copies are refused, unless --drop-copies is given."""
    kept = []
    for part in parts:
        copies, way_out = _repeats_of_ids(part, keys), "If the ids may repeat, and every row counts, pass --no-id."
        if copies is None and not (options.pool or part.is_counted):
            copies, way_out = _padding(part), "If they are cases of their own, pass --pool."
        if copies is None and options.drop_copies:
            copies = whole_copies(part)
        if copies is not None and not options.drop_copies:
            raise InputError(
                f"{part.place(int(copies.argmax()))}: it repeats an earlier row ({counted(copies.sum(), 'row')} in "
                f"all), as when the last batch is padded. Count each case once with --drop-copies. {way_out}"
            )
        kept.append(part if copies is None else replace(part.take(np.flatnonzero(~copies)), copies=int(copies.sum())))
    return kept


def _values(part: Part) -> list[NDArray[Any]]:
    """Arrays whose last axis is the rows."""
    coded = [part.truth, *(model.labels for model in part.answers)]
    return [own.codes for own in coded if own] + [model.scores.values for model in part.answers if model.scores]


def _repeats_of_ids(part: Part, keys: Keys) -> Mask | None:
    """Only if every repeat is a copy. Otherwise the rows are stacked, or the column is no id."""
    index = keys.index_of(part)
    if index is None or not keys.repeat[index] or part.is_counted or part.roles.id_column == part.roles.extras.group:
        return None
    if not (part.roles.has_certain_id or id_rank(part.roles.id_column or "")):
        return None
    codes = keys.codes[index]
    first = np.empty(len(keys.rows[index]), np.intp)
    first[codes[::-1]] = np.arange(part.size)[::-1]
    is_repeat: Mask = first[codes] != np.arange(part.size)
    rows = np.flatnonzero(is_repeat)
    if 4 * len(rows) >= part.size and (not part.roles.has_certain_id or separating(part, codes)):
        return None
    described = [encode(as_text(part.columns[name]))[0] for name in part.roles.described]
    values = _values(part) + [part.own(own) for own in described]
    return is_repeat if all(_alike(own[..., rows], own[..., first[codes[rows]]]).all() for own in values) else None


def whole_copies(part: Part) -> Mask | None:
    """The later blocks of a file that was appended to itself."""
    repeats = None if part.actual is None else find_repeats(part.actual)
    if (
        repeats is None
        or repeats.are_adjacent
        or not all(_alike(own, own[..., repeats.cases]).all() for own in _values(part))
    ):
        return None
    is_copy: Mask = repeats.cases != np.arange(part.size)
    return None if separating(part, repeats.cases) else is_copy


def _alike(a: NDArray[Any], b: NDArray[Any]) -> Mask:
    same = np.isclose(a, b, SCORE_NOISE, 0, equal_nan=True) if a.dtype.kind == "f" else a == b
    alike: Mask = np.logical_and.reduce(np.atleast_2d(same))
    return alike


def _padding(part: Part) -> Mask | None:
    """With no id to tell: last rows that are the first ones again, or the last one again."""
    most = min(LONGEST_PADDING, part.size // 4)
    top, end = np.arange(min(WINDOW, part.size)), np.arange(part.size - most - 1, part.size)
    if not most or not (values := _values(part)):
        return None
    rows = _row_keys(values, np.concatenate([top, end]))
    first, last = rows[: len(top)], rows[len(top) :]
    if not (lengths := _lengths_that_repeat(first, last)):
        return None
    length = _beyond_chance(lengths, first[: part.size - most - 1], last) or _by_a_column(part, top, end, lengths)
    return np.arange(part.size) >= part.size - length if length else None


def _row_keys(values: list[NDArray[Any]], rows: Codes) -> list[tuple[Any, ...]]:
    """Two of a model's scores tell rows apart as well as all would."""
    return list(zip(*(line for own in values for line in np.atleast_2d(own)[:2, rows].tolist()), strict=True))


def _lengths_that_repeat(first: list[Any], last: list[Any]) -> list[int]:
    """The longest first."""
    wrapped = [n for n in range(1, len(last)) if last[-n] == first[0] and last[-n:] == first[:n]]
    stretched = next((n for n in range(len(last) - 1) if last[-n - 2] != last[-1]), 0)
    return sorted({*wrapped, stretched} - {0}, reverse=True)


def _beyond_chance(lengths: list[int], first: list[tuple[Any, ...]], last: list[tuple[Any, ...]]) -> int:
    times = Counter(first)
    are_distinct = len(times) > 0.9 * len(first)
    for length in lengths:
        copied = last[-length:]
        if are_distinct and times[copied[0]] <= 1 and any(map(_has_many_digits, copied[0])):
            return length
        recurs = any(row == copied[0] and first[i : i + length] == copied for i, row in enumerate(first) if i)
        is_wrapped = copied == first[:length] and len(set(copied)) > 2 and not recurs
        if is_wrapped and math.prod((times[row] + 1) / len(first) for row in copied) < UNLIKELY**2:
            return length
    return 0


def _has_many_digits(value: float) -> bool:
    return isinstance(value, float) and abs(value) > 1e-3 and abs(value - round(value, 4)) > 1e-7


def _by_a_column(part: Part, top: Codes, end: Codes, lengths: list[int]) -> int:
    """A column such as the text of each case settles what the labels alone cannot."""
    table = part.table
    columns = (name for name in part.roles.free[:50] if table.may_hold_words(name))
    if (name := next((name for name in columns if is_unique(table, name, all_but=0.25)), None)) is None:
        return 0
    values = pc.take(read_column(table, name).values, from_numpy(part.table_rows(np.concatenate([top, end]))))
    texts = as_sample(values)
    return next((n for n in _lengths_that_repeat(texts[: len(top)], texts[len(top) :]) if n in lengths), 0)
