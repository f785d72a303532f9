"""A truth that repeats, as it does where several models' or runs' rows are stacked with no id."""

import itertools
from difflib import SequenceMatcher

import numpy as np
from msgspec import Struct

from reportgen.arrays import BLOCK, Codes

MAX_PARTS = 100
TELLING_CHANGES = 24  # so many changes of class do not come in the same order twice by chance
MIN_CHANGES = 8
MIN_ROWS, TELLING_ROWS = 8, 30  # in a block
ROUND_SIZE = 5  # strata are often sampled in multiples of this or more
FIRST_ROWS = 600  # in which orders are compared


class Repeats(Struct, frozen=True):
    cases: Codes  # the same for rows that seem to be one case
    times: int
    are_adjacent: bool  # a case's rows follow one another
    is_telling: bool  # even if no column divides the rows in this way
    is_regular: bool  # as a stratified test set would be


def find_repeats(truth: Codes) -> Repeats | None:
    changes = _first_changes(truth)
    return _in_blocks(truth, changes) or _adjacent(truth, changes)


def is_irregular(truth: Codes) -> bool:
    """Return whether the labels follow no pattern. Where they are sorted or take turns, each run foretells the next."""
    runs = _runs(truth)
    return len(set(itertools.pairwise(runs))) > len(set(runs))


def share_their_order(first: Codes, second: Codes) -> bool:
    """Return whether two lists of labels are one, but for some rows. Tags in a text recur within each list too."""
    ours, theirs = _runs(first), _runs(second)
    if min(len(ours), len(theirs)) < TELLING_CHANGES or not is_irregular(first):
        return False
    by_chance = _share_in_common(ours[: len(ours) // 2], ours[len(ours) // 2 :])
    return _share_in_common(ours, theirs) > max(0.6, (1 + by_chance) / 2)


def _share_in_common(first: list[tuple[int, int]], second: list[tuple[int, int]]) -> float:
    matches = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(match.size for match in matches if match.size > 2) / min(len(first), len(second))


def restarts(truth: Codes) -> list[int]:
    """Return the rows at which a telling number of the first labels come in the same order, the first included."""
    changes, text, starts = _first_changes(truth), _as_bytes(truth), [0]
    if len(changes) == TELLING_CHANGES:
        head = text[: changes[-1] + 1]
        while len(starts) <= MAX_PARTS and (start := text.find(head, starts[-1] + len(head))) >= 0:
            starts.append(start)
    return starts


def _runs(truth: Codes) -> list[tuple[int, int]]:
    return [(code, len(list(rows))) for code, rows in itertools.groupby(truth[:FIRST_ROWS].tolist())]


def _first_changes(truth: Codes) -> Codes:
    for rows in (truth[:BLOCK], truth):
        if len(changes := np.flatnonzero(rows[1:] != rows[:-1]) + 1) >= TELLING_CHANGES:
            break
    return changes[:TELLING_CHANGES]


def _as_bytes(truth: Codes) -> bytes:
    """Wide codes are scrambled. Sets of labels are numbered as they come, so any linear hash of them would cycle."""
    scrambled = truth if truth.itemsize == 1 else truth.astype(np.uint32) ** 2 * 2654435761 >> 24
    return scrambled.astype(np.uint8).tobytes()


def _in_blocks(truth: Codes, changes: Codes) -> Repeats | None:
    size, is_telling = len(truth), len(changes) == TELLING_CHANGES and changes[-1] < len(truth) // 2
    text = _as_bytes(truth)
    head = text[: changes[-1] + 1 if is_telling else size // 2]
    period = text.find(head, 1, size * 3 // 5 + len(head))
    if period < MIN_ROWS or size > MAX_PARTS * period or not _is_a_test_set(truth[:period]):
        return None
    starts = list(range(0, size, period))
    if size % period or not np.array_equal(truth[period:], truth[:-period]):
        starts = restarts(truth) if is_telling and period >= len(head) else []  # some blocks lack a few rows
    lengths = np.diff([*starts, size])
    if len(starts) < 2 or lengths.min() < 0.8 * lengths.max():
        return None
    cases = np.arange(size) - np.repeat(starts, lengths)
    return Repeats(cases, len(starts), False, period >= TELLING_ROWS, not is_irregular(truth[:period]))


def _is_a_test_set(block: Codes) -> bool:
    """Not a few classes that take turns, nor one positive in every so many rows."""
    sizes = np.unique(block, return_counts=True)[1]
    return len(block) >= min(2 * len(sizes), TELLING_ROWS) and len(block) - sizes.max() >= 3


def _adjacent(truth: Codes, first_changes: Codes) -> Repeats | None:
    if len(first_changes) < MIN_CHANGES or np.gcd.reduce(first_changes) == 1:
        return None
    lengths = np.diff(np.flatnonzero(truth[1:] != truth[:-1]) + 1, prepend=0, append=len(truth))
    times = int(np.gcd.reduce(lengths))
    if not 1 < times <= MAX_PARTS or not is_irregular(truth[::times]):
        return None
    return Repeats(np.arange(len(truth)) // times, times, True, len(lengths) > TELLING_CHANGES, times >= ROUND_SIZE)
