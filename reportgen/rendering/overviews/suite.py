"""A suite's figures as text."""

from functools import cached_property

from msgspec.structs import replace

from reportgen.charts.overviews import selection
from reportgen.formatting import TIE, count, counted, p_value
from reportgen.rendering.overviews.base import NO_FIGURE, Label, OverviewView, Row, Table, change, figure
from reportgen.rendering.view import Figure
from reportgen.report.opening import tone
from reportgen.results.overviews import Suite, between
from reportgen.results.records import Comparison, Estimate, Results


class SuiteView(OverviewView):
    kind = "suite"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self.suite, self.events = suite, []
        self.names = selection.suite_models(suite)

    @property
    def scope(self) -> list[str]:
        cases = counted(sum(report.rows for report in self.suite.reports), "case")
        return [counted(len(self.suite.sets), "test set"), cases, counted(len(self.suite.names), "model")]

    @property
    def tone(self) -> str:
        return tone(self.suite.verdict, self.suite.decision)

    @cached_property
    def table(self) -> Table:
        suite, key = self.suite, self.deciding.key
        rows = [
            Row(
                Label(member.name, aside=counted(member.report.rows, "case")),
                self._figures({name: member.estimate(name, key) for name in self.names}, member.comparisons),
            )
            for member in suite.sets
        ]
        means = {model.name: model.metrics[key] for model in suite.models}
        rows.append(
            Row(
                Label("Average"), self._figures({name: means.get(name) for name in self.names}, suite.comparisons), True
            )
        )
        marks = (
            f"Bold marks the best figure. ▲ Clearly better, ▼ clearly worse than {suite.verdict.leader}, allowing for "
            "the number of sets."
        )
        notes = [
            marks if len(self.names) > 1 else "",
            "Every set counts alike in the average, whatever its size.",
            f"The best {len(self.names)} models are shown." if len(self.names) < len(suite.names) else "",
        ]
        headings = [Label(self.deciding.label), *(Label(name, is_model=True) for name in self.names)]
        return Table("Test sets", headings, rows, " ".join(filter(None, notes)))

    def _figures(self, estimates: dict[str, Estimate | None], comparisons: list[Comparison]) -> list[Figure]:
        metric = self.deciding
        values = list(metric.best_first({name: own.value if own else None for name, own in estimates.items()}).values())
        style, figures = metric.style.telling_apart(values), []
        for name, own in estimates.items():
            is_best = (
                own is not None
                and own.value is not None
                and abs(own.value - values[0]) <= TIE < abs(values[0] - values[-1])
            )
            figures.append(
                figure(own, metric, style, is_best, self._gap(comparisons, name, self.suite.verdict.leader).real_change)
            )
        return figures

    def _gap(self, comparisons: list[Comparison], a: str, b: str) -> Figure:
        gap = between(comparisons, a, b)
        return change(self.deciding, gap.difference, gap.low, gap.high, gap.real) if gap else NO_FIGURE

    @property
    def later_tables(self) -> list[Table]:
        suite, (leader, *rivals) = self.suite, selection.ranked(self.suite)
        kinds = {f"On these {count(len(suite.sets))} sets": suite.comparisons, "On sets like these": suite.beyond}
        kinds = {heading: comparisons for heading, comparisons in kinds.items() if comparisons}

        def figures(comparisons: list[Comparison], rival: str) -> list[Figure]:
            gap = between(comparisons, rival, leader)
            return [self._gap(comparisons, rival, leader), Figure(p_value(gap.deciding_p), "") if gap else NO_FIGURE]

        rows = [
            Row(Label(rival, is_model=True), [own for found in kinds.values() for own in figures(found, rival)])
            for rival in rivals
        ]
        headings = [Label(f"Against {leader}"), *(Label(text) for heading in kinds for text in (heading, "Adjusted p"))]
        unit = ", in percentage points" if self.deciding.style.percent else ""
        note = (
            f"The mean difference in {self.deciding.name}{unit}. "
            "▼ Clearly worse: the p-value, adjusted as under “Methods”, is under 0.05."
        )
        return [Table("Head to head", headings, rows, note)] if rows else []

    @property
    def reports(self) -> list[Results]:
        return [replace(member.report, title=member.name) for member in self.suite.sets]
