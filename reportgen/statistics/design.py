"""How the rows were sampled, and the standard errors that follow from each row's pull on a metric."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes, Floats, Mask, RowValues, blocks, dot, ratio, renumber, sums_by

NOISE = 1e-14  # pulls smaller than this are rounding error


@dataclass(frozen=True)
class Spread:
    """A standard error with its degrees of freedom. It is 0 where the rows give no measure of it."""

    error: float
    freedom: float


@dataclass(frozen=True)
class Design:
    size: int
    count: Floats | None = None  # identical rows that each stored row stands for
    weight: Floats | None = None  # sampling weight of each of those rows
    group: Codes | None = None  # consecutive codes

    @cached_property
    def mass(self) -> Floats | None:
        """What each stored row adds to a total."""
        if self.count is None or self.weight is None:
            return self.weight if self.count is None else self.count
        return self.count * self.weight

    @cached_property
    def rows(self) -> int:
        return self.size if self.count is None else round(self.count.sum())

    @cached_property
    def total(self) -> float:
        return self.size if self.mass is None else float(self.mass.sum())

    @cached_property
    def groups(self) -> int | None:
        return None if self.group is None else int(self.group.max()) + 1

    @property
    def is_simple(self) -> bool:
        """Whether rows are independent and count alike, as the exact methods require."""
        return self.weight is None and self.group is None

    def total_of(self, rows: Mask) -> float:
        return float(rows.sum()) if self.mass is None else dot(rows.astype(np.float64), self.mass)

    def mean(self, values: RowValues) -> float:
        mass = self.mass
        parts = (values(rows).sum() if mass is None else dot(values(rows), mass[rows]) for rows in blocks(self.size))
        return math.fsum(parts) / self.total

    def pulls_on_mean(self, values: RowValues, mean: float) -> RowValues:
        if self.weight is None:
            scale = 1 / max(self.rows - 1, 1)
            return lambda rows: (values(rows) - mean) * scale
        return self.centred((values(slice(None)) - mean) * ratio(self.weight, self.total - self.weight))

    def centred(self, drops: Floats) -> RowValues:
        """Jackknife pulls, from how far the metric drops without each row."""
        mean = drops.mean() if self.count is None else dot(drops, self.count) / self.rows
        return lambda rows: drops[rows] - mean

    def effective_sizes(self, codes: Codes, size: int) -> Floats:
        """For each code, the number of independent, equal rows that its rows are worth (Kish)."""
        totals = sums_by(codes, self.mass, size)
        if self.group is not None and self.groups:
            cells, number = renumber(codes.astype(np.int64) * self.groups + self.group, size * self.groups)
            owner = np.empty(number, np.intp)
            owner[cells] = codes
            return ratio(totals**2, sums_by(owner, sums_by(cells, self.mass, number) ** 2, size), 0)
        if self.weight is not None and self.mass is not None:
            return ratio(totals**2, sums_by(codes, self.mass * self.weight, size), 0)
        return totals

    def spreads(self, pulls: Sequence[RowValues]) -> dict[tuple[int, int], Spread]:
        """The spread of each model's metric, under (i, i), and of each difference, under (i, j)."""
        size, count, units = self.size, self.count, self.rows
        if self.group is not None and self.groups:
            size, count, units = self.groups, None, self.groups
            pulls = [self._by_group(pull, self.group, self.groups).__getitem__ for pull in pulls]
        pairs = list(itertools.combinations_with_replacement(range(len(pulls)), 2))
        moments = np.zeros((len(pairs), 2))
        for rows in blocks(size):
            block = [pull(rows) for pull in pulls]
            for moment, (a, b) in zip(moments, pairs, strict=True):
                squares = np.square(block[a] if a == b else block[a] - block[b])
                repeated = squares if count is None else squares * count[rows]
                moment += repeated.sum(), dot(repeated, squares)
        return {pair: _spread(sums[0], sums[1], units) for pair, sums in zip(pairs, moments.tolist(), strict=True)}

    def _by_group(self, pull: RowValues, group: Codes, groups: int) -> Floats:
        values = pull(slice(None))
        sums = sums_by(group, values if self.count is None else values * self.count, groups)
        return sums * (math.sqrt(groups / (groups - 1)) if groups > 1 else 0)


def _spread(squares: float, fourths: float, units: int) -> Spread:
    if not fourths > NOISE**2 * squares:  # also where some pull is undefined
        return Spread(0, 1)
    excess = fourths - squares**2 / units
    freedom = 2 * squares**2 / excess if excess > 0 else math.inf
    return Spread(math.sqrt(squares), max(min(freedom, units - 1), 1))
