"""Rates in each slice and in all the other rows, with their effective sample sizes and one-sided tests."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, ratio, sums_by
from reportgen.statistics import exact_tests, retraining
from reportgen.statistics.differences import t_test
from reportgen.statistics.sampling_design import SamplingDesign, StandardError
from reportgen.tasks.task import Task
from reportgen.testset import Sample, take_rows

MIN_SLICE_ROWS = 30  # of a slice that is called weak
MIN_IN_STRATUM, MAX_STRATA = 10, 1000


def sample_index_of(name: str, samples: list[Sample]) -> int:
    """Return the index of the sample that holds a model."""
    return next(index for index, sample in enumerate(samples) if any(run.name == name for run in sample.runs))


def sum_of_others(sums: Floats) -> Floats:
    """Return, for each slice along the first axis, the sum of the others, with rounding noise set to 0."""
    rest = sums.sum(axis=0) - sums
    return np.where(np.abs(rest) > 1e-12 * np.abs(sums).sum(axis=0), rest, 0.0)


class SliceRates(Struct, frozen=True):
    """A rate inside each slice and outside it, with the effective sample size of each.

    Rows count at their effective number, as if a group's rows were all alike.
    """

    cases: Floats
    totals: Floats  # with weights
    inside: Floats  # runs by slices
    outside: Floats
    sizes: Floats
    other_sizes: Floats

    def p_of_excess(self, code: int) -> float:
        """Return the one-sided p-value that the rate is higher in this slice than in the rest."""
        return p_of_excess(self.inside[:, code], self.sizes[code], self.outside[:, code], self.other_sizes[code])


class Hits(Struct, frozen=True):
    """The rows that count towards a share, and how much of each does where that is not all."""

    rows: Codes
    parts: Floats | None = None

    @classmethod
    def of(cls, values: Mask | Floats) -> "Hits":
        """Return the rows whose value is not zero, with the values unless they are Boolean."""
        rows = np.flatnonzero(values)
        return cls(rows, None if values.dtype == np.bool_ else values[rows].astype(np.float64))

    def masses(self, design: SamplingDesign) -> Floats | None:
        """Return the weight that each of the rows adds to the rate, or None if each adds 1."""
        mass = take_rows(design.mass, self.rows)
        return mass if self.parts is None else self.parts if mass is None else self.parts * mass

    @property
    def unit(self) -> float:
        """The size of an all-or-nothing hit that would give the variance and skew of these partial ones.

        Large parts set it.
        """
        return 1.0 if self.parts is None else float(ratio((self.parts**3).sum(), (self.parts**2).sum(), 1))


def rates_by_slice(codes: Codes, size: int, runs: Sequence[Hits], design: SamplingDesign) -> SliceRates:
    """Compute each run's rate of hits inside and outside each of `size` slices. `codes` gives each row's slice."""
    totals, unit = sums_by(codes, design.mass, size), max(run.unit for run in runs)
    hits = hits_by_slice(codes, size, runs, design)
    if design.is_simple:
        cases, sizes, other_sizes = totals, totals, sum_of_others(totals)
    else:
        cases, sizes = sums_by(codes, design.count, size), design.effective_sizes(codes, size)
        other_sizes = np.where(sum_of_others(cases) > 0, design.effective_sizes_without(codes, size), 0)
    inside, outside = ratio(hits, totals), ratio(sum_of_others(hits.T).T, sum_of_others(totals))
    return SliceRates(cases, totals, inside, outside, sizes / unit, other_sizes / unit)


def hits_by_slice(codes: Codes, size: int, runs: Sequence[Hits], design: SamplingDesign) -> Floats:
    """Return the total weight of each run's hits in each slice, as runs by slices."""
    return np.array([sums_by(codes[run.rows], run.masses(design), size) for run in runs])


def p_of_excess(rates: Floats, size: float, other_rates: Floats, other_size: float) -> float:
    """Return the p-value of Fisher's one-sided test that the first rate is the higher.

    Each rate is given for every run, and the excess must also stand out from how the runs vary.
    """
    if not (size and other_size):
        return 1.0
    a, b = float(rates.mean()), float(other_rates.mean())
    error = math.sqrt(max(a * (1 - a), 0) / size + max(b * (1 - b), 0) / other_size)
    return max(exact_tests.fisher_exact_p(a, size, b, other_size), p_over_runs(a - b, error, rates - other_rates))


def p_over_runs(excess: float, error: float, *models: Floats) -> float:
    """Return the one-sided p-value of a t-test of an excess, allowing for the variance between runs.

    It is 0 where they do not vary, which leaves it to the exact test.
    """
    standard_error = retraining.with_training_variance(
        StandardError(error, math.inf), *(values.tolist() for values in models)
    )
    if not standard_error.training_variance:
        return 0.0
    return t_test(excess, standard_error).p / 2 if excess > 0 else 1.0


def class_strata(task: Task, actual: Codes) -> Codes:
    """Return each row's stratum, which is its class, numbered from 0.

    Rare classes, which say too little on their own, go with those that are like them.
    """
    sizes = np.bincount(actual)
    common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes >= MIN_IN_STRATUM), MAX_STRATA)]
    places = np.minimum(task.coarse_strata(np.arange(len(sizes))), MAX_STRATA).astype(np.int16) + len(common)
    places[common] = np.arange(len(common))
    row_strata: Codes = places[actual]
    return row_strata


class ClassMix(Struct, frozen=True):
    """The classes within each slice, for adjusting a rate for class mix (indirect standardisation).

    It gives what a slice would show if each of its classes fared as it does in the other slices.
    """

    cells: Codes  # each row's slice and class
    totals: Floats  # slices by classes
    design: SamplingDesign

    @classmethod
    def of(cls, codes: Codes, size: int, classes: Codes, design: SamplingDesign) -> "ClassMix":
        """Sum the rows' weights by slice and class."""
        width = int(classes.max()) + 1
        cells = np.multiply(codes, width, dtype=np.intp)
        cells += classes
        return cls(cells, sums_by(cells, design.mass, size * width).reshape(size, width), design)

    def expected(self, hits: Hits) -> Floats:
        """Return each slice's rate if its classes fared as they do in the other slices.

        A class that no other slice has is taken as it is.
        """
        sums = sums_by(self.cells[hits.rows], hits.masses(self.design), self.totals.size)
        sums, rest = sums.reshape(self.totals.shape), sum_of_others(self.totals)
        alike = np.where(rest > 0, self.totals * ratio(sum_of_others(sums), rest, 0), sums)
        return ratio(alike.sum(axis=1), self.totals.sum(axis=1), 0)

    @property
    def design_effect(self) -> Floats:
        """For each slice, the factor by which reweighting the others to its class mix cuts their effective size."""
        mix, rest = ratio(self.totals, self.totals.sum(axis=1, keepdims=True), 0), sum_of_others(self.totals)
        times: Floats = np.maximum(rest.sum(axis=1) * ratio(mix**2, rest, 0).sum(axis=1), 1)
        return times

    def adjust(self, rates: SliceRates, runs: Sequence[Hits]) -> SliceRates:
        """Return the rates with those outside each slice reweighted to that slice's mix of classes."""
        outside = np.array([self.expected(run) for run in runs])
        return replace(rates, outside=outside, other_sizes=rates.other_sizes / self.design_effect)
