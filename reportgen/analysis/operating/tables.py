"""Each model's cut-off with what it gives on the test set, and the decision curves."""

import math
from collections.abc import Iterable

import numpy as np

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.analysis.operating.answers import cut_for
from reportgen.arrays import Floats, sums_by
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating.measures import NetBenefit
from reportgen.metrics.tally import TwoByTwo
from reportgen.results.plain import cases, defined
from reportgen.results.records import DecisionCurves, Line, Point
from reportgen.testset import Run, cut_point

RATES = ("recall", "precision", "false_positive_rate")
CURVE_STEPS = 100
HIGHEST_RISK = 0.99


def points_of_labels(measurements: Measurements) -> list[Point]:
    """Of the models whose labels were made again. The rates are the report's own."""
    points = []
    for model in measurements.models.values():
        known = [run.cut_offs for run in model.entrant.runs if run.cut_offs]
        thresholds = [own.threshold for own in known if own.threshold is not None]
        if len(thresholds) == len(model.runs):
            counts = [(own.pos.tp, own.pos.fp, own.pos.fn, own.neg.tp) for own in (a.confusion for a in model.answers)]
            rates = [model.estimates[key].value for key in RATES]
            points.append(
                _point(
                    model.name,
                    thresholds,
                    np.mean(counts, axis=0),
                    rates,
                    known[0].tuning.rate if known[0].tuning else None,
                )
            )
    return points


def points_of_metric(measurements: Measurements, metric: Metric) -> list[Point]:
    """Where the labels stay as they were."""
    points = []
    for model in measurements.models.values():
        cuts = [(run, cut) for run in model.entrant.runs if (cut := cut_for(metric, run))]
        if len(cuts) == len(model.runs):
            counts = np.mean([counts_at_cuts(model, run, np.array([cut])) for run, (cut, _) in cuts], axis=0)[:, 0]
            rates = [defined(measurements.metrics[key].of(TwoByTwo(*counts))) for key in RATES]
            thresholds = [own.threshold for _, (_, own) in cuts if own.threshold is not None]
            points.append(_point(model.name, thresholds, counts, rates, None))
    return points


def _point(name: str, thresholds: list[float], counts: Floats, rates: list[float | None], tuned: float | None) -> Point:
    low, high = (None if math.isinf(end) else end for end in (min(thresholds), max(thresholds)))
    tp, fp, fn, tn = (cases(max(round(own, 9), 0)) for own in counts.tolist())
    recall, precision, false_positive_rate = rates
    return Point(name, (low, high), tp, fp, fn, tn, recall, precision, false_positive_rate, tuned)


def counts_at_cuts(model: Measured, run: Run, cuts: Floats) -> Floats:
    """TP, FP, FN and TN, for each of some ascending cut-offs."""
    assert run.scores is not None
    truth = model.truth
    cells = 2 * np.searchsorted(cuts, run.scores, "right") + (truth.actual == truth.cells.positive)
    below = np.cumsum(sums_by(cells, truth.design.mass, 2 * len(cuts) + 2).reshape(-1, 2), axis=0)
    (fp, tp), (tn, fn) = (below[-1] - below[:-1]).T, below[:-1].T
    return np.array([tp, fp, fn, tn])


def decision_curves(measurements: Measurements, metrics: Iterable[Metric]) -> DecisionCurves | None:
    """Out to some way past the highest risk that was named."""
    named = sorted(metric.measure.risk for metric in metrics if isinstance(metric.measure, NetBenefit))
    models = [
        model
        for model in measurements.models.values()
        if all(run.scores is not None and run.is_probability for run in model.entrant.runs)
    ]
    if not (named and models):
        return None
    risks = np.union1d(np.linspace(0, min(2.5 * named[-1], HIGHEST_RISK), CURVE_STEPS + 1).round(12), named)
    odds, totals = risks / (1 - risks), measurements.class_totals

    def line(tp: Floats | float, fp: Floats | float) -> Line:
        return Line(risks.tolist(), [float(f"{own:.5g}") for own in (tp - fp * odds) / totals.sum()])

    def of_run(model: Measured, run: Run) -> Floats:
        return counts_at_cuts(model, run, np.array([cut_point(risk, run.offset) for risk in risks.tolist()]))[:2]

    lines = {own.name: line(*np.mean([of_run(own, run) for run in own.entrant.runs], axis=0)) for own in models}
    positive = measurements.task.positive
    return DecisionCurves(lines, line(totals[positive], totals[1 - positive]), named)
