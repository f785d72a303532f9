"""A trend of saved reports: check that they belong together, and choose the metrics and the kind of trend."""

import itertools
from collections import Counter

from msgspec.structs import replace

from reportgen.api.saved_reports import InputReport, as_label, duplicate_report_error, unify_metric_keys, unique_labels
from reportgen.api.trend_assembly import TrendSpec, history_of, trend_of_periods, trend_of_steps
from reportgen.decision.trend_status import find_order_problem
from reportgen.errors import InputError
from reportgen.evaluation.comparison_spec import check_limit
from reportgen.evaluation.test_set_identity import (
    change_of_task,
    comparability_breaks,
    comparable_keys,
    has_new_cases,
    have_mixed_cut_offs,
    threshold_goal,
    with_positive_of,
)
from reportgen.evaluation.trends.periods import followed_keys, period_of, watched_keys
from reportgen.evaluation.trends.versions import changes_between_reports
from reportgen.formatting import listing, quoted
from reportgen.report.trend import notes_on_added_and_removed_models, order_warning, trend_notes
from reportgen.results.decision import Rule
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, ComparabilityBreak, Trend, TrendPoint
from reportgen.results.records import ModelEstimates
from reportgen.tasks import metrics_of, task_of


def trend_of_reports(input_reports: list[InputReport], spec: TrendSpec) -> Trend:
    """Follow the models through saved reports: of one test set, or each of new cases."""
    _refuse_copies(input_reports)
    _refuse_no_common_model(input_reports)
    input_reports, (chosen, *required) = unify_metric_keys(input_reports, [spec.metric, *spec.required_keys])
    rules = [replace(rule, key=key or "") for rule, key in zip(spec.rules, required, strict=True)]
    spec, reports = replace(spec, metric=chosen, rules=rules), [item.results for item in input_reports]
    _check_rules(spec.rules, input_reports[-1])
    keys = _followed_keys(input_reports, chosen)
    points = _points(input_reports, keys, list(comparability_breaks(reports)))
    if has_new_cases(points):
        return _trend_of_new_cases(input_reports, spec)
    changes = changes_between_reports(reports, points, keys)
    history = history_of(
        points, changes, keys, reports[-1], find_order_problem(points, [item.name for item in input_reports])
    )
    return trend_of_steps(
        history, spec, list(trend_notes(history, reports, chosen is not None, have_mixed_cut_offs(reports)))
    )


def _trend_of_new_cases(input_reports: list[InputReport], spec: TrendSpec) -> Trend:
    """Return the trend of reports that each have new cases, taking each report as one period."""
    latest = input_reports[-1].results
    input_reports = [replace(item, results=with_positive_of(item.results, latest)) for item in input_reports]
    reports = [item.results for item in input_reports]
    keys = followed_keys(task_of(latest), spec.metric, spec.required_keys, metrics_of(latest))
    points = _points(input_reports, keys, [None, *itertools.starmap(change_of_task, itertools.pairwise(reports))])
    monitored_keys = [key for key in watched_keys(task_of(latest), spec.metric) if key in keys]
    periods = [
        period_of(
            report,
            point,
            comparable_keys(monitored_keys, report, latest),
            threshold_goal(report) == threshold_goal(latest),
        )
        for report, point in zip(reports, points, strict=True)
    ]
    disorder = find_order_problem(points, [item.name for item in input_reports])
    notes = [*order_warning(disorder), *notes_on_added_and_removed_models(points)]
    return trend_of_periods(periods, keys, lambda _: (len(points) - 1, latest), None, spec, notes)


def _check_rules(rules: list[Rule], latest: InputReport) -> None:
    """Refuse a --require rule whose metric the latest report lacks, or whose limit does not suit that metric."""
    metrics = metrics_of(latest.results)
    for rule in rules:
        if rule.key not in metrics:
            raise InputError(
                f"--require: {latest.path_or_name} has no {rule.key}. Give `compare` that key with --show."
            )
        check_limit(rule, metrics[rule.key])


def _refuse_copies(input_reports: list[InputReport]) -> None:
    """Refuse equal reports with the same tag, unless the user named them.

    Commits that leave a model alone give equal reports. Only a tag can show that two are of the same commit.
    """
    tagged: dict[str, list[InputReport]] = {}
    for item in input_reports:
        if item.results.tag and not item.is_named:
            earlier = tagged.setdefault(item.results.tag, [])
            if first := next((other for other in earlier if other.results == item.results), None):
                raise duplicate_report_error(first, item)
            earlier.append(item)


def _refuse_no_common_model(input_reports: list[InputReport]) -> None:
    if max(Counter(model.name for item in input_reports for model in item.results.models).values()) < 2:
        first, second = ([model.name for model in item.results.models] for item in input_reports[:2])
        raise InputError(
            f"No two reports have a model in common: {input_reports[0].path_or_name} has {quoted(first)}, and "
            f"{input_reports[1].path_or_name} has {quoted(second)}. Give a model the same name in each, as in "
            "`reportgen compare NAME=FILE`."
        )


def _followed_keys(input_reports: list[InputReport], chosen_key: str | None) -> list[str]:
    """Return the keys of the metrics to follow, of which the first decides.

    They are the chosen one, those that decided each report, and the latest report's key metrics.
    """
    latest, known = input_reports[-1], input_reports[-1].results.models[0].metrics
    uses = Counter(
        (model.name, key)
        for item in input_reports
        for model in item.results.models
        for key in comparable_keys(list(model.metrics), item.results, latest.results)
        if model.metrics[key].value is not None
    )
    repeated = {key for (_, key), times in uses.items() if times > 1}
    usable = [key for key in known if key in repeated]
    if not usable:
        raise InputError(
            f"{latest.path_or_name} has no metric in common with the reports before it. Leave it or them out."
        )
    if chosen_key and chosen_key not in usable:
        lack = (
            f"no model has {chosen_key} in two reports"
            if chosen_key in known
            else f"{latest.path_or_name} has no {chosen_key}"
        )
        raise InputError(f"--metric: {lack}. The trend can follow {listing(usable, 8, 'or')}.")
    deciding = [item.results.verdict.metric for item in reversed(input_reports)]
    wanted = dict.fromkeys([chosen_key, *deciding, *latest.results.verdict.key_metrics])
    return [key for key in wanted if key in usable][:MAX_FOLLOWED_METRICS] or usable[:1]


def _points(
    input_reports: list[InputReport], keys: list[str], changes: list[ComparabilityBreak | None]
) -> list[TrendPoint]:
    """Return a point of the trend for each report, with those of its metrics that are comparable with the latest's."""
    tags = unique_labels(
        [item.name if item.is_named else as_label(item.results.tag or item.name) for item in input_reports]
    )
    points = []
    for item, tag, change in zip(input_reports, tags, changes, strict=True):
        results = item.results
        kept = comparable_keys(keys, results, input_reports[-1].results)
        models = [
            ModelEstimates(
                model.name, {key: model.metrics[key] for key in kept if key in model.metrics}, facts=model.facts
            )
            for model in results.models
        ]
        is_named_by_file = item.path is not None and not (item.is_named or results.tag)
        points.append(TrendPoint(tag, as_label(results.date), results.rows, models, change, is_named_by_file))
    return points
