"""Rows that are there twice, as when a data loader pads the last batch."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask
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
FEWEST_IN_A_STRETCH = 4
MOST_SHARDS = 64
UNLIKELY = 1e-6
SCORE_NOISE = 1e-3  # relative: in another batch, the same case gets a slightly different score


def without_copies(parts: list[Part], keys: Keys, options: ReadingOptions) -> list[Part]:
    """The parts themselves where they have none. Copies are refused, unless --drop-copies is given."""
    kept = []
    for part in parts:
        copies, way_out = _repeats_of_ids(part, keys), "If the ids may repeat, and every row counts, pass --no-id."
        if copies is None and not (options.pool or part.is_counted):
            copies, way_out = _without_ids(part), "If they are cases of their own, pass --pool."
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
    repeats = None if part.actual is None else find_repeats(part.actual, part.has_sets)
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


def _without_ids(part: Part) -> Mask | None:
    found = (find(part) for find in (_fresh_starts, _padding, _padded_shards))
    return next((copies for copies in found if copies is not None), None)


def _precise_scores(part: Part) -> Floats | None:
    """A score that, to judge by the first rows, no two cases share."""
    scores = next((model.scores for model in part.answers if model.scores), None)
    if scores is None:
        return None
    line: Floats = np.atleast_2d(scores.values)[0]
    first = line[:20].tolist()
    return line if len(set(first)) == len(first) and sum(map(_has_many_digits, first)) > len(first) / 2 else None


def _are_copies(part: Part, rows: Codes, of: Codes) -> Mask:
    same: Mask = np.logical_and.reduce([_alike(own[..., rows], own[..., of]) for own in _values(part)])
    return same


def _fresh_starts(part: Part) -> Mask | None:
    """Stretches that are the first rows again, as from a job that was started twice."""
    if (line := _precise_scores(part)) is None:
        return None
    is_copy = np.zeros(part.size, np.bool_)
    starts = np.flatnonzero(line == line[0])[:MOST_SHARDS]
    for place, start in enumerate(starts[1:].tolist(), 1):
        if not part.size % start and np.array_equal(line[start:], line[:-start]):
            return None  # whole copies may be stacked models
        earlier = int(starts[np.diff(starts[: place + 1]).argmax()])  # the start that got furthest
        if not np.array_equal(line[start:][:FEWEST_IN_A_STRETCH], line[earlier:][:FEWEST_IN_A_STRETCH]):
            continue
        rows = np.arange(np.append(line[start:] == line[earlier : earlier - start], False).argmin())
        if len(rows) >= FEWEST_IN_A_STRETCH and _are_copies(part, start + rows, earlier + rows).all():
            is_copy[start + rows] = True
    return is_copy if is_copy.any() else None


def _padded_shards(part: Part) -> Mask | None:
    """Shards of one length, joined end to end. The last few each end with the first row of one of the first few."""
    if (line := _precise_scores(part)) is None:
        return None
    for shards in (number for number in range(2, min(MOST_SHARDS, part.size // 10) + 1) if not part.size % number):
        starts = np.arange(shards) * (part.size // shards)
        for padded in np.flatnonzero(line[starts[:-1]] == line[-1]) + 1:
            ends = starts[-padded:] + part.size // shards - 1
            are_rare = len(np.unique(line[:WINDOW])) >= 0.98 * len(line[:WINDOW]) - padded
            if are_rare and _are_copies(part, ends, starts[:padded]).all():
                return np.isin(np.arange(part.size), ends)
    return None


def _padding(part: Part) -> Mask | None:
    """Last rows that are the first ones again, or the last one again."""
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
    if not part.is_covered_by(len(values := read_column(table, name).values)):
        return 0
    texts = as_sample(pc.take(values, from_numpy(part.table_rows(np.concatenate([top, end])))))
    return next((n for n in _lengths_that_repeat(texts[: len(top)], texts[len(top) :]) if n in lengths), 0)
