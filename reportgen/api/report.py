"""The `Report` that the Python API returns, and all that can be done with one: save, export, comment and email.

Heavy libraries are imported where they are first needed.
"""

import datetime
import html
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from reportgen import outputs
from reportgen.api import saving
from reportgen.api.saving import OutputTargets, presentation_files
from reportgen.api.signatures import errors_naming_keywords, with_keywords
from reportgen.errors import InputError
from reportgen.options import (
    ChartOptions,
    CommentOptions,
    EmailOptions,
    Presentation,
    parse_options,
)
from reportgen.options.parsers import StrPath
from reportgen.results.records import passes_gate

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

    from reportgen.api import keywords
    from reportgen.api.mistake_list import MistakeList
    from reportgen.renderers.formats import Workers
    from reportgen.results.decision import Decision
    from reportgen.results.overviews import Document, Suite, Trend
    from reportgen.results.records import Results, Verdict


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of a comparison, a suite or a trend. It saves no row, unless `examples` asked for some."""

    results: "Document"
    _templates: Path | None = None
    _inputs: tuple[Path, ...] = ()
    _saved_as: Path | None = None
    _mistakes: "MistakeList | None" = field(default=None, compare=False)

    @property
    def verdict(self) -> "Verdict":
        """The conclusion in words: its headline and sentences, the deciding metric and any winner."""
        return self.results.verdict

    @property
    def decision(self) -> "Decision | None":
        """The recommendation as structured data: what to do, with which model, and why.

        A trend has none, nor has a report that was saved by 0.1.0 or 0.2.0.
        """
        from reportgen.results.overviews import Trend

        return None if isinstance(self.results, Trend) else self.results.decision

    @property
    def passed(self) -> bool:
        """Whether the gate passed; true where there is none."""
        return passes_gate(self.results.gate)

    @with_keywords("render")
    def save(self, *paths: StrPath, **options: "Unpack[keywords.RenderKeywords]") -> None:
        """Write the report to each path, in the format of its suffix, such as .html, .pdf or .json.

        With `charts`, each chart is also written to that folder. The other keywords are those of the report's look.
        """
        report = with_presentation(self, dict(options))
        targets = saving.check_targets(
            paths, parse_options(ChartOptions, options).charts, report._inputs, self._saved_as
        )
        saving.write(report.results, report._templates, targets)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the JSON report as plain dicts and lists."""
        import msgspec

        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self.results))
        return stored

    def to_frame(self, table: str = "metrics") -> "pandas.DataFrame":
        """Return one table, such as "metrics", "comparisons", "classes", "slices" or "matrices", as a data frame.

        The first has a row for each model and metric, with the value and its 95% confidence interval; in each set, or
        at each point. A table that does not apply has no rows.
        """
        from reportgen.renderers.exports.frames import frame

        return frame(self.results, table).data

    @errors_naming_keywords()
    def mistakes(self, index_of: str | None = None) -> "pandas.DataFrame":
        """Return the rows that any model gets wrong as a data frame, with those that the candidate broke first.

        The index is that of the first data frame or series given, starting with `truth`, so `df.loc[mistakes.index]`
        finds the cases. `index_of` names a model whose index to take instead. Files and arrays give positions from 0.
        """
        from reportgen.results.records import Results

        if not isinstance(self.results, Results):
            raise InputError("A suite or a trend holds no rows. Call mistakes() on a report that `compare` returned.")
        if self._mistakes is None:
            raise InputError(
                "This report was saved and reopened, and a saved report does not keep its rows. Call mistakes() on "
                "the report that `compare` returns."
            )
        return self._mistakes.to_frame(index_of)

    def figure(self, name: str) -> "Figure":
        """Return one chart, such as "roc" or "matrix/<model>", as a new matplotlib figure."""
        from reportgen.renderers.exports import pictures

        return pictures.figure(self.results, name)

    def figure_names(self) -> list[str]:
        """Return the names of this report's charts, as `figure` takes them."""
        from reportgen.renderers.exports import pictures

        return pictures.figure_names(self.results)

    @with_keywords("comment")
    def comment(self, **options: "Unpack[keywords.CommentKeywords]") -> str:
        """Post or update the pull-request comment, and return its URL, or with `dry_run` its text."""
        from reportgen.delivery.comment import post_report

        return post_report(self.results, parse_options(CommentOptions, options), os.environ, self._templates)

    @with_keywords("email")
    def email(self, **options: "Unpack[keywords.EmailKeywords]") -> list[str]:
        """Email the report, or with `save` write a draft, and return the addresses that the server accepted."""
        return send_email(self, dict(options))

    def _repr_html_(self) -> str:
        """Return the HTML report in an iframe, for a Jupyter notebook to show."""
        from reportgen.renderers.formats import render

        # In a frame, the report's styles and the notebook's leave each other alone.
        page = render(self.results, [".html"], self._templates)[".html"]
        style = "width:100%;height:720px;border:0;background:white"
        source = html.escape(page.decode())
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'

    def __getstate__(self) -> dict[str, Any]:
        """Leave the rows out of a pickle, as they are left out of the JSON."""
        return vars(self) | {"_mistakes": None}

    def __repr__(self) -> str:
        return f"<Report: {self.verdict.headline} {' '.join(self.verdict.sentences)}>"


# A type checker learns from these what each function's report holds. At run time there is one class.
if TYPE_CHECKING:

    class ComparisonReport(Report):
        """The report that `compare` returns."""

        results: Results

        @property
        def decision(self) -> Decision:
            """The recommendation as structured data: what to do, with which model, and why."""

    class SuiteReport(Report):
        """The report that `combine` returns."""

        results: Suite

        @property
        def decision(self) -> Decision:
            """The recommendation as structured data: what to do, with which model, and why."""

    class TrendReport(Report):
        """The report that `trend` returns."""

        results: Trend

else:
    ComparisonReport = SuiteReport = TrendReport = Report


def with_presentation(report: Report, options: dict[str, Any]) -> Report:
    """Return a copy of the report with the options for its look applied: title, logo, templates and so on."""
    from reportgen.renderers.formats import presenter

    presentation = parse_options(Presentation, options)
    return replace(
        report,
        results=presenter(presentation)(report.results),
        _templates=presentation.templates or report._templates,
        _inputs=(*report._inputs, *presentation_files(presentation)),
    )


def send_email(report: Report, options: dict[str, Any], workers: "Workers | None" = None) -> list[str]:
    """Email the report or write a draft of it, and return the addresses that the server accepted."""
    from reportgen.delivery.mail import deliver_email
    from reportgen.renderers.formats import IN_PROCESS

    report = with_presentation(report, options)
    email_options = parse_options(EmailOptions, options)
    if email_options.save:
        outputs.check_writable(email_options.save, [".eml"], filter(None, [*report._inputs, report._saved_as]))
    return deliver_email(
        report.results, email_options, os.environ, report._templates, current_time(), workers or IN_PROCESS
    )


def current_time() -> datetime.datetime:
    """Return the current time, or that of SOURCE_DATE_EPOCH where it is set for reproducible output."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return (
            datetime.datetime.fromtimestamp(int(epoch), datetime.UTC) if epoch else datetime.datetime.now().astimezone()
        )
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH should be a number of seconds, not '{epoch}'.") from None


@dataclass(frozen=True)
class PendingOutput:
    """A finished report, with the files that are still to be written for it."""

    report: Report
    targets: OutputTargets
    exports: dict[Path, bytes]
    mistakes: "MistakeList | None" = None

    def write(self, workers: "Workers | None" = None) -> list[str]:
        """Write the report, its charts and its exports, and return a phrase for each thing written."""
        return saving.write(self.report.results, self.report._templates, self.targets, workers, self.exports)
