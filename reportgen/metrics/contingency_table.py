"""The label side of a sample, reduced to the occupied cells of its count table."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, ratio, renumber, sums_by
from reportgen.metrics.confusion_counts import Confusion, LeaveOneOut, Tally, TwoByTwo
from reportgen.parallel import lazy
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import Sample, pick

LARGEST_KEY = 1 << 62
FEW_WEIGHTS = 1000


class Cells(Struct, frozen=True, dict=True):
    """Each distinct combination of truth and answers, once, with the number of rows it stands for."""

    actual: Codes
    design: SamplingDesign
    classes: int
    positive: int

    @property
    def members(self) -> tuple[Codes, SamplingDesign]:
        """Each class that each cell holds, and what that cell stands for."""
        return self.actual, self.design

    @cached_property
    def class_totals(self) -> Floats:
        codes, design = self.members
        return sums_by(codes, design.mass, self.classes)

    @cached_property
    def class_rows(self) -> Floats:
        codes, design = self.members
        return sums_by(codes, design.count, self.classes)

    @cached_property
    def class_sizes(self) -> Floats:
        """The number of independent, equal rows that each class is worth."""
        codes, design = self.members
        return design.effective_sizes(codes, self.classes)

    @cached_property
    def smallest_class(self) -> float:
        occurring = self.class_sizes[np.nonzero(self.class_sizes)]
        return float(occurring.min()) if len(occurring) else self.design.effective_size

    @cached_property
    def ungrouped_class_sizes(self) -> Floats:
        """As if the rows of a group were independent."""
        codes, design = self.members
        return design.ungrouped.effective_sizes(codes, self.classes)

    @cached_property
    def class_weights(self) -> Floats:
        """The mean weight of each class's rows; for a class with none, that of all the rows."""
        return ratio(self.class_totals, self.class_rows, self.design.total / self.design.rows)

    def holds(self, codes: Codes, code: int) -> Mask:
        """Whether each truth or answer is, or includes, this class."""
        is_held: Mask = codes == code
        return is_held

    def answered(self, predicted: Codes) -> "Predictions":
        return Predictions(self, predicted)


class Predictions(Struct, frozen=True, dict=True):
    """One run's label in each cell."""

    cells: Cells
    predicted: Codes

    @lazy
    def confusion(self) -> Confusion:
        return self._confusion_of(self.cells.design.mass)

    @lazy
    def squared_weights(self) -> Confusion:
        """The counts with each row's weight squared, from which a share's effective size follows."""
        design = self.cells.design
        assert design.mass is not None and design.weight is not None
        return self._confusion_of(design.mass * design.weight)

    def _confusion_of(self, mass: Floats | None) -> Confusion:
        cells, size = self.cells, max(self.cells.classes, int(self.predicted.max()) + 1)
        return Confusion.of(cells.actual, self.predicted, mass, size, cells.positive)

    def left_out(self) -> tuple[Tally, Codes | slice]:
        """The counts without each kind of row, and each cell's kind. Other runs and groups split a kind many ways."""
        actual, weight = self.cells.actual, self.cells.design.weight
        if weight is not None:
            return LeaveOneOut(self.confusion, actual, self.predicted, weight), slice(None)
        kind, examples = _distinct([actual, self.predicted])
        return LeaveOneOut(self.confusion, actual[examples], self.predicted[examples], 1.0), kind

    @cached_property
    def right(self) -> Mask:
        is_right: Mask = self.predicted == self.cells.actual
        return is_right

    @property
    def found(self) -> Mask:
        """For each of the cells' members, whether the answer has that class."""
        return self.right

    @property
    def is_outside(self) -> Mask:
        """Whether the answer is no class."""
        return self.predicted >= self.cells.classes

    @cached_property
    def steps(self) -> Codes:
        """How far above the truth the answer is, if the classes are in order. One that is no class is furthest off."""
        actual, top = self.cells.actual.astype(np.int32), self.cells.classes - 1
        steps: Codes = np.where(self.is_outside, np.where(actual < top / 2, top, 0), self.predicted) - actual
        return steps

    def of_class(self, code: int) -> "Predictions":
        """In the same cells, as a binary task with this class as the positive one."""
        actual, predicted = (self.cells.holds(own, code).view(np.int8) for own in (self.cells.actual, self.predicted))
        return Predictions(Cells(actual, self.cells.design, classes=2, positive=1), predicted)

    def one_vs_rest(self) -> TwoByTwo:
        own = self.confusion.classes[: self.cells.classes]
        return TwoByTwo(own.tp, own.fp, own.fn, np.maximum(self.cells.design.total - own.actual - own.fp, 0))

    @property
    def on_positives(self) -> Mask:
        is_positive: Mask = self.cells.actual == self.cells.positive
        return is_positive

    @property
    def called_positive(self) -> Mask:
        is_called: Mask = self.predicted == self.cells.positive
        return is_called


def count_cells(
    sample: Sample, design: SamplingDesign, cells_of: Callable[[Codes, SamplingDesign], Cells]
) -> tuple[Cells, list[Predictions | None]]:
    """The cells, and the answers of each run that has labels."""
    labels = [run.labels for run in sample.runs]
    examples, reduced = _reduce([sample.actual, *(own for own in labels if own is not None)], design)
    cells = cells_of(sample.actual[examples], reduced)
    return cells, [None if own is None else cells.answered(own[examples]) for own in labels]


def _reduce(columns: list[Codes], design: SamplingDesign) -> tuple[Codes | slice, SamplingDesign]:
    """One row of each cell, and the design in which it stands for them all."""
    if design.group is not None:
        columns = [*columns, design.group]
    if design.weight is not None:
        if len(np.unique(design.weight[: 10 * FEW_WEIGHTS])) > FEW_WEIGHTS:  # nearly every row is its own cell
            return slice(None), design
        columns = [*columns, np.unique(design.weight, return_inverse=True)[1]]
    cell, examples = _distinct(columns)
    size = len(examples)
    weight, group = pick(design.weight, examples), pick(design.group, examples)
    return examples, SamplingDesign(size, sums_by(cell, design.count, size), weight, group)


def _distinct(columns: list[Codes]) -> tuple[Codes, Codes]:
    """A code for each row's combination of values, and one row of each code."""
    codes, size = _combine(columns)
    examples = np.empty(size, np.int32)
    examples[codes] = np.arange(len(codes), dtype=np.int32)
    return codes, examples


def _combine(columns: list[Codes]) -> tuple[Codes, int]:
    keys: Codes = columns[0]
    size = int(keys.max()) + 1
    for column in columns[1:]:
        width = int(column.max()) + 1
        if size * width > LARGEST_KEY:
            keys, size = renumber(keys, size)
        size *= width
        keys = keys.astype(np.min_scalar_type(-size - 1))
        keys *= width
        keys += column
    return renumber(keys, size)
