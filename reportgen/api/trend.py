"""The three kinds of input of a trend: saved reports, a log of predictions, and versions on the same cases."""

import dataclasses
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.api.saved_reports import as_label, gather, split_name, told_apart
from reportgen.api.saving import files_read
from reportgen.api.trend_assembly import TrendSpec, history_of, trend_of_periods, trend_of_steps
from reportgen.api.trend_of_reports import trend_of_reports
from reportgen.errors import InputError
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.trends.periods import followed_keys, watched_keys
from reportgen.evaluation.trends.versions import paired_changes
from reportgen.formatting import listing
from reportgen.options import ReadingOptions, TrendOptions, VerdictOptions, build, declared, flag_name
from reportgen.progress import announce
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, MAX_POINTS, Point, Trend
from reportgen.results.records import Results, SliceModel
from reportgen.tasks import metrics_of, task_to_measure
from reportgen.testset import TestSet

if TYPE_CHECKING:
    from reportgen.evaluation.trends.logs import PeriodicLog

VERSIONED_MODEL = "model"
REPORT_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:format|kind)"\s*:')


def make_trend(sources: Any, options: dict[str, Any], date: str) -> tuple[Trend, tuple[Path, ...]]:
    """Return the trend, and the files that it was made from."""
    asked = build(TrendOptions, options)
    if asked.every and not asked.over:
        raise InputError("--every cuts a log into periods by a column of dates. Name that column with --over.")
    question = ComparisonSpec.of(
        VerdictOptions(metric=asked.metric, require=asked.require, baseline=asked.baseline, cost=asked.cost)
    )
    spec = TrendSpec(question.metric, asked.fail_if_worse, question.rules, date)
    if not _are_saved_reports(sources):
        return _of_files(sources, options, asked, _without_rules(question), spec)
    for_files = [*declared(ReadingOptions), "over", "baseline", "cost"]
    if given := [flag_name(name) for name in for_files if options.get(name) is not None and options[name] is not False]:
        raise InputError(f"{listing(given)}: these are saved reports, which hold no rows. Give the prediction files.")
    reports = gather(sources, "trend", MAX_POINTS)
    return trend_of_reports(reports, spec), tuple(path.absolute() for item in reports for path in item.inputs)


def _without_rules(question: ComparisonSpec) -> ComparisonSpec:
    """Return the question for the latest report, which holds the required metrics but leaves the gate to the trend."""
    options = dataclasses.replace(question.options, require=())
    return replace(question, options=options, rules=[], shown=tuple(dict.fromkeys(rule.key for rule in question.rules)))


def _are_saved_reports(sources: Any) -> bool:
    if isinstance(sources, Mapping):
        return not sources or any(map(_is_report, sources.values()))
    items = sources if isinstance(sources, list | tuple) else [sources]
    return not items or any(_is_report(split_name(item)[1]) for item in items)


def _is_report(item: Any) -> bool:
    """Whether this is a report, or the JSON of one. Predictions come as JSON too."""
    if not isinstance(item, str | os.PathLike):
        return type(item).__name__ == "Report"
    if not os.path.isfile(item):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return os.fspath(item).lower().endswith(".json") and not re.search(r"[*?\[]", os.fspath(item))
    try:
        with Path(item).open("rb") as file:
            start = file.read(200)
            may_be = start.lstrip().startswith(b"{") and os.fspath(item).lower().endswith(".json")
            return bool(REPORT_START.match(start)) or (may_be and b'"key_metrics"' in file.read())
    except OSError:
        return False


def _of_files(
    sources: Any, options: dict[str, Any], asked: TrendOptions, question: ComparisonSpec, spec: TrendSpec
) -> tuple[Trend, tuple[Path, ...]]:
    from reportgen.reading.formats.sources import list_sources
    from reportgen.reading.read import read

    reading = build(ReadingOptions, options)
    if reading.errors_with or reading.find_slices:
        option = "--errors-with" if reading.errors_with else "--find-slices"
        raise InputError(f"{option} is for one test set. Use it with `reportgen compare`, and --where for the period.")
    listed = list_sources(sources, reading.truth)
    announce("Reading the files")
    test_set = read(listed, reading.as_log(asked.over) if asked.over else reading)
    announce("Following the models")
    inputs = tuple(files_read(listed, reading.truth, options.get("class_names")))
    return (_of_log(test_set, asked, question, spec) if asked.over else _of_versions(test_set, question, spec)), inputs


def _report(test_set: TestSet, question: ComparisonSpec, date: str) -> Results:
    """Return the report on one period or version. Its answers stay those that were given in use."""
    from reportgen.api.comparison import analyse
    from reportgen.evaluation.thresholds.tuning import at_operating_point

    if question.options.baseline not in {run.name for run in test_set.runs}:
        question = question.without_baseline()
    if question.sets_cut_offs:
        test_set = at_operating_point(test_set, question, {}, has_thresholds=True)
    return analyse(test_set, question, date)


def _of_log(test_set: TestSet, asked: TrendOptions, question: ComparisonSpec, spec: TrendSpec) -> Trend:
    from reportgen.evaluation.trends.logs import PeriodicLog

    question, task = question.among(list(dict.fromkeys(run.name for run in test_set.runs))), task_to_measure(test_set)
    known = question.metrics(task)
    keys = followed_keys(task, spec.metric, spec.required_keys, known)
    watched = [key for key in watched_keys(task, spec.metric) if key in keys]
    log = PeriodicLog(test_set, task, asked.every or "week", {key: known[key] for key in keys}, watched, asked.baseline)
    return trend_of_periods(
        log.periods(), keys, lambda points: _latest(log, points, question, spec), log.every, spec, test_set.notes
    )


def _latest(log: "PeriodicLog", points: list[Point], question: ComparisonSpec, spec: TrendSpec) -> tuple[int, Results]:
    """Return the report on the last period that has enough labels, and its place."""
    for place in sorted(range(len(points)), key=lambda place: (points[place].has_usable_labels, place), reverse=True):
        if period := log.labelled(place):
            period = replace(period, notes=[])
            try:
                return place, _report(period, question, spec.date)
            except InputError:  # a dead model has no precision, which must not stop the news of its death
                undecided = replace(question, metric=None, shown=(*question.shown, *filter(None, [question.metric])))
                return place, _report(period, undecided, spec.date)
    raise InputError("No period has cases with both a label and an answer.")


def _of_versions(test_set: TestSet, question: ComparisonSpec, spec: TrendSpec) -> Trend:
    from reportgen.evaluation.thresholds.tuning import at_operating_point

    names = list(dict.fromkeys(run.name for run in test_set.runs))
    if len(names) < 2:
        raise InputError(
            "`trend` needs at least two saved reports, or two versions' files, and was given 1. For a log of one "
            "model, name its column of dates with --over."
        )
    if question.options.baseline:
        raise InputError("--baseline: each version is compared with the one before it. To choose, use `compare`.")
    samples = [
        replace(sample, whole=None, runs=[replace(run, name=VERSIONED_MODEL) for run in runs])
        for sample in test_set.samples
        if (runs := [run for run in sample.runs if run.name == names[-1]])
    ]
    accounts = [replace(account, name=VERSIONED_MODEL) for account in test_set.model_accounts[-1:]]
    latest = _report(replace(test_set, samples=samples, model_accounts=accounts), question, spec.date)
    if question.sets_cut_offs:
        test_set = at_operating_point(test_set, question, {}, has_thresholds=True)
    return _paired_trend(test_set, latest, spec)


def _paired_trend(test_set: TestSet, latest: Results, spec: TrendSpec) -> Trend:
    """Follow one model through its versions, which are the models of this test set. Steps are tested case by case."""
    from reportgen.evaluation.measurements import evaluate

    (name,), known = (model.name for model in latest.models), metrics_of(latest)
    keys = list(dict.fromkeys([latest.verdict.metric, *latest.verdict.key_metrics]))[:MAX_FOLLOWED_METRICS]
    metrics = {key: known[key] for key in keys}
    measurements = evaluate(task_to_measure(test_set), test_set.samples, metrics, in_depth=False)
    tags = told_apart(list(map(as_label, measurements.models)))
    points = [
        Point(tag, spec.date, latest.rows, [SliceModel(name, model.estimates)])
        for tag, model in zip(tags, measurements.models.values(), strict=True)
    ]
    changes = paired_changes(measurements, points, name, keys)
    return trend_of_steps(history_of(points, changes, keys, latest, is_paired=True), spec, latest.notes)
