"""Operating points on the test set: each model's threshold and counts, and the decision curves."""

import math
from collections.abc import Iterable

import numpy as np

from reportgen.arrays import Floats, sums_by
from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.evaluation.thresholds.tuning import cut_for
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.operating_points.measures import NetBenefit
from reportgen.results.base import as_count, none_if_nan
from reportgen.results.records import DecisionCurves, Line, OperatingPoint
from reportgen.statistics.retraining import mean
from reportgen.testset import Run, threshold_on_scores

RATES = ("recall", "precision", "false_positive_rate")
CURVE_STEPS = 100
MAX_RISK = 0.99


def points_of_labels(measurements: Measurements) -> list[OperatingPoint]:
    """Return the operating points of the models whose labels were made again at a threshold.

    The rates are the report's own.
    """
    points = []
    for model in measurements.models.values():
        known = [run.cut_offs for run in model.model_runs.runs if run.cut_offs]
        if sum(bool(cut_offs.thresholds) for cut_offs in known) == len(model.runs):
            thresholds = [threshold for cut_offs in known for threshold in cut_offs.thresholds]
            tuned = [cut_offs.tuning.rate for cut_offs in known if cut_offs.tuning]
            counts = [
                (table.pos.tp, table.pos.fp, table.pos.fn, table.neg.tp)
                for table in (a.confusion for a in model.predictions)
            ]
            rates = [model.estimates[key].value for key in RATES]
            points.append(
                _point(model.name, thresholds, np.mean(counts, axis=0), rates, mean(tuned) if tuned else None)
            )
    return points


def points_of_metric(measurements: Measurements, metric: Metric) -> list[OperatingPoint]:
    """Return each model's operating point at a metric's threshold, for where the labels stay as they were."""
    points = []
    for model in measurements.models.values():
        cuts = [(run, cut) for run in model.model_runs.runs if (cut := cut_for(metric, run))]
        if len(cuts) == len(model.runs):
            counts = np.mean([counts_at_cuts(model, run, np.array([cut])) for run, (cut, _) in cuts], axis=0)[:, 0]
            rates = [none_if_nan(measurements.metrics[key].from_counts(TwoByTwo(*counts))) for key in RATES]
            thresholds = [cut_offs.threshold for _, (_, cut_offs) in cuts if cut_offs.threshold is not None]
            points.append(_point(model.name, thresholds, counts, rates, None))
    return points


def _point(
    name: str, thresholds: list[float], counts: Floats, rates: list[float | None], tuned: float | None
) -> OperatingPoint:
    low, high = (None if math.isinf(end) else end for end in (min(thresholds), max(thresholds)))
    tp, fp, fn, tn = (as_count(max(round(count, 9), 0)) for count in counts.tolist())
    recall, precision, false_positive_rate = rates
    return OperatingPoint(name, (low, high), tp, fp, fn, tn, recall, precision, false_positive_rate, tuned)


def counts_at_cuts(model: MeasuredModel, run: Run, cuts: Floats) -> Floats:
    """Return one run's TP, FP, FN and TN at each of some ascending thresholds."""
    assert run.scores is not None
    truth = model.truth
    cells = 2 * np.searchsorted(cuts, run.scores, "right") + (truth.actual == truth.cells.positive)
    below = np.cumsum(sums_by(cells, truth.design.mass, 2 * len(cuts) + 2).reshape(-1, 2), axis=0)
    (fp, tp), (tn, fn) = (below[-1] - below[:-1]).T, below[:-1].T
    return np.array([tp, fp, fn, tn])


def decision_curves(measurements: Measurements, metrics: Iterable[Metric]) -> DecisionCurves | None:
    """Return the net benefit curves, out to some way past the highest risk that a metric names.

    There are none without such a metric, or without a model that gives probabilities.
    """
    named = sorted(metric.measure.risk for metric in metrics if isinstance(metric.measure, NetBenefit))
    models = [
        model
        for model in measurements.models.values()
        if all(run.scores is not None and run.is_probability for run in model.model_runs.runs)
    ]
    if not (named and models):
        return None
    risks = np.union1d(np.linspace(0, min(2.5 * named[-1], MAX_RISK), CURVE_STEPS + 1).round(12), named)
    odds, totals = risks / (1 - risks), measurements.class_totals

    def line(tp: Floats | float, fp: Floats | float) -> Line:
        return Line(risks.tolist(), [float(f"{benefit:.5g}") for benefit in (tp - fp * odds) / totals.sum()])

    def of_run(model: MeasuredModel, run: Run) -> Floats:
        return counts_at_cuts(model, run, np.array([threshold_on_scores(risk, run.offset) for risk in risks.tolist()]))[
            :2
        ]

    lines = {
        model.name: line(*np.mean([of_run(model, run) for run in model.model_runs.runs], axis=0)) for model in models
    }
    positive = measurements.task.positive
    return DecisionCurves(lines, line(totals[positive], totals[1 - positive]), named)
