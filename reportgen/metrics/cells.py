"""The label side of a sample, reduced to the occupied cells of its count table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes, Mask, RowValues, dot, renumber, sums_by
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.tally import Confusion, LeaveOneOut
from reportgen.statistics.design import Design
from reportgen.testset import Sample, pick

LARGEST_KEY = 1 << 62
FEW_WEIGHTS = 1000


@dataclass(frozen=True)
class Cells:
    """Each distinct combination of truth and answers, once, with the number of rows it stands for."""

    actual: Codes
    answers: dict[str, Codes]
    design: Design
    classes: int
    positive: int

    @cached_property
    def confusions(self) -> dict[str, Confusion]:
        return {
            name: Confusion.of(
                self.actual, answers, self.design.mass, max(self.classes, int(answers.max()) + 1), self.positive
            )
            for name, answers in self.answers.items()
        }

    @cached_property
    def right(self) -> dict[str, Mask]:
        return {name: answers == self.actual for name, answers in self.answers.items()}

    @cached_property
    def _left_out(self) -> dict[str, LeaveOneOut]:
        weight = 1.0 if self.design.weight is None else self.design.weight
        return {
            name: LeaveOneOut(self.confusions[name], self.actual, answers, weight)
            for name, answers in self.answers.items()
        }

    def value(self, metric: Metric, name: str) -> float:
        return float(metric.of(self.confusions[name]))

    def pulls(self, metric: Metric, name: str) -> RowValues:
        return self.design.centred(self.value(metric, name) - metric.of(self._left_out[name]))

    def only_right(self, name: str, other: str, among: str = "all") -> float:
        """The cases that one model gets right and the other does not."""
        rows = self.right[name] & ~self.right[other]
        if among != "all":
            rows &= (self.actual == self.positive) == (among == "positives")
        return float(rows.sum()) if self.design.mass is None else dot(rows.astype(np.float64), self.design.mass)


def count_cells(sample: Sample, design: Design, classes: int, positive: int) -> Cells:
    answers = {model.name: model.labels for model in sample.models if model.labels is not None}
    columns = [sample.actual, *answers.values()] + ([] if design.group is None else [design.group])
    if design.weight is not None:
        if len(np.unique(design.weight[: 10 * FEW_WEIGHTS])) > FEW_WEIGHTS:  # nearly every row is its own cell
            return Cells(sample.actual, answers, design, classes, positive)
        columns.append(np.unique(design.weight, return_inverse=True)[1])
    cell, size = _combine(columns)
    example = np.empty(size, np.int32)
    example[cell] = np.arange(design.size, dtype=np.int32)
    reduced = Design(size, sums_by(cell, design.count, size), pick(design.weight, example), pick(design.group, example))
    answers = {name: labels[example] for name, labels in answers.items()}
    return Cells(sample.actual[example], answers, reduced, classes, positive)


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
