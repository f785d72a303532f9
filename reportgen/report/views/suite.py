"""The view of a suite: its sets by its models, the mean differences, and each set's own report."""

from msgspec.structs import replace

from reportgen.formatting import DASH, count, counted, p_value
from reportgen.report import selection
from reportgen.report.blocks import Cell, Charts, Paragraph, Row, Section, Table, paragraph, text_heading
from reportgen.report.first_screen import verdict_tone
from reportgen.report.views.base import ADJUSTED_P, Extent, change_mark, format_estimates, metric_heading
from reportgen.report.views.facts import fact_columns, facts_legend
from reportgen.report.views.overview import OverviewView, difference_cell, report_key
from reportgen.report.views.provenance import provenance_blocks
from reportgen.results.overviews import Suite, comparison_between
from reportgen.results.records import Comparison, Estimate

MAX_ROOMY_ROWS = 7
METHODS = (
    "The verdict tests the mean of the sets’ differences against their combined standard error, and assumes that the "
    "sets share no cases. A winner must beat every other model. A claim against the baseline allows for the number of "
    "candidates, and any other for the number of pairs (Holm). That is a claim about these sets. With five or more, a "
    "second test takes the sets as a sample, and asks whether the lead would hold on others like them. Wins and losses "
    "on single sets are adjusted over all sets and pairs, so they are stricter than each set’s own verdict."
)


class SuiteView(OverviewView):
    """A suite, which compares models on several test sets, as blocks."""

    kind = "suite"

    def __init__(self, suite: Suite, extent: Extent) -> None:
        super().__init__(suite, extent)
        self.suite, self.names = suite, selection.suite_models(suite)

    @property
    def scope(self) -> list[str]:
        cases = counted(sum(report.rows for report in self.suite.reports), "case")
        return [counted(len(self.suite.sets), "test set"), cases, counted(len(self.suite.names), "model")]

    @property
    def tone(self) -> str:
        return verdict_tone(self.suite.verdict, self.suite.decision)

    def _charts(self) -> Charts:
        return Charts(["by_set", "trade_off", "gaps"], limit=2)

    def _main_table(self) -> tuple[Table, list[str]]:
        suite, metric, rows = self.suite, self.deciding, []
        for index, member in enumerate(suite.sets):
            name = Cell(member.name, counted(member.report.rows, "case"), link=report_key(index))
            estimates = {model: member.estimate(model, metric.key) for model in self.names}
            rows.append(Row([name, *self._estimate_cells(estimates, member.comparisons)]))
        means = {model.name: model.metrics[metric.key] for model in suite.models}
        averages = self._estimate_cells({name: means.get(name) for name in self.names}, suite.comparisons)
        rows.append(Row([Cell("Average", is_strong=True), *averages], "total"))
        by_model = {
            name: next((model.facts for model in suite.models if model.name == name), {}) for name in self.names
        }
        for heading, cells in fact_columns(suite.facts, by_model):
            rows.append(Row([heading, *(cells[name] for name in self.names)], "total"))
        models = [self.model_cell(name, " (baseline)" if name == suite.baseline else "") for name in self.names]
        marks = f"▲ Clearly better, ▼ clearly worse than {suite.reference}, allowing for the number of sets."
        legend = [
            f"Bold marks the best figure. {marks}" if len(self.names) > 1 else "",
            "Every set counts alike in the average, whatever its size.",
            facts_legend(suite.facts),
            f"The best {len(self.names)} models are shown." if len(self.names) < len(suite.names) else "",
        ]
        style = "key figures tight" if len(rows) > MAX_ROOMY_ROWS else "key figures"
        return Table([replace(metric_heading(metric), is_text=True), *models], rows, style), legend

    def _estimate_cells(self, estimates: dict[str, Estimate | None], comparisons: list[Comparison]) -> list[Cell]:
        """Return a cell for each model's estimate, marked where it differs significantly from the reference model's."""
        return [
            figure.cell(change_mark(comparison_between(comparisons, name, self.suite.reference), self.deciding))
            for name, figure in format_estimates(estimates, self.deciding).items()
        ]

    def _sections(self) -> list[Section | None]:
        sets = [self.report_section(index, member.name, member.report) for index, member in enumerate(self.suite.sets)]
        methods = (
            None
            if self.is_text
            else Section("methods", "Methods", [Paragraph(METHODS), *provenance_blocks(self, self.suite.provenance)])
        )
        return [self._head_to_head(), *sets, methods]

    def _head_to_head(self) -> Section | None:
        """Return the section of each model's mean difference from the reference model, if there is another model."""
        suite, metric = self.suite, self.deciding
        scopes = {f"On these {count(len(suite.sets))} sets": suite.comparisons, "On sets like these": suite.beyond}
        scopes = {heading: comparisons for heading, comparisons in scopes.items() if comparisons}

        def cells(comparisons: list[Comparison], name: str) -> list[Cell]:
            if not (pair := comparison_between(comparisons, name, suite.reference)):
                return [Cell(DASH), Cell(DASH)]
            interval = metric.style.change_interval(pair.low, pair.high)
            return [
                difference_cell(metric, pair.difference, interval, pair.is_significant),
                Cell(p_value(pair.deciding_p)),
            ]

        rows = [
            Row([self.model_cell(name), *(cell for pairs in scopes.values() for cell in cells(pairs, name))])
            for name in selection.ranked_suite_models(suite)
            if name != suite.reference
        ]
        headings = [cell for heading in scopes for cell in (Cell(heading), Cell("Adjusted p", term=ADJUSTED_P))]
        legend = paragraph(
            f"The mean difference in {metric.name}{', in percentage points' if metric.style.percent else ''}.",
            "▲ Clearly better, ▼ clearly worse: the adjusted p is under 0.05.",
            role="legend",
        )
        table = Table([text_heading(f"Against {suite.reference}"), *headings], rows, "figures")
        return Section("differences", "Head to head", [table, *legend]) if rows else None
