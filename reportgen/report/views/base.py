"""What the views of a report, a suite and a trend have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from reportgen.formatting import NumberStyle, count, printable
from reportgen.metrics.catalogue import Metric
from reportgen.report.blocks import (
    Block,
    Cell,
    Heading,
    Row,
    Section,
    Status,
    Table,
    Term,
    Warnings,
    paragraph,
    text_heading,
)
from reportgen.report.checks import describe_checks_met, describe_passing_models, gate_explanation, models_failing_gate
from reportgen.report.first_screen import Opening
from reportgen.report.model_colours import model_colours, model_markers
from reportgen.results.overviews import Document
from reportgen.results.records import Comparison, Estimate, Results, WordedCheck

MAX_CHECKS_IN_SUMMARY, MAX_NOTES_IN_SUMMARY = 20, 8
MAX_DESCRIPTIONS = 10
INTERVAL = Term(
    "95% interval",
    "the likely range: the cases are only a sample, and such a range holds the true figure 95 times in 100",
)
P_VALUE = Term("p", "how often equally good models would differ this much by luck")
ADJUSTED_P = Term(
    "Adjusted p", "p after allowing for the number of comparisons. Under 0.05, a difference counts as real"
)
CUT_OFF = Term("Cut-off", "the score from which a model says yes")
RULE = Term("Rule", "a condition that was set for accepting a model. Together the rules are the gate")


class Extent(Enum):
    """How much of a document is shown. Each format asks for one."""

    SUMMARY = auto()  # the first screen alone
    TEXT = auto()  # the first screen and the main tables, for a reader who gets no pictures
    SHORT = auto()  # what a manager would read
    FULL = auto()  # every section
    INTERACTIVE = auto()  # every section, with long listings and the slider


class Figure(Struct, frozen=True):
    """A point estimate and its confidence interval, formatted as text."""

    value: str
    range: str
    is_best: bool = False
    number: tuple[float, NumberStyle] | None = None

    def cell(self, change: int = 0) -> Cell:
        """Return the figure as a table's cell, bold if it is the best. `change` marks a clear gain (1) or loss (-1)."""
        return Cell(self.value, self.range, is_strong=self.is_best, change=change, number=self.number)


def format_estimate(
    estimate: Estimate | None, metric: Metric, style: NumberStyle | None = None, is_best: bool = False
) -> Figure:
    """Return an estimate as text, by default in its metric's own style."""
    style = style or metric.style
    if estimate is None or estimate.value is None:
        return Figure(style(None), "")
    interval = metric.style.interval(estimate.low, estimate.high)
    return Figure(style(estimate.value), interval, is_best, (estimate.value, style))


def format_estimates(
    estimates: Mapping[str, Estimate | None], metric: Metric, style: NumberStyle | None = None
) -> dict[str, Figure]:
    """Return several models' estimates as text, by default with the digits that tell them apart.

    Those that read the same as the best are marked, unless all do.
    """
    values = metric.best_first({name: estimate.value if estimate else None for name, estimate in estimates.items()})
    style = style or metric.style.distinguishing(values.values())
    texts = list(map(style, values.values()))
    best = {name for name, text in zip(values, texts, strict=True) if text == texts[0] != texts[-1]}
    return {name: format_estimate(estimate, metric, style, name in best) for name, estimate in estimates.items()}


def change_mark(comparison: Comparison | None, metric: Metric) -> int:
    """Return 1 for a clear gain, -1 for a clear loss, and otherwise 0."""
    if comparison is None or not comparison.is_significant:
        return 0
    return metric.gain_mark(comparison.difference)


def metric_term(metric: Metric) -> Term:
    """Return a metric as a term of the glossary."""
    return Term(metric.label, metric.meaning, tuple(metric.also))


def metric_heading(metric: Metric, group: Cell | None = None) -> Cell:
    """Return the heading of a metric's column."""
    return Cell(metric.label, term=metric_term(metric), group=group)


class View(ABC):
    """One document as blocks. Templates see it as `view`, so docs/templates.md fixes some of its names."""

    kind: str
    template_family: str  # which templates lay it out

    def __init__(self, document: Document, extent: Extent, metrics: dict[str, Metric], names: list[str]) -> None:
        self.document, self.extent, self.metrics = document, extent, metrics
        self.deciding = metrics[document.verdict.metric]
        self.key_metrics = [metrics[key] for key in document.verdict.key_metrics]
        self.colours, self.markers = model_colours(names), model_markers(names)
        self.chart_prefix = ""
        self.is_text, self.is_short = extent is Extent.TEXT, extent is Extent.SHORT
        self.is_full = extent in (Extent.FULL, Extent.INTERACTIVE)
        self.is_interactive = extent is Extent.INTERACTIVE

    @property
    @abstractmethod
    def scope(self) -> list[str]:
        """The items of the line under the title."""

    @property
    @abstractmethod
    def tone(self) -> str:
        """The verdict's colour: `won`, `hindered` or `open`."""

    @property
    @abstractmethod
    def opening(self) -> Opening:
        """The sentences of the first screen."""

    @abstractmethod
    def _summary(self) -> list[Section]:
        """Return the parts of the first screen, including empty ones."""

    @abstractmethod
    def _sections(self) -> list[Section | None]:
        """Return the sections after the first screen, with None for each that does not apply."""

    @cached_property
    def summary(self) -> list[Section]:
        """The parts of the first screen that follow the verdict."""
        return [part for part in self._summary() if part.blocks]

    @cached_property
    def sections(self) -> list[Section]:
        """The sections that follow the first screen."""
        return [] if self.extent is Extent.SUMMARY else [section for section in self._sections() if section]

    @property
    def is_narrowed(self) -> bool:
        """Whether only some of the files' rows were kept, which even a comment must say at its top."""
        return False

    @property
    def note_lines(self) -> list[str]:
        """The paragraphs of the author's note."""
        return [printable(line) for line in self.document.note.splitlines() if line.strip()]

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """The author's description of each model or version that has one. Of many, the verdict's models come first."""
        document = self.document
        reports, given = ([document], {}) if isinstance(document, Results) else (document.reports, document.about)
        about = {model.name: model.about for report in reports for model in report.models if model.about} | given
        named = {document.verdict.leader, *(name for report in reports for name in (report.subject, report.baseline))}
        kept = sorted(filter(about.get, about), key=lambda name: name not in named)[:MAX_DESCRIPTIONS]
        return {printable(name): printable(text) for name, text in about.items() if name in kept}

    @property
    def notes(self) -> list[str]:
        """The caveats that the verdict has no room for, and the warnings about the data."""
        return [*self.opening.further_caveats, *self.document.notes]

    @property
    def gate_alert(self) -> str:
        """The line with which a comment or a mail opens if the gate did not pass."""
        return f"Gate not passed by {who}." if (who := models_failing_gate(self.document)) else ""

    @property
    def details_name(self) -> str:
        """What a legend calls the intervals or differences beside the figures, as the subject of a sentence."""
        return "Figures in brackets" if self.is_text else "Small figures"

    def model_cell(self, name: str, after: str = "") -> Cell:
        """Return a cell that names a model, with its colour and marker."""
        return Cell(name, after=after, colour=self.colours[name], marker=self.markers[name])

    def notes_part(self) -> Section:
        """Return the part of the first screen that lists the notes. A summary alone has only the first few."""
        notes = self.notes[:MAX_NOTES_IN_SUMMARY] if self.extent is Extent.SUMMARY else self.notes
        more = [f"The full report has {count(left)} more."] if (left := len(self.notes) - len(notes)) else []
        return Section("notes", "", [Warnings([*notes, *more])] if notes else [])

    def gate_part(self, checks: list[WordedCheck]) -> Section:
        """Return the part of the first screen that gives the gate's outcome, with a table of these checks."""
        if self.document.gate is None:
            return Section("gate", "", [])
        blocks: list[Block] = [self._gate_heading()]
        if self.extent is Extent.SUMMARY:
            checks = sorted(checks, key=lambda check: check.outcome == "passed")[:MAX_CHECKS_IN_SUMMARY]
        if checks:
            blocks += paragraph(not self.is_text and gate_explanation(checks), role="legend")
            blocks.append(Section("checks", "", [_table_of_checks(checks)]))
        return Section("gate", "", blocks)

    def _gate_heading(self) -> Heading:
        gate, skipped = self.document.gate, "there is no baseline to compare with."
        assert gate
        if gate.skipped and not gate.checks:
            return Heading(f"Gate skipped: {skipped}", "skipped")
        text = f"Gate {'passed' if gate.passed else 'not passed'}: {describe_checks_met(gate.checks)}."
        if isinstance(self.document, Results):  # its verdict may advise a model although the gate is not passed
            text = f"{text} {describe_passing_models(gate.checks)}".rstrip()
        status: Status = "passed" if gate.passed else "failed"
        return Heading(f"{text} Some rules were skipped: {skipped}" if gate.skipped else text, status)


def _table_of_checks(checks: list[WordedCheck]) -> Table:
    headings = [
        text_heading("Model"),
        Cell("Rule", term=RULE, is_text=True),
        Cell("Figure (likely range)", term=INTERVAL, is_text=True),
        text_heading("Outcome"),
    ]

    def row(check: WordedCheck) -> Row:
        reason = f": {check.reason}" if check.reason else ""
        outcome = Cell(check.outcome.capitalize(), after=reason, is_strong=True, status=check.outcome)
        return Row([Cell(check.model), Cell(check.rule), Cell(check.figure), outcome])

    return Table(headings, list(map(row, checks)), "prose")


class EmbeddedReport(Section, frozen=True, kw_only=True, tag="section"):
    """A section that shows one report of a suite or a trend, whose blocks are rendered with that report's view."""

    view: View
