"""The definition of a statistic of ranks, such as AUC, which a summary evaluates for a measure.

Metrics that are a mean of one value for each row.

Formulas of the label metrics that are more than one ratio. An undefined value is NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, RowValues, blocks, ratio
from reportgen.statistics.evidence import Exact

if TYPE_CHECKING:
    from reportgen.metrics.confusion_counts import Counts, Tally, Term
    from reportgen.metrics.ranking import Ranking


SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def cases(tally: Tally) -> Any:
    return tally.total(lambda counts: counts.actual)


def correct(tally: Tally) -> Any:
    return tally.total(lambda counts: counts.tp)


def wrong(tally: Tally) -> Any:
    return tally.total(lambda counts: counts.fn)


def chance_hits(tally: Tally) -> Any:
    """Cases squared, times the accuracy of answering at random in the model's own proportions."""
    return tally.total(lambda counts: counts.actual * counts.predicted)


def class_precision(counts: Counts) -> Floats:
    return ratio(counts.tp, counts.predicted, 0)


def class_recall(counts: Counts) -> Floats:
    return ratio(counts.tp, counts.actual, 0)


def class_f1(counts: Counts, otherwise: float = 0) -> Floats:
    return ratio(2 * counts.tp, counts.actual + counts.predicted, otherwise)


def macro(tally: Tally, term: Term) -> Floats:
    """The mean over the classes that occur in the truth."""
    return ratio(tally.total(lambda counts: term(counts) * (counts.actual > 0)), _occurring(tally))


def weighted_f1(tally: Tally) -> Floats:
    return ratio(tally.total(lambda counts: class_f1(counts) * counts.actual), cases(tally))


def mcc(tally: Tally) -> Floats:
    n = cases(tally)
    truth_spread = n**2 - tally.total(lambda counts: counts.actual**2)
    answer_spread = n**2 - tally.total(lambda counts: counts.predicted**2)
    value = ratio(correct(tally) * n - chance_hits(tally), np.sqrt(np.abs(truth_spread * answer_spread)))
    # Constant sides are found by counting: under weights their spread is only nearly zero.
    answers = tally.total(lambda counts: counts.predicted > 0)
    return np.where(answers < 2, 0, np.where(_occurring(tally) < 2, np.nan, np.clip(value, -1, 1)))


def kappa(tally: Tally) -> Floats:
    n, chance = cases(tally), chance_hits(tally)
    is_defined = tally.total(lambda counts: counts.actual + counts.fp > 0) > 1
    return np.minimum(ratio(correct(tally) * n - chance, (n**2 - chance) * is_defined), 1)


def cost(tally: Tally, of_false_positive: float, of_false_negative: float) -> Floats:
    return ratio(of_false_positive * tally.neg.fn + of_false_negative * tally.pos.fn, cases(tally))


def _occurring(tally: Tally) -> Any:
    return tally.total(lambda counts: counts.actual > 0)


def binary_truth_probability(scores: Floats, offset: float, is_positive: Mask) -> RowValues:
    def probability(rows: slice) -> Floats:
        # For a negative row this is 1 - (score + offset), arranged so that a tiny probability keeps its digits.
        found: Floats = is_positive[rows].astype(np.float64)
        found += offset - 1
        found += scores[rows]
        return np.abs(found, out=found)

    return probability


def truth_scores(scores: Floats, actual: Codes) -> Floats:
    """Each row's score for its own class."""
    return np.concatenate([scores[actual[rows], np.arange(rows.start, rows.stop)] for rows in blocks(len(actual))])


def binary_brier(truth_probability: RowValues) -> RowValues:
    return lambda rows: np.square(1 - truth_probability(rows))


def multiclass_brier(scores: Floats, own: Floats) -> Floats:
    errors: Floats = np.maximum(np.einsum("ki,ki->i", scores, scores) - 2 * own + 1, 0)
    return errors


def log_loss(truth_probability: RowValues) -> RowValues:
    return lambda rows: _surprise(np.clip(truth_probability(rows), SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _surprise(probabilities: Floats) -> Floats:
    """Minus their logarithm, in place."""
    return np.negative(np.log(probabilities, out=probabilities), out=probabilities)


def binary_mistake_loss(scores: Floats, offset: float) -> RowValues:
    """The log loss of each row, had its less likely class been the true one."""

    def loss(rows: slice) -> Floats:
        # With an offset the scores are negatives of the other class's probability, which serves as well.
        stated = -scores[rows] if offset else scores[rows]
        least: Floats = np.minimum(stated, 1 - stated)
        return _surprise(np.clip(least, SMALLEST_PROBABILITY, 1, out=least))

    return loss


def truth_places(scores: Floats, own: Floats) -> Codes:
    """Where each row's own class comes among the model's choices. A tie takes the last of the tied places."""
    return np.concatenate([(scores[:, rows] >= own[rows]).sum(axis=0, dtype=np.int32) for rows in blocks(len(own))])


class RankStatistic(Struct, frozen=True):
    """A statistic of one ranked score column, with each row's influence on it."""

    value: Callable[[Ranking], float]
    pulls: Callable[[Ranking], RowValues]
    drops: Callable[[Ranking], RowValues]  # how far it falls without each row, for the mean over classes
    exact: Exact | None = None  # for one column of independent, equal rows
    rests_on_positives: bool = False  # and not on the smallest class
    at_random: float | None = None  # its value for scores that say nothing, where that is the same on any rows
