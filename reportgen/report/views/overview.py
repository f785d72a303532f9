"""What the views of a suite and of a trend share: their summary, and the reports within them."""

from abc import abstractmethod
from functools import cached_property

from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.report import selection
from reportgen.report.blocks import (
    Block,
    Cell,
    Charts,
    Definitions,
    Heading,
    Paragraph,
    Row,
    Section,
    Table,
    VerdictBox,
    paragraph,
)
from reportgen.report.first_screen import Opening, make_opening
from reportgen.report.views import classes, matrices, slices, summary
from reportgen.report.views.base import MAX_CHECKS_IN_SUMMARY, EmbeddedReport, Extent, View, metric_term
from reportgen.report.views.provenance import provenance_fold
from reportgen.report.views.report import ReportView
from reportgen.results.overviews import Suite, Trend
from reportgen.results.records import Results

MAX_FIGURES_IN_SUMMARY = 180


class OverviewView(View):
    """The base of the views of a suite and of a trend, which are both made of saved reports."""

    template_family = "overview"

    def __init__(self, overview: Suite | Trend, extent: Extent) -> None:
        super().__init__(overview, extent, selection.overview_metrics(overview), overview.names)
        self._reports = overview.reports

    @cached_property
    def opening(self) -> Opening:
        return make_opening(self.document.verdict)

    @abstractmethod
    def _charts(self) -> Charts:
        """Return the charts of the first screen."""

    @abstractmethod
    def _main_table(self) -> tuple[Table, list[str]]:
        """Return the table of the first screen, and the sentences of its legend."""

    def _summary(self) -> list[Section]:
        (table, legend), gate = self._main_table(), self.document.gate
        if self.extent is Extent.SUMMARY and len(rows := _most_notable(table)) < len(table.rows):
            table, legend = replace(table, rows=rows), [*legend, "Not every row is shown."]
        ranges = f"{self.details_name} give the likely range, which holds the true figure 95 times in 100."
        unmet = [check for check in (gate.checks if gate else []) if check.outcome != "passed"]
        terms = Definitions([replace(metric_term(metric), also=()) for metric in self.key_metrics])
        return [
            Section("charts", "", [self._charts()]),
            Section("figures", "", [table, *paragraph(*legend, ranges, role="legend")]),
            self.gate_part(unmet[:MAX_CHECKS_IN_SUMMARY]),
            self.notes_part(),
            Section("terms", "", [] if self.is_text else [terms]),
        ]

    def report_section(self, index: int, title: str, report: Results) -> Section:
        """Return a section with one report's verdict, figures and confusion matrices.

        Each matrix is shown once, so the report's summary has none.
        """
        view = ReportView(replace(report, title=title), self.extent, f"{index}:", len(self._reports))
        gate = view.gate_part(report.gate.checks if report.gate else [])
        figures: list[Block] = [*summary.main_table(view), Section("cut_offs", "", summary.cut_off_blocks(view))]
        if self.is_full:
            figures.insert(0, view.charts("estimates", view.page_one_curve, "second_estimates", limit=2))
        if not self.is_short:
            figures.append(replace(gate, key="its_gate"))
        blocks: list[Block] = [
            Paragraph(" · ".join([*view.scope, report.date]), "note"),
            *map(Paragraph, view.note_lines),
            VerdictBox(view.opening, view.tone),
            Section("summary", "", [*figures, view.notes_part()]),
        ]
        if section := matrices.matrices_section(view):
            blocks += [Heading(f"{title} · {section.title}"), replace(section, title="")]
        blocks += filter(None, [classes.class_listing(view), slices.slice_listing(view)])
        blocks += provenance_fold(view, report.provenance)
        return EmbeddedReport(report_key(index), title, blocks, view=view)


def report_key(index: int) -> str:
    """Return the key of the section that shows the report at this index."""
    return f"report-{index + 1}"


def difference_cell(metric: Metric, difference: float, interval: str, is_clear: bool) -> Cell:
    """Return a difference as a cell, marked as a gain or a loss if it is significant."""
    change = metric.gain_mark(difference) if is_clear else 0
    return Cell(metric.style.signed(difference), interval, change=change)


def _most_notable(table: Table) -> list[Row]:
    """Return as many rows as a mail has room for, the average and those with a clear difference first."""

    def notability(index: int) -> tuple[bool, bool]:
        row = table.rows[index]
        return row.role != "total", not any(cell.change for cell in row.cells)

    indices = sorted(range(len(table.rows)), key=notability)[: MAX_FIGURES_IN_SUMMARY // len(table.headings)]
    return [table.rows[index] for index in sorted(indices)]
