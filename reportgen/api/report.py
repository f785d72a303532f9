"""A finished report, and all that can be done with one. Heavy libraries are imported where they are first needed."""

import contextlib
import datetime
import html
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen import outputs
from reportgen.api import saving
from reportgen.api.saving import StrPath, files_behind
from reportgen.errors import InputError, ReportgenError
from reportgen.options import ChartOptions, CommentOptions, EmailOptions, Presentation, build, refuse_unknown, switches

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

    from reportgen.renderers.formats import Workers
    from reportgen.results.decision import Decision
    from reportgen.results.overviews import Document
    from reportgen.results.records import Verdict


@contextlib.contextmanager
def naming_keywords() -> Iterator[None]:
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
    def decision(self) -> "Decision | None":
        """What to do, as facts. A trend has none, nor has a report that was saved by 0.1.0 or 0.2.0."""
        from reportgen.results.overviews import Trend

        return None if isinstance(self.results, Trend) else self.results.decision

    @property
    def passed(self) -> bool:
        """Whether the gate passed; true where there is none."""
        return self.results.gate is None or self.results.gate.passed

    @naming_keywords()
    def save(self, *paths: StrPath, **options: Any) -> None:
        """Write the report to each path, in the format of its suffix: .html, .pdf, .md, .json or .xlsx.

        With `charts`, each chart is also written to that folder. The other keywords are those of the report's look.
        """
        refuse_unknown(options, ChartOptions, Presentation)
        report = presented(self, options)
        targets = saving.checked(paths, build(ChartOptions, options).charts, report._inputs, self._saved_as)
        saving.write(report.results, report._templates, targets)

    def to_dict(self) -> dict[str, Any]:
        """What the JSON holds."""
        import msgspec

        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self.results))
        return stored

    def to_frame(self, table: str = "metrics") -> "pandas.DataFrame":
        """One table, such as "metrics", "comparisons", "classes", "slices" or "matrices".

        The first has a row for each model and metric, with the value and its 95% interval; in each set, or at each
        point. A table that does not apply has no rows.
        """
        from reportgen.renderers.exports.frames import frame

        return frame(self.results, table).data

    def figure(self, name: str) -> "Figure":
        """One chart, such as "roc" or "matrix/<model>", as a new matplotlib figure."""
        from reportgen.renderers.exports import pictures

        return pictures.figure(self.results, name)

    def figure_names(self) -> list[str]:
        """Of the charts that this report has."""
        from reportgen.renderers.exports import pictures

        return pictures.figure_names(self.results)

    @naming_keywords()
    def comment(self, **options: Any) -> str:
        """Post or update the pull-request comment. Returns its address, or with `dry_run` its text."""
        from reportgen.delivery.comment import comment

        refuse_unknown(options, CommentOptions)
        return comment(self.results, build(CommentOptions, options), os.environ, self._templates)

    @naming_keywords()
    def email(self, **options: Any) -> list[str]:
        """Send the report, or with `save` write a draft. Returns the addresses that the server accepted."""
        refuse_unknown(options, EmailOptions, Presentation)
        return send(self, options)

    def _repr_html_(self) -> str:
        from reportgen.renderers.formats import render

        # In a frame, the report's styles and the notebook's leave each other alone.
        page = render(self.results, [".html"], self._templates)[".html"]
        style = "width:100%;height:720px;border:0;background:white"
        source = html.escape(page.decode())
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'

    def __repr__(self) -> str:
        return f"<Report: {self.verdict.headline} {' '.join(self.verdict.sentences)}>"


def presented(report: Report, options: dict[str, Any]) -> Report:
    from reportgen.renderers.formats import presenter

    presentation = build(Presentation, options)
    return replace(
        report,
        results=presenter(presentation)(report.results),
        _templates=presentation.templates or report._templates,
        _inputs=(*report._inputs, *files_behind(presentation)),
    )


def send(report: Report, options: dict[str, Any], workers: "Workers | None" = None) -> list[str]:
    from reportgen.delivery.mail import deliver
    from reportgen.renderers.formats import HERE

    report = presented(report, options)
    mail = build(EmailOptions, options)
    if mail.save:
        outputs.check_writable(mail.save, [".eml"], filter(None, [*report._inputs, report._saved_as]))
    return deliver(report.results, mail, os.environ, report._templates, now(), workers or HERE)


def now() -> datetime.datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return (
            datetime.datetime.fromtimestamp(int(epoch), datetime.UTC) if epoch else datetime.datetime.now().astimezone()
        )
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH should be a number of seconds, not '{epoch}'.") from None
