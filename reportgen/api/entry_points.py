"""The public functions that make or open a report, and the runners that they share with the command line.

Heavy libraries are imported where they are first needed, so that `--help` stays quick.
"""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen import outputs
from reportgen.api import saving
from reportgen.api.report import Report, current_time, errors_naming_keywords, with_presentation
from reportgen.api.saving import OutputTargets, StrPath, presentation_files
from reportgen.errors import InputError
from reportgen.formatting import printable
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
from reportgen.progress import announce

if TYPE_CHECKING:
    from reportgen.renderers.formats import Workers


@dataclass(frozen=True)
class PendingOutput:
    """A finished report, with the files that are still to be written for it."""

    report: Report
    targets: OutputTargets
    exports: dict[Path, bytes]

    def write(self, workers: "Workers | None" = None) -> list[str]:
        """Write the report, its charts and its exports, and return a phrase for each thing written."""
        return saving.write(self.report.results, self.report._templates, self.targets, workers, self.exports)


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
    from reportgen.api.remedies import with_remedies

    return with_remedies(partial(_read_and_compare, paths=paths), sources, options)


def _read_and_compare(sources: Any, options: dict[str, Any], paths: Iterable[Path]) -> PendingOutput:
    """Make one attempt at a comparison: check the options and outputs, read the files, and analyse them."""
    import msgspec

    from reportgen.api.comparison import ThresholdSetter, analyse
    from reportgen.evaluation import mistakes
    from reportgen.evaluation.comparison_spec import ComparisonSpec
    from reportgen.reading.formats.sources import list_sources
    from reportgen.reading.read import read
    from reportgen.renderers.formats import presenter

    reading, presentation = parse_options(ReadingOptions, options), parse_options(Presentation, options)
    spec = ComparisonSpec.of(parse_options(VerdictOptions, options))
    present = presenter(presentation)
    date = current_time().date().isoformat()
    tag = _report_tag(parse_options(TagOptions, options).tag)
    reading = reading.with_each(spec.options.each)
    test_sources, mistakes_path = list_sources(sources, reading.truth), parse_options(ExportOptions, options).errors
    if mistakes_path:
        reading = replace(reading, errors_with=tuple(dict.fromkeys([*reading.by, *reading.errors_with])))
    elif reading.errors_with:
        raise InputError("--errors-with adds columns to the list of mistakes. Name a file for that with --errors.")
    setter = ThresholdSetter.from_spec(spec, test_sources, reading) if spec.sets_cut_offs else None
    all_sources = [*test_sources, *(setter.validation if setter else [])]
    inputs = (
        *saving.files_read(all_sources, reading.truth, options.get("class_names")),
        *presentation_files(presentation),
    )
    targets = saving.check_targets(paths, parse_options(ChartOptions, options).charts, inputs)
    if mistakes_path:
        outputs.check_writable(mistakes_path, [".csv"], inputs)
        outputs.check_distinct_files([*targets.files, mistakes_path])
        if targets.charts:
            outputs.check_folder(targets.charts, [mistakes_path])

    announce("Reading the files")
    test_set = read(test_sources, reading, spec.options.baseline if spec.options.allow_no_baseline else None)
    if setter:
        test_set = setter.applied_to(test_set)
    exports = {}
    if mistakes_path:
        from reportgen.renderers.exports.mistakes_csv import to_csv

        exports[mistakes_path] = to_csv(mistakes.mistake_columns(test_set))
    announce("Comparing the models")
    results = msgspec.structs.replace(analyse(test_set, spec, date), tag=tag)
    return PendingOutput(Report(present(results), presentation.templates, inputs), targets, exports)


def _report_tag(given: str | None) -> str | None:
    """Return the report's label in a trend: that of --tag, or else the commit that CI is testing."""
    from reportgen.delivery.events import current_commit
    from reportgen.results.overviews import MAX_LABEL_LENGTH

    tag = printable((current_commit(os.environ) or "") if given is None else given).strip()
    if len(tag) > MAX_LABEL_LENGTH:
        raise InputError(f"--tag: use at most {MAX_LABEL_LENGTH} characters.")
    return tag or None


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
