"""Ranges of numbers and periods of dates. Their ends are round, so that none gives away one case's value."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, sums_by
from reportgen.formatting import exact

FEWEST_CASES = 5  # that a report may name, or give figures for
MOST_UNBINNED = 12
BINS = 5
LEEWAY = 0.01  # the share of the cases by which an edge may move to be round
WELL_FILLED = 0.8  # of the cases must lie in periods that can be named
FIRST_MONDAY = 4  # in days from 1970


class Bins(NamedTuple):
    edges: Floats  # where each but the first begins
    names: list[str]


def of_numbers(values: Floats, cases: Floats) -> Bins:
    """`values` are distinct and ascending. Many of them fall into five ranges of about equal size."""
    if len(values) <= MOST_UNBINNED:
        return Bins(values[1:], [exact(value + 0) for value in values])
    below = np.append(0, np.cumsum(cases))  # each value
    total = below[-1]
    bins, leeway = min(BINS, max(int(total) // (2 * FEWEST_CASES), 2)), max(FEWEST_CASES, LEEWAY * total)
    edges, firsts = list[float](), [0]
    for share in np.arange(1, bins) / bins:
        first = min(int(np.searchsorted(below, total * share)), len(values) - 1)
        low = max(int(np.searchsorted(below, below[first] - leeway, "right")) - 1, 0)
        high = min(int(np.searchsorted(below, below[first] + leeway)) - 1, len(values) - 1)
        edge = _roundest(float(values[low]), float(values[high]), float(values[first]))
        first = int(np.searchsorted(values, edge))
        if min(below[first] - below[firsts[-1]], total - below[first]) >= FEWEST_CASES:
            edges.append(edge)
            firsts.append(first)
    are_whole = bool((values == np.floor(values)).all())
    spans = zip(itertools.pairwise([None, *edges, None]), itertools.pairwise([*firsts, len(values)]), strict=True)
    names = [exact(values[a] + 0) if b - a == 1 else _range_name(*ends, are_whole) for ends, (a, b) in spans]
    return Bins(np.array(edges), names)


def _roundest(low: float, high: float, near: float) -> float:
    """The number with the fewest digits above `low` and up to `high`; of several, the nearest."""
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 16, -300), -1):
        middle = round(near / 10.0**power)
        options = [float(f"{middle + step}e{power}") for step in (0, 1, -1)]
        if fitting := [option for option in options if low < option <= high]:
            return fitting[0]
    return high


def _range_name(start: float | None, end: float | None, are_whole: bool) -> str:
    if end is None:
        return "any number" if start is None else f"{exact(start)} or more"
    if start is None:
        return f"under {exact(end)}"
    return f"{exact(start)} to {exact(end - 1)}" if are_whole else f"{exact(start)} to under {exact(end)}"


class _Period(NamedTuple):
    unit: str  # NumPy's
    length: int
    most: int
    name: Callable[[str], str]  # from its first day
    shift: int = 0

    def starts(self, days: Floats) -> Floats:
        units = days.astype(np.int64).astype("M8[D]").astype(f"M8[{self.unit}]").astype(np.int64)
        firsts = units - (units - self.shift) % self.length
        return firsts.astype(f"M8[{self.unit}]").astype("M8[D]").astype(np.float64)


PERIODS = (
    _Period("D", 1, MOST_UNBINNED, str),
    _Period("D", 7, 16, "week of {}".format, FIRST_MONDAY),
    _Period("M", 1, 24, lambda day: day[:-3]),
    _Period("M", 3, 24, lambda day: f"{day[:-6]}-Q{int(day[-5:-3]) // 3 + 1}"),
    _Period("Y", 1, 24, lambda day: day[:-6]),
    _Period("Y", 10, 24, lambda day: f"{day[:-6]}s"),
)


def of_dates(days: Floats, cases: Floats) -> Bins:
    """The shortest periods of which there are few enough, and which hold enough cases."""
    for period in PERIODS:
        starts, places = np.unique(period.starts(days), return_inverse=True)
        sizes = sums_by(places, cases, 0)
        if len(starts) <= period.most and sizes[sizes >= FEWEST_CASES].sum() >= WELL_FILLED * sizes.sum():
            break
    return Bins(starts[1:], [period.name(str(day)) for day in starts.astype(np.int64).astype("M8[D]")])
