"""Per-class confusion counts, in three forms that every label metric's formula accepts alike."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, sums_by


class ClassCounts(Struct, frozen=True):
    """True positives, false positives and false negatives, of one class or an array of them."""

    tp: Any
    fp: Any
    fn: Any

    @property
    def actual(self) -> Any:
        """The support: the number of cases that truly are of the class."""
        return self.tp + self.fn

    @property
    def predicted(self) -> Any:
        """The number of cases that are predicted to be of the class."""
        return self.tp + self.fp

    def __getitem__(self, index: Any) -> "ClassCounts":
        return ClassCounts(self.tp[index], self.fp[index], self.fn[index])


Term = Callable[[ClassCounts], Any]


class ConfusionCounts(Protocol):
    """The per-class counts of one confusion matrix or of many, as a metric's formula reads them."""

    @property
    def pos(self) -> ClassCounts:
        """The counts of the positive class."""

    @property
    def neg(self) -> ClassCounts:
        """The counts of the negative class, whose `tp` are the true negatives."""

    def of_class(self, code: int) -> ClassCounts:
        """Return the counts of one class against the rest."""

    def total(self, term: Term) -> Any:
        """Return the sum of a term over the classes."""


class Confusion(Struct, frozen=True):
    """One model's confusion counts for each class. A prediction outside them counts as a class that never occurs."""

    classes: ClassCounts
    positive: int = 1

    @classmethod
    def from_labels(cls, actual: Codes, predicted: Codes, mass: Floats | None, size: int, positive: int) -> "Confusion":
        """Count true against predicted labels among `size` classes, with each row counting for its mass."""
        mass = np.ones(len(actual)) if mass is None else mass
        right = mass * (actual == predicted)
        wrong = mass - right
        tp, fp, fn = sums_by(actual, right, size), sums_by(predicted, wrong, size), sums_by(actual, wrong, size)
        return cls(ClassCounts(tp, fp, fn), positive)

    @property
    def pos(self) -> ClassCounts:
        """The counts of the positive class."""
        return self.classes[self.positive]

    @property
    def neg(self) -> ClassCounts:
        """The counts of the negative class."""
        return self.classes[1 - self.positive]

    def of_class(self, code: int) -> ClassCounts:
        """Return the counts of one class against the rest."""
        return self.classes[code]

    def total(self, term: Term) -> Any:
        """Return the sum of a term over the classes."""
        return np.sum(term(self.classes), dtype=np.float64)


class TwoByTwo(Struct, frozen=True):
    """Many binary confusion matrices at once: one for each class, or one for each threshold."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def pos(self) -> ClassCounts:
        """The positive class's counts in each matrix."""
        return ClassCounts(self.tp, self.fp, self.fn)

    @property
    def neg(self) -> ClassCounts:
        """The negative class's counts in each matrix."""
        return ClassCounts(self.tn, self.fn, self.fp)

    def of_class(self, code: int) -> ClassCounts:
        """Return the negative class's counts for code 0, and otherwise the positive class's."""
        return self.pos if code else self.neg

    def total(self, term: Term) -> Any:
        """Return, for each matrix, the sum of a term over its two classes."""
        return np.add(term(self.pos), term(self.neg), dtype=np.float64)


class LeaveOneOut(Struct, frozen=True, dict=True):
    """The confusion counts without each row in turn, for the jackknife. A negative weight adds the row instead.

    A row touches two classes at most, so a sum over the classes needs only two corrections.
    """

    whole: Confusion
    actual: Codes
    predicted: Codes
    weight: Floats | float

    def _without_rows(self, code: Codes | int) -> ClassCounts:
        is_actual, is_predicted, counts = self.actual == code, self.predicted == code, self.whole.classes[code]
        return ClassCounts(
            counts.tp - self.weight * (is_actual & is_predicted),
            counts.fp - self.weight * (is_predicted & ~is_actual),
            counts.fn - self.weight * (is_actual & ~is_predicted),
        )

    @cached_property
    def pos(self) -> ClassCounts:
        """The positive class's counts without each row."""
        return self._without_rows(self.whole.positive)

    @cached_property
    def neg(self) -> ClassCounts:
        """The negative class's counts without each row."""
        return self._without_rows(1 - self.whole.positive)

    def of_class(self, code: int) -> ClassCounts:
        """Return one class's counts without each row."""
        return self._without_rows(code)

    @cached_property
    def _touched(self) -> tuple[ClassCounts, ClassCounts]:
        """The counts of each row's true class and of its predicted class, without that row."""
        return self._without_rows(self.actual), self._without_rows(self.predicted)

    def total(self, term: Term) -> Any:
        """Return the sum of a term over the classes, without each row."""
        before = np.asarray(term(self.whole.classes), np.float64)
        of_actual, of_predicted = self._touched
        second_correction = (term(of_predicted) - before[self.predicted]) * (self.actual != self.predicted)
        return before.sum() + (term(of_actual) - before[self.actual]) + second_correction
