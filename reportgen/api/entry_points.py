"""The public functions that make or open a report, and the runners that they share with the command line.

Heavy libraries are imported where they are first needed, so that `--help` stays quick.
"""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from reportgen.api import saving
from reportgen.api.report import (
    ComparisonReport,
    PendingOutput,
    Report,
    SuiteReport,
    TrendReport,
    current_time,
    with_presentation,
)
from reportgen.api.signatures import with_keywords
from reportgen.options import (
    ChartOptions,
    OverviewOptions,
    ReadingOptions,
    parse_options,
)
from reportgen.options.parsers import StrPath

if TYPE_CHECKING:
    from reportgen.api import keywords


@with_keywords("compare")
def compare(sources: Any, **options: "Unpack[keywords.CompareKeywords]") -> ComparisonReport:
    """Compare models on one test set.

    `sources` maps each model's name to a path, a data frame, an Arrow table or a dict of arrays; it may also be one
    of those, or a list. The keywords are the options of `reportgen compare`, as in `positive="yes"`.
    """
    return cast(ComparisonReport, _write_and_get_report(run_comparison(sources, dict(options), keeps_rows=True)))


@with_keywords("combine")
def combine(reports: Any, **options: "Unpack[keywords.CombineKeywords]") -> SuiteReport:
    """Give one verdict over the same models on several test sets.

    `reports` is a list of saved reports' paths or of `Report`s, or maps each set's name to one. The keywords are the
    options of `reportgen combine`.
    """
    return cast(SuiteReport, _write_and_get_report(run_suite(reports, dict(options))))


@with_keywords("trend")
def trend(reports: Any, **options: "Unpack[keywords.TrendKeywords]") -> TrendReport:
    """Follow each model's metrics over time, and point out the changes that are more than chance.

    `reports` is a log of predictions, as for `compare`, with `over` naming its column of dates. Or it is versions'
    predictions on the same cases, or reports as for `combine`, oldest first. The keywords are the options of
    `reportgen trend`.
    """
    return cast(TrendReport, _write_and_get_report(run_trend(reports, dict(options))))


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


@with_keywords("inspect")
def inspect(sources: Any, **options: "Unpack[keywords.InspectKeywords]") -> list[tuple[str, str, str]]:
    """Return how `compare` would read the sources: rows of a subject, the decision and the options that change it."""
    from reportgen.api.remedies import with_remedies
    from reportgen.reading.formats.sources import list_sources, needs_engine
    from reportgen.reading.read import explain

    def explain_reading(sources: Any, options: dict[str, Any]) -> list[tuple[str, str, str]]:
        reading = parse_options(ReadingOptions, options)
        if needs_engine(listed := list_sources(sources, reading.truth), reading.truth):
            from reportgen.api.large_data import explain_frames

            return explain_frames(listed, reading)
        return explain(listed, reading)

    return with_remedies(explain_reading, sources, dict(options))


def _write_and_get_report(outcome: PendingOutput) -> Report:
    outcome.write()
    return replace(outcome.report, _mistakes=outcome.mistakes)


def run_comparison(
    sources: Any, options: dict[str, Any], paths: Iterable[Path] = (), keeps_rows: bool = False
) -> PendingOutput:
    """Compare the models and return the report, with nothing yet written.

    `paths` are the outputs, which are checked before the long work starts. `keeps_rows` serves `Report.mistakes`;
    without it, their memory is free for the rendering.
    """
    from reportgen.api.comparison import read_and_compare
    from reportgen.api.remedies import with_remedies

    return with_remedies(partial(read_and_compare, paths=paths, keeps_rows=keeps_rows), sources, options)


def run_suite(reports: Any, options: dict[str, Any], paths: Iterable[Path] = ()) -> PendingOutput:
    """Combine reports on several test sets into a suite, and check its output `paths`. Nothing is written yet."""
    from reportgen.api import suite
    from reportgen.api.saved_reports import open_reports, with_provenance
    from reportgen.metrics.keys import key_for
    from reportgen.results.overviews import MAX_SETS

    metric = parse_options(OverviewOptions, options).metric
    key, input_reports = key_for(metric, "--metric") if metric else None, open_reports(reports, "combine", MAX_SETS)
    inputs = tuple(path.absolute() for item in input_reports for path in item.inputs)
    made = suite.make_suite(input_reports, key, current_time().date().isoformat())
    return _pending_output(
        Report(with_provenance(made, input_reports, options, OverviewOptions), _inputs=inputs), options, paths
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
