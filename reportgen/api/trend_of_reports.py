"""A trend of saved reports: check that they belong together, and choose the metrics and the kind of trend."""

import itertools
from collections import Counter

from msgspec.structs import replace

from reportgen.api.saved_reports import Given, as_label, spelt_alike, told_apart, twice
from reportgen.api.trend_assembly import TrendSpec, history_of, trend_of_periods, trend_of_steps
from reportgen.decision.trend_facts import find_disorder
from reportgen.errors import InputError
from reportgen.evaluation.comparison_spec import check_limit
from reportgen.evaluation.test_set_identity import (
    answers_set_by,
    breaks,
    change_of_task,
    comparable_keys,
    has_new_cases,
    have_mixed_cut_offs,
    with_positive_of,
)
from reportgen.evaluation.trends.periods import followed_keys, period_of, watched_keys
from reportgen.evaluation.trends.versions import changes_between_reports
from reportgen.formatting import listing, quoted
from reportgen.report.trend import comings_and_goings, notes, word_disorder
from reportgen.results.decision import Rule
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, Break, Point, Trend
from reportgen.results.records import SliceModel
from reportgen.tasks import metrics_of, task_of


def trend_of_reports(given: list[Given], spec: TrendSpec) -> Trend:
    """Follow the models through saved reports: of one test set, or each of new cases."""
    _refuse_copies(given)
    _refuse_strangers(given)
    given, (chosen, *required) = spelt_alike(given, [spec.metric, *spec.required_keys])
    rules = [replace(rule, key=key or "") for rule, key in zip(spec.rules, required, strict=True)]
    spec, reports = replace(spec, metric=chosen, rules=rules), [item.results for item in given]
    _check_rules(spec.rules, given[-1])
    keys = _followed_keys(given, chosen)
    points = _points(given, keys, list(breaks(reports)))
    if has_new_cases(points):
        return _of_periods(given, spec)
    changes = changes_between_reports(reports, points, keys)
    history = history_of(points, changes, keys, reports[-1], find_disorder(points, [item.name for item in given]))
    return trend_of_steps(
        history, spec, list(notes(history, reports, chosen is not None, have_mixed_cut_offs(reports)))
    )


def _of_periods(given: list[Given], spec: TrendSpec) -> Trend:
    latest = given[-1].results
    given = [replace(item, results=with_positive_of(item.results, latest)) for item in given]
    reports = [item.results for item in given]
    keys = followed_keys(task_of(latest), spec.metric, spec.required_keys, metrics_of(latest))
    points = _points(given, keys, [None, *itertools.starmap(change_of_task, itertools.pairwise(reports))])
    watched = [key for key in watched_keys(task_of(latest), spec.metric) if key in keys]
    periods = [
        period_of(
            report, point, comparable_keys(watched, report, latest), answers_set_by(report) == answers_set_by(latest)
        )
        for report, point in zip(reports, points, strict=True)
    ]
    disorder = find_disorder(points, [item.name for item in given])
    said = [*word_disorder(disorder), *comings_and_goings(points)]
    return trend_of_periods(periods, keys, lambda _: (len(points) - 1, latest), None, spec, said)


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
        for key in comparable_keys(list(model.metrics), item.results, latest.results)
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
    return [key for key in wanted if key in usable][:MAX_FOLLOWED_METRICS] or usable[:1]


def _points(given: list[Given], keys: list[str], changes: list[Break | None]) -> list[Point]:
    tags = told_apart([item.name if item.is_named else as_label(item.results.tag or item.name) for item in given])
    points = []
    for item, tag, changed in zip(given, tags, changes, strict=True):
        r = item.results
        kept = comparable_keys(keys, r, given[-1].results)
        models = [
            SliceModel(own.name, {key: own.metrics[key] for key in kept if key in own.metrics}) for own in r.models
        ]
        is_named_by_file = item.path is not None and not (item.is_named or r.tag)
        points.append(Point(tag, as_label(r.date), r.rows, models, changed, is_named_by_file))
    return points
