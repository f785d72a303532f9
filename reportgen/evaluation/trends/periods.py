"""The observations that are monitored in each period of new cases, and how a saved report becomes a period."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, Quantity, TrendPoint
from reportgen.results.records import Estimate, Results
from reportgen.statistics import monitoring
from reportgen.statistics.intervals import Interval, wilson_interval
from reportgen.statistics.monitoring import ObservedRate
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.task import Task

MAX_LABEL_SHORTFALL = 0.1
UNANSWERED = Quantity("unanswered")
MonitoredLine = tuple[str, Quantity]  # a model, which is empty for the mix of classes, and what is watched of it


class Scale(Struct, frozen=True):
    """A mapping of a quantity to a share between 0 and 1, and back.

    One without limits is in effect taken by its logarithm.
    """

    limits: Interval = (0, 1)
    higher_is_better: bool = True

    def share(self, value: float) -> float:
        """Map a value of the quantity to between 0 and 1."""
        low, high = self.limits
        if math.isfinite(high - low):
            return min(max((value - low) / (high - low), 0), 1)
        return value / (1 + value) if low == 0 else (1 + value / (1 + abs(value))) / 2

    def value(self, share: float) -> float:
        """Map a share back to the quantity's own units."""
        (low, high), inside = self.limits, min(max(share, 1e-12), 1 - 1e-12)
        if math.isfinite(high - low):
            return low + share * (high - low)
        return inside / (1 - inside) if low == 0 else (2 * inside - 1) / (1 - abs(2 * inside - 1))


class Observation(Struct, frozen=True):
    """One quantity in one period."""

    estimate: Estimate
    share: ObservedRate
    scale: Scale = Scale()
    cases: float | None = None  # that it is a share of

    @classmethod
    def of_share(cls, value: float, size: float, cases: float | None) -> "Observation":
        """Return the observation of a proportion, with Wilson's interval for an effective sample size."""
        value, size = min(max(float(value), 0.0), 1.0), float(size)
        return cls(
            Estimate(value, *wilson_interval(value, size)),
            ObservedRate(value, size),
            cases=None if cases is None else float(cases),
        )

    @classmethod
    def of_metric(cls, estimate: Estimate, metric: Metric, cases: float | None = None) -> "Observation | None":
        """Return the observation of a metric's estimate, or None if it has no value or no interval."""
        if estimate.value is None or estimate.low is None or estimate.high is None:
            return None
        scale = Scale(metric.range, metric.higher_is_better)
        return cls(
            estimate,
            ObservedRate.from_interval(*map(scale.share, (estimate.value, estimate.low, estimate.high))),
            scale,
            cases,
        )


class Period(Struct, frozen=True):
    """One point of a trend, with all that was observed in it."""

    point: TrendPoint
    observations: dict[MonitoredLine, Observation]


def watched_keys(task: Task, chosen: str | None) -> list[str]:
    """Return the metrics that are tested: the one that was named, and those that the mix of classes does not move."""
    return list(dict.fromkeys([*([chosen] if chosen else []), "recall", *task.recall_metrics, "auc"]))


def followed_keys(task: Task, chosen: str | None, required: list[str], known: dict[str, Metric]) -> list[str]:
    """Return the metrics that each point holds: those that are tested, those that are required, and the usual ones."""
    needed = [*watched_keys(task, chosen), *required]
    keys = [key for key in dict.fromkeys([*needed, "cost", *task.key_metrics]) if key in known]
    return keys[: max(MAX_FOLLOWED_METRICS, len(set(needed)))]


def slice_metrics(watched: dict[str, Metric]) -> dict[str, Metric]:
    """Return the metrics that are tested in each slice: those of labels, or where there are none, those of scores."""
    return {key: metric for key, metric in watched.items() if metric.is_of_labels} or watched


def metric_observations(
    task: Task,
    estimates: Mapping[str, Estimate],
    metrics: Mapping[str, Metric],
    class_cases: Sequence[float] | None,
    part: tuple[str, str] | tuple[()] = (),
) -> Iterator[tuple[Quantity, Observation]]:
    """Yield a model's metrics, on all the cases or in the slice of `part`. `class_cases` is none under weights."""
    cases = {} if class_cases is None else {key: class_cases[code] for key, code in task.recall_metrics.items()}
    for key, metric in metrics.items():
        if key in estimates and (observation := Observation.of_metric(estimates[key], metric, cases.get(key))):
            yield Quantity("metric", key, *part), observation


class ClassSizes(Struct, frozen=True):
    """The labelled cases of a period, by class."""

    totals: Sequence[float]  # by weight
    sizes: Sequence[float]  # the independent, equal cases that each class is worth
    total: float
    size: float
    is_weighted: bool

    @property
    def cases(self) -> Sequence[float] | None:
        """The number of cases of each class, or None under weights."""
        return None if self.is_weighted else self.totals

    def mix(self, task: Task) -> Iterator[tuple[Quantity, Observation]]:
        """Yield the prevalence of each class of interest."""
        for code in task.classes_of_interest:
            share = Observation.of_share(self.totals[code] / self.total, self.size, None)
            yield Quantity("mix", task.classes[code]), share

    def rates(
        self, task: Task, per_class: Mapping[str, Sequence[float | None]]
    ) -> Iterator[tuple[Quantity, Observation]]:
        """Yield each class's recall, and each label's specificity too. Between two classes, those are metrics."""
        if not task.class_rate_keys:
            return
        for code, name in enumerate(task.classes):
            recall, cases = per_class["recall"][code], self.totals[code]
            if recall is not None and self.sizes[code] > 0:
                yield Quantity("recall", name), Observation.of_share(recall, self.sizes[code], self._known(cases))
            if "specificity" in task.class_rate_keys and (rate := per_class["specificity"][code]) is not None:
                others = max(self.size * (1 - cases / self.total), 1)
                yield Quantity("specificity", name), Observation.of_share(rate, others, self._known(self.total - cases))

    def _known(self, cases: float) -> float | None:
        return None if self.is_weighted else cases


def period_of(report: Results, point: TrendPoint, watched: list[str], has_like_answers: bool) -> Period:
    """Return a saved report as a period. Without `has_like_answers`, only its metrics of scores can be compared."""
    task, metrics = task_of(report), metrics_of(report)
    metrics = {
        key: metrics[key] for key in watched if key in metrics and (has_like_answers or not metrics[key].is_of_labels)
    }
    sizes = _class_sizes(report)
    observations: dict[MonitoredLine, Observation] = {
        ("", quantity): observation for quantity, observation in sizes.mix(task)
    }
    for model in report.models:
        observed = dict(metric_observations(task, model.metrics, metrics, sizes.cases))
        if has_like_answers and model.per_class.keys() >= {"recall", "specificity"}:
            observed |= sizes.rates(task, model.per_class)
        for part in report.slices:
            estimates = next(inside.metrics for inside in part.models if inside.name == model.name)
            observed |= metric_observations(task, estimates, slice_metrics(metrics), None, (part.column, part.value))
        observations |= {(model.name, quantity): observation for quantity, observation in observed.items()}
    return Period(point, observations)


def _class_sizes(report: Results) -> ClassSizes:
    total = next(filter(None, (model.total_cases for model in report.models)), sum(report.class_totals)) or 1
    size = min(report.rows, report.groups or report.rows)
    by_class = [cases / total * size for cases in report.class_totals]
    return ClassSizes(report.class_totals, by_class, total, size, report.weighted)


def mark_provisional(periods: list[Period]) -> list[Period]:
    """Mark the periods whose share of labelled cases is far below that of the earlier ones."""
    marked, shares = [], list[float]()
    for period in periods:
        point = period.point
        share = point.rows / (point.cases or 1)
        is_short = (
            bool(shares)
            and share < statistics.median(shares[-monitoring.MAX_REFERENCE_PERIODS :]) - MAX_LABEL_SHORTFALL
        )
        marked.append(replace(period, point=replace(point, provisional=bool(point.rows) and is_short)))
        shares += [share] if point.rows and not is_short else []
    return marked
