"""A trend from its measured points: decide, put it into words, and build the record."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from reportgen.decision.trend_status import (
    History,
    OrderProblem,
    PeriodStatus,
    alarms_among,
    current_deviations,
    is_alarm,
    requirement_checks,
)
from reportgen.errors import InputError
from reportgen.evaluation.fact_rules import fact_checks
from reportgen.evaluation.trends.deviations import (
    MAX_DEVIATIONS_AT_A_POINT,
    PeriodMonitor,
    as_step,
    most_severe_per_point,
)
from reportgen.evaluation.trends.periods import Period, mark_provisional
from reportgen.evaluation.trends.versions import Changes
from reportgen.report.periods import PeriodWording
from reportgen.report.selection import ranked_models
from reportgen.report.trend import make_trend_gate, make_trend_verdict, trend_events, trend_title
from reportgen.results.decision import CheckResult, Rule
from reportgen.results.overviews import (
    MAX_FOLLOWED_METRICS,
    OVERVIEW_FORMAT,
    PERIODS_FORMAT,
    Monitoring,
    PeriodLength,
    Quantity,
    Trend,
    TrendPoint,
)
from reportgen.results.records import Model, ModelEstimates, Results
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.task import Task


class TrendSpec(Struct, frozen=True):
    """What the user asked of a trend: its deciding metric and its gate, with the date of the report."""

    metric: str | None
    fail_if_worse: bool
    rules: list[Rule]
    date: str
    fact_rules: list[Rule] = []

    @property
    def required_keys(self) -> list[str]:
        """The keys of the metrics on which --require sets a limit."""
        return [rule.key for rule in self.rules]

    def checks(self, models: Sequence[Model | ModelEstimates]) -> list[CheckResult]:
        """Hold every model to the requirements, on metrics and on facts."""
        return [*requirement_checks(self.rules, models), *fact_checks(self.fact_rules, models)]


def history_of(
    points: list[TrendPoint],
    changes: Changes,
    keys: list[str],
    latest: Results,
    disorder: OrderProblem | None = None,
    is_paired: bool = False,
) -> History:
    """Return the history of a trend on one test set. The first of `keys` is the deciding metric."""
    metrics = {key: metrics_of(latest)[key] for key in keys}
    current = _ranked_with_baseline_last(latest)
    return History(
        metrics, points, changes.steps, changes.drifts, current, latest, disorder, changes.across_sets, is_paired
    )


def _ranked_with_baseline_last(latest: Results) -> list[str]:
    """Return the latest report's models, best first. A baseline is last, being there only to be compared with."""
    return sorted((model.name for model in ranked_models(latest)), key=lambda name: name == latest.baseline)


def trend_of_steps(history: History, spec: TrendSpec, notes: list[str]) -> Trend:
    """Return the trend of reports or versions on one test set, from the tested changes between them."""
    checks = spec.checks(history.latest.models)
    return Trend(
        format=OVERVIEW_FORMAT,
        title=trend_title(history),
        date=spec.date,
        verdict=make_trend_verdict(history, checks),
        gate=make_trend_gate(history, checks, spec.fail_if_worse),
        notes=notes,
        direction=history.direction,
        steps=[step for step in history.steps if step.is_significant],
        latest_steps=history.latest_steps,
        drifts=history.drifts,
        events=trend_events(history),
        points=history.points,
        latest=history.latest,
        is_paired=history.is_paired,
    )


def trend_of_periods(
    periods: list[Period],
    keys: list[str],
    latest_report: Callable[[list[TrendPoint]], tuple[int, Results]],
    every: PeriodLength | None,
    spec: TrendSpec,
    notes: list[str],
) -> Trend:
    """Return the trend of periods that each have new cases, testing each for drift from those before it.

    `latest_report` gives the index of the last period with labels, and the report on it.
    """
    periods, monitor = mark_provisional(periods), PeriodMonitor(is_alarm)
    for index, period in enumerate(periods):
        monitor.add(index, period)
    points = [period.point for period in periods]
    latest_index, latest = latest_report(points)
    _refuse_undefined(spec.metric, points, latest)
    keys = [key for key in keys if any(point.has_value(key) for point in points) and key in latest.models[0].metrics]
    keys = keys[:MAX_FOLLOWED_METRICS]
    current = current_deviations(monitor.deviations, points)
    alarms = alarms_among(current, points)
    lead = alarms[0].quantity if alarms else Quantity("metric", keys[0])
    deviations = list(most_severe_per_point(monitor.deviations))
    series = list(monitor.series(periods, _charted_quantities(keys, lead, task_of(latest), points)))
    watch = Monitoring(every, deviations, current[:MAX_DEVIATIONS_AT_A_POINT], series, lead, latest_index)
    # The latest report has only the cases that the models share. A point has all that each one answered.
    checks = spec.checks(points[latest_index].models)
    period_status = PeriodStatus(watch, points, latest, alarms, checks)
    words = PeriodWording(period_status, keys)
    followed = {Quantity("metric", key) for key in keys}
    steps = [as_step(deviation, points) for deviation in deviations if deviation.quantity in followed]
    return Trend(
        format=PERIODS_FORMAT,
        title=words.title,
        date=spec.date,
        verdict=words.verdict(),
        gate=words.gate(spec.fail_if_worse),
        notes=[*notes, *words.notes()],
        direction=period_status.direction,
        steps=steps,
        latest_steps=[step for step in steps if step.end == len(points) - 1],
        drifts=[],
        events=words.events(),
        points=points,
        latest=latest,
        watch=watch,
    )


def _refuse_undefined(key: str | None, points: list[TrendPoint], latest: Results) -> None:
    """Refuse a chosen metric that is undefined in every period."""
    if key and not any(point.has_value(key) for point in points):
        estimate = latest.models[0].metrics.get(key)
        why = f", because {estimate.reason}" if estimate and estimate.reason else ""
        raise InputError(f"--metric: {key} is undefined here{why}. Choose another metric.")


def _charted_quantities(keys: list[str], lead: Quantity, task: Task, points: list[TrendPoint]) -> list[Quantity]:
    """Return the quantities that get a chart: the leading one first, and the metrics last.

    While labels are awaited, a binary model's rate of positive predictions is all that there is.
    """
    is_waiting = task.has_positive_class and not points[-1].has_usable_labels
    positive_rate = [Quantity("answers", task.classes[task.positive])] if is_waiting else []
    return list(dict.fromkeys([lead, *positive_rate, *(Quantity("metric", key) for key in keys)]))
