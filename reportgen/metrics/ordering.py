"""Rows in the order of their scores: by a sort, or by counting where many rows share few rounded scores."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, blocks, sums_by

MOST_DIGITS = 7
ROWS_TO_COUNT = 3  # for each possible score; with fewer, sorting is quicker
FEWEST_ROWS = 1 << 15


class Ordered(Struct, frozen=True):
    """Items by ascending score. An item is a row, or several that are alike in score and class."""

    scores: Floats
    is_positive: Mask
    mass: Floats | None
    to_rows: Callable[[Codes], Codes]  # from a code for each item, to one for each row


def in_order(scores: Floats, is_positive: Mask, mass: Floats | None) -> Ordered:
    return _counted(scores, is_positive, mass) or _sorted(scores, is_positive, mass)


def from_lowest_positive(scores: Floats, is_positive: Mask, mass: Floats | None) -> Ordered:
    """All the rows below that one are a single item. For a rare class and a fair model, they are most of the rows."""
    lowest, some = scores.take(np.flatnonzero(is_positive)).min(), scores[:: len(scores) // 500 + 1]
    if 2 * np.count_nonzero(some >= lowest) > len(some) or (is_kept := scores >= lowest).all():
        return in_order(scores, is_positive, mass)
    kept = np.flatnonzero(is_kept)
    top, size = _sorted(scores[kept], is_positive[kept], None if mass is None else mass[kept]), len(scores)
    top_mass = np.ones(len(kept)) if top.mass is None else top.mass

    def to_rows(codes: Codes) -> Codes:
        by_row = np.full(size, codes[0])
        by_row[kept] = top.to_rows(codes[1:])
        return by_row

    below = size - len(kept) if mass is None else mass[~is_kept].sum()
    return Ordered(
        np.append(-np.inf, top.scores), np.append(False, top.is_positive), np.append(below, top_mass), to_rows
    )


def _sorted(scores: Floats, is_positive: Mask, mass: Floats | None) -> Ordered:
    order, ordered = sort_scores(scores)

    def to_rows(codes: Codes) -> Codes:
        by_row = np.empty_like(codes)
        by_row[order] = codes
        return by_row

    return Ordered(ordered, is_positive.take(order), None if mass is None else mass.take(order), to_rows)


def _counted(scores: Floats, is_positive: Mask, mass: Floats | None) -> Ordered | None:
    if len(scores) < FEWEST_ROWS or (scale := _scale_of(scores[:FEWEST_ROWS], len(scores))) is None:
        return None
    least, most = np.rint(scores.min() * scale), np.rint(scores.max() * scale)
    if not (most - least + 1) * ROWS_TO_COUNT <= len(scores) or max(-least, most) > 2**52:
        return None
    keys, rows_of_key = np.empty(len(scores), np.int32), np.zeros(2 * int(most - least + 1), np.int32)
    for rows in blocks(len(scores)):
        whole = np.rint(scores[rows] * scale)
        if not np.array_equal(whole / scale, scores[rows]):
            return None
        keys[rows] = whole - least
        keys[rows] += keys[rows] + is_positive[rows]
        np.add.at(rows_of_key, keys[rows], np.int32(1))
    used = np.flatnonzero(rows_of_key)
    masses = rows_of_key[used].astype(np.float64) if mass is None else sums_by(keys, mass, 0)[used]

    def to_rows(codes: Codes) -> Codes:
        """Once only: it uses up the keys."""
        rows_of_key[used] = codes
        for rows in blocks(len(keys)):
            keys[rows] = rows_of_key.take(keys[rows])
        return keys

    return Ordered(((used >> 1) + least) / scale, (used & 1).astype(np.bool_), masses, to_rows)


def _scale_of(scores: Floats, rows: int) -> float | None:
    """The lowest power of ten that makes these scores whole, if it leaves few enough possible ones."""
    span = float(scores.max()) - float(scores.min())
    scales = (10.0**digits for digits in range(MOST_DIGITS + 1) if span * 10**digits * ROWS_TO_COUNT <= rows)
    few = scores[:: len(scores) // 500]
    return next((scale for scale in scales if np.array_equal(np.rint(few * scale) / scale, few)), None)


def sort_scores(scores: Floats) -> tuple[Codes, Floats]:
    """The ascending order and the sorted scores.

    NumPy sorts integers many times faster than it argsorts. So each row's number replaces the last bits of its
    score, and the few neighbours that this leaves out of order are put right afterwards.
    """
    row_bits = (1 << len(scores).bit_length()) - 1
    order = np.empty(len(scores), np.int64)
    for rows in blocks(len(scores)):
        bits = scores[rows].view(np.int64)
        comparable = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
        order[rows] = (comparable & ~row_bits) | np.arange(rows.start, rows.stop)
    order.sort()
    order &= row_bits
    ordered = scores.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        bits, is_close = ordered.view(np.int64), np.zeros(len(scores) + 1, np.bool_)
        for rows in blocks(len(scores) - 1):
            is_close[1:][rows] = (bits[1:][rows] ^ bits[rows]) & ~row_bits == 0
        close = np.flatnonzero(is_close[1:] | is_close[:-1])
        repair = close[np.argsort(ordered[close], kind="stable")]
        order[close], ordered[close] = order[repair], ordered[repair]
    return order, ordered
