"""Per-class counts, in three forms that every label metric's formula accepts alike."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, sums_by


class Counts(Struct, frozen=True):
    """True positives, false positives and false negatives, of one class or an array of them."""

    tp: Any
    fp: Any
    fn: Any

    @property
    def actual(self) -> Any:
        return self.tp + self.fn

    @property
    def predicted(self) -> Any:
        return self.tp + self.fp

    def __getitem__(self, index: Any) -> "Counts":
        return Counts(self.tp[index], self.fp[index], self.fn[index])


Term = Callable[[Counts], Any]


class Tally(Protocol):
    @property
    def pos(self) -> Counts: ...

    @property
    def neg(self) -> Counts: ...

    def of_class(self, code: int) -> Counts: ...

    def total(self, term: Term) -> Any:
        """The sum of a term over the classes."""


class Confusion(Struct, frozen=True):
    """One model's counts for each class. Answers outside the classes count as classes that never occur."""

    classes: Counts
    positive: int = 1

    @classmethod
    def of(cls, actual: Codes, predicted: Codes, mass: Floats | None, size: int, positive: int) -> "Confusion":
        mass = np.ones(len(actual)) if mass is None else mass
        right = mass * (actual == predicted)
        wrong = mass - right
        tp, fp, fn = sums_by(actual, right, size), sums_by(predicted, wrong, size), sums_by(actual, wrong, size)
        return cls(Counts(tp, fp, fn), positive)

    @property
    def pos(self) -> Counts:
        return self.classes[self.positive]

    @property
    def neg(self) -> Counts:
        return self.classes[1 - self.positive]

    def of_class(self, code: int) -> Counts:
        return self.classes[code]

    def total(self, term: Term) -> Any:
        return np.sum(term(self.classes), dtype=np.float64)


class TwoByTwo(Struct, frozen=True):
    """Many binary matrices at once: one for each class, or one for each threshold."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def pos(self) -> Counts:
        return Counts(self.tp, self.fp, self.fn)

    @property
    def neg(self) -> Counts:
        return Counts(self.tn, self.fn, self.fp)

    def of_class(self, code: int) -> Counts:
        return self.pos if code else self.neg

    def total(self, term: Term) -> Any:
        return np.add(term(self.pos), term(self.neg), dtype=np.float64)


class LeaveOneOut(Struct, frozen=True, dict=True):
    """The counts without each row in turn. A row touches two classes at most, so a sum needs only two repairs."""

    whole: Confusion
    actual: Codes
    predicted: Codes
    weight: Floats | float

    def _without_rows(self, code: Codes | int) -> Counts:
        is_actual, is_predicted, own = self.actual == code, self.predicted == code, self.whole.classes[code]
        return Counts(
            own.tp - self.weight * (is_actual & is_predicted),
            own.fp - self.weight * (is_predicted & ~is_actual),
            own.fn - self.weight * (is_actual & ~is_predicted),
        )

    @cached_property
    def pos(self) -> Counts:
        return self._without_rows(self.whole.positive)

    @cached_property
    def neg(self) -> Counts:
        return self._without_rows(1 - self.whole.positive)

    def of_class(self, code: int) -> Counts:
        return self._without_rows(code)

    @cached_property
    def _touched(self) -> tuple[Counts, Counts]:
        return self._without_rows(self.actual), self._without_rows(self.predicted)

    def total(self, term: Term) -> Any:
        before = np.asarray(term(self.whole.classes), np.float64)
        of_actual, of_predicted = self._touched
        second_repair = (term(of_predicted) - before[self.predicted]) * (self.actual != self.predicted)
        return before.sum() + (term(of_actual) - before[self.actual]) + second_repair
