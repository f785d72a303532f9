"""The table of counts and metrics at each decision threshold, and the best thresholds on this data."""

import math
import sys

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics import curves
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.ranking import Ranking, SortedScores
from reportgen.results.base import as_count, none_if_nan
from reportgen.results.records import CutOff, Thresholds
from reportgen.testset import Run, threshold_on_scores

TABULATED_METRICS = (
    *("accuracy", "precision", "recall", "specificity", "f1"),
    *("false_positive_rate", "false_discovery_rate", "false_omission_rate", "cost"),
)
MAX_ROUNDED_SCORE = 1e15


def tabulate(model: Run, ranking: Ranking, rows: SortedScores, metrics: dict[str, Metric], runs: int) -> Thresholds:
    """Return a model's counts and metrics at a grid of thresholds, and at the best one for each goal.

    The rows may be those of several runs, and then the counts are those of a mean run.
    """

    def cut_offs(thresholds: list[float]) -> list[CutOff]:
        counts = curves.counts_at(
            ranking, rows, np.array([threshold_on_scores(level, model.offset) for level in thresholds])
        )
        values = {key: metrics[key].from_counts(counts) for key in TABULATED_METRICS if key in metrics}
        return [
            CutOff(
                None if math.isinf(threshold) else threshold,
                as_count(counts.tp[index] / runs),
                as_count(counts.fp[index] / runs),
                as_count(counts.fn[index] / runs),
                as_count(counts.tn[index] / runs),
                {key: none_if_nan(column[index]) for key, column in values.items()},
            )
            for index, threshold in enumerate(thresholds)
        ]

    goals = _best_levels(ranking, metrics)
    best = [_threshold_of(levels_taken, rows, model.offset) for levels_taken in goals.values()]
    levels = curves.PERCENTS.tolist() if model.is_probability else _percentiles(rows)
    return Thresholds(model.is_probability, cut_offs(levels), dict(zip(goals, cut_offs(best), strict=True)))


def _best_levels(ranking: Ranking, metrics: dict[str, Metric]) -> dict[str, int]:
    """Return, for each goal, the fewest distinct scores to call positive that serve it best."""
    best: dict[str, tuple[float, int]] = {}
    before = 0
    for counts in curves.counts_at_levels(ranking):
        for goal, values in goals_at(counts, metrics).items():
            place = int(np.argmax(values))
            if goal not in best or values[place] > best[goal][0]:
                best[goal] = values[place], before + place
        before += len(counts.tp)
    return {goal: levels_taken for goal, (_, levels_taken) in best.items()}


def goals_at(counts: TwoByTwo, metrics: dict[str, Metric]) -> dict[str, Floats]:
    """Return each goal's value at these counts, higher being better: Youden's J, F1 and, if given, minus the cost."""
    youden = metrics["recall"].from_counts(counts) - metrics["false_positive_rate"].from_counts(counts)
    goals = {"youden": youden, "f1": metrics["f1"].from_counts(counts)}
    return goals | ({"cost": -metrics["cost"].from_counts(counts)} if "cost" in metrics else {})


def _threshold_of(levels_taken: int, rows: SortedScores, offset: float) -> float:
    if not levels_taken:
        return math.inf
    first = rows.starts[-levels_taken]
    return shortest_between(float(rows.scores[first - 1]) if first else -math.inf, float(rows.scores[first]), offset)


def shortest_between(below: float, lowest: float, offset: float) -> float:
    """Return the threshold with the fewest digits that parts two scores, so that a user can type it back."""
    if abs(lowest) > MAX_ROUNDED_SCORE:
        return lowest
    for digits in range(2, 16):
        candidate: float = round(math.floor((lowest + offset) * 10**digits + 1e-6) / 10**digits, digits)
        if below < threshold_on_scores(candidate, offset) <= lowest:
            return candidate
    return lowest + offset


def _percentiles(rows: SortedScores) -> list[float]:
    """Return the scores' percentiles, rounded for reading, since raw scores have no natural grid of thresholds."""
    if rows.mass is None:
        places = np.arange(101) * len(rows.scores) // 100
    else:
        below = np.cumsum(rows.mass)
        places = np.searchsorted(below, np.arange(101) * below[-1] / 100, "right")
    levels = rows.scores[np.minimum(places, len(rows.scores) - 1)].tolist()
    width = levels[90] - levels[10] or levels[-1] - levels[0] or 1
    if (
        max(-levels[0], levels[-1]) > sys.float_info.max / 4
    ):  # the width may be past any float, and so may a level that is rounded
        return list(levels)
    digits = 3 - math.floor(math.log10(width))
    return [round(level, digits) + 0.0 for level in levels]
