"""A sample's true and predicted labels, reduced to the occupied cells of their contingency table."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, ratio, renumber, sums_by
from reportgen.metrics.confusion_counts import Confusion, ConfusionCounts, LeaveOneOut, TwoByTwo
from reportgen.parallel import lazy
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import Sample, take_rows

MAX_KEY = 1 << 62
MAX_DISTINCT_WEIGHTS = 1000


class Cells(Struct, frozen=True, dict=True):
    """Each distinct combination of true and predicted labels, once, with the number of rows that it stands for."""

    actual: Codes
    design: SamplingDesign
    classes: int
    positive: int

    @property
    def members(self) -> tuple[Codes, SamplingDesign]:
        """The code of each true class in each cell, and a design with one row for each such pair of cell and class."""
        return self.actual, self.design

    @cached_property
    def class_totals(self) -> Floats:
        """The weighted number of rows in each true class."""
        codes, design = self.members
        return sums_by(codes, design.mass, self.classes)

    @cached_property
    def class_rows(self) -> Floats:
        """The number of rows in each true class, ignoring weights."""
        codes, design = self.members
        return sums_by(codes, design.count, self.classes)

    @cached_property
    def class_sizes(self) -> Floats:
        """The effective sample size of each class: the number of independent, equal rows that it is worth."""
        codes, design = self.members
        return design.effective_sizes(codes, self.classes)

    @cached_property
    def smallest_class_size(self) -> float:
        """The effective size of the smallest class that occurs; if none does, that of all the rows."""
        occurring = self.class_sizes[np.nonzero(self.class_sizes)]
        return float(occurring.min()) if len(occurring) else self.design.effective_size

    @cached_property
    def ungrouped_class_sizes(self) -> Floats:
        """The effective sample size of each class, as if the rows of a group were independent."""
        codes, design = self.members
        return design.ungrouped.effective_sizes(codes, self.classes)

    @cached_property
    def class_weights(self) -> Floats:
        """The mean weight of each class's rows; for a class with none, that of all the rows."""
        return ratio(self.class_totals, self.class_rows, self.design.total / self.design.rows)

    def holds(self, codes: Codes, code: int) -> Mask:
        """Return whether each true or predicted label is, or includes, this class."""
        is_held: Mask = codes == code
        return is_held

    def with_predictions(self, predicted: Codes) -> "Predictions":
        """Return a run's predictions in these cells, given its label in each."""
        return Predictions(self, predicted)


class Predictions(Struct, frozen=True, dict=True):
    """One run's predicted label in each cell of the contingency table."""

    cells: Cells
    predicted: Codes

    @lazy
    def confusion(self) -> Confusion:
        """The weighted confusion counts of each class."""
        return self._confusion_of(self.cells.design.mass)

    @lazy
    def squared_weights(self) -> Confusion:
        """The confusion counts with each row's weight squared, from which a proportion's effective size follows."""
        design = self.cells.design
        assert design.mass is not None and design.weight is not None
        return self._confusion_of(design.mass * design.weight)

    def _confusion_of(self, mass: Floats | None) -> Confusion:
        cells, size = self.cells, max(self.cells.classes, int(self.predicted.max()) + 1)
        return Confusion.from_labels(cells.actual, self.predicted, mass, size, cells.positive)

    def leave_one_out(self) -> tuple[ConfusionCounts, Codes | slice]:
        """Return the leave-one-out counts for each kind of row, and each cell's kind.

        A kind is a pair of true and predicted label, which other runs and groups split into many cells. Under weights,
        each cell is a kind of its own.
        """
        actual, weight = self.cells.actual, self.cells.design.weight
        if weight is not None:
            return LeaveOneOut(self.confusion, actual, self.predicted, weight), slice(None)
        kind, examples = _distinct([actual, self.predicted])
        return LeaveOneOut(self.confusion, actual[examples], self.predicted[examples], 1.0), kind

    @cached_property
    def is_correct(self) -> Mask:
        """Whether the prediction in each cell is correct."""
        is_right: Mask = self.predicted == self.cells.actual
        return is_right

    @property
    def is_recalled(self) -> Mask:
        """Whether the prediction has the class, for each true class of each cell in `Cells.members`."""
        return self.is_correct

    @property
    def is_outside(self) -> Mask:
        """Whether the prediction in each cell is none of the classes."""
        return self.predicted >= self.cells.classes

    @cached_property
    def steps(self) -> Codes:
        """The signed error in each cell, for ordered classes: how far the prediction is above the truth.

        A prediction that is no class counts as the one furthest off.
        """
        actual, top = self.cells.actual.astype(np.int32), self.cells.classes - 1
        steps: Codes = np.where(self.is_outside, np.where(actual < top / 2, top, 0), self.predicted) - actual
        return steps

    def of_class(self, code: int) -> "Predictions":
        """Return the predictions in the same cells as a binary task, with this class as the positive one."""
        actual, predicted = (
            self.cells.holds(codes, code).view(np.int8) for codes in (self.cells.actual, self.predicted)
        )
        return Predictions(Cells(actual, self.cells.design, classes=2, positive=1), predicted)

    def one_vs_rest(self) -> TwoByTwo:
        """Return the binary confusion matrix of each class against the rest."""
        counts = self.confusion.classes[: self.cells.classes]
        return TwoByTwo(
            counts.tp, counts.fp, counts.fn, np.maximum(self.cells.design.total - counts.actual - counts.fp, 0)
        )

    @property
    def is_actual_positive(self) -> Mask:
        """Whether each cell's true class is the positive one."""
        is_positive: Mask = self.cells.actual == self.cells.positive
        return is_positive

    @property
    def is_predicted_positive(self) -> Mask:
        """Whether each cell's predicted class is the positive one."""
        is_called: Mask = self.predicted == self.cells.positive
        return is_called


def count_cells(
    sample: Sample, design: SamplingDesign, cells_of: Callable[[Codes, SamplingDesign], Cells]
) -> tuple[Cells, list[Predictions | None]]:
    """Return a sample's contingency table, and each run's predictions in it, or None for a run without labels."""
    labels = [run.labels for run in sample.runs]
    examples, reduced = _reduce([sample.actual, *(predicted for predicted in labels if predicted is not None)], design)
    cells = cells_of(sample.actual[examples], reduced)
    return cells, [None if predicted is None else cells.with_predictions(predicted[examples]) for predicted in labels]


def _reduce(columns: list[Codes], design: SamplingDesign) -> tuple[Codes | slice, SamplingDesign]:
    """Return one row of each cell, and the design in which it stands for them all."""
    if design.group is not None:
        columns = [*columns, design.group]
    if design.weight is not None:
        if (
            len(np.unique(design.weight[: 10 * MAX_DISTINCT_WEIGHTS])) > MAX_DISTINCT_WEIGHTS
        ):  # nearly every row is its own cell
            return slice(None), design
        columns = [*columns, np.unique(design.weight, return_inverse=True)[1]]
    cell, examples = _distinct(columns)
    size = len(examples)
    weight, group = take_rows(design.weight, examples), take_rows(design.group, examples)
    return examples, SamplingDesign(size, sums_by(cell, design.count, size), weight, group)


def _distinct(columns: list[Codes]) -> tuple[Codes, Codes]:
    """Return a code for each row's combination of values, and one row of each code."""
    codes, size = _combine(columns)
    examples = np.empty(size, np.int32)
    examples[codes] = np.arange(len(codes), dtype=np.int32)
    return codes, examples


def _combine(columns: list[Codes]) -> tuple[Codes, int]:
    """Return a consecutive code for each row's combination of values, and the number of codes."""
    keys: Codes = columns[0]
    size = int(keys.max()) + 1
    for column in columns[1:]:
        width = int(column.max()) + 1
        if size * width > MAX_KEY:
            keys, size = renumber(keys, size)
        size *= width
        keys = keys.astype(np.min_scalar_type(-size - 1))
        keys *= width
        keys += column
    return renumber(keys, size)
