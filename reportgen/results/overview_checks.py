"""That the names and indexes of a saved suite or trend point at things that exist. Its reports are checked first."""

from collections.abc import Iterator

from reportgen.results.overviews import MOST_FOLLOWED_METRICS, Suite, Trend
from reportgen.results.periods import Watch
from reportgen.results.records import Comparison


def first_misfit(overview: Suite | Trend) -> str | None:
    checks = _suite_checks(overview) if isinstance(overview, Suite) else _trend_checks(overview)
    return next((part for part, fits in checks if not fits), None)


def _suite_checks(suite: Suite) -> Iterator[tuple[str, bool]]:
    key, names = suite.verdict.metric, {model.name for model in suite.models}
    yield "sets", len({member.name for member in suite.sets}) == len(suite.sets)
    yield "verdict's metrics", suite.verdict.key_metrics == [key]
    yield "metrics", all(key in report.models[0].metrics for report in suite.reports)
    yield "models", len(names) == len(suite.models) and suite.verdict.leader in names
    yield "means", all(model.metrics.keys() == {key} for model in suite.models)
    yield "comparisons", _are_among(suite.comparisons, names, key) and _are_among(suite.beyond, names, key)
    for member in suite.sets:
        own = {model.name for model in member.report.models}
        yield "sets", names <= own and _are_among(member.comparisons, own, key)


def _are_among(comparisons: list[Comparison], names: set[str], key: str) -> bool:
    pairs = {frozenset((item.a, item.b)) for item in comparisons}
    are_known = all(len(pair) == 2 and pair <= names for pair in pairs)
    return are_known and len(pairs) == len(comparisons) and all(item.metric == key for item in comparisons)


def _trend_checks(trend: Trend) -> Iterator[tuple[str, bool]]:
    keys, names = trend.verdict.key_metrics, set(trend.names)
    yield "verdict's metrics", keys[:1] == [trend.verdict.metric] and len(set(keys)) == len(keys)
    yield "metrics", len(keys) <= MOST_FOLLOWED_METRICS and set(keys) <= trend.latest.models[0].metrics.keys()
    yield "models", trend.verdict.leader in names
    for step in (*trend.steps, *trend.latest_steps, *trend.drifts):
        yield "steps", step.model in names and step.metric in keys and step.start < step.end < len(trend.points)
    if trend.watch:
        yield from _watch_checks(trend, trend.watch)


def _watch_checks(trend: Trend, watch: Watch) -> Iterator[tuple[str, bool]]:
    points, shifts = len(trend.points), [*watch.shifts, *watch.current]
    quantities = [watch.lead, *(shift.quantity for shift in shifts), *(series.quantity for series in watch.series)]
    metrics = {quantity.name for quantity in quantities if quantity.kind == "metric"}
    yield "watched metrics", metrics <= trend.latest.models[0].metrics.keys()
    yield "shifts", max([watch.latest_place, *(shift.place for shift in shifts)]) < points
    yield "series", all(len(series.values) == points and series.model in trend.names for series in watch.series)
