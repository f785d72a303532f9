"""A truth that repeats, as it does where several models' or runs' rows are stacked with no id."""

import numpy as np
from msgspec import Struct

from reportgen.arrays import BLOCK, Codes

MOST_PARTS = 100
TELLING_CHANGES = 24  # so many changes of class do not come in the same order twice by chance
FEWEST_CHANGES = 8
FEWEST_ROWS, TELLING_ROWS = 8, 30  # in a block


class Repeats(Struct, frozen=True):
    cases: Codes  # the same for rows that seem to be one case
    times: int
    are_adjacent: bool  # a case's rows follow one another
    is_telling: bool  # even if no column divides the rows in this way
    are_sorted: bool = False  # each block by class, as in a balanced design


def find_repeats(truth: Codes, are_sets: bool = False) -> Repeats | None:
    changes = _first_changes(truth)
    return _in_blocks(truth, changes, are_sets) or _adjacent(truth, changes)


def _first_changes(truth: Codes) -> Codes:
    for rows in (truth[:BLOCK], truth):
        if len(changes := np.flatnonzero(rows[1:] != rows[:-1]) + 1) >= TELLING_CHANGES:
            break
    return changes[:TELLING_CHANGES]


def _in_blocks(truth: Codes, changes: Codes, are_sets: bool) -> Repeats | None:
    size, is_telling = len(truth), len(changes) == TELLING_CHANGES and changes[-1] < len(truth) // 2
    # Sets are numbered as they come, so their lowest byte alone would repeat every 256 rows.
    text = (
        (truth.astype(np.int64) ** 2 * 40503 % 1_000_003 if are_sets else truth).astype(np.uint8, copy=False).tobytes()
    )
    head = text[: changes[-1] + 1 if is_telling else size // 2]
    period = text.find(head, 1, size * 3 // 5 + len(head))
    if period < FEWEST_ROWS or size > MOST_PARTS * period or not _is_a_test_set(truth[:period], are_sets):
        return None
    starts = list(range(0, size, period))
    if size % period or not np.array_equal(truth[period:], truth[:-period]):
        starts = _starts(text, head) if is_telling and period >= len(head) else []  # some blocks lack a few rows
    lengths = np.diff([*starts, size])
    if len(starts) < 2 or lengths.min() < 0.8 * lengths.max():
        return None
    are_sorted = not are_sets and int(np.count_nonzero(np.diff(truth[:period]))) < len(np.unique(truth[:period]))
    return Repeats(np.arange(size) - np.repeat(starts, lengths), len(starts), False, period >= TELLING_ROWS, are_sorted)


def _starts(text: bytes, head: bytes) -> list[int]:
    starts = [0]
    while len(starts) <= MOST_PARTS and (start := text.find(head, starts[-1] + len(head))) >= 0:
        starts.append(start)
    return starts


def _is_a_test_set(block: Codes, are_sets: bool) -> bool:
    """Not classes that take turns, nor one positive in every so many rows. Sets of labels may well all differ."""
    sizes = np.sort(np.unique(block, return_counts=True)[1])
    return len(sizes) > 1 and (are_sets or len(block) >= 2 * len(sizes)) and len(block) - sizes[-1] >= 3


def _adjacent(truth: Codes, first_changes: Codes) -> Repeats | None:
    if len(first_changes) < FEWEST_CHANGES or np.gcd.reduce(first_changes) == 1:
        return None
    lengths = np.diff(np.flatnonzero(truth[1:] != truth[:-1]) + 1, prepend=0, append=len(truth))
    times = int(np.gcd.reduce(lengths))
    is_by_design = len(lengths) < 2 * len(np.unique(truth)) or lengths.min() == lengths.max()
    if not 1 < times <= MOST_PARTS or is_by_design:
        return None
    return Repeats(np.arange(len(truth)) // times, times, True, len(lengths) > TELLING_CHANGES)
