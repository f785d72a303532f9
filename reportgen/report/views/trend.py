"""The view of a trend: the latest figures, the clear changes, every point, and the latest report."""

from msgspec.structs import replace

from reportgen.formatting import DASH, count, counted
from reportgen.metrics.catalogue import Metric
from reportgen.report import overview_selection
from reportgen.report.blocks import Cell, Charts, Paragraph, Row, Section, Table, paragraph, words
from reportgen.report.views.base import Extent, figure_of, heading_of
from reportgen.report.views.overview import OverviewView, difference_cell
from reportgen.results.overviews import BREAKS, Step, Trend

MAX_POINTS, MAX_EVENTS = 30, 100
METHODS = (
    "Saved reports hold no rows, so each change is tested from the two ranges, as if the cases were different ones. On "
    "one test set that is cautious: comparing the two files of predictions can show a smaller change. Holm’s method "
    "adjusts for the number of reports, models and metrics. The change from the first report to the last is tested "
    "too, which shows a slow drift. Nothing is compared across a change of test set."
)


class TrendView(OverviewView):
    """Reports over time as blocks."""

    kind = "trend"

    def __init__(self, trend: Trend, extent: Extent) -> None:
        super().__init__(trend, extent)
        self.trend, self.names = trend, overview_selection.trend_models(trend, overview_selection.MOST_MODELS)

    @property
    def scope(self) -> list[str]:
        points = self.trend.points
        return [f"{points[0].tag} to {points[-1].tag}", counted(len(self.trend.names), "model")]

    @property
    def tone(self) -> str:
        if self.trend.direction == "worse" or self.trend.verdict.obstacles:
            return "hindered"
        return "won" if self.trend.direction == "better" else "open"

    def _charts(self) -> Charts:
        return Charts(["history"], narrow=["narrow_history"])

    def _main_table(self) -> tuple[Table, list[str]]:
        """Return the latest figures, with the latest change and the change over the whole line."""
        trend, latest, rows = self.trend, self.trend.points[-1], []
        drifts = [drift for drift in trend.drifts if drift.end == len(trend.points) - 1]
        current = [model.name for model in latest.models if model.name in self.names]
        for name in current:
            figures = (figure_of(latest.estimate(name, metric.key), metric).cell() for metric in self.key_metrics)
            rows.append(Row([self.model_cell(name), *figures]))
            for steps in ([step for step in some if step.model == name] for some in (trend.latest_steps, drifts)):
                if steps:
                    since = Cell(f"since {trend.points[steps[0].start].tag}")
                    rows.append(Row([since, *(_change(steps, metric) for metric in self.key_metrics)], "minor"))
        marks = (
            "Changes in percentages are in points. ▲ Clearly better, ▼ clearly worse, allowing for the number of "
            "reports, models and metrics; the rest could be chance."
        )
        legend = [
            marks if len(rows) > len(current) else "",
            f"{len(current)} of the models are shown." if len(current) < len(latest.models) else "",
        ]
        return Table([words(f"At {latest.tag}"), *map(heading_of, self.key_metrics)], rows, "key figures"), legend

    def _sections(self) -> list[Section | None]:
        others = [f"history/{metric.key}" for metric in self.key_metrics if metric is not self.deciding]
        return [
            self._events(),
            Section("other-metrics", "Other metrics", [Charts(others)]) if others and not self.is_text else None,
            self._points(),
            self.report_section(0, f"The latest report: {self.trend.points[-1].tag}", self.trend.latest),
            None if self.is_text else Section("methods", "Methods", [Paragraph(METHODS)]),
        ]

    def _events(self) -> Section | None:
        events = self.trend.events[::-1]
        if len(events) > MAX_EVENTS:
            events[MAX_EVENTS:] = [f"The JSON has {count(len(events) - MAX_EVENTS)} earlier ones."]
        return Section("steps", "Clear changes", [Paragraph(event) for event in events]) if events else None

    def _points(self) -> Section:
        trend, metric = self.trend, self.deciding
        marks = {
            (step.end, step.model): 1 if metric.is_gain(step.difference) else -1
            for step in trend.steps
            if step.metric == metric.key
        }
        notable = {0, *(place for end, _ in marks for place in (end - 1, end))}
        recent = len(trend.points) - MAX_POINTS / 2
        wanted = sorted(range(len(trend.points)), key=lambda place: (place < recent and place not in notable, -place))

        def row(place: int) -> Row:
            point = trend.points[place]
            facts = [point.date, counted(point.rows, "case")]
            facts += [f"new {BREAKS[point.changed]}"] if point.changed else []
            figures = (
                figure_of(point.estimate(name, metric.key), metric).cell(marks.get((place, name), 0))
                for name in self.names
            )
            return Row([Cell(point.tag, ", ".join(facts)), *figures])

        rows = list(map(row, sorted(wanted[:MAX_POINTS], reverse=True)))
        headings = [replace(heading_of(metric), is_text=True), *map(self.model_cell, self.names)]
        legend = paragraph(
            "Newest first. ▲ A clear step for the better, ▼ for the worse.",
            len(rows) < len(trend.points)
            and "These are the latest reports, the first, and those at clear steps; the JSON has all.",
            role="legend",
        )
        return Section("points", "Report by report", [Table(headings, rows, "figures"), *legend])


def _change(steps: list[Step], metric: Metric) -> Cell:
    """Return a metric's change. One whose line starts elsewhere than the row says is left to the charts."""
    step = next((step for step in steps if step.metric == metric.key and step.start == steps[0].start), None)
    return difference_cell(metric, step.difference, "", step.real) if step else Cell(DASH)
