"""The score side of one model: its metrics with each row's pull on them, and its curves."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Codes, Floats, RowValues, blocks
from reportgen.metrics import curves, losses
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.ranking import Ranking, rank
from reportgen.results.records import Curves, Line, Thresholds
from reportgen.statistics.design import Design
from reportgen.tasks.thresholds import tabulate
from reportgen.testset import Prediction

CURVE_POINTS = 160
CLASS_CURVE_POINTS = 50
MOST_CLASS_CURVES = 20


@dataclass
class Scored:
    values: dict[str, float] = field(default_factory=dict)
    pulls: dict[str, RowValues] = field(default_factory=dict)
    per_class: dict[str, Floats] = field(default_factory=dict)
    curves: Curves | None = None
    thresholds: Thresholds | None = None
    impossible_rows: int = 0  # where the truth was given probability 0

    def add_mean(self, key: str, values: RowValues, design: Design) -> None:
        self.values[key] = design.mean(values)
        self.pulls[key] = design.pulls_on_mean(values, self.values[key])

    def add_losses(self, brier: RowValues, truth_probability: RowValues, design: Design) -> None:
        self.add_mean("brier", brier, design)
        self.add_mean("log_loss", losses.log_loss(truth_probability), design)
        for rows in blocks(design.size):
            impossible = truth_probability(rows) == 0
            self.impossible_rows += int(
                impossible.sum() if design.count is None else design.count[rows][impossible].sum()
            )


def score_binary(
    model: Prediction, actual: Codes, positive: int, design: Design, metrics: dict[str, Metric], in_depth: bool
) -> Scored:
    assert model.scores is not None
    scored, is_positive = Scored(), actual == positive
    ranking, rows = rank(model.scores, is_positive, design)
    scored.values |= {"auc": ranking.auc, "average_precision": ranking.average_precision}
    if ranking.positives:
        scored.pulls["average_precision"] = ranking.average_precision_pulls()
    if ranking.positives and ranking.negatives:
        scored.pulls["auc"] = ranking.auc_pulls()
        if in_depth:
            found, depth = curves.gain(ranking), curves.PERCENTS
            scored.curves = Curves(
                _line(curves.roc(ranking)),
                _line(curves.precision_recall(ranking)),
                gain=_line((depth, found)),
                lift=_line((depth[1:], found[1:] / depth[1:])),
            )
            scored.thresholds = tabulate(model, ranking, rows, metrics)
    if model.is_probability:
        truth_probability = losses.binary_truth_probability(model.scores, model.offset, is_positive)
        scored.add_losses(losses.binary_brier(truth_probability), truth_probability, design)
    return scored


def score_multiclass(
    model: Prediction, actual: Codes, classes: int, design: Design, metrics: dict[str, Metric], in_depth: bool
) -> Scored:
    assert model.scores is not None
    scored = _one_vs_rest(model.scores, actual, classes, design, in_depth)
    own = losses.truth_scores(model.scores, actual)
    places = losses.truth_places(model.scores, own)
    for metric in metrics.values():
        if metric.top:
            scored.add_mean(metric.key, (places <= metric.top).astype(np.float64).__getitem__, design)
    if model.is_probability:
        scored.add_losses(losses.multiclass_brier(model.scores, own).__getitem__, own.__getitem__, design)
        if in_depth:
            scored.per_class |= _class_losses(model.scores, actual, classes, design)
    return scored


def _one_vs_rest(scores: Floats, actual: Codes, classes: int, design: Design, in_depth: bool) -> Scored:
    per_class = {key: np.full(classes, np.nan) for key in ("auc", "average_precision")}
    scored = Scored(values=dict.fromkeys(per_class, np.nan), per_class=per_class)
    sizes = np.bincount(actual, design.count, minlength=classes)
    occurring = np.flatnonzero(sizes)
    if len(occurring) < 2:
        return scored

    drops = {key: np.zeros(design.size) for key in per_class}
    roc, precision = np.zeros(len(curves.ROC_GRID)), np.zeros(len(curves.RECALL_GRID))
    roc_by_class: list[Line | None] = [None] * classes if classes <= MOST_CLASS_CURVES else []
    for code in occurring.tolist():
        ranking, _ = rank(scores[code], actual == code, design)
        per_class["auc"][code], per_class["average_precision"][code] = ranking.auc, ranking.average_precision
        for key, of_class in _class_drops(ranking).items():
            drops[key] += np.nan_to_num(of_class) if sizes.min() < 2 else of_class
        if in_depth:
            roc += curves.roc_on_grid(ranking)
            precision += curves.precision_on_grid(ranking)
            if roc_by_class:
                roc_by_class[code] = _line(curves.roc(ranking), CLASS_CURVE_POINTS)

    number, alone = len(occurring), np.flatnonzero(sizes[actual] == 1)
    for key, summed in drops.items():
        mean = scored.values[key] = float(np.nanmean(per_class[key]))
        # Without a row that is alone in its class, that class leaves the average.
        summed[alone] = (summed[alone] + per_class[key][actual[alone]] - mean) * number / (number - 1)
        scored.pulls[key] = design.centred(summed / number)
    if in_depth:
        from_origin = np.append(0, curves.ROC_GRID), np.append(0, roc / number)
        scored.curves = Curves(
            _line(from_origin, CURVE_POINTS // 2),
            _line((curves.RECALL_GRID, precision / number), CURVE_POINTS // 2),
            roc_by_class=roc_by_class,
        )
    return scored


def _class_losses(scores: Floats, actual: Codes, classes: int, design: Design) -> dict[str, Floats]:
    found = {"brier": np.empty(classes), "log_loss": np.empty(classes)}
    for code in range(classes):
        truth_probability = losses.binary_truth_probability(scores[code], 0, actual == code)
        found["brier"][code] = design.mean(losses.binary_brier(truth_probability))
        found["log_loss"][code] = design.mean(losses.log_loss(truth_probability))
    return found


def _class_drops(ranking: Ranking) -> dict[str, Floats]:
    return {
        "auc": ranking.auc_pulls()(slice(None)),
        "average_precision": ranking.by_row(ranking.average_precision_drops()),
    }


def _line(points: curves.Points, most: int = CURVE_POINTS) -> Line:
    x, y = curves.thin(*points, most)
    return Line(x.tolist(), y.tolist())
