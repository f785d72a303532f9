"""Array types and the few operations that reading, metrics and analysis share."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
# A value for each row, computed one block at a time so that ten million of them never stand in memory.
RowValues = Callable[[slice], Floats]

FEW_CODES = 16
BLOCK = 1 << 16  # small enough to stay in the processor's cache


def blocks(size: int) -> Iterator[slice]:
    """Return slices that cover `size` rows in order, each small enough for the processor's cache."""
    return (slice(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK))


def ratio(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    """Return top / bottom, and `otherwise` where the bottom is not positive."""
    is_defined = np.greater(bottom, 0)
    if is_defined.all():
        return np.asarray(np.divide(top, bottom, dtype=np.float64))
    result = np.full(np.broadcast(top, bottom).shape, otherwise, np.float64)
    np.divide(top, bottom, out=result, where=is_defined)
    return result


def dot(a: Floats, b: Floats) -> float:
    """Return the dot product of two vectors, summed in a reproducible order."""
    # Not BLAS: its sums depend on the number of threads, and the same inputs must give the same bytes.
    return float(np.einsum("i,i->", a, b))


def sums_by(codes: Codes, values: Floats | None, size: int) -> Floats:
    """Return the sum of the values for each code; with no values, the number of rows."""
    return np.bincount(codes, values, minlength=size).astype(np.float64, copy=False)


def look_up(table: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """Return `table[codes]`, which is quicker a block at a time where the codes must be widened to 64 bits."""
    entries = np.empty(len(codes), table.dtype)
    for rows in blocks(len(codes)):
        entries[rows] = table.take(codes[rows])
    return entries


def counts_by(codes: Codes, size: int) -> Codes:
    """Return the number of rows for each code below `size`.

    Few codes are counted one by one, since `np.bincount` would first widen every code to 64 bits.
    """
    if size <= FEW_CODES:
        return np.array([np.count_nonzero(codes == code) for code in range(size)])
    return np.bincount(codes, minlength=size)


def rows_by_code(codes: Codes, size: int) -> list[Codes]:
    """Return the indices of the rows, in order, for each code below `size`."""
    small = codes.astype(np.min_scalar_type(size), copy=False)  # NumPy sorts these by radix
    return np.split(np.argsort(small, kind="stable"), np.cumsum(np.bincount(codes, minlength=size))[:-1])


def renumber(keys: Codes, size: int) -> tuple[Codes, int]:
    """Return keys below `size` as consecutive codes in the same order, and how many codes there are."""
    if size > 8 * len(keys) + BLOCK:
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, len(distinct)
    used = np.zeros(size, np.bool_)
    used[keys] = True
    return look_up(np.cumsum(used, dtype=np.int32) - 1, keys), int(used.sum())


def code_group_pairs(codes: Codes, size: int, group: Codes) -> tuple[Codes, Codes]:
    """Number the distinct pairs of code and group. Return each row's pair, and each pair's code."""
    groups = int(group.max(initial=0)) + 1
    pairs, pair_count = renumber(codes.astype(np.int64) * groups + group, size * groups)
    code_of_pair = np.empty(pair_count, np.intp)
    code_of_pair[pairs] = codes
    return pairs, code_of_pair


def is_constant_within(keys: Codes, values: NDArray[Any]) -> bool:
    """Return whether all the rows that share a key, which is not negative, also share their values."""
    value_of_key = np.empty((*values.shape[:-1], int(keys.max(initial=0)) + 1), values.dtype)
    value_of_key[..., keys] = values
    return np.array_equal(value_of_key[..., keys], values)


def blanks_as_own_groups(codes: Codes, last_code: int) -> Codes:
    """Return group codes in which each blank (negative) one has a new code of its own, past `last_code`."""
    return np.where(codes < 0, last_code + np.cumsum(codes < 0), codes)


def pick_rows(rows: Codes | None, picked: Codes) -> Codes:
    """Return the picked entries of `rows`, where None stands for all rows in order."""
    return picked if rows is None else rows[picked]
