"""The intermediate results that metrics share, for one run of a model on one set of rows."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, RowValues
from reportgen.metrics import formulas
from reportgen.metrics.confusion_counts import Confusion, ConfusionCounts, LeaveOneOut
from reportgen.metrics.contingency_table import Cells, Predictions
from reportgen.metrics.formulas import RankStatistic
from reportgen.parallel import lazy
from reportgen.statistics.evidence import Evidence
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import Run


class Truth(Struct, frozen=True):
    """The true labels that a sample's models share, both row by row and reduced to the cells of a contingency table."""

    actual: Codes
    design: SamplingDesign
    cells: Cells


class RunSummary(Struct, frozen=True, dict=True):
    """One run's predictions beside the truth, with the intermediate results from which its metrics are computed.

    Each part is worked out when it is first asked for. A task's subclass says what its scores mean.
    """

    run: Run
    truth: Truth
    predictions: Predictions | None

    averages_classes: ClassVar[bool] = False

    @abstractmethod
    def rank_evidence(self, measure: RankStatistic) -> Evidence | None:
        """Return the evidence for a rank statistic of the scores, such as AUC, or None where it is undefined."""

    @abstractmethod
    def pseudo_count_rows(self) -> tuple[list[int], list[int]]:
        """Return the classes in which one more row could change a comparison, and a wrong prediction for each."""

    def truth_probability(self) -> RowValues:
        """Return the probability given to each row's true class. Only a task whose metrics include log loss has it."""
        raise NotImplementedError

    def squared_errors(self) -> RowValues:
        """Return each row's squared error of probability. Only a task whose metrics include the Brier score has it."""
        raise NotImplementedError

    def of_class(self, code: int) -> "RunSummary":
        """Return the binary summary of one class. Only a task whose classes are each a binary task has it."""
        raise NotImplementedError

    def mistake_losses(self) -> RowValues | None:
        """Return each row's log loss had the model been wrong, or None unless there is only one way to be wrong."""
        return None

    @lazy
    def counts_around_threshold(self) -> tuple[Confusion, Confusion, float] | None:
        """The confusion counts at both ends of the threshold's likely range, and its width in standard errors.

        It is None unless the labels' threshold was found on the test rows.
        """
        threshold = self.run.cut_offs and self.run.cut_offs.of_labels
        truth = self.truth
        return (
            threshold.nearby_counts(self.scores, truth.actual, truth.design.mass, truth.cells.positive)
            if threshold
            else None
        )

    @lazy
    def with_pseudo_counts(self) -> LeaveOneOut | None:
        """The confusion counts with each pseudo-count row added in turn: all predicted rightly, then all wrongly."""
        truths, mistakes = self.pseudo_count_rows()
        if self.predictions is None or not truths:
            return None
        actual, predicted = np.array([truths * 2, truths + mistakes])
        return LeaveOneOut(self.confusion_to_add_to, actual, predicted, -self.truth.cells.class_weights[actual])

    def pseudo_count_keys(self) -> tuple[float, ...]:
        """Return the key that two models must share for each pseudo-count row to count; empty if all rows count."""
        return ()

    @property
    def confusion_to_add_to(self) -> Confusion:
        """The confusion counts to which pseudo-count rows are added."""
        assert self.predictions is not None
        return self.predictions.confusion

    @lazy
    def leave_one_out(self) -> tuple[ConfusionCounts, Codes | slice]:
        """The leave-one-out counts for each kind of row, and each cell's kind.

        They are kept here and not with the predictions, so that their tables are freed with the evidence.
        """
        assert self.predictions is not None
        return self.predictions.leave_one_out()

    @property
    def scores(self) -> Floats:
        """The scores of a run that is known to have them."""
        assert self.run.scores is not None
        return self.run.scores

    @lazy
    def truth_scores(self) -> Floats:
        """Each row's score for its true class, where there is a score for each class."""
        return formulas.truth_scores(self.scores, self.truth.actual)

    @lazy
    def truth_ranks(self) -> Codes:
        """The rank of each row's true class among its scores, where there is a score for each class."""
        return formulas.truth_ranks(self.scores, self.truth_scores)

    def mean(self, values: RowValues) -> Evidence:
        """Return the evidence for the weighted mean of a value over the rows."""
        design = self.truth.design
        mean = design.mean(values)
        influence = design.influence_on_mean(values, mean)
        return Evidence(mean, design, lambda: influence, design.effective_size)
