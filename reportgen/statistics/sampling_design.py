"""How the rows were sampled (counts, weights, clusters), and the standard errors that follow from influence values."""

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
    code_group_pairs,
    dot,
    is_constant_within,
    ratio,
    renumber,
    sums_by,
)

ROUNDING_NOISE = 1e-14  # influence values smaller than this are rounding error


class StandardError(Struct, frozen=True):
    """A standard error with its degrees of freedom. It is 0 where the rows give no measure of it."""

    error: float
    dof: float
    training_variance: float = 0.0  # the part of its square that is training variance

    @property
    def sampling_error(self) -> float:
        """The standard error from sampling the test cases alone, without the training variance."""
        return math.sqrt(max(self.error**2 - self.training_variance, 0))


class SamplingDesign(Struct, frozen=True, dict=True):
    """The frequency counts, sampling weights and groups (clusters) of some stored rows."""

    size: int
    count: Floats | None = None  # identical rows that each stored row stands for
    weight: Floats | None = None  # sampling weight of each of those rows
    group: Codes | None = None  # consecutive codes

    @classmethod
    def from_columns(
        cls, size: int, count: Floats | None, weight: Floats | None, group: Codes | None
    ) -> "SamplingDesign":
        """Return the design of rows whose group codes may have gaps, with those codes made consecutive."""
        return cls(size, count, weight, None if group is None else renumber(group, int(group.max()) + 1)[0])

    @cached_property
    def mass(self) -> Floats | None:
        """What each stored row adds to a total: its count times its weight. None where there are neither."""
        if self.count is None or self.weight is None:
            return self.weight if self.count is None else self.count
        return self.count * self.weight

    @cached_property
    def rows(self) -> int:
        """The number of rows that the stored ones stand for, ignoring weights."""
        return self.size if self.count is None else round(self.count.sum())

    @cached_property
    def total(self) -> float:
        """The weighted number of rows."""
        return self.size if self.mass is None else float(self.mass.sum())

    @cached_property
    def groups(self) -> int | None:
        """The number of groups, or None if the rows are not grouped."""
        return None if self.group is None else int(self.group.max(initial=0)) + 1

    @cached_property
    def ungrouped(self) -> "SamplingDesign":
        """The same design with its rows taken as independent."""
        return self if self.group is None else replace(self, group=None)

    def for_slices(self, slices: Codes) -> "SamplingDesign":
        """Return the design for comparing these slices. Where each is one group, they are compared by their rows."""
        return self.ungrouped if self.group is not None and is_constant_within(slices, self.group) else self

    def take(self, rows: Codes) -> "SamplingDesign":
        """Return the design of some rows, which may repeat. Their groups keep their codes."""
        count, weight = (None if values is None else values[rows] for values in (self.count, self.weight))
        return SamplingDesign(len(rows), count, weight, None if self.group is None else self.group[rows])

    @cached_property
    def _group_shares(self) -> Floats:
        assert self.group is not None
        return sums_by(self.group, self.mass, 0) / self.total

    @cached_property
    def effective_size(self) -> float:
        """Kish's effective sample size: the number of independent, equal rows that all the rows are worth."""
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
        """Return the weighted number of the rows in a mask."""
        return float(np.count_nonzero(rows)) if self.mass is None else dot(rows.astype(np.float64), self.mass)

    def mean(self, values: RowValues) -> float:
        """Return the weighted mean of a value over the rows."""
        mass = self.mass
        parts = (values(rows).sum() if mass is None else dot(values(rows), mass[rows]) for rows in blocks(self.size))
        return math.fsum(parts) / self.total

    def influence_on_mean(self, values: RowValues, mean: float) -> RowValues:
        """Return each row's jackknife influence value on the weighted mean of `values`."""
        if self.weight is None:
            scale = 1 / max(self.rows - 1, 1)
            return lambda rows: (values(rows) - mean) * scale
        return self.jackknife_influence((values(slice(None)) - mean) * ratio(self.weight, self.total - self.weight))

    def weighted_influence(self, influence: Floats) -> RowValues:
        """Return influence values scaled by the rows' weights, given those for a weight of 1."""
        return (influence if self.weight is None else influence * self.weight).__getitem__

    def jackknife_influence(self, drops: Floats) -> RowValues:
        """Return jackknife influence values, by centring how far the metric drops without each row."""
        mean = drops.mean() if self.count is None else dot(drops, self.count) / self.rows
        return lambda rows: drops[rows] - mean

    def effective_sizes(self, codes: Codes, size: int) -> Floats:
        """Return Kish's effective sample size of the rows under each code."""
        totals = sums_by(codes, self.mass, size)
        if self.group is not None and self.groups:
            cells, code_of_cell = code_group_pairs(codes, size, self.group)
            return ratio(totals**2, sums_by(code_of_cell, sums_by(cells, self.mass, len(code_of_cell)) ** 2, size), 0)
        if self.weight is not None and self.mass is not None:
            return ratio(totals**2, sums_by(codes, self.mass * self.weight, size), 0)
        return totals

    def effective_sizes_without(self, codes: Codes, size: int) -> Floats:
        """Return, for each code, Kish's effective sample size of the rows under all the other codes."""
        totals = sums_by(codes, self.mass, size)
        if self.is_simple:
            return self.total - totals
        unit = self.weight if self.group is None else (self._group_shares * self.total)[self.group]
        assert unit is not None
        # With M the mass of a row or group and m its part under the code, this is the sum of (M - m)².
        crossed = sums_by(codes, unit if self.mass is None else unit * self.mass, size)
        squares = crossed.sum() - 2 * crossed + ratio(totals**2, self.effective_sizes(codes, size), 0)
        return ratio((self.total - totals) ** 2, squares, 0)

    def standard_errors(self, influences: Sequence[RowValues]) -> dict[tuple[int, int], StandardError]:
        """Return standard errors from each model's influence values, cluster-robust where the rows are grouped.

        That of a model's metric is under (i, i), and that of a paired difference under (i, j).
        """
        size, count, units, max_dof = self.size, self.count, self.rows, self.rows - 1.0
        if self.group is not None and self.groups:
            size, count, units, max_dof = self.groups, None, self.groups, self.effective_size - 1
            influences = [self._by_group(influence, self.group).__getitem__ for influence in influences]
        pairs = list(itertools.combinations_with_replacement(range(len(influences)), 2))
        moments = np.zeros((len(pairs), 2))
        for rows in blocks(size):
            block, squares = [influence(rows) for influence in influences], np.empty(rows.stop - rows.start)
            for moment, (a, b) in zip(moments, pairs, strict=True):
                np.square(block[a] if a == b else np.subtract(block[a], block[b], out=squares), out=squares)
                repeated = squares if count is None else squares * count[rows]
                moment += repeated.sum(), dot(repeated, squares)
        errors = (_from_moments(squares, fourths, units, max_dof) for squares, fourths in moments.tolist())
        return dict(zip(pairs, errors, strict=True))

    @cached_property
    def _group_scales(self) -> Floats:
        """The leverage correction (CR2) of each group.

        A large group draws the mean towards itself, which hides that much of its own influence.
        """
        return ratio(1, np.sqrt(np.maximum(1 - self._group_shares, 0)), 0)

    def _by_group(self, influence: RowValues, group: Codes) -> Floats:
        """Return each group's summed influence, corrected for its leverage."""
        values = influence(slice(None))
        return sums_by(group, values if self.count is None else values * self.count, 0) * self._group_scales


def _from_moments(squares: float, fourths: float, units: int, max_dof: float) -> StandardError:
    """Return a standard error and its degrees of freedom, from sums of the influence's second and fourth powers."""
    if units < 2 or not fourths > ROUNDING_NOISE**2 * squares:  # also where some influence value is undefined
        return StandardError(0, 1)
    excess = fourths - squares**2 / units
    dof = 2 * squares**2 / excess if excess > 0 else math.inf
    return StandardError(math.sqrt(squares), max(min(dof, max_dof), 1))
