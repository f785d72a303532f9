"""Formulas of the label metrics that are more than one ratio. An undefined value is NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.arrays import Floats, ratio

if TYPE_CHECKING:
    from reportgen.metrics.tally import Counts, Tally, Term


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
