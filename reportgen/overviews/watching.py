"""A trend of periods of new cases, from a log or from saved reports."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from reportgen.decision.of_trend import requirement_checks
from reportgen.errors import InputError
from reportgen.metrics.catalogue import Metric
from reportgen.overviews.periods import (
    ClassSizes,
    Line,
    Observation,
    Period,
    Watcher,
    current_shifts,
    is_alarm,
    marked_provisional,
    of_metrics,
    watched_keys,
)
from reportgen.report.periods import PeriodWords
from reportgen.results.decision import Rule
from reportgen.results.overviews import MOST_FOLLOWED_METRICS, Point, Step, Trend
from reportgen.results.periods import PERIODS_FORMAT, Every, Quantity, Series, Shift, Watch
from reportgen.results.records import Results
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.task import Task

MAX_SHIFTS_AT_A_POINT = 12


class TrendSpec(Struct, frozen=True):
    """What the user asked of a trend."""

    metric: str | None
    fail_if_worse: bool
    rules: list[Rule]
    date: str


def followed_keys(task: Task, spec: TrendSpec, known: dict[str, Metric]) -> list[str]:
    """Return the metrics that each point holds: those that are tested, those that are required, and the usual ones."""
    needed = [*watched_keys(task, spec.metric), *(rule.key for rule in spec.rules)]
    keys = [key for key in dict.fromkeys([*needed, "cost", *task.key_metrics]) if key in known]
    return keys[: max(MOST_FOLLOWED_METRICS, len(set(needed)))]


def period_of(report: Results, point: Point, watched: list[str], has_like_answers: bool) -> Period:
    """Return a saved report as a period. Without `has_like_answers`, only its metrics of scores can be compared."""
    task, metrics = task_of(report), metrics_of(report)
    metrics = {
        key: metrics[key] for key in watched if key in metrics and (has_like_answers or not metrics[key].is_of_labels)
    }
    sizes = _class_sizes(report)
    observations: dict[Line, Observation] = {("", quantity): seen for quantity, seen in sizes.mix(task)}
    for model in report.models:
        observed = dict(of_metrics(task, model.metrics, metrics, sizes.cases))
        if has_like_answers and model.per_class.keys() >= {"recall", "specificity"}:
            observed |= sizes.rates(task, model.per_class)
        for part in report.slices:
            estimates = next(inside.metrics for inside in part.models if inside.name == model.name)
            of_labels = {key: metric for key, metric in metrics.items() if metric.is_of_labels}
            observed |= of_metrics(task, estimates, of_labels or metrics, None, (part.column, part.value))
        observations |= {(model.name, quantity): seen for quantity, seen in observed.items()}
    return Period(point, observations)


def _class_sizes(report: Results) -> ClassSizes:
    total = next(filter(None, (model.total_cases for model in report.models)), sum(report.class_totals)) or 1
    size = min(report.rows, report.groups or report.rows)
    by_class = [cases / total * size for cases in report.class_totals]
    return ClassSizes(report.class_totals, by_class, total, size, report.weighted)


def watch(
    periods: list[Period],
    keys: list[str],
    latest_report: Callable[[list[Point]], tuple[int, Results]],
    every: Every | None,
    spec: TrendSpec,
    notes: list[str],
) -> Trend:
    """Test each period against those before it. `latest_report` gives the last one with labels, and its place."""
    periods, watcher = marked_provisional(periods), Watcher()
    for place, period in enumerate(periods):
        watcher.add(place, period)
    points = [period.point for period in periods]
    latest_place, latest = latest_report(points)
    _refuse_undefined(spec.metric, points, latest)
    keys = [key for key in keys if any(_has(point, key) for point in points) and key in latest.models[0].metrics]
    keys = keys[:MOST_FOLLOWED_METRICS]
    current = current_shifts(watcher.shifts, points)
    alarms = [shift for shift in current if is_alarm(shift, points[shift.place])]
    lead = next((shift.quantity for shift in alarms), Quantity("metric", keys[0]))
    shifts = list(_gravest_of_each_point(watcher.shifts))
    series = list(_series(periods, watcher, _charted(keys, lead, task_of(latest), points)))
    record = Watch(every, shifts, current[:MAX_SHIFTS_AT_A_POINT], series, lead, latest_place)
    # The latest report has only the cases that the models share. A point has all that each one answered.
    checks = requirement_checks(spec.rules, points[latest_place].models)
    words = PeriodWords(record, points, latest, keys, alarms, checks, [is_alarm(s, points[s.place]) for s in shifts])
    steps = [_step(shift, points) for shift in shifts if shift.quantity in {Quantity("metric", key) for key in keys}]
    return Trend(
        format=PERIODS_FORMAT,
        title=words.title,
        date=spec.date,
        verdict=words.verdict(),
        gate=words.gate(spec.fail_if_worse),
        notes=[*notes, *words.notes()],
        direction=words.direction,
        steps=steps,
        latest_steps=[step for step in steps if step.end == len(points) - 1],
        drifts=[],
        events=words.events(),
        points=points,
        latest=latest,
        watch=record,
    )


def _refuse_undefined(key: str | None, points: list[Point], latest: Results) -> None:
    if key and not any(_has(point, key) for point in points):
        estimate = latest.models[0].metrics.get(key)
        why = f", because {estimate.reason}" if estimate and estimate.reason else ""
        raise InputError(f"--metric: {key} is undefined here{why}. Choose another metric.")


def _has(point: Point, key: str) -> bool:
    return any(key in model.metrics and model.metrics[key].value is not None for model in point.models)


def _gravest_of_each_point(shifts: list[Shift]) -> Iterator[Shift]:
    kept: dict[tuple[int, str], int] = {}
    for shift in shifts:
        kept[shift.place, shift.model] = kept.get((shift.place, shift.model), 0) + 1
        if kept[shift.place, shift.model] <= MAX_SHIFTS_AT_A_POINT:
            yield shift


def _charted(keys: list[str], lead: Quantity, task: Task, points: list[Point]) -> list[Quantity]:
    """Return what gets a chart. While labels are awaited, the answers of a binary model are all that there is."""
    is_waiting = task.has_positive_class and not points[-1].has_usable_labels
    answers = [Quantity("answers", task.classes[task.positive])] if is_waiting else []
    return list(dict.fromkeys([lead, *answers, *(Quantity("metric", key) for key in keys)]))


def _series(periods: list[Period], watcher: Watcher, quantities: list[Quantity]) -> Iterator[Series]:
    """Yield the lines that were watched. Other metrics are charted from the points."""
    names = dict.fromkeys(name for period in periods for name, _ in period.observations if name)
    for quantity in quantities:
        for name in names:
            seen = [period.observations.get((name, quantity)) for period in periods]
            if any(seen):
                values = [observation.estimate if observation else None for observation in seen]
                yield Series(name, quantity, values, watcher.usual_ranges.get((name, quantity)))


def _step(shift: Shift, points: list[Point]) -> Step:
    """Return a shift in a metric as a step from its usual value."""
    estimate = points[shift.place].estimate(shift.model, shift.quantity.name)
    low, high = (estimate and estimate.low) or 0, (estimate and estimate.high) or 0
    start = shift.place - 1 if shift.drifts_from is None else shift.drifts_from
    return Step(
        points[shift.place].tag,
        shift.model,
        shift.quantity.name,
        shift.value - shift.usual,
        low - shift.usual,
        high - shift.usual,
        shift.p_adjusted,
        shift.p_adjusted,
        start,
        shift.place,
        shift.usual,
        shift.value,
    )
