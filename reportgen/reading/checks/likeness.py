"""Whether two lists of actual labels are one list, each less some of its rows."""

import math

import numpy as np

from reportgen.arrays import Codes

MOST_ROWS = 600  # from the top
SLACK = 1.15  # how much longer one list is let be
STRETCH = 16  # rows that are turned round together, which keeps a sorted list sorted


def share_their_order(first: Codes, second: Codes) -> bool:
    """Clearly more rows line up than do once the order is disturbed in ways that would spare a regular design."""
    short, long = sorted((first, second), key=len)
    short = short[:MOST_ROWS]
    long = long[: int(SLACK * len(short))]
    turned = np.concatenate([long[start : start + STRETCH][::-1] for start in range(0, len(long), STRETCH)])
    by_chance = min(_unmatched(short, turned), _unmatched(short, np.roll(long, len(long) // 2)))
    return _unmatched(short, long) < by_chance - 3 * math.sqrt(by_chance)


def _unmatched(short: Codes, long: Codes) -> int:
    """Rows of `short` outside a longest common subsequence, by Hyyrö's method: a bit for each row."""
    places: dict[int, int] = {}
    for place, code in enumerate(short.tolist()):
        places[code] = places.get(code, 0) | 1 << place
    left = every = (1 << len(short)) - 1
    for code in long.tolist():
        matched = left & places.get(code, 0)
        left = ((left + matched) | (left - matched)) & every
    return left.bit_count()
