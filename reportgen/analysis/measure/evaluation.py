"""Every metric of every model with its interval, and the difference between every pair."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.analysis.measure.calibration import calibrate
from reportgen.analysis.measure.scoring import Scored, score_binary, score_multiclass
from reportgen.arrays import Floats, RowValues, renumber, sums_by
from reportgen.formatting import TIE
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.cells import Cells, count_cells
from reportgen.parallel import in_parallel
from reportgen.results.records import Calibration, Estimate
from reportgen.statistics import differences, intervals
from reportgen.statistics.design import Design, Spread
from reportgen.statistics.differences import Difference
from reportgen.testset import Prediction, Sample, TestSet

NO_LABELS = "the model has raw scores and no threshold, so it predicts no label"
NO_PROBABILITIES = "the scores are not probabilities"


@dataclass
class Measured:
    """One model on one sample."""

    model: Prediction
    sample: Sample
    cells: Cells
    scored: Scored
    calibration: Calibration | None
    estimates: dict[str, Estimate] = field(default_factory=dict)
    spreads: dict[str, Spread] = field(default_factory=dict)
    spreads_against: dict[tuple[str, str], Spread] = field(default_factory=dict)  # by metric and other model

    @property
    def name(self) -> str:
        return self.model.name

    def value(self, metric: Metric) -> float:
        if metric.needs != "labels":
            return self.scored.values.get(metric.key, math.nan)
        return math.nan if self.model.labels is None else self.cells.value(metric, self.name)

    def pulls(self, metric: Metric) -> RowValues:
        return self.cells.pulls(metric, self.name) if metric.needs == "labels" else self.scored.pulls[metric.key]

    def why_undefined(self, metric: Metric) -> str:
        if metric.needs == "labels":
            return NO_LABELS if self.model.labels is None else metric.undefined
        if self.model.scores is None:
            return self.model.no_scores_reason
        return NO_PROBABILITIES if metric.needs == "probabilities" else metric.undefined


@dataclass(frozen=True)
class Measurements:
    metrics: dict[str, Metric]
    models: dict[str, Measured]

    @cached_property
    def cells(self) -> Cells:
        """The first sample's cells. Every sample has the same class totals."""
        return next(iter(self.models.values())).cells

    @cached_property
    def class_totals(self) -> Floats:
        return sums_by(self.cells.actual, self.cells.design.mass, self.cells.classes)

    def values(self, key: str) -> dict[str, float]:
        """The metric for each model that has it, best first."""
        pairs = ((name, model.estimates[key].value) for name, model in self.models.items())
        known = [(name, value) for name, value in pairs if value is not None]
        return dict(sorted(known, key=lambda pair: -self.metrics[key].sign * round(pair[1], 12)))

    def pairs(self, key: str) -> Iterator[tuple[str, str]]:
        known = self.values(key)
        return itertools.combinations([name for name in self.models if name in known], 2)

    def error_of_difference(self, key: str, first: str, second: str) -> float:
        a, b = self.models[first], self.models[second]
        paired = a.spreads_against.get((key, second))
        error = paired.error if paired else math.hypot(a.spreads[key].error, b.spreads[key].error)
        low, high = self.difference(key, first, second).interval or (0, 0)
        return error or (high - low) / (2 * intervals.Z)

    def difference(self, key: str, first: str, second: str) -> Difference:
        metric, a, b = self.metrics[key], self.models[first], self.models[second]
        (value_a, limits_a), (value_b, limits_b) = _with_limits(a.estimates[key]), _with_limits(b.estimates[key])
        value = value_a - value_b if abs(value_a - value_b) > TIE / 1000 else 0.0
        is_simple = a.cells.design.is_simple
        if a.sample is not b.sample:
            if not (metric.share and is_simple) and a.spreads[key].error and b.spreads[key].error:
                return differences.t_test(value, differences.summed(a.spreads[key], b.spreads[key]))
            return differences.newcombe(value_a, limits_a, value_b, limits_b)
        if metric.share and metric.among and is_simple:
            only = [a.cells.only_right(*pair, metric.among) for pair in ((first, second), (second, first))]
            whole = metric.share(a.cells.confusions[first])[1]
            return differences.paired_shares(*(round(number) for number in (*only[:: metric.sign], whole)))
        spread = a.spreads_against[key, second]
        if not spread.error:
            if not value:
                return Difference(0.0, None, 1.0, is_measured=False)
            combined = differences.newcombe(value_a, limits_a, value_b, limits_b)
            return Difference(value, combined.interval, combined.p, is_measured=False)
        if key == "auc" and is_simple and a.cells.classes == 2:  # DeLong's test, as pROC makes it
            return differences.z_test(value, spread.error)
        return differences.t_test(value, spread)


def measure(test_set: TestSet, samples: list[Sample], metrics: dict[str, Metric], in_depth: bool) -> Measurements:
    """`in_depth` adds curves, thresholds and calibration."""
    models = [model for sample in samples for model in _measure_sample(test_set, sample, metrics, in_depth)]
    return Measurements(metrics, {model.name: model for model in models})


def _measure_sample(test_set: TestSet, sample: Sample, metrics: dict[str, Metric], in_depth: bool) -> list[Measured]:
    group = None if sample.group is None else renumber(sample.group, int(sample.group.max()) + 1)[0]
    design = Design(len(sample.actual), sample.count, sample.weight, group)
    classes, positive = len(test_set.classes), test_set.positive
    cells = count_cells(sample, design, classes, 1 if positive is None else positive)

    def measure_scores(model: Prediction) -> Measured:
        if model.scores is None:
            scored = Scored()
        elif positive is None:
            scored = score_multiclass(model, sample.actual, classes, design, metrics, in_depth)
        else:
            scored = score_binary(model, sample.actual, positive, design, metrics, in_depth)
        calibration = calibrate(model, sample.actual, positive, design) if in_depth else None
        return Measured(model, sample, cells, scored, calibration)

    models = in_parallel(measure_scores, sample.models, design.size)
    class_sizes = cells.design.effective_sizes(cells.actual, classes)

    def estimate(metric: Metric) -> None:
        _estimate(metric, models, cells.design if metric.needs == "labels" else design, class_sizes)

    in_parallel(estimate, list(metrics.values()), design.size)
    for model in models:
        model.estimates = {key: model.estimates[key] for key in metrics}
        model.scored.pulls.clear()
    return models


def _estimate(metric: Metric, models: list[Measured], design: Design, class_sizes: Floats) -> None:
    known = []
    for model in models:
        value = model.value(metric)
        if math.isnan(value):
            model.estimates[metric.key] = Estimate(None, None, None, model.why_undefined(metric))
        else:
            known.append((model, value))
    spreads = design.spreads([model.pulls(metric) for model, _ in known])
    for index, (model, value) in enumerate(known):
        model.spreads[metric.key] = spreads[index, index]
        model.estimates[metric.key] = Estimate(value, *_interval(metric, model, value, class_sizes))
        for place, (other, _) in enumerate(known):
            model.spreads_against[metric.key, other.name] = spreads[min(index, place), max(index, place)]


def _interval(metric: Metric, model: Measured, value: float, class_sizes: Floats) -> intervals.Interval:
    cells, smallest = model.cells, float(class_sizes[np.nonzero(class_sizes)].min())
    if metric.share:
        whole = float(metric.share(cells.confusions[model.name])[1])
        if cells.design.is_simple:
            return intervals.wilson(value, whole)
        smallest = min(smallest, whole / cells.design.total * cells.design.rows)
    elif metric.key == "average_precision" and cells.classes == 2:
        smallest = float(class_sizes[cells.positive])
    measured = intervals.t_interval(metric, value, model.spreads[metric.key])
    return measured or intervals.guard_interval(metric, value, smallest)


def _with_limits(estimate: Estimate) -> tuple[float, intervals.Interval]:
    assert estimate.value is not None and estimate.low is not None and estimate.high is not None
    return estimate.value, (estimate.low, estimate.high)
