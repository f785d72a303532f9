"""What metrics may ask about one model on one set of rows."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, RowValues
from reportgen.metrics import formulas
from reportgen.metrics.confusion_counts import Confusion, LeaveOneOut, Tally
from reportgen.metrics.contingency_table import Cells, Predictions
from reportgen.metrics.formulas import RankStatistic
from reportgen.parallel import lazy
from reportgen.statistics.evidence import Evidence
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import Run


class Truth(Struct, frozen=True):
    """The rows that a sample's models share, one by one and reduced to cells."""

    actual: Codes
    design: SamplingDesign
    cells: Cells


class Summary(Struct, frozen=True, dict=True):
    """Each part is worked out when it is first asked for. A task's subclass says what its scores mean."""

    model: Run
    truth: Truth
    answers: Predictions | None

    averages_classes: ClassVar[bool] = False

    @abstractmethod
    def ranked(self, measure: RankStatistic) -> Evidence | None:
        """A measure of how the scores order the rows; None where it is undefined."""

    @abstractmethod
    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        """The classes in which one more row could change a comparison, and a wrong answer for each."""

    def truth_probability(self) -> RowValues:
        """Only of a task whose metrics include log loss, as the next is of one with the Brier score."""
        raise NotImplementedError

    def squared_errors(self) -> RowValues:
        raise NotImplementedError

    def of_class(self, code: int) -> "Summary":
        """Only of a task in which each class is a binary task of its own."""
        raise NotImplementedError

    def mistake_losses(self) -> RowValues | None:
        """Each row's log loss had the model been wrong, where there is only one way to be wrong."""
        return None

    @lazy
    def nearby_counts(self) -> tuple[Confusion, Confusion, float] | None:
        """Where the labels' cut-off was found on the test rows: the counts at either end of its likely range, and how
        many standard errors apart those are."""
        place = self.model.cut_offs and self.model.cut_offs.of_labels
        truth = self.truth
        return (
            place.nearby_counts(self.scores, truth.actual, truth.design.mass, truth.cells.positive) if place else None
        )

    @lazy
    def added_rows(self) -> LeaveOneOut | None:
        """The counts with each unseen row in turn: all of them answered rightly, and then all wrongly."""
        truths, mistakes = self.unseen_mistakes()
        if self.answers is None or not truths:
            return None
        actual, predicted = np.array([truths * 2, truths + mistakes])
        return LeaveOneOut(self.confusion_to_add_to, actual, predicted, -self.truth.cells.class_weights[actual])

    def marks_of_added_rows(self) -> tuple[float, ...]:
        """See `Unseen.marks`."""
        return ()

    @property
    def confusion_to_add_to(self) -> Confusion:
        assert self.answers is not None
        return self.answers.confusion

    @lazy
    def left_out(self) -> tuple[Tally, Codes | slice]:
        """Kept here and not with the answers, so that its tables are freed with the evidence."""
        assert self.answers is not None
        return self.answers.left_out()

    @property
    def scores(self) -> Floats:
        assert self.model.scores is not None
        return self.model.scores

    @lazy
    def truth_scores(self) -> Floats:
        """Of a score for each class: the one for the row's own class."""
        return formulas.truth_scores(self.scores, self.truth.actual)

    @lazy
    def truth_places(self) -> Codes:
        """Of a score for each class: where the row's own class comes."""
        return formulas.truth_places(self.scores, self.truth_scores)

    def mean(self, values: RowValues) -> Evidence:
        design = self.truth.design
        mean = design.mean(values)
        pulls = design.pulls_on_mean(values, mean)
        return Evidence(mean, design, lambda: pulls, design.effective_size)
