"""Making a trend from any of its three inputs: saved reports, a log of predictions, or versions on the same cases."""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.api.provenance import Recorder
from reportgen.api.saved_reports import (
    are_saved_reports,
    as_label,
    open_reports,
    unique_labels,
    with_provenance,
)
from reportgen.api.saving import files_read
from reportgen.api.trend_assembly import TrendSpec, history_of, trend_of_periods, trend_of_steps
from reportgen.api.trend_of_reports import trend_of_reports
from reportgen.errors import InputError
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.fact_rules import spec_with_facts
from reportgen.evaluation.facts import model_facts
from reportgen.evaluation.trends.periods import followed_keys, watched_keys
from reportgen.evaluation.trends.versions import paired_changes
from reportgen.formatting import listing
from reportgen.options import (
    ReadingOptions,
    TrendOptions,
    VerdictOptions,
    flag_name,
    option_declarations,
    parse_options,
)
from reportgen.options.commands import NOT_FOR_TRENDS
from reportgen.progress import announce
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, MAX_POINTS, Trend, TrendPoint
from reportgen.results.records import ModelEstimates, Results
from reportgen.tasks import metrics_of, task_to_measure
from reportgen.testset import TestSet

if TYPE_CHECKING:
    from reportgen.evaluation.trends.logs import PeriodicLog
    from reportgen.reading.formats.sources import Source

VERSIONED_MODEL_NAME = "model"


def make_trend(sources: Any, options: dict[str, Any], date: str) -> tuple[Trend, tuple[Path, ...]]:
    """Return the trend of the sources, whichever kind they are, and the files that it was made from."""
    trend_options = parse_options(TrendOptions, options)
    if trend_options.every and not trend_options.over:
        raise InputError("--every cuts a log into periods by a column of dates. Name that column with --over.")
    if not are_saved_reports(sources):
        comparison_spec, spec = _specs(trend_options, parse_options(ReadingOptions, options).fact_names, date)
        return _trend_of_files(sources, options, trend_options, _without_rules(comparison_spec), spec)
    file_options = [*option_declarations(ReadingOptions), "over", "baseline", "cost"]
    if given := [
        flag_name(name) for name in file_options if options.get(name) is not None and options[name] is not False
    ]:
        raise InputError(f"{listing(given)}: these are saved reports, which hold no rows. Give the prediction files.")
    reports = open_reports(sources, "trend", MAX_POINTS)
    _, spec = _specs(trend_options, {fact.name for item in reports for fact in item.results.facts}, date)
    trend = with_provenance(trend_of_reports(reports, spec), reports, options, TrendOptions)
    return trend, tuple(path.absolute() for item in reports for path in item.inputs)


def _specs(options: TrendOptions, facts: Collection[str], date: str) -> tuple[ComparisonSpec, TrendSpec]:
    """Parse what is asked of each point's comparison, and of the trend. Requirements may name these facts."""
    verdict_options = VerdictOptions(
        metric=options.metric, require=options.require, baseline=options.baseline, cost=options.cost
    )
    spec = spec_with_facts(verdict_options, facts)
    return spec, TrendSpec(spec.metric, options.fail_if_worse, spec.rules, date, spec.fact_rules)


def _without_rules(spec: ComparisonSpec) -> ComparisonSpec:
    """Return the spec for the latest report, which holds the required metrics but leaves the gate to the trend."""
    options = dataclasses.replace(spec.options, require=())
    return replace(
        spec, options=options, rules=[], fact_rules=[], shown=tuple(dict.fromkeys(rule.key for rule in spec.rules))
    )


def _trend_of_files(
    sources: Any, options: dict[str, Any], trend_options: TrendOptions, comparison_spec: ComparisonSpec, spec: TrendSpec
) -> tuple[Trend, tuple[Path, ...]]:
    """Read prediction files, as a log or as versions, and return their trend and the files that were read."""
    from reportgen.reading.formats.sources import contents_by_model, list_sources

    reading = parse_options(ReadingOptions, options)
    if option := next((flag_name(name) for name in NOT_FOR_TRENDS if getattr(reading, name)), None):
        raise InputError(f"{option} is for one test set. Use it with `reportgen compare`, and --where for the period.")
    listed_sources = list_sources(sources, reading.truth)
    announce("Reading the files")
    with Recorder("trend", contents_by_model(listed_sources), options, (TrendOptions, ReadingOptions)) as recorder:
        test_set = _read(listed_sources, reading, trend_options, comparison_spec)
        announce("Following the models")
        inputs = tuple(files_read(listed_sources, reading.truth, options.get("class_names")))
        if trend_options.over:
            trend = _trend_of_log(test_set, trend_options, comparison_spec, spec)
        else:
            trend = _trend_of_versions(test_set, comparison_spec, spec)
        return replace(trend, provenance=recorder.provenance()), inputs


def _read(
    sources: list["Source"], reading: ReadingOptions, trend_options: TrendOptions, spec: ComparisonSpec
) -> TestSet:
    """Read a log or versions. A trend has no account of its reading, so a note says if an engine grouped the rows."""
    from reportgen.reading.formats.sources import needs_engine
    from reportgen.reading.read import read

    reading = reading.as_log(trend_options.over) if trend_options.over else reading
    if not needs_engine(sources, reading.truth):
        return read(sources, reading)
    from reportgen.api.large_data import read_from_engines

    result = read_from_engines(sources, reading, spec, (trend_options.every or "week") if trend_options.over else "")
    return replace(result.test_set, notes=[*result.test_set.notes, *filter(None, [result.summary])])


def _analyse_point(test_set: TestSet, spec: ComparisonSpec, date: str) -> Results:
    """Return the report on one period or version. Its predicted labels stay those that were given in use."""
    from reportgen.api.comparison import analyse
    from reportgen.evaluation.thresholds.tuning import at_operating_point

    if spec.options.baseline not in {run.name for run in test_set.runs}:
        spec = spec.without_baseline()
    if spec.sets_cut_offs:
        test_set = at_operating_point(test_set, spec, {}, has_thresholds=True)
    return analyse(test_set, spec, date)


def _trend_of_log(
    test_set: TestSet, trend_options: TrendOptions, comparison_spec: ComparisonSpec, spec: TrendSpec
) -> Trend:
    """Cut a log of predictions into periods by date, and test each period for drift from the earlier ones."""
    from reportgen.evaluation.trends.logs import PeriodicLog

    comparison_spec = comparison_spec.with_baseline_among(test_set.model_names)
    task = task_to_measure(test_set)
    known_metrics = comparison_spec.metrics(task)
    keys = followed_keys(task, spec.metric, spec.required_keys, known_metrics)
    monitored_keys = [key for key in watched_keys(task, spec.metric) if key in keys]
    log = PeriodicLog(
        test_set,
        task,
        trend_options.every or "week",
        {key: known_metrics[key] for key in keys},
        monitored_keys,
        trend_options.baseline,
    )
    return trend_of_periods(
        log.periods(),
        keys,
        lambda points: _latest_report(log, points, comparison_spec, spec),
        log.every,
        spec,
        test_set.notes,
    )


def _latest_report(
    log: "PeriodicLog", points: list[TrendPoint], comparison_spec: ComparisonSpec, spec: TrendSpec
) -> tuple[int, Results]:
    """Return the index of the last period that has enough labels, and the report on it."""
    for index in sorted(range(len(points)), key=lambda index: (points[index].has_usable_labels, index), reverse=True):
        if period := log.labelled_test_set(index):
            period = replace(period, notes=[])
            try:
                return index, _analyse_point(period, comparison_spec, spec.date)
            except InputError:  # a dead model has no precision, which must not stop the news of its death
                undecided = replace(
                    comparison_spec,
                    metric=None,
                    shown=(*comparison_spec.shown, *filter(None, [comparison_spec.metric])),
                )
                return index, _analyse_point(period, undecided, spec.date)
    raise InputError("No period has cases with both a label and an answer.")


def _trend_of_versions(test_set: TestSet, comparison_spec: ComparisonSpec, spec: TrendSpec) -> Trend:
    """Return the trend of one model's versions on the same cases, with a full report on the last version."""
    from reportgen.evaluation.thresholds.tuning import at_operating_point

    names = test_set.model_names
    if len(names) < 2:
        raise InputError(
            "`trend` needs at least two saved reports, or two versions' files, and was given 1. For a log of one "
            "model, name its column of dates with --over."
        )
    if comparison_spec.options.baseline:
        raise InputError("--baseline: each version is compared with the one before it. To choose, use `compare`.")
    samples = [
        replace(sample, all_rows=None, runs=[replace(run, name=VERSIONED_MODEL_NAME) for run in runs])
        for sample in test_set.samples
        if (runs := [run for run in sample.runs if run.name == names[-1]])
    ]
    accounts = [replace(account, name=VERSIONED_MODEL_NAME) for account in test_set.model_accounts[-1:]]
    latest = _analyse_point(replace(test_set, samples=samples, model_accounts=accounts), comparison_spec, spec.date)
    if comparison_spec.sets_cut_offs:
        test_set = at_operating_point(test_set, comparison_spec, {}, has_thresholds=True)
    return _paired_trend(test_set, latest, spec)


def _paired_trend(test_set: TestSet, latest: Results, spec: TrendSpec) -> Trend:
    """Follow one model through its versions, which are the models of this test set, with a paired test of each step."""
    from reportgen.evaluation.measurements import evaluate

    (name,), known_metrics = (model.name for model in latest.models), metrics_of(latest)
    keys = list(dict.fromkeys([latest.verdict.metric, *latest.verdict.key_metrics]))[:MAX_FOLLOWED_METRICS]
    metrics = {key: known_metrics[key] for key in keys}
    measurements = evaluate(task_to_measure(test_set), test_set.samples, metrics, in_depth=False)
    tags = unique_labels(list(map(as_label, measurements.models)))
    points = [
        TrendPoint(
            tag,
            spec.date,
            latest.rows,
            [ModelEstimates(name, model.estimates, facts=model_facts(test_set.samples, model.name))],
        )
        for tag, model in zip(tags, measurements.models.values(), strict=True)
    ]
    changes = paired_changes(measurements, points, name, keys)
    return trend_of_steps(history_of(points, changes, keys, latest, is_paired=True), spec, latest.notes)
