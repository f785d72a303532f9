"""The public functions that make or open a report, and the runners that they share with the command line.

Heavy libraries are imported where they are first needed, so that `--help` stays quick.
"""

import os
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from reportgen.api import saving
from reportgen.api.report import PendingOutput, Report, current_time, errors_naming_keywords, with_presentation
from reportgen.api.saving import StrPath
from reportgen.options import (
    ChartOptions,
    ExportOptions,
    OverviewOptions,
    Presentation,
    ReadingOptions,
    TagOptions,
    TrendOptions,
    VerdictOptions,
    parse_options,
    refuse_unknown_options,
)


@errors_naming_keywords()
def compare(sources: Any, **options: Any) -> Report:
    """Compare models on one test set.

    `sources` maps each model's name to a path, a data frame, an Arrow table or a dict of arrays; it may also be one
    of those, or a list. The keywords are the options of `reportgen compare`, as in `positive="yes"`.
    """
    refuse_unknown_options(
        options, ReadingOptions, VerdictOptions, ExportOptions, ChartOptions, TagOptions, Presentation
    )
    return _write_and_get_report(run_comparison(sources, options))


@errors_naming_keywords()
def combine(reports: Any, **options: Any) -> Report:
    """Give one verdict over the same models on several test sets.

    `reports` is a list of saved reports' paths or of `Report`s, or maps each set's name to one. The keywords are the
    options of `reportgen combine`.
    """
    refuse_unknown_options(options, OverviewOptions, ChartOptions, Presentation)
    return _write_and_get_report(run_suite(reports, options))


@errors_naming_keywords()
def trend(reports: Any, **options: Any) -> Report:
    """Follow each model's metrics over time, and point out the changes that are more than chance.

    `reports` is a log of predictions, as for `compare`, with `over` naming its column of dates. Or it is versions'
    predictions on the same cases, or reports as for `combine`, oldest first. The keywords are the options of
    `reportgen trend`.
    """
    refuse_unknown_options(options, TrendOptions, ReadingOptions, ChartOptions, Presentation)
    return _write_and_get_report(run_trend(reports, options))


def load(path: StrPath) -> Report:
    """Reopen a report, a suite or a trend that was saved as JSON."""
    import msgspec

    from reportgen.results import storage

    results = storage.read_document(Path(path))
    # Such a workflow renders what a fork sent, and publishes it under the repository's name.
    if results.logo and os.environ.get("GITHUB_EVENT_NAME") == "workflow_run":
        warnings.warn("The saved logo may be a fork's, so it is left out. Give your own with --logo.", stacklevel=2)
        results = msgspec.structs.replace(results, logo=None)
    return Report(results, _saved_as=Path(path).absolute())


@errors_naming_keywords()
def inspect(sources: Any, **options: Any) -> list[tuple[str, str, str]]:
    """Return how `compare` would read the sources: rows of a subject, the decision and the options that change it."""
    from reportgen.api.remedies import with_remedies
    from reportgen.reading.formats.sources import list_sources
    from reportgen.reading.read import explain

    def explain_reading(sources: Any, options: dict[str, Any]) -> list[tuple[str, str, str]]:
        reading = parse_options(ReadingOptions, options)
        return explain(list_sources(sources, reading.truth), reading)

    refuse_unknown_options(options, ReadingOptions)
    return with_remedies(explain_reading, sources, options)


def _write_and_get_report(outcome: PendingOutput) -> Report:
    outcome.write()
    return outcome.report


def run_comparison(
    sources: Any,
    options: dict[str, Any],
    paths: Iterable[Path] = (),
) -> PendingOutput:
    """Compare the models and return the report, with nothing yet written.

    `paths` are the outputs, which are checked before the long work starts.
    """
    from reportgen.api.comparison import read_and_compare
    from reportgen.api.remedies import with_remedies

    return with_remedies(partial(read_and_compare, paths=paths), sources, options)


def run_suite(reports: Any, options: dict[str, Any], paths: Iterable[Path] = ()) -> PendingOutput:
    """Combine reports on several test sets into a suite, and check its output `paths`. Nothing is written yet."""
    from reportgen.api import suite
    from reportgen.api.saved_reports import open_reports
    from reportgen.metrics.keys import key_for
    from reportgen.results.overviews import MAX_SETS

    metric = parse_options(OverviewOptions, options).metric
    key, input_reports = key_for(metric, "--metric") if metric else None, open_reports(reports, "combine", MAX_SETS)
    inputs = tuple(path.absolute() for item in input_reports for path in item.inputs)
    return _pending_output(
        Report(suite.make_suite(input_reports, key, current_time().date().isoformat()), _inputs=inputs), options, paths
    )


def run_trend(sources: Any, options: dict[str, Any], paths: Iterable[Path] = ()) -> PendingOutput:
    """Make a trend from a log, versions or saved reports, and check its output `paths`. Nothing is written yet."""
    from reportgen.api.remedies import with_remedies
    from reportgen.api.trend import make_trend

    def build_trend(sources: Any, options: dict[str, Any]) -> PendingOutput:
        trend, inputs = make_trend(sources, options, current_time().date().isoformat())
        return _pending_output(Report(trend, _inputs=inputs), options, paths)

    return with_remedies(build_trend, sources, options)


def _pending_output(report: Report, options: dict[str, Any], paths: Iterable[Path]) -> PendingOutput:
    """Apply the options for the report's look, and check where it is to be written."""
    report = with_presentation(report, options)
    return PendingOutput(
        report, saving.check_targets(paths, parse_options(ChartOptions, options).charts, report._inputs), {}
    )
