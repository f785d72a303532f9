"""The Python interface. Heavy libraries are imported where they are first needed, so that `--help` stays quick."""

import contextlib
import datetime
import html
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reportgen import outputs
from reportgen.errors import InputError, ReportgenError
from reportgen.formatting import printable
from reportgen.options import (
    CommentOptions,
    EmailOptions,
    ExportOptions,
    OverviewOptions,
    Presentation,
    ReadingOptions,
    TagOptions,
    VerdictOptions,
    build,
    refuse_unknown,
    switches,
)

if TYPE_CHECKING:
    import pandas

    from reportgen.rendering.formats import Draw
    from reportgen.results.overviews import Document
    from reportgen.results.records import Verdict

SUFFIXES = (".html", ".pdf", ".md", ".json")
StrPath = str | os.PathLike[str]


@contextlib.contextmanager
def _naming_keywords() -> Iterator[None]:
    try:
        yield
    except ReportgenError as error:
        error.name_keywords(switches())
        raise


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of a comparison, a suite or a trend. It holds totals only, never rows."""

    results: "Document"
    _templates: Path | None = None
    _inputs: tuple[Path, ...] = ()
    _saved_as: Path | None = None

    @property
    def verdict(self) -> "Verdict":
        return self.results.verdict

    @property
    def passed(self) -> bool:
        """Whether the gate passed; true where there is none."""
        return self.results.gate is None or self.results.gate.passed

    @_naming_keywords()
    def save(self, *paths: StrPath, **presentation: Any) -> None:
        """Write the report to each path, in the format of its suffix: .html, .pdf, .md or .json."""
        refuse_unknown(presentation, Presentation)
        report = presented(self, presentation)
        outputs.write_all(contents(report, check_outputs(paths, report._inputs, self._saved_as)))

    def to_dict(self) -> dict[str, Any]:
        """What the JSON holds."""
        import msgspec

        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self.results))
        return stored

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each model and metric, with the value and its 95% interval; in each set, or at each point."""
        import pandas

        from reportgen.results.overviews import models_by_place

        headings, places = models_by_place(self.results)
        rows = [
            (*place, m.name, key, e.value, e.low, e.high)
            for place, models in places
            for m in models
            for key, e in m.metrics.items()
        ]
        frame = pandas.DataFrame(rows, columns=[*headings, "model", "metric", "value", "low", "high"])
        return frame.astype(dict.fromkeys(["value", "low", "high"], float))

    @_naming_keywords()
    def comment(self, **options: Any) -> str:
        """Post or update the pull-request comment. Returns its address, or with `dry_run` its text."""
        from reportgen.delivery.comment import comment

        refuse_unknown(options, CommentOptions)
        return comment(self.results, build(CommentOptions, options), os.environ, self._templates)

    @_naming_keywords()
    def email(self, **options: Any) -> list[str]:
        """Send the report, or with `save` write a draft. Returns the addresses that the server accepted."""
        refuse_unknown(options, EmailOptions, Presentation)
        return email(self, options)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles and the notebook's leave each other alone.
        (page,) = contents(self, [Path("notebook.html")]).values()
        style = "width:100%;height:720px;border:0;background:white"
        source = html.escape(page.decode())
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report: {self.verdict.headline} {' '.join(self.verdict.sentences)}>"


@_naming_keywords()
def compare(sources: Any, **options: Any) -> Report:
    """Compare models on one test set.

    `sources` maps each model's name to a path, a data frame, an Arrow table or a dict of arrays; it may also be one
    of those, or a list. The keywords are the options of `reportgen compare`, as in `positive="yes"`.
    """
    refuse_unknown(options, ReadingOptions, VerdictOptions, ExportOptions, TagOptions, Presentation)
    report, exports = run_comparison(sources, options)
    outputs.write_all(exports)
    return report


@_naming_keywords()
def combine(reports: Any, **options: Any) -> Report:
    """One verdict over the same models on several test sets.

    `reports` is a list of saved reports' paths or of `Report`s, or maps each set's name to one. The keywords are the
    options of `reportgen combine`.
    """
    refuse_unknown(options, OverviewOptions, Presentation)
    return run_overview("combine", reports, options)


@_naming_keywords()
def trend(reports: Any, **options: Any) -> Report:
    """Each model's figures over time, with the changes that are more than chance.

    `reports` is as for `combine`, oldest first. The keywords are the options of `reportgen trend`.
    """
    refuse_unknown(options, OverviewOptions, Presentation)
    return run_overview("trend", reports, options)


def load(path: StrPath) -> Report:
    """Reopen a report, a suite or a trend that was saved as JSON."""
    import msgspec

    from reportgen.results import storage

    results = storage.read_any(Path(path))
    # Such a workflow renders what a fork sent, and publishes it under the repository's name.
    if results.logo and os.environ.get("GITHUB_EVENT_NAME") == "workflow_run":
        warnings.warn("The saved logo may be a fork's, so it is left out. Give your own with --logo.", stacklevel=2)
        results = msgspec.structs.replace(results, logo=None)
    return Report(results, _saved_as=Path(path).absolute())


@_naming_keywords()
def inspect(sources: Any, **options: Any) -> list[tuple[str, str, str]]:
    """How `compare` would read the sources: a subject, the decision and the options that change it."""
    from reportgen.reading.formats.sources import list_sources
    from reportgen.reading.read import explain

    refuse_unknown(options, ReadingOptions)
    reading = build(ReadingOptions, options)
    return explain(list_sources(sources, reading.truth), reading)


def run_comparison(
    sources: Any,
    options: dict[str, Any],
    targets: Iterable[Path] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[Report, dict[Path, bytes]]:
    """The report and the exports to write. `targets` are the outputs to check before the long work starts."""
    import msgspec

    from reportgen.analysis.analyse import analyse
    from reportgen.analysis.decide.question import Question
    from reportgen.analysis.measure import mistakes
    from reportgen.reading.formats.sources import is_path, list_sources
    from reportgen.reading.read import read
    from reportgen.rendering.formats import presenter

    reading, presentation = build(ReadingOptions, options), build(Presentation, options)
    question, present, date = (
        Question.of(build(VerdictOptions, options)),
        presenter(presentation),
        _now().date().isoformat(),
    )
    tag = _tag(build(TagOptions, options).tag)
    reading = replace(reading, by=tuple(dict.fromkeys([*reading.by, *question.options.each])))
    listed, errors = list_sources(sources, reading.truth), build(ExportOptions, options).errors
    if errors:
        reading = replace(reading, errors_with=tuple(dict.fromkeys([*reading.by, *reading.errors_with])))
    elif reading.errors_with:
        raise InputError("--errors-with adds columns to the list of mistakes. Name a file for that with --errors.")
    setter = None
    if question.sets_cut_offs:
        from reportgen.operating import CutOffSetter

        setter = CutOffSetter.of(question, listed, reading)
    to_read = [*listed, *(setter.validation if setter else [])]
    named = [*(own for source in to_read for own in source.contents), reading.truth, options.get("class_names")]
    read_from = [Path(item) for item in named if item is not None and is_path(item)]
    inputs = (*_files_in(read_from), *files_behind(presentation))
    targets = check_outputs(targets, inputs)
    if errors:
        outputs.check_writable(errors, [".csv"], inputs)
        outputs.check_apart([*targets, errors])

    progress("Reading the files")
    test_set = read(listed, reading, question.options.baseline if question.options.allow_no_baseline else None)
    if setter:
        test_set = setter.applied_to(test_set)
    exports = {}
    if errors:
        from reportgen.rendering.spreadsheet import to_csv

        exports[errors] = to_csv(mistakes.mistakes(test_set))
    progress("Comparing the models")
    results = msgspec.structs.replace(analyse(test_set, question, date), tag=tag)
    return Report(present(results), presentation.templates, inputs), exports


def _tag(given: str | None) -> str | None:
    from reportgen.delivery.events import own_commit
    from reportgen.results.overviews import LONGEST_LABEL

    tag = printable((own_commit(os.environ) or "") if given is None else given).strip()
    if len(tag) > LONGEST_LABEL:
        raise InputError(f"--tag: use at most {LONGEST_LABEL} characters.")
    return tag or None


def run_overview(command: Literal["combine", "trend"], reports: Any, options: dict[str, Any]) -> Report:
    from reportgen.metrics.keys import key_for
    from reportgen.overviews import suite, trend
    from reportgen.overviews.gathering import gather
    from reportgen.results.overviews import MOST_POINTS, MOST_SETS

    metric = build(OverviewOptions, options).metric
    key = key_for(metric, "--metric") if metric else None
    given = gather(reports, command, MOST_SETS if command == "combine" else MOST_POINTS)
    overview = (suite.combine if command == "combine" else trend.follow)(given, key, _now().date().isoformat())
    inputs = tuple(path.absolute() for item in given for path in item.inputs)
    return presented(Report(overview, _inputs=inputs), options)


def check_outputs(paths: Iterable[StrPath], inputs: Collection[Path], saved_as: Path | None = None) -> list[Path]:
    """The file that a report was opened from may be replaced, but only by JSON."""
    from reportgen import pango  # not sooner: `python -m reportgen.pango` would then find itself imported

    targets = [Path(path) for path in paths]
    for target in targets:
        outputs.check_writable(target, SUFFIXES, inputs)
    outputs.check_apart([*targets, saved_as] if saved_as else targets)
    if any(target.suffix.lower() == ".pdf" for target in targets):
        pango.check_installed()
    return targets


def _files_in(paths: list[Path]) -> list[Path]:
    """A folder stands for the parts of a table."""
    parts = [Path(folder, name) for path in paths for folder, _, names in os.walk(path) for name in names]
    return [file.absolute() for file in [*paths, *(part for part in parts if part.suffix == ".parquet")]]


def files_behind(presentation: Presentation) -> list[Path]:
    """The logo and the templates."""
    files = [presentation.logo.absolute()] if presentation.logo else []
    if presentation.templates:
        from reportgen.rendering.overrides import template_paths

        files += template_paths(presentation.templates)
    return files


def presented(report: Report, options: dict[str, Any]) -> Report:
    from reportgen.rendering.formats import presenter

    presentation = build(Presentation, options)
    return replace(
        report,
        results=presenter(presentation)(report.results),
        _templates=presentation.templates or report._templates,
        _inputs=(*report._inputs, *files_behind(presentation)),
    )


def contents(report: Report, targets: list[Path], draw: "Draw | None" = None) -> dict[Path, bytes]:
    from reportgen.rendering.formats import draw_here, render

    rendered = render(
        report.results, {target.suffix.lower() for target in targets}, report._templates, draw or draw_here
    )
    return {target: rendered[target.suffix.lower()] for target in targets}


def email(report: Report, options: dict[str, Any], draw: "Draw | None" = None) -> list[str]:
    from reportgen.delivery.mail import deliver
    from reportgen.rendering.formats import draw_here

    report = presented(report, options)
    mail = build(EmailOptions, options)
    if mail.save:
        outputs.check_writable(mail.save, [".eml"], filter(None, [*report._inputs, report._saved_as]))
    return deliver(report.results, mail, os.environ, report._templates, _now(), draw or draw_here)


def _now() -> datetime.datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return (
            datetime.datetime.fromtimestamp(int(epoch), datetime.UTC) if epoch else datetime.datetime.now().astimezone()
        )
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH should be a number of seconds, not '{epoch}'.") from None
