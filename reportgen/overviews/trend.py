"""Each model's figures over a series of reports or versions, and the changes that are more than chance."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.rules import check_limit
from reportgen.decision.of_trend import requirement_checks
from reportgen.errors import InputError
from reportgen.formatting import listing, quoted
from reportgen.overviews import ordering
from reportgen.overviews.gathering import Given, as_label, spelt_alike, told_apart, twice
from reportgen.overviews.periods import watched_keys
from reportgen.overviews.sameness import answers_set_by, breaks, change_of_task, with_positive_of
from reportgen.overviews.watching import TrendSpec, followed_keys, period_of, watch
from reportgen.report.selection import ranked
from reportgen.report.trend import History, comings_and_goings, events, notes, word_gate, word_verdict
from reportgen.results.decision import Rule
from reportgen.results.overviews import MOST_FOLLOWED_METRICS, OVERVIEW_FORMAT, Break, Point, Step, Trend
from reportgen.results.records import Model, Results, SliceModel
from reportgen.statistics import pooling
from reportgen.statistics.differences import holm
from reportgen.statistics.intervals import Interval
from reportgen.tasks import metrics_of, task_of, task_to_measure

if TYPE_CHECKING:
    from reportgen.testset import TestSet


class _Reading(Struct, frozen=True):
    """One model's figure on one metric at one point."""

    place: int
    value: float
    interval: Interval
    freedom: float
    can_be_tested: bool  # not under leave-one-out


Lines = dict[tuple[str, str, int], list[_Reading]]  # by model, metric, and the number of breaks before


def of_reports(given: list[Given], spec: TrendSpec) -> Trend:
    """Follow the models through saved reports: of one test set, or each of new cases."""
    _refuse_copies(given)
    _refuse_strangers(given)
    given, (chosen, *required) = spelt_alike(given, [spec.metric, *(rule.key for rule in spec.rules)])
    rules = [replace(rule, key=key or "") for rule, key in zip(spec.rules, required, strict=True)]
    spec, reports = replace(spec, metric=chosen, rules=rules), [item.results for item in given]
    _check_rules(spec.rules, given[-1])
    keys = _followed_keys(given, chosen)
    points = _points(given, keys, list(breaks(reports)))
    if _has_new_cases(points):
        return _of_periods(given, spec)
    lines = _lines(reports, points)
    steps = [_step(points, *line[:2], *pair) for line, own in lines.items() for pair in itertools.pairwise(own)]
    drifts = [_step(points, *line[:2], own[0], own[-1]) for line, own in lines.items() if len(own) > 2]
    across = [
        _step(points, name, key, lines[name, key, stretch - 1][-1], line[0])
        for (name, key, stretch), line in lines.items()
        if key == keys[0] and (name, key, stretch - 1) in lines and points[line[0].place].changed == "test_set"
    ]
    history = _history(points, steps, drifts, keys, reports[-1], ordering.doubt(given, points), across)
    has_mixed_cut_offs = len(set(map(answers_set_by, reports))) > 1
    said = list(notes(history, reports, chosen is not None, has_mixed_cut_offs))
    return _trend(history, spec, f"Trend over {len(points):,} reports", said)


def of_versions(test_set: "TestSet", latest: Results, spec: TrendSpec) -> Trend:
    """Follow one model through its versions, which are the models of this test set. Steps are tested case by case."""
    from reportgen.analysis.measure.evaluation import evaluate

    (name,), known = (model.name for model in latest.models), metrics_of(latest)
    keys = list(dict.fromkeys([latest.verdict.metric, *latest.verdict.key_metrics]))[:MOST_FOLLOWED_METRICS]
    metrics = {key: known[key] for key in keys}
    measurements = evaluate(task_to_measure(test_set), test_set.samples, metrics, in_depth=False)
    versions = list(measurements.models)
    points = [
        Point(tag, spec.date, latest.rows, [SliceModel(name, model.estimates)])
        for tag, model in zip(told_apart(list(map(as_label, versions))), measurements.models.values(), strict=True)
    ]

    def step(key: str, start: int, end: int) -> Step:
        values, gap = measurements.values(key), measurements.difference(key, versions[end], versions[start])
        low, high = gap.interval or (gap.value, gap.value)
        before, after = values[versions[start]], values[versions[end]]
        return Step(points[end].tag, name, key, gap.value, low, high, gap.p, gap.p, start, end, before, after)

    lines = {key: [place for place, one in enumerate(versions) if one in measurements.values(key)] for key in keys}
    steps = [step(key, *pair) for key, places in lines.items() for pair in itertools.pairwise(places)]
    drifts = [step(key, places[0], places[-1]) for key, places in lines.items() if len(places) > 2]
    history = replace(_history(points, steps, drifts, keys, latest, None, []), noun="version")
    return replace(_trend(history, spec, f"Trend over {len(points):,} versions", latest.notes), is_paired=True)


def _history(
    points: list[Point],
    steps: list[Step],
    drifts: list[Step],
    keys: list[str],
    latest: Results,
    disorder: str | None,
    across_sets: list[Step],
) -> History:
    # The two share the chance of a false claim equally, so that a long history's many steps do not drown its drift.
    steps, drifts = (_adjusted(own, keys, families=2 if drifts else 1) for own in (steps, drifts))
    metrics = {key: metrics_of(latest)[key] for key in keys}
    return History(metrics, points, steps, drifts, _by_interest(latest), latest, disorder, across_sets)


def _trend(history: History, spec: TrendSpec, title: str, said: list[str]) -> Trend:
    checks = requirement_checks(spec.rules, history.latest.models)
    verdict, direction = word_verdict(history, checks)
    return Trend(
        format=OVERVIEW_FORMAT,
        title=title,
        date=spec.date,
        verdict=verdict,
        gate=word_gate(history, verdict.leader, checks, spec.fail_if_worse),
        notes=said,
        direction=direction,
        steps=[step for step in history.steps if step.real],
        latest_steps=history.latest_steps,
        drifts=history.drifts,
        events=events(history),
        points=history.points,
        latest=history.latest,
    )


def _has_new_cases(points: list[Point]) -> bool:
    """Whether most reports are of other cases than the one before. A fixed test set is seldom replaced."""
    return 2 * sum(point.changed == "test_set" for point in points) > len(points) - 1


def _of_periods(given: list[Given], spec: TrendSpec) -> Trend:
    latest = given[-1].results
    given = [replace(item, results=with_positive_of(item.results, latest)) for item in given]
    reports = [item.results for item in given]
    keys = followed_keys(task_of(latest), spec, metrics_of(latest))
    points = _points(given, keys, [None, *itertools.starmap(change_of_task, itertools.pairwise(reports))])
    watched = [key for key in watched_keys(task_of(latest), spec.metric) if key in keys]
    periods = [
        period_of(report, point, _comparable(watched, report, latest), answers_set_by(report) == answers_set_by(latest))
        for report, point in zip(reports, points, strict=True)
    ]
    said = [*filter(None, [ordering.doubt(given, points)]), *comings_and_goings(points)]
    return watch(periods, keys, lambda _: (len(points) - 1, latest), None, spec, said)


def _check_rules(rules: list[Rule], latest: Given) -> None:
    metrics = metrics_of(latest.results)
    for rule in rules:
        if rule.key not in metrics:
            raise InputError(f"--require: {latest.where} has no {rule.key}. Give `compare` that key with --show.")
        check_limit(rule, metrics[rule.key])


def _refuse_copies(given: list[Given]) -> None:
    """Commits that leave a model alone give equal reports. Only a tag can show that two are of the same commit."""
    tagged: dict[str, list[Given]] = {}
    for item in given:
        if item.results.tag and not item.is_named:
            earlier = tagged.setdefault(item.results.tag, [])
            if first := next((own for own in earlier if own.results == item.results), None):
                raise twice(first, item)
            earlier.append(item)


def _refuse_strangers(given: list[Given]) -> None:
    if max(Counter(model.name for item in given for model in item.results.models).values()) < 2:
        first, second = ([model.name for model in item.results.models] for item in given[:2])
        raise InputError(
            f"No two reports have a model in common: {given[0].where} has {quoted(first)}, and {given[1].where} has "
            f"{quoted(second)}. Give a model the same name in each, as in `reportgen compare NAME=FILE`."
        )


def _followed_keys(given: list[Given], chosen: str | None) -> list[str]:
    """The latest report's deciding and key metrics, and those that decided before; the first one decides."""
    latest, known = given[-1], given[-1].results.models[0].metrics
    uses = Counter(
        (model.name, key)
        for item in given
        for model in item.results.models
        for key in _comparable(list(model.metrics), item.results, latest.results)
        if model.metrics[key].value is not None
    )
    repeated = {key for (_, key), times in uses.items() if times > 1}
    usable = [key for key in known if key in repeated]
    if not usable:
        raise InputError(f"{latest.where} has no metric in common with the reports before it. Leave it or them out.")
    if chosen and chosen not in usable:
        lack = f"no model has {chosen} in two reports" if chosen in known else f"{latest.where} has no {chosen}"
        raise InputError(f"--metric: {lack}. The trend can follow {listing(usable, 8, 'or')}.")
    deciding = [item.results.verdict.metric for item in reversed(given)]
    wanted = dict.fromkeys([chosen, *deciding, *latest.results.verdict.key_metrics])
    return [key for key in wanted if key in usable][:MOST_FOLLOWED_METRICS] or usable[:1]


def _points(given: list[Given], keys: list[str], changes: list[Break | None]) -> list[Point]:
    tags = told_apart([item.name if item.is_named else as_label(item.results.tag or item.name) for item in given])
    points = []
    for item, tag, changed in zip(given, tags, changes, strict=True):
        r = item.results
        kept = _comparable(keys, r, given[-1].results)
        models = [
            SliceModel(own.name, {key: own.metrics[key] for key in kept if key in own.metrics}) for own in r.models
        ]
        is_named_by_file = item.path is not None and not (item.is_named or r.tag)
        points.append(Point(tag, as_label(r.date), r.rows, models, changed, is_named_by_file))
    return points


def _comparable(keys: list[str], report: Results, latest: Results) -> list[str]:
    """At other prices, cost is another metric; and so is any of labels, at a cut-off that another goal has set."""
    unlike = set() if report.cost == latest.cost else {"cost"}
    if answers_set_by(report) != answers_set_by(latest):
        unlike |= {key for key, metric in metrics_of(latest).items() if metric.is_of_labels}
    return [key for key in keys if key not in unlike]


def _lines(reports: list[Results], points: list[Point]) -> Lines:
    """A line passes over the points that lack its model or its metric."""
    lines: Lines = {}
    broken = itertools.accumulate(int(point.changed is not None) for point in points)
    for place, (report, point, stretch) in enumerate(zip(reports, points, broken, strict=True)):
        for model, kept in zip(report.models, point.models, strict=True):
            for key, reading in _readings(report, model, kept, place):
                lines.setdefault((model.name, key, stretch), []).append(reading)
    return lines


def _readings(report: Results, model: Model, kept: SliceModel, place: int) -> Iterator[tuple[str, _Reading]]:
    """Reports from before degrees of freedom were saved have at most those of their groups."""
    most = max(report.groups - 1, 1) if report.groups else math.inf
    for key, own in kept.metrics.items():
        if own.value is not None and own.low is not None and own.high is not None:
            yield (
                key,
                _Reading(
                    place, own.value, (own.low, own.high), model.freedom.get(key, most), not report.is_leave_one_out
                ),
            )


def _step(points: list[Point], name: str, key: str, old: _Reading, new: _Reading) -> Step:
    found = pooling.step(new.value, new.interval, old.value, old.interval, (new.freedom, old.freedom))
    assert found.interval
    (low, high), tag = found.interval, points[new.place].tag
    p = found.p if old.can_be_tested and new.can_be_tested else 1.0
    return Step(tag, name, key, found.value, low, high, p, p, old.place, new.place, old.value, new.value)


def _adjusted(steps: list[Step], keys: list[str], families: int) -> list[Step]:
    """Oldest first, and the deciding metric before the others."""
    adjusted = zip(steps, holm([step.p for step in steps]), strict=True)
    steps = [replace(step, p_adjusted=min(p * families, 1.0)) for step, p in adjusted]
    return sorted(steps, key=lambda step: (step.end, keys.index(step.metric)))


def _by_interest(latest: Results) -> list[str]:
    """The latest report's models, best first; but a baseline is there only to be compared with."""
    return sorted((model.name for model in ranked(latest)), key=lambda name: name == latest.baseline)
