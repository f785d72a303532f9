"""Finds duplicate rows, as when a data loader pads the last batch, and refuses or drops them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.arrays import Codes, Mask
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.options import ReadingOptions, flag_name
from reportgen.reading.checks.repeated_cases import (
    MAX_ROWS_SEARCHED,
    column_codes,
    find_repeats,
    free_columns,
    is_irregular,
    restart_rows,
    separating_columns,
)
from reportgen.reading.columns.id_column import id_rank
from reportgen.reading.parts.part import Part
from reportgen.reading.parts.row_ids import RowIds
from reportgen.reading.tables.dates import look_like_dates
from reportgen.reading.tables.values import as_text, dictionary_encode
from reportgen.reading.vocabulary.column_names import suggests_time
from reportgen.reading.vocabulary.conventions import INDEX, normalize_name

WINDOW = 4096  # rows from the end, which show how often rows are alike by chance
MIN_STRETCH = 4
MAX_SHARDS = 64
SCORE_NOISE = 1e-3  # relative: in another batch, the same case gets a slightly different score


def without_copies(parts: list[Part], keys: RowIds, options: ReadingOptions) -> list[Part]:
    """Return the parts without their duplicate rows under --drop-copies, and otherwise refuse any."""
    kept = []
    for part in parts:
        copies, way_out = _repeats_of_ids(part, keys), "no_id"
        if copies is None and not (options.pool or part.is_counted or has_distinct_ids(part, keys)):
            copies, way_out = _copies_without_ids(part), "pool"
        if copies is None and options.drop_copies and not has_distinct_ids(part, keys):
            copies = whole_copies(part)
        if copies is not None and not options.drop_copies:
            raise InputError(
                f"{part.locate(int(copies.argmax()))}: it repeats an earlier row ({counted(copies.sum(), 'row')} in "
                f"all). Count each case once with --drop-copies. If every row counts, pass {flag_name(way_out)}.",
                [{"drop_copies": True}, {way_out: True}],
            )
        kept.append(part if copies is None else replace(part.take(np.flatnonzero(~copies)), copies=int(copies.sum())))
    return kept


def has_distinct_ids(part: Part, keys: RowIds) -> bool:
    """Return whether each row has an id of its own. A frame's index only numbers the rows."""
    index = keys.index_of(part)
    return (
        index is not None and normalize_name(part.roles.id_column or "") not in INDEX and not keys.have_repeats[index]
    )


def _row_values(part: Part) -> list[NDArray[Any]]:
    """Return the truth, answers and scores, as arrays whose last axis is the rows."""
    coded = [part.truth, *(model.labels for model in part.outputs)]
    scores = [model.scores.values for model in part.outputs if model.scores]
    return [labels.codes for labels in coded if labels] + scores


def _are_copies(values: list[NDArray[Any]], rows: Codes, originals: Codes) -> bool:
    """Return whether the rows equal their originals in every array, floats up to a little noise."""
    return all(
        np.allclose(array[..., rows], array[..., originals], SCORE_NOISE * (array.dtype.kind == "f"), 0, equal_nan=True)
        for array in values
    )


def _repeats_of_ids(part: Part, keys: RowIds) -> Mask | None:
    """Return the rows that repeat an id, if all are copies. Otherwise the rows are stacked, or the column is no id."""
    index = keys.index_of(part)
    if (
        index is None
        or not keys.have_repeats[index]
        or part.is_counted
        or part.roles.id_column == part.roles.case_columns.group
    ):
        return None
    if not (part.roles.has_certain_id or id_rank(part.roles.id_column or "")):
        return None
    codes = keys.codes[index]
    first = np.empty(len(keys.rows[index]), np.intp)
    first[codes[::-1]] = np.arange(part.size)[::-1]
    is_repeat: Mask = first[codes] != np.arange(part.size)
    rows = np.flatnonzero(is_repeat)
    if 4 * len(rows) >= part.size and (not part.roles.has_certain_id or separating_columns(part, codes)):
        return None
    described = [
        part.select_rows(dictionary_encode(as_text(part.columns[name]))[0]) for name in part.roles.descriptive_columns
    ]
    return is_repeat if _are_copies(_row_values(part) + described, rows, first[codes[rows]]) else None


def whole_copies(part: Part) -> Mask | None:
    """Return the later blocks of a file that was appended to itself."""
    repeats, rows = None if part.actual is None else find_repeats(part.actual), np.arange(part.size)
    if repeats is None or repeats.are_adjacent or not _are_copies(_row_values(part), rows, repeats.cases):
        return None
    is_copy: Mask = repeats.cases != rows
    return None if separating_columns(part, repeats.cases) else is_copy


def _copies_without_ids(part: Part) -> Mask | None:
    """Return the duplicate rows of a part without ids, from a restarted job or a padded batch, or None."""
    for signatures in _row_signatures(part):
        if (is_copy := _copies_from_restarts(part, signatures)).any():
            return is_copy
        for rows, originals in _paddings(signatures):
            if np.array_equal(signatures[rows], signatures[originals]) and _are_copies(
                _row_values(part), rows, originals
            ):
                is_copy[rows] = True
                others = signatures[-WINDOW:][~is_copy[-WINDOW:]]
                return is_copy if len(np.unique(others)) >= 0.99 * len(others) else None
    return _long_padding(part)


def _row_signatures(part: Part) -> Iterator[NDArray[Any]]:
    """Yield values that, to judge by the first rows, few cases share: a score, and unless that is precise a text."""
    if scores := next((model.scores for model in part.outputs if model.scores), None):
        line = np.atleast_2d(scores.values)[0]
        if len(np.unique(first := line[:20])) > 0.8 * len(first):
            yield line
            fractions = np.modf(first)[0]  # rounding a huge score would overflow
            if np.mean(np.abs(fractions - fractions.round(4)) > 1e-7) > 0.5:
                return
    for name in filter(part.table.may_hold_words, free_columns(part) if part.size <= MAX_ROWS_SEARCHED else []):
        texts = part.table.sample(name)[:20]
        is_distinct = len(set(texts)) == len(texts) and re.search(r"[^\W\d]|\.\d{5}", texts[0])
        if is_distinct and not (suggests_time(name) or look_like_dates(name, texts)):
            yield column_codes(part, name)
            return


def _copies_from_restarts(part: Part, signatures: NDArray[Any]) -> Mask:
    """Return the stretches that are the first rows again, as from a job that was started twice."""
    is_copy, head = np.zeros(part.size, np.bool_), np.arange(min(MIN_STRETCH, part.size))
    starts = np.flatnonzero(signatures[: part.size - head[-1]] == signatures[0])
    starts = starts[(signatures[starts[:, None] + head] == signatures[head]).all(axis=1)][:MAX_SHARDS]
    for place, start in enumerate(starts[1:].tolist(), 1):
        if not part.size % start and np.array_equal(signatures[start:], signatures[:-start]):
            break  # whole copies may be stacked models
        earlier = int(starts[np.diff(starts[: place + 1]).argmax()])  # the start that got furthest
        rows = np.arange(np.append(signatures[start:] == signatures[earlier : earlier - start], False).argmin())
        is_copy[start + rows] |= _are_copies(_row_values(part), start + rows, earlier + rows)
    return is_copy


def _paddings(signatures: NDArray[Any]) -> Iterator[tuple[Codes, Codes]]:
    """Yield the rows that a loader may have added, with those that they would copy."""
    size = len(signatures)
    for length in range(1, min(MIN_STRETCH, size // 4 + 1)):  # the first rows again
        yield np.arange(size - length, size), np.arange(length)
    if 0 < (length := int((signatures[:-WINDOW:-1] != signatures[-1]).argmax()) - 1) <= size // 4:  # the last row again
        yield np.arange(size - length, size), np.full(length, size - length - 1)
    # Shards of one length, joined end to end: the last few each end with the first row of one of the first few.
    for shards in (number for number in range(2, min(MAX_SHARDS, size // 10) + 1) if not size % number):
        starts = np.arange(shards) * (size // shards)
        for padded in np.flatnonzero(signatures[starts[:-1]] == signatures[-1]) + 1:
            yield starts[-padded:] + size // shards - 1, starts[:padded]


def _long_padding(part: Part) -> Mask | None:
    """Return last rows that are the first ones again, where there are so many that the labels alone show it."""
    if part.actual is None or part.size > MAX_ROWS_SEARCHED:
        return None
    rows = np.arange(start := max(restart_rows(part.actual)[:2]), part.size)
    if 4 * len(rows) > part.size or not is_irregular(part.actual[rows]):
        return None
    return np.arange(part.size) >= start if _are_copies(_row_values(part), rows, rows - start) else None
