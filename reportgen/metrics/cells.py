"""The label side of a sample, reduced to the occupied cells of its count table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes, Floats, Mask, renumber, sums_by
from reportgen.metrics.tally import Confusion, LeaveOneOut
from reportgen.parallel import lazy
from reportgen.statistics.design import Design
from reportgen.testset import Sample, pick

LARGEST_KEY = 1 << 62
FEW_WEIGHTS = 1000


@dataclass(frozen=True)
class Cells:
    """Each distinct combination of truth and answers, once, with the number of rows it stands for."""

    actual: Codes
    design: Design
    classes: int
    positive: int

    @cached_property
    def class_sizes(self) -> Floats:
        """The number of independent, equal rows that each class is worth."""
        return self.design.effective_sizes(self.actual, self.classes)

    @cached_property
    def smallest_class(self) -> float:
        return float(self.class_sizes[np.nonzero(self.class_sizes)].min())


@dataclass(frozen=True)
class Answers:
    """One model's label in each cell."""

    cells: Cells
    predicted: Codes

    @lazy
    def confusion(self) -> Confusion:
        cells, size = self.cells, max(self.cells.classes, int(self.predicted.max()) + 1)
        return Confusion.of(cells.actual, self.predicted, cells.design.mass, size, cells.positive)

    def left_out(self) -> LeaveOneOut:
        weight = self.cells.design.weight
        return LeaveOneOut(self.confusion, self.cells.actual, self.predicted, 1.0 if weight is None else weight)

    @cached_property
    def right(self) -> Mask:
        is_right: Mask = self.predicted == self.cells.actual
        return is_right

    @property
    def on_positives(self) -> Mask:
        is_positive: Mask = self.cells.actual == self.cells.positive
        return is_positive

    def only_right(self, other: "Answers") -> float:
        """The cases that this model gets right and the other does not."""
        return self.cells.design.total_of(self.right & ~other.right)


def count_cells(sample: Sample, design: Design, classes: int, positive: int) -> tuple[Cells, dict[str, Answers]]:
    """The cells, and the answers of each model that has labels."""
    labels = {model.name: model.labels for model in sample.runs if model.labels is not None}
    examples, reduced = _reduce([sample.actual, *labels.values()], design)
    cells = Cells(sample.actual[examples], reduced, classes, positive)
    return cells, {name: Answers(cells, own[examples]) for name, own in labels.items()}


def _reduce(columns: list[Codes], design: Design) -> tuple[Codes | slice, Design]:
    """One row of each cell, and the design in which it stands for them all."""
    if design.group is not None:
        columns = [*columns, design.group]
    if design.weight is not None:
        if len(np.unique(design.weight[: 10 * FEW_WEIGHTS])) > FEW_WEIGHTS:  # nearly every row is its own cell
            return slice(None), design
        columns = [*columns, np.unique(design.weight, return_inverse=True)[1]]
    cell, size = _combine(columns)
    examples = np.empty(size, np.int32)
    examples[cell] = np.arange(design.size, dtype=np.int32)
    weight, group = pick(design.weight, examples), pick(design.group, examples)
    return examples, Design(size, sums_by(cell, design.count, size), weight, group)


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
