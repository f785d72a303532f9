"""The kinds of measure that a catalogue entry can hold. Each turns a summary into evidence."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reportgen.arrays import Floats, Mask, RowValues, ratio
from reportgen.statistics.evidence import Evidence, Exact, Proportion, Undefined

if TYPE_CHECKING:  # showing a saved report needs the catalogue, and none of these
    from reportgen.metrics.cells import Answers
    from reportgen.metrics.ranking import Ranking
    from reportgen.metrics.summary import Summary
    from reportgen.metrics.tally import Tally

Measure = Callable[["Summary"], Evidence | Undefined]

ONE_CLASS = "the test set holds only one class"
NO_LABELS = "the model has raw scores and no threshold, so it predicts no label"
NO_PROBABILITIES = "the scores are not probabilities"


class OfLabels(ABC):
    """A formula of per-class counts. The jackknife gives its pulls."""

    undefined: str

    @abstractmethod
    def of(self, tally: "Tally") -> Floats:
        """NaN where it is undefined."""

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        answers = summary.answers
        if answers is None:
            return Undefined(NO_LABELS)
        value, design = float(self.of(answers.confusion)), answers.cells.design
        if math.isnan(value):
            return Undefined(self.undefined)
        left_out = summary.left_out
        return Evidence(value, design, lambda: design.centred(value - self.of(left_out)), *self._basis(answers))

    def _basis(self, answers: "Answers") -> tuple[float, Exact | None]:
        """The cases that the value rests on, and the exact method that applies to it."""
        return answers.cells.smallest_class, None


@dataclass(frozen=True)
class Formula(OfLabels):
    compute: Callable[["Tally"], Floats]
    undefined: str = ONE_CLASS

    def of(self, tally: "Tally") -> Floats:
        return self.compute(tally)


@dataclass(frozen=True)
class Share(OfLabels):
    """A plain proportion of the cases."""

    part_and_whole: Callable[["Tally"], tuple[Any, Any]]
    undefined: str = ONE_CLASS
    part: Callable[["Answers"], Mask] | None = None  # its cells, where the whole is the same for every model

    def of(self, tally: "Tally") -> Floats:
        return ratio(*self.part_and_whole(tally))

    def _basis(self, answers: "Answers") -> tuple[float, Exact | None]:
        whole, design = float(self.part_and_whole(answers.confusion)[1]), answers.cells.design
        if design.is_simple:
            return whole, Proportion(whole, design, self.part(answers) if self.part else None)
        return min(answers.cells.smallest_class, whole / design.total * design.rows), None


@dataclass(frozen=True)
class OfRanking:
    """A measure of how one score column orders the rows. Among many classes, its mean over them."""

    value: Callable[["Ranking"], float]
    pulls: Callable[["Ranking"], RowValues]
    drops: Callable[["Ranking"], Floats]  # how far it falls without each row, for the mean over classes
    undefined: str = ONE_CLASS
    exact: Exact | None = None  # for one column of independent, equal rows
    rests_on_positives: bool = False  # and not on the smallest class

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        if summary.model.scores is None:
            return Undefined(summary.model.no_scores_reason)
        return summary.ranked(self) or Undefined(self.undefined)


@dataclass(frozen=True)
class RowMean:
    """The mean of a value that each row's scores give."""

    values: Callable[["Summary"], RowValues]
    needs_probabilities: bool = True

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        if summary.model.scores is None:
            return Undefined(summary.model.no_scores_reason)
        if self.needs_probabilities and not summary.model.is_probability:
            return Undefined(NO_PROBABILITIES)
        return summary.mean(self.values(summary))
