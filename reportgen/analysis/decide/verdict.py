"""Which model is better and whether the difference is real."""

import math
from dataclasses import dataclass

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.errors import InputError
from reportgen.formatting import TIE, listing, roughly
from reportgen.metrics.catalogue import Metric
from reportgen.statistics.differences import growth_to_settle

LOPSIDED = 0.8  # with one class this common, accuracy mostly measures that class
KEY_METRICS = ("accuracy", "precision", "recall", "f1", "auc", "cost")
# One metric for each way of being better, in the order that a reader cares about them.
TRADE_OFFS = ("cost", "recall", "precision", "specificity", "accuracy", "auc", "average_precision", "brier")
MOST_TRADE_OFFS = 2


@dataclass(frozen=True)
class Guessing:
    """Always giving the commonest answer."""

    answer: str
    accuracy: float
    unbeaten_by: list[str]


@dataclass(frozen=True)
class Decision:
    metric: Metric
    leader: str
    rivals: list[str]  # best first
    close: list[str]  # the rivals that the leader does not clearly beat
    unjudged: list[str]  # the models for which the metric is undefined
    rows_to_settle: int | None
    trade_offs: dict[str, str]  # metrics on which the leader clearly loses, with the best model that beats it
    guessing: Guessing
    key_metrics: list[str]

    @property
    def winner(self) -> str | None:
        return self.leader if self.rivals and not self.close and not self.unjudged else None

    @property
    def contenders(self) -> list[str]:
        return [self.leader, *self.close, *self.unjudged]


def deciding_metric(chosen: str | None, measurements: Measurements) -> Metric:
    """The default depends on the truth and on what the files hold, never on who wins."""
    models = [model.prediction for model in measurements.models.values()]
    if chosen:
        if not measurements.values(chosen):
            reason = measurements.models[models[0].name].estimates[chosen].reason
            raise InputError(f"--metric: {chosen} is undefined here, because {reason}. Choose another metric.")
        return measurements.metrics[chosen]
    preferred = ["accuracy", "auc"]
    if measurements.class_totals.max() >= (LOPSIDED - TIE) * measurements.class_totals.sum():
        preferred[:0] = ["mcc"] if all(model.labels_given for model in models) else ["average_precision", "mcc"]
    if (measurements.class_totals > 0).sum() < 2:
        preferred[:0] = ["accuracy"]
    for key in preferred:
        if len(measurements.values(key)) == len(models):
            return measurements.metrics[key]
    unlabelled = listing([model.name for model in models if model.labels is None])
    raise InputError(
        f"No metric can be computed for every model: {unlabelled} has only raw scores, which predict no label. "
        "Give a cut-off with --threshold."
    )


def decide(metric: Metric, comparisons: Comparisons) -> Decision:
    measurements = comparisons.measurements
    leader, *rivals = judged = measurements.values(metric.key)
    close = [rival for rival in rivals if not comparisons.beats(metric.key, leader, rival)]
    trade_offs = _trade_offs(metric, comparisons, leader)
    return Decision(
        metric,
        leader,
        rivals,
        close,
        unjudged=[name for name in measurements.models if name not in judged],
        rows_to_settle=_rows_to_settle(metric, comparisons, leader, close),
        trade_offs=trade_offs,
        guessing=_guessing(measurements),
        key_metrics=_key_metrics(metric, list(trade_offs), measurements),
    )


def _rows_to_settle(metric: Metric, comparisons: Comparisons, leader: str, close: list[str]) -> int | None:
    """The leader must beat every rival, so the hardest one to tell from it sets the number."""
    tests = math.comb(len(comparisons.measurements.values(metric.key)), 2)
    growths = []
    for rival in close:
        found = comparisons.between(metric.key, leader, rival)
        if not found or abs(found.difference) <= TIE:
            return None
        error = comparisons.measurements.error_of_difference(metric.key, leader, rival)
        growths.append(growth_to_settle(found.difference, error, tests))
    rows = comparisons.measurements.cells.design.rows
    return roughly(rows * max(1.2, *growths)) if growths else None


def _trade_offs(deciding: Metric, comparisons: Comparisons, leader: str) -> dict[str, str]:
    measurements = comparisons.measurements
    found: dict[str, str] = {}
    for key in TRADE_OFFS:
        if key in measurements.metrics and key != deciding.key and len(found) < MOST_TRADE_OFFS:
            better = [name for name in measurements.values(key) if comparisons.beats(key, name, leader)]
            if better:
                found[key] = better[0]
    return found


def _guessing(measurements: Measurements) -> Guessing:
    totals = measurements.class_totals
    accuracy = float(totals.max() / totals.sum())
    lows = {name: model.estimates["accuracy"].low for name, model in measurements.models.items()}
    weak = [name for name, low in lows.items() if low is not None and low <= accuracy]
    return Guessing(measurements.task.classes[int(totals.argmax())], accuracy, weak)


def _key_metrics(deciding: Metric, trade_offs: list[str], measurements: Measurements) -> list[str]:
    usable = [key for key in measurements.metrics if measurements.values(key)]
    usual = KEY_METRICS if "accuracy" in usable else ("auc", "average_precision")
    return [key for key in dict.fromkeys([deciding.key, *usual, *trade_offs]) if key in usable]
