"""ROC, precision-recall and cumulative gain curves, and confusion counts at thresholds, from a ranking."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Floats, blocks
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.ranking import Ranking, SortedScores
from reportgen.results.records import Curves, Line

Points = tuple[Floats, Floats]

CURVE_POINTS = 160
CLASS_CURVE_POINTS = 50
MAX_POINTS_TO_MEASURE = 20_000
PERCENTS = np.arange(101) / 100
# Averaged curves share a grid, which is densest where a good model's curve bends.
ROC_GRID = np.linspace(0, 1, 161) ** 3
RECALL_GRID = 1 - np.linspace(1, 0, 161) ** 2


def roc(ranking: Ranking) -> Points:
    """Return the ROC curve's false positive rates and true positive rates, from the origin on."""
    return np.append(0, ranking.fp / ranking.negatives), np.append(0, ranking.tp / ranking.positives)


def precision_recall(ranking: Ranking) -> Points:
    """Return the precision-recall curve as the steps whose area is average precision."""
    steps = np.flatnonzero(ranking.pos > 0)
    recall, precision = np.zeros(2 * len(steps) + 1), np.empty(2 * len(steps))
    recall[1::2] = recall[2::2] = ranking.tp[steps] / ranking.positives
    precision[::2] = precision[1::2] = ranking.precision[steps]
    return recall[:-1], precision


def roc_on_grid(ranking: Ranking) -> Floats:
    """Return the true positive rate at each false positive rate in `ROC_GRID`."""
    return np.asarray(np.interp(ROC_GRID, *roc(ranking)))


def precision_on_grid(ranking: Ranking) -> Floats:
    """Return the precision at each recall in `RECALL_GRID`."""
    wanted = np.maximum(RECALL_GRID, 1e-12) * ranking.positives
    precision: Floats = ranking.precision[np.searchsorted(ranking.tp, wanted)]
    return precision


def cumulative_gain(ranking: Ranking) -> Floats:
    """Return the cumulative gain curve: the share of the positives found in each top percentage of the cases."""
    flagged = ranking.tp + ranking.fp
    depths = PERCENTS * flagged[-1]
    level = np.searchsorted(flagged, depths)  # a cut inside a level finds its positives in proportion
    share_below_cut = (flagged[level] - depths) / (ranking.pos[level] + ranking.neg[level])
    recall: Floats = (ranking.tp[level] - ranking.pos[level] * share_below_cut) / ranking.positives
    return np.maximum(recall, 0)


def thinned_line(points: Points, max_points: int = CURVE_POINTS) -> Line:
    """Return a curve as it is stored, rounded and thinned to about `max_points` points."""
    x, y = _thin(*points, max_points)
    return Line(x.tolist(), y.tolist())


def mean_curves(parts: Sequence[Curves]) -> Curves:
    """Return the mean curves of several runs or folds.

    Heights are averaged (vertical averaging), so that the area under the mean is the mean of the areas.
    """
    gains, lifts = [part.gain for part in parts if part.gain], [part.lift for part in parts if part.lift]
    return Curves(
        _mean_roc([part.roc for part in parts], CURVE_POINTS),
        thinned_line(_mean_heights([part.precision_recall for part in parts], RECALL_GRID)),
        gain=thinned_line(_mean_heights(gains, PERCENTS)) if gains else None,
        lift=thinned_line(_mean_heights(lifts, PERCENTS[1:])) if lifts else None,
        roc_by_class=[
            _mean_roc(lines, CLASS_CURVE_POINTS) if lines else None
            for lines in _by_class([part.roc_by_class for part in parts])
        ],
        precision_recall_by_class=[
            thinned_line(_mean_heights(lines, RECALL_GRID), CLASS_CURVE_POINTS) if lines else None
            for lines in _by_class([part.precision_recall_by_class for part in parts])
        ],
    )


def _by_class(parts: list[list[Line | None]]) -> list[list[Line]]:
    """Regroup each part's lines by class, leaving out those that are missing."""
    return [[curve for curve in lines if curve] for lines in zip(*parts, strict=True)]


def _mean_roc(lines: Sequence[Line], max_points: int) -> Line:
    x, y = _mean_heights(lines, ROC_GRID)
    return thinned_line((np.append(0, x), np.append(0, y)), max_points)


def _mean_heights(lines: Sequence[Line], grid: Floats) -> Points:
    return grid, np.mean([np.interp(grid, curve.x, curve.y) for curve in lines], axis=0)


def _thin(x: Floats, y: Floats, max_points: int) -> Points:
    """Return about `max_points` points at even distances along a curve, with both ends of every long segment."""
    if len(x) > MAX_POINTS_TO_MEASURE:
        # Most steps are too short to see, so only the stretches that hold a long one keep every point.
        stride = len(x) // MAX_POINTS_TO_MEASURE * 2 + 1
        coarse = np.append(np.arange(0, len(x) - 1, stride), len(x) - 1)
        is_long = np.abs(np.diff(x[coarse])) + np.abs(np.diff(y[coarse])) > 0.002
        keep = np.append(np.repeat(is_long, np.diff(coarse)), True)
        keep[coarse] = True
        x, y = x[keep], y[keep]
    if len(x) > max_points:
        travelled = np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))
        after = np.searchsorted(travelled, np.linspace(0, travelled[-1], max_points)) + 1
        is_long = np.abs(x[after] - x[after - 1]) + np.abs(y[after] - y[after - 1]) > travelled[-1] / max_points / 2
        keep = np.unique(np.concatenate([[0, len(x) - 1], after, after[is_long] - 1]))
        x, y = x[keep], y[keep]
    return x.round(4), y.round(4)


def counts_at_levels(ranking: Ranking) -> Iterator[TwoByTwo]:
    """Yield the confusion matrices of predicting nothing positive, then each further level too, a block at a time."""
    yield _counts(ranking, np.zeros(1), np.zeros(1))
    for levels in blocks(len(ranking.tp)):
        yield _counts(ranking, ranking.tp[levels], ranking.fp[levels])


def counts_at(ranking: Ranking, rows: SortedScores, thresholds: Floats) -> TwoByTwo:
    """Return the confusion matrix at each threshold, predicting positive every row whose score is at least that."""
    size = len(rows.scores)
    first = np.searchsorted(rows.scores, thresholds)
    # A threshold can fall inside a run of negatives, but never inside a level that holds a positive.
    whole_levels = len(rows.starts) - np.searchsorted(rows.starts, first)
    next_start = np.append(rows.starts, size)[len(rows.starts) - whole_levels]
    mass = rows.mass
    part = next_start - first if mass is None else [mass[a:b].sum() for a, b in zip(first, next_start, strict=True)]
    tp, fp = (np.where(whole_levels > 0, cumulative[whole_levels - 1], 0) for cumulative in (ranking.tp, ranking.fp))
    return _counts(ranking, tp, fp + part)


def _counts(ranking: Ranking, tp: Floats, fp: Floats) -> TwoByTwo:
    return TwoByTwo(tp, fp, ranking.positives - tp, np.maximum(ranking.negatives - fp, 0))
