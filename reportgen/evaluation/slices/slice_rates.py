"""A share of the rows in each slice and in all the others, with the number of independent rows that each is worth."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, ratio, sums_by
from reportgen.statistics import intervals, retraining
from reportgen.statistics.differences import t_test
from reportgen.statistics.sampling_design import SamplingDesign, StandardError
from reportgen.tasks.task import Task
from reportgen.testset import Sample, pick

MIN_ROWS = 30  # of a slice that is called weak
MIN_IN_STRATUM, MAX_STRATA = 10, 1000


def place_of(name: str, samples: list[Sample]) -> int:
    """The sample that holds a model."""
    return next(place for place, own in enumerate(samples) if any(run.name == name for run in own.runs))


def rest_of(sums: Floats) -> Floats:
    """For each slice along the first axis, the sum of the others, in which rounding leaves no crumbs."""
    rest = sums.sum(axis=0) - sums
    return np.where(np.abs(rest) > 1e-12 * np.abs(sums).sum(axis=0), rest, 0.0)


class Contrast(Struct, frozen=True):
    """Rows count at their effective number, as if a group's rows were all alike."""

    cases: Floats
    totals: Floats  # with weights
    inside: Floats  # runs by slices
    outside: Floats
    sizes: Floats
    other_sizes: Floats

    def p_of_excess(self, code: int) -> float:
        """That the share is higher in this slice than in the rest."""
        return p_of_excess(self.inside[:, code], self.sizes[code], self.outside[:, code], self.other_sizes[code])


class Hits(Struct, frozen=True):
    """The rows that count towards a share, and how much of each does where that is not all."""

    rows: Codes
    parts: Floats | None = None

    @classmethod
    def of(cls, values: Mask | Floats) -> "Hits":
        rows = np.flatnonzero(values)
        return cls(rows, None if values.dtype == np.bool_ else values[rows].astype(np.float64))

    def masses(self, design: SamplingDesign) -> Floats | None:
        mass = pick(design.mass, self.rows)
        return mass if self.parts is None else self.parts if mass is None else self.parts * mass

    @property
    def unit(self) -> float:
        """Parts this large, each there or not, would vary as much as these and be as lopsided. Large ones set it."""
        return 1.0 if self.parts is None else float(ratio((self.parts**3).sum(), (self.parts**2).sum(), 1))


def contrast(codes: Codes, size: int, runs: Sequence[Hits], design: SamplingDesign) -> Contrast:
    totals, unit = sums_by(codes, design.mass, size), max(run.unit for run in runs)
    hits = sums_in(codes, size, runs, design)
    if design.is_simple:
        cases, sizes, other_sizes = totals, totals, rest_of(totals)
    else:
        cases, sizes = sums_by(codes, design.count, size), design.effective_sizes(codes, size)
        other_sizes = np.where(rest_of(cases) > 0, design.effective_sizes_without(codes, size), 0)
    inside, outside = ratio(hits, totals), ratio(rest_of(hits.T).T, rest_of(totals))
    return Contrast(cases, totals, inside, outside, sizes / unit, other_sizes / unit)


def sums_in(codes: Codes, size: int, runs: Sequence[Hits], design: SamplingDesign) -> Floats:
    """Runs by slices: the weight of each run's rows."""
    return np.array([sums_by(codes[run.rows], run.masses(design), size) for run in runs])


def p_of_excess(own: Floats, size: float, other: Floats, other_size: float) -> float:
    """Fisher's one-sided test of two shares, each given for every run."""
    if not (size and other_size):
        return 1.0
    a, b = float(own.mean()), float(other.mean())
    error = math.sqrt(max(a * (1 - a), 0) / size + max(b * (1 - b), 0) / other_size)
    return max(intervals.exceeds(a, size, b, other_size), p_over_runs(a - b, error, own - other))


def p_over_runs(excess: float, error: float, *models: Floats) -> float:
    """One-sided, allowing for how the runs vary. It is 0 where they do not, which leaves it to the exact test."""
    spread = retraining.over_runs(StandardError(error, math.inf), *(own.tolist() for own in models))
    if not spread.of_training:
        return 0.0
    return t_test(excess, spread).p / 2 if excess > 0 else 1.0


def strata(task: Task, actual: Codes) -> Codes:
    """Each row's class, from 0 up. Rare ones, which say too little on their own, go with those that are like them."""
    sizes = np.bincount(actual)
    common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes >= MIN_IN_STRATUM), MAX_STRATA)]
    places = np.minimum(task.rough_kinds(np.arange(len(sizes))), MAX_STRATA).astype(np.int16) + len(common)
    places[common] = np.arange(len(common))
    own: Codes = places[actual]
    return own


class ClassMix(Struct, frozen=True):
    """What a slice would show if each of its classes fared as it does in the other slices."""

    cells: Codes  # each row's slice and class
    totals: Floats  # slices by classes
    design: SamplingDesign

    @classmethod
    def of(cls, codes: Codes, size: int, classes: Codes, design: SamplingDesign) -> "ClassMix":
        width = int(classes.max()) + 1
        cells = np.multiply(codes, width, dtype=np.intp)
        cells += classes
        return cls(cells, sums_by(cells, design.mass, size * width).reshape(size, width), design)

    def expected(self, hits: Hits) -> Floats:
        """Their share. A class that no other slice has is taken as it is."""
        sums = sums_by(self.cells[hits.rows], hits.masses(self.design), self.totals.size)
        sums, rest = sums.reshape(self.totals.shape), rest_of(self.totals)
        alike = np.where(rest > 0, self.totals * ratio(rest_of(sums), rest, 0), sums)
        return ratio(alike.sum(axis=1), self.totals.sum(axis=1), 0)

    @property
    def dilution(self) -> Floats:
        """How many times less the other slices say of that mix than of their own."""
        mix, rest = ratio(self.totals, self.totals.sum(axis=1, keepdims=True), 0), rest_of(self.totals)
        times: Floats = np.maximum(rest.sum(axis=1) * ratio(mix**2, rest, 0).sum(axis=1), 1)
        return times

    def in_place_of_the_rest(self, found: Contrast, runs: Sequence[Hits]) -> Contrast:
        outside = np.array([self.expected(run) for run in runs])
        return replace(found, outside=outside, other_sizes=found.other_sizes / self.dilution)
