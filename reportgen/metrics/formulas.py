"""The formulas of the metrics. An undefined value is NaN.

First come the functions of confusion counts, then the values for each row that log loss, the Brier score and top-k
accuracy average, and last the form of a rank statistic such as AUC.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, RowValues, blocks, ratio
from reportgen.statistics.evidence import ExactMethod

if TYPE_CHECKING:
    from reportgen.metrics.confusion_counts import ClassCounts, ConfusionCounts, Term
    from reportgen.metrics.ranking import Ranking


MIN_PROBABILITY = float(np.finfo(np.float64).eps)


def cases(confusion: ConfusionCounts) -> Any:
    """Return the weighted number of cases."""
    return confusion.total(lambda counts: counts.actual)


def correct(confusion: ConfusionCounts) -> Any:
    """Return the weighted number of correct predictions."""
    return confusion.total(lambda counts: counts.tp)


def wrong(confusion: ConfusionCounts) -> Any:
    """Return the weighted number of misclassified cases."""
    return confusion.total(lambda counts: counts.fn)


def chance_agreement(confusion: ConfusionCounts) -> Any:
    """Return the chance agreement times the cases squared.

    Chance agreement is the accuracy of predicting at random in the model's own proportions.
    """
    return confusion.total(lambda counts: counts.actual * counts.predicted)


def class_precision(counts: ClassCounts) -> Floats:
    """Return TP / (TP + FP), or 0 for a class that is never predicted."""
    return ratio(counts.tp, counts.predicted, 0)


def class_recall(counts: ClassCounts) -> Floats:
    """Return TP / (TP + FN), or 0 for a class that never occurs."""
    return ratio(counts.tp, counts.actual, 0)


def class_f1(counts: ClassCounts, otherwise: float = 0) -> Floats:
    """Return 2 TP / (2 TP + FP + FN), or `otherwise` for a class that neither occurs nor is predicted."""
    return ratio(2 * counts.tp, counts.actual + counts.predicted, otherwise)


def class_f_beta(counts: ClassCounts, beta: float, otherwise: float = 0) -> Floats:
    """Return the F score in which a missed case counts as beta² false positives. `otherwise` is as for F1."""
    hits = (1 + beta**2) * counts.tp
    return ratio(hits, hits + beta**2 * counts.fn + counts.fp, otherwise)


def macro_average(confusion: ConfusionCounts, term: Term) -> Floats:
    """Return the macro average of a term: its mean over the classes that occur in the truth."""
    return ratio(confusion.total(lambda counts: term(counts) * (counts.actual > 0)), _occurring_classes(confusion))


def weighted_average(confusion: ConfusionCounts, term: Term) -> Floats:
    """Return the mean of a term over the classes, weighted by their support."""
    return ratio(confusion.total(lambda counts: term(counts) * counts.actual), cases(confusion))


def mcc(confusion: ConfusionCounts) -> Floats:
    """Return the Matthews correlation coefficient: 0 for constant predictions, or else NaN for a constant truth."""
    n = cases(confusion)
    truth_variance = n**2 - confusion.total(lambda counts: counts.actual**2)
    prediction_variance = n**2 - confusion.total(lambda counts: counts.predicted**2)
    value = ratio(
        correct(confusion) * n - chance_agreement(confusion), np.sqrt(np.abs(truth_variance * prediction_variance))
    )
    # Constant sides are found by counting: under weights their variance is only nearly zero.
    predicted_classes = confusion.total(lambda counts: counts.predicted > 0)
    return np.where(
        predicted_classes < 2, 0, np.where(_occurring_classes(confusion) < 2, np.nan, np.clip(value, -1, 1))
    )


def kappa(confusion: ConfusionCounts) -> Floats:
    """Return Cohen's kappa, which is NaN where truth and predictions together hold only one class."""
    n, chance = cases(confusion), chance_agreement(confusion)
    is_defined = confusion.total(lambda counts: counts.actual + counts.fp > 0) > 1
    return np.minimum(ratio(correct(confusion) * n - chance, (n**2 - chance) * is_defined), 1)


def cost(confusion: ConfusionCounts, of_false_positive: float, of_false_negative: float) -> Floats:
    """Return the mean misclassification cost per case, at these prices of the two kinds of error."""
    return ratio(of_false_positive * confusion.neg.fn + of_false_negative * confusion.pos.fn, cases(confusion))


def _occurring_classes(confusion: ConfusionCounts) -> Any:
    """Return the number of classes that occur in the truth."""
    return confusion.total(lambda counts: counts.actual > 0)


def binary_truth_probability(scores: Floats, offset: float, is_positive: Mask) -> RowValues:
    """Return the probability that each row's score gives to its true class."""

    def probability(rows: slice) -> Floats:
        # For a negative row this is 1 - (score + offset), arranged so that a tiny probability keeps its digits.
        signed: Floats = is_positive[rows].astype(np.float64)
        signed += offset - 1
        signed += scores[rows]
        return np.abs(signed, out=signed)

    return probability


def truth_scores(scores: Floats, actual: Codes) -> Floats:
    """Return each row's score for its true class."""
    return np.concatenate([scores[actual[rows], np.arange(rows.start, rows.stop)] for rows in blocks(len(actual))])


def binary_brier(truth_probability: RowValues) -> RowValues:
    """Return each row's squared error, whose mean is the binary Brier score."""
    return lambda rows: np.square(1 - truth_probability(rows))


def multiclass_brier(scores: Floats, true_class_scores: Floats) -> Floats:
    """Return each row's squared error summed over the classes, whose mean is the multiclass Brier score."""
    errors: Floats = np.maximum(np.einsum("ki,ki->i", scores, scores) - 2 * true_class_scores + 1, 0)
    return errors


def log_loss(truth_probability: RowValues) -> RowValues:
    """Return each row's cross-entropy, with its probability clipped so that the loss is finite."""
    return lambda rows: _negative_log(np.clip(truth_probability(rows), MIN_PROBABILITY, 1 - MIN_PROBABILITY))


def _negative_log(probabilities: Floats) -> Floats:
    """Return minus the logarithm of probabilities, overwriting them."""
    return np.negative(np.log(probabilities, out=probabilities), out=probabilities)


def binary_mistake_loss(scores: Floats, offset: float) -> RowValues:
    """Return the log loss of each row, had its less likely class been the true one."""

    def loss(rows: slice) -> Floats:
        # With an offset the scores are negatives of the other class's probability, which serves as well.
        stated = -scores[rows] if offset else scores[rows]
        least: Floats = np.minimum(stated, 1 - stated)
        return _negative_log(np.clip(least, MIN_PROBABILITY, 1, out=least))

    return loss


def truth_ranks(scores: Floats, true_class_scores: Floats) -> Codes:
    """Return the rank of each row's true class among its scores, from 1. A tie takes the last of the tied ranks."""
    return np.concatenate(
        [
            (scores[:, rows] >= true_class_scores[rows]).sum(axis=0, dtype=np.int32)
            for rows in blocks(len(true_class_scores))
        ]
    )


class RankStatistic(Struct, frozen=True):
    """A statistic of one ranked score column, with each row's influence on it."""

    value: Callable[[Ranking], float]
    influence: Callable[[Ranking], RowValues]
    drops: Callable[[Ranking], RowValues]  # how far it falls without each row, for the mean over classes
    exact: ExactMethod | None = None  # for one column of independent, equal rows
    rests_on_positives: bool = False  # and not on the smallest class
    chance_value: float | None = None  # its value for scores that say nothing, where that is the same on any rows
