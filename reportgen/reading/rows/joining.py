"""Lining up the rows of several parts: on the id where there is one, and otherwise by position."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.reading.rows.parts import Part
from reportgen.reading.tables.values import Column, as_key, encode_together, to_mask, to_numpy
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

ABSENT = -1
FEWEST_SORTED_ROWS = 4
FEWEST_TO_DOUBT = 20


@dataclass(frozen=True)
class Join:
    """For each part, its row for every joined row, or None where the two are the same."""

    parts: list[Part]
    size: int
    rows: list[Codes | None]
    on_id: bool

    def aligned(self, index: int, values: NDArray[Any]) -> NDArray[Any]:
        """A part's values in the joined order. Where it lacks a row, a code is -1 and a number is NaN."""
        rows = self.rows[index]
        if rows is None:
            return values
        taken = values.take(rows, axis=-1)
        taken[..., rows == ABSENT] = np.nan if taken.dtype.kind == "f" else ABSENT
        return taken

    def row_in(self, index: int, row: int) -> int:
        rows = self.rows[index]
        return row if rows is None else int(rows[row])

    def identifier(self) -> Callable[[Codes], tuple[str, list[str]]]:
        """Gives a heading and the ids of joined rows, or their numbers. It keeps alive only the ids that it needs."""
        if not self.on_id:
            return lambda rows: ("row", (rows + 1).astype(str).tolist())
        heading = self.parts[0].roles.id or "id"
        holders = zip(self.parts[:1] if self.rows[0] is None else self.parts, self.rows, strict=False)
        sources = [(part.ids.values, part.rows, own) for part, own in holders if part.ids]

        def identify(rows: Codes) -> tuple[str, list[str]]:
            texts = []
            for ids, table_rows, part_rows in sources:
                own = rows if part_rows is None else part_rows[rows]
                places = own if table_rows is None else table_rows[own]
                texts.append(ids.take(pa.array(places, mask=own == ABSENT)).cast(pa.string()))
            return heading, pc.coalesce(*texts).to_pylist()

        return identify


def join(parts: list[Part], has_truth_file: bool) -> Join:
    keys = _usable_ids(parts, has_truth_file)
    if keys is None:
        return _by_position(parts, has_truth_file)
    if all(key.equals(keys[0]) for key in keys[1:]):
        _refuse_repeats(parts[0], keys[0])
        return Join(parts, parts[0].size, [None] * len(parts), on_id=True)

    all_codes, size = _as_codes(keys)
    rows = [_row_of_each(part, codes, size) for part, codes in zip(parts, all_codes, strict=True)]
    anywhere = np.logical_or.reduce([own != ABSENT for own in rows])
    order = np.concatenate([all_codes[0], np.flatnonzero(anywhere & (rows[0] == ABSENT))])
    joined: list[Codes | None] = [None if len(order) == parts[0].size else rows[0].take(order)]
    for part, own in zip(parts[1:], (own.take(order) for own in rows[1:]), strict=True):
        if own[: parts[0].size].max() == ABSENT:
            raise InputError(
                f"{part.label} shares no id with {parts[0].label}, so they hold different test sets. If only the ids "
                "differ, match the rows by position with --no-id."
            )
        joined.append(own)
    return Join(parts, len(order), joined, on_id=True)


def _usable_ids(parts: list[Part], has_truth_file: bool) -> list[pa.ChunkedArray] | None:
    keys = []
    for part in parts:
        if part.ids is not None:
            key = _key(part.ids, part.roles.id_is_certain)
            keys.append(key if part.rows is None else key.take(pa.array(part.rows)))
    if len({key.type for key in keys}) > 1:
        keys = [key.cast(pa.string()) for key in keys]
    with_ids = [part for part in parts if part.ids is not None]
    if len(with_ids) < len(parts):
        for part, key in zip(with_ids, keys, strict=True):
            if part.roles.id_is_certain:
                _refuse_repeats(part, key)
        return None
    if all(part.roles.id_is_certain for part in parts):
        return keys
    all_codes, size = _as_codes(keys)
    uses = [np.bincount(codes, minlength=size) for codes in all_codes]
    for part, codes, own in zip(parts, all_codes, uses, strict=True):
        if own.max() > 1 and _repeats_its_cases(part, codes, size):
            _row_of_each(part, codes, size)
    if any(own.max() > 1 for own in uses) or any(key.null_count for key in keys):
        return None
    is_same_set = all((own == uses[0]).all() for own in uses)
    names = [squash(part.roles.id or "") for part in parts]
    counts_up = [name in conventions.INDEX and _is_position(key) for name, key in zip(names, keys, strict=True)]
    if not any(counts_up):  # indexes that were kept are ids, even where a file lacks some
        return keys if is_same_set or all(name in conventions.INDEX for name in names) else None
    # An index that counts up is a position. Beside a shuffled one it may be an id, if positions cannot be right.
    if all(counts_up) or not is_same_set:
        return None
    if has_truth_file and counts_up[0]:
        raise InputError(
            f"{parts[counts_up.index(False)].label}: its index is in another order than the truth's. To match rows "
            "on the index, pass --id index; if they are already in the same order, pass --no-id."
        )
    truths = [part.actual for part in parts if part.actual is not None]
    return None if all(np.array_equal(truth, truths[0]) for truth in truths) else keys


def _repeats_its_cases(part: Part, codes: Codes, size: int) -> bool:
    """Whether every repeat of an index has the same truth, as where frames of several models were concatenated."""
    if part.actual is None or part.roles.group is not None or part.size < 2 * FEWEST_TO_DOUBT:
        return False
    truth_of = np.empty(size, part.actual.dtype)
    truth_of[codes] = part.actual
    return np.array_equal(truth_of[codes], part.actual) and 2 * len(np.unique(codes)) <= part.size


def _key(column: Column, is_certain: bool) -> pa.ChunkedArray:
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


def _is_ascending(key: pa.ChunkedArray) -> bool:
    return len(key) < 2 or bool(pc.all(pc.less(key[:-1], key[1:])).as_py())


def _is_position(key: pa.ChunkedArray) -> bool:
    try:
        numbers = to_numpy(key.cast(pa.int64()), np.int64)
    except pa.ArrowInvalid:
        return False
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _as_codes(keys: list[pa.ChunkedArray]) -> tuple[list[Codes], int]:
    if keys[0].type == pa.int64():
        together = pa.chunked_array([chunk for key in keys for chunk in key.chunks], pa.int64())
        least, most = (end.as_py() for end in pc.min_max(together).values())
        if least is not None and most - least < 2 * len(together):  # dense integers are their own codes
            return [to_numpy(key, np.int64) - least for key in keys], most - least + 1
    codes, distinct = encode_together(keys)
    return codes, len(distinct) + 1


def _refuse_repeats(part: Part, key: pa.ChunkedArray) -> None:
    if not _is_ascending(key):
        (codes,), size = _as_codes([key])
        _row_of_each(part, codes, size)


def _row_of_each(part: Part, codes: Codes, size: int) -> Codes:
    rows = np.full(size, ABSENT, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    if np.count_nonzero(rows != ABSENT) < len(codes):
        first = int(np.argmax(rows[codes] != np.arange(len(codes))))
        assert part.ids is not None
        value = part.ids.values[first if part.rows is None else int(part.rows[first])].as_py()
        raise InputError(
            f"{part.place(int(rows[codes[first]]))}: the id '{value}' in column '{part.ids.name}' occurs more than "
            "once. If models are stacked in the file, name the column that tells them apart with --model-column. "
            f"If one subject has several rows, pass --group {part.ids.name}. If it is no id, see --id and --no-id."
        )
    return rows


def _by_position(parts: list[Part], has_truth_file: bool) -> Join:
    for part in parts:
        if part.size != parts[0].size:
            raise InputError(
                f"{part.label} has {counted(part.size, 'row')} and {parts[0].label} has {parts[0].size:,}, with no id "
                "to match them on. Give every file an id column, named with --id; --missing then settles the rest."
            )
    scored = [(part, scores) for part in parts if (scores := part.answers and part.answers[0].scores)]
    if len(parts) > 1 and scored and parts[0].size >= (FEWEST_SORTED_ROWS if len(scored) > 1 else FEWEST_TO_DOUBT):
        first = scored[0][1].values
        differ = has_truth_file or any(not np.array_equal(scores.values, first) for _, scores in scored)
        if differ and all(scores.values.ndim == 1 and is_sorted(scores.values) for _, scores in scored):
            raise InputError(
                f"{scored[-1][0].label}: the rows are sorted by score and have no id, so the same position is not "
                "the same case in each file. Export them unsorted, or with an id column named with --id."
            )
    return Join(parts, parts[0].size, [None] * len(parts), on_id=False)


def is_sorted(values: NDArray[Any]) -> bool:
    return values[0] != values[-1] and bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())
