"""How the rows were sampled, and the standard errors that follow from each row's pull on a metric."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import (
    Codes,
    Floats,
    Mask,
    RowValues,
    blocks,
    dot,
    is_constant_within,
    ratio,
    renumber,
    sums_by,
    within_groups,
)

NOISE = 1e-14  # pulls smaller than this are rounding error


class StandardError(Struct, frozen=True):
    """A standard error with its degrees of freedom. It is 0 where the rows give no measure of it."""

    error: float
    dof: float
    of_training: float = 0.0  # the part of its square that allows for training again

    @property
    def of_cases(self) -> float:
        """The standard error from which cases were tested, without the luck of training."""
        return math.sqrt(max(self.error**2 - self.of_training, 0))


class SamplingDesign(Struct, frozen=True, dict=True):
    size: int
    count: Floats | None = None  # identical rows that each stored row stands for
    weight: Floats | None = None  # sampling weight of each of those rows
    group: Codes | None = None  # consecutive codes

    @classmethod
    def of(cls, size: int, count: Floats | None, weight: Floats | None, group: Codes | None) -> "SamplingDesign":
        """From groups whose codes may have gaps."""
        return cls(size, count, weight, None if group is None else renumber(group, int(group.max()) + 1)[0])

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
        return None if self.group is None else int(self.group.max(initial=0)) + 1

    @cached_property
    def ungrouped(self) -> "SamplingDesign":
        return self if self.group is None else replace(self, group=None)

    def across(self, slices: Codes) -> "SamplingDesign":
        """Return the design for comparing these slices. Where each is one group, they are compared by their rows."""
        return self.ungrouped if self.group is not None and is_constant_within(slices, self.group) else self

    def take(self, rows: Codes) -> "SamplingDesign":
        """Of some rows, which may repeat. Their groups keep their codes."""
        count, weight = (None if own is None else own[rows] for own in (self.count, self.weight))
        return SamplingDesign(len(rows), count, weight, None if self.group is None else self.group[rows])

    @cached_property
    def _group_shares(self) -> Floats:
        assert self.group is not None
        return sums_by(self.group, self.mass, 0) / self.total

    @cached_property
    def effective_size(self) -> float:
        """The number of independent, equal rows that all the rows are worth (Kish)."""
        if self.group is not None:
            return 1 / dot(self._group_shares, self._group_shares)
        if self.weight is not None and self.mass is not None:
            return self.total**2 / dot(self.mass, self.weight)
        return self.rows

    @property
    def is_simple(self) -> bool:
        """Whether rows are independent and count alike, as the exact methods require."""
        return self.weight is None and self.group is None

    def total_of(self, rows: Mask) -> float:
        return float(np.count_nonzero(rows)) if self.mass is None else dot(rows.astype(np.float64), self.mass)

    def mean(self, values: RowValues) -> float:
        mass = self.mass
        parts = (values(rows).sum() if mass is None else dot(values(rows), mass[rows]) for rows in blocks(self.size))
        return math.fsum(parts) / self.total

    def pulls_on_mean(self, values: RowValues, mean: float) -> RowValues:
        if self.weight is None:
            scale = 1 / max(self.rows - 1, 1)
            return lambda rows: (values(rows) - mean) * scale
        return self.centred((values(slice(None)) - mean) * ratio(self.weight, self.total - self.weight))

    def weighted(self, pulls: Floats) -> RowValues:
        """From the pull that each row would have with a weight of 1."""
        return (pulls if self.weight is None else pulls * self.weight).__getitem__

    def centred(self, drops: Floats) -> RowValues:
        """Jackknife pulls, from how far the metric drops without each row."""
        mean = drops.mean() if self.count is None else dot(drops, self.count) / self.rows
        return lambda rows: drops[rows] - mean

    def effective_sizes(self, codes: Codes, size: int) -> Floats:
        """For each code, the number of independent, equal rows that its rows are worth (Kish)."""
        totals = sums_by(codes, self.mass, size)
        if self.group is not None and self.groups:
            cells, owner = within_groups(codes, size, self.group)
            return ratio(totals**2, sums_by(owner, sums_by(cells, self.mass, len(owner)) ** 2, size), 0)
        if self.weight is not None and self.mass is not None:
            return ratio(totals**2, sums_by(codes, self.mass * self.weight, size), 0)
        return totals

    def effective_sizes_without(self, codes: Codes, size: int) -> Floats:
        """For each code, what the rows of all the other codes are worth."""
        totals = sums_by(codes, self.mass, size)
        if self.is_simple:
            return self.total - totals
        unit = self.weight if self.group is None else (self._group_shares * self.total)[self.group]
        assert unit is not None
        # With M the mass of a row or group and m its part under the code, this is the sum of (M - m)².
        crossed = sums_by(codes, unit if self.mass is None else unit * self.mass, size)
        squares = crossed.sum() - 2 * crossed + ratio(totals**2, self.effective_sizes(codes, size), 0)
        return ratio((self.total - totals) ** 2, squares, 0)

    def spreads(self, pulls: Sequence[RowValues]) -> dict[tuple[int, int], StandardError]:
        """The spread of each model's metric, under (i, i), and of each difference, under (i, j)."""
        size, count, units, most_freedom = self.size, self.count, self.rows, self.rows - 1.0
        if self.group is not None and self.groups:
            size, count, units, most_freedom = self.groups, None, self.groups, self.effective_size - 1
            pulls = [self._by_group(pull, self.group).__getitem__ for pull in pulls]
        pairs = list(itertools.combinations_with_replacement(range(len(pulls)), 2))
        moments = np.zeros((len(pairs), 2))
        for rows in blocks(size):
            block = [pull(rows) for pull in pulls]
            for moment, (a, b) in zip(moments, pairs, strict=True):
                squares = np.square(block[a] if a == b else block[a] - block[b])
                repeated = squares if count is None else squares * count[rows]
                moment += repeated.sum(), dot(repeated, squares)
        found = (_spread(squares, fourths, units, most_freedom) for squares, fourths in moments.tolist())
        return dict(zip(pairs, found, strict=True))

    @cached_property
    def _group_scales(self) -> Floats:
        """A large group draws the mean towards itself, which hides that much of its own pull."""
        return ratio(1, np.sqrt(np.maximum(1 - self._group_shares, 0)), 0)

    def _by_group(self, pull: RowValues, group: Codes) -> Floats:
        values = pull(slice(None))
        return sums_by(group, values if self.count is None else values * self.count, 0) * self._group_scales


def _spread(squares: float, fourths: float, units: int, most_freedom: float) -> StandardError:
    if units < 2 or not fourths > NOISE**2 * squares:  # also where some pull is undefined
        return StandardError(0, 1)
    excess = fourths - squares**2 / units
    freedom = 2 * squares**2 / excess if excess > 0 else math.inf
    return StandardError(math.sqrt(squares), max(min(freedom, most_freedom), 1))
