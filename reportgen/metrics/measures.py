"""The kinds of measure that a catalogue entry can hold. Each turns one run's summary into a value and its evidence."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask, RowValues, ratio
from reportgen.metrics.formulas import RankStatistic
from reportgen.statistics.evidence import Evidence, Proportion, PseudoCounts, Undefined

if TYPE_CHECKING:  # showing a saved report needs the catalogue, and none of these
    from reportgen.metrics.confusion_counts import ConfusionCounts, LeaveOneOut
    from reportgen.metrics.contingency_table import Predictions
    from reportgen.metrics.summary import RunSummary

Measure = Callable[["RunSummary"], Evidence | Undefined]

UNSEEN_CASES = 3  # the rule of three: a test set holds none of this many expected cases once in twenty times
ONE_CLASS = "the test set holds only one class"
NO_LABELS = "the model has raw scores and no threshold, so it predicts no label"
NO_PROBABILITIES = "the scores are not probabilities"


class LabelMeasure:
    """The base of measures of a model's predicted labels, whatever its scores."""

    __slots__ = ()  # so that it mixes with a Struct
    undefined: str

    @abstractmethod
    def value(self, predictions: "Predictions") -> float:
        """Return the metric's value for one run's predictions, or NaN where it is undefined."""

    @abstractmethod
    def __call__(self, summary: "RunSummary") -> Evidence | Undefined: ...


class CountMeasure(LabelMeasure):
    """The base of measures that are a function of per-class confusion counts, with jackknife influence values."""

    __slots__ = ()

    @abstractmethod
    def from_counts(self, confusion: "ConfusionCounts") -> Floats:
        """Return the metric's value for each confusion matrix, or NaN where it is undefined."""

    def value(self, predictions: "Predictions") -> float:
        return float(self.from_counts(predictions.confusion))

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        predictions = summary.predictions
        if predictions is None:
            return Undefined(NO_LABELS)
        value, design = self.value(predictions), predictions.cells.design
        if math.isnan(value):
            return Undefined(self.undefined)
        (left_out, kind), added = summary.leave_one_out, summary.with_pseudo_counts
        match_keys = summary.pseudo_count_keys()

        def pseudo_counts() -> PseudoCounts:
            assert added
            right, wrong = (self.from_counts(added) - value).reshape(2, -1).tolist()
            return PseudoCounts(tuple(right), tuple(wrong), match_keys)

        def influence() -> RowValues:
            return design.jackknife_influence((value - self.from_counts(left_out))[kind])

        evidence = Evidence(
            value,
            design,
            influence,
            predictions.cells.smallest_class_size,
            pseudo_counts=pseudo_counts if added else None,
        )
        if added and summary.averages_classes:
            evidence = replace(evidence, min_interval=_with_unseen_cases(value, pseudo_counts(), added))
        evidence = self._refined(evidence, predictions)
        if nearby := summary.counts_around_threshold:
            shallow, deep, errors = nearby
            known = [
                candidate
                for candidate in (float(self.from_counts(shallow)), value, float(self.from_counts(deep)))
                if not math.isnan(candidate)
            ]
            if threshold_error := (max(known) - min(known)) / errors:
                return replace(evidence, exact=None, threshold_error=threshold_error)
        return evidence

    def _refined(self, evidence: Evidence, predictions: "Predictions") -> Evidence:
        """Return the evidence with whatever more this kind of measure knows of the cases that it rests on."""
        return evidence


def _with_unseen_cases(value: float, pseudo_counts: PseudoCounts, added: "LeaveOneOut") -> tuple[float, float]:
    """Return the narrowest interval that allows for unseen cases of the rare classes.

    A rare class that is always found, or never, has no influence, and would look certain.
    """
    counts = added.whole.classes[added.actual[: len(pseudo_counts.if_favoured)]]
    moves = [
        *np.array(pseudo_counts.if_favoured)[counts.tp == 0],
        *np.array(pseudo_counts.if_rival_favoured)[counts.fn == 0],
    ]
    down, up = (math.hypot(*(move for move in moves if move * side > 0)) for side in (-1, 1))
    return value - UNSEEN_CASES * down, value + UNSEEN_CASES * up


class CountFormula(Struct, CountMeasure, frozen=True):
    """A measure that is any function of the confusion counts, such as F1 or MCC."""

    compute: Callable[["ConfusionCounts"], Floats]
    undefined: str = ONE_CLASS

    def from_counts(self, confusion: "ConfusionCounts") -> Floats:
        return self.compute(confusion)


class CountRatio(Struct, CountMeasure, frozen=True):
    """A measure that is one confusion count over another, and so a binomial proportion, such as accuracy or recall."""

    part_and_whole: Callable[["ConfusionCounts"], tuple[Any, Any]]
    undefined: str = ONE_CLASS
    part: Callable[["Predictions"], Mask] | None = None  # its cells, where the whole is the same for every model

    def from_counts(self, confusion: "ConfusionCounts") -> Floats:
        return ratio(*self.part_and_whole(confusion))

    def _refined(self, evidence: Evidence, predictions: "Predictions") -> Evidence:
        whole, design = float(self.part_and_whole(predictions.confusion)[1]), predictions.cells.design
        if design.is_simple:
            exact = Proportion(whole, design, self.part(predictions) if self.part else None)
            return replace(evidence, cases=whole, exact=exact, min_interval=None)
        is_of_all = math.isclose(whole, design.total)
        cases = design.effective_size if is_of_all else min(evidence.cases, whole / design.total * design.rows)
        if design.weight is None:
            return replace(evidence, cases=cases)
        squares = float(self.part_and_whole(predictions.squared_weights)[1])
        return replace(evidence, cases=cases, max_cases=whole**2 / squares)


class OneLabelMeasure(Struct, LabelMeasure, frozen=True):
    """A binary measure applied to one label of a multi-label task, where each is a binary task on the same rows."""

    code: int
    binary: LabelMeasure

    def value(self, predictions: "Predictions") -> float:
        return self.binary.value(predictions.of_class(self.code))

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        return self.binary(summary.of_class(self.code))


class RankingMeasure(RankStatistic, frozen=True):
    """A measure of how one score column orders the rows. Among many classes, its mean over them."""

    undefined: str = ONE_CLASS

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        if summary.run.scores is None:
            return Undefined(summary.run.no_scores_reason)
        return summary.rank_evidence(self) or Undefined(self.undefined)


class RowMean(Struct, frozen=True):
    """A measure that is the mean of a loss which each row's probabilities give, such as log loss or the Brier score."""

    values: Callable[["RunSummary"], RowValues]
    mistake_losses: Callable[["RunSummary"], RowValues | None] = lambda _: (
        None
    )  # where one mistake can outweigh many rows

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        if summary.run.scores is None:
            return Undefined(summary.run.no_scores_reason)
        if not summary.run.is_probability:
            return Undefined(NO_PROBABILITIES)
        evidence, design = summary.mean(self.values(summary)), summary.truth.design
        if (of_a_mistake := self.mistake_losses(summary)) is None:
            return evidence

        # Rows that the model gets wrong may be too few to occur. A difference gets one of each class, which both do.
        move = design.mean(of_a_mistake) / (design.rows + 1)
        min_interval = evidence.value, evidence.value + UNSEEN_CASES * move
        return replace(
            evidence, pseudo_counts=lambda: PseudoCounts((move, move), (move, move)), min_interval=min_interval
        )


class RowShare(Struct, frozen=True):
    """A measure that is the share of the rows whose scores meet a condition, such as top-k accuracy."""

    rows: Callable[["RunSummary"], Mask]

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        if summary.run.scores is None:
            return Undefined(summary.run.no_scores_reason)
        part, design = self.rows(summary), summary.truth.design
        evidence = summary.mean(lambda rows: part[rows].astype(np.float64))
        evidence = replace(evidence, value=min(evidence.value, 1.0))  # weights need not add up exactly
        if design.is_simple:
            return replace(evidence, exact=Proportion(design.total, design, part))
        return evidence if design.weight is None else replace(evidence, max_cases=design.ungrouped.effective_size)
