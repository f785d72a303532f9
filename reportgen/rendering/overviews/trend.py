"""A trend's figures as text."""

from functools import cached_property

from msgspec.structs import replace

from reportgen.charts.overviews import selection
from reportgen.formatting import count, counted
from reportgen.metrics.catalogue import Metric
from reportgen.rendering.overviews.base import NO_FIGURE, Label, OverviewView, Row, Table, change, figure
from reportgen.rendering.view import Figure
from reportgen.results.overviews import BREAKS, Step, Trend
from reportgen.results.records import Results

MOST_ROWS = 30
MOST_EVENTS = 100


class TrendView(OverviewView):
    kind = "trend"

    def __init__(self, trend: Trend) -> None:
        super().__init__(trend)
        self.trend, self.names = trend, selection.trend_models(trend, selection.MOST_MODELS)
        self.events = trend.events[: -MOST_EVENTS - 1 : -1]
        if len(trend.events) > MOST_EVENTS:
            self.events.append(f"The JSON has {count(len(trend.events) - MOST_EVENTS)} earlier ones.")

    @property
    def scope(self) -> list[str]:
        points = self.trend.points
        return [f"{points[0].tag} to {points[-1].tag}", counted(len(self.trend.names), "model")]

    @property
    def tone(self) -> str:
        trend = self.trend
        if trend.direction == "worse" or trend.verdict.obstacles:
            return "hindered"
        return "won" if trend.direction == "better" else "open"

    @cached_property
    def table(self) -> Table:
        """The latest figures, with the latest change and the change over the whole line."""
        trend, last = self.trend, len(self.trend.points) - 1
        drifts = [drift for drift in trend.drifts if drift.end == last]
        current = [model.name for model in trend.points[-1].models if model.name in self.names]
        rows = []
        for name in current:
            latest = [figure(trend.points[-1].estimate(name, metric.key), metric) for metric in self.key_metrics]
            rows.append(Row(Label(name, is_model=True), latest))
            for steps in (trend.latest_steps, drifts):
                if own := [step for step in steps if step.model == name]:
                    since = trend.points[own[0].start].tag
                    rows.append(
                        Row(
                            Label("", aside=f"since {since}"),
                            [self._change(own, metric) for metric in self.key_metrics],
                        )
                    )
        marks = (
            "Changes in percentages are in points. ▲ Clearly better, ▼ clearly worse, allowing for the number of "
            "reports, models and metrics; the rest could be chance."
        )
        notes = [
            marks if len(rows) > len(current) else "",
            f"{len(current)} of the models are shown." if len(current) < len(trend.points[-1].models) else "",
        ]
        headings = [Label(f"At {trend.points[-1].tag}"), *(Label(metric.label) for metric in self.key_metrics)]
        return Table("The latest figures", headings, rows, " ".join(filter(None, notes)))

    @staticmethod
    def _change(steps: list[Step], metric: Metric) -> Figure:
        """A metric whose line starts elsewhere than the row says is left to the charts."""
        step = next((own for own in steps if own.metric == metric.key and own.start == steps[0].start), None)
        return change(metric, step.difference, None, None, step.real) if step else NO_FIGURE

    @property
    def later_tables(self) -> list[Table]:
        trend, metric = self.trend, self.deciding
        marks = {
            (step.end, step.model): 1 if metric.is_gain(step.difference) else -1
            for step in trend.steps
            if step.metric == metric.key
        }
        notable = {0, *(place for end, _ in marks for place in (end - 1, end))}
        newest_first = range(len(trend.points) - 1, -1, -1)
        wanted = sorted(
            newest_first, key=lambda place: place < len(trend.points) - MOST_ROWS / 2 and place not in notable
        )
        rows = []
        for place in sorted(wanted[:MOST_ROWS], reverse=True):
            point = trend.points[place]
            facts = [
                point.date,
                counted(point.rows, "case"),
                *([f"new {BREAKS[point.changed]}"] if point.changed else []),
            ]
            figures = [
                figure(point.estimate(name, metric.key), metric, mark=marks.get((place, name), 0))
                for name in self.names
            ]
            rows.append(Row(Label(point.tag, aside=", ".join(facts)), figures))
        note = "Newest first. ▲ A clear step for the better, ▼ for the worse."
        if len(rows) < len(trend.points):
            note += " These are the latest reports, the first, and those at clear steps; the JSON has all."
        headings = [Label(metric.label), *(Label(name, is_model=True) for name in self.names)]
        return [Table("Report by report", headings, rows, note)]

    @property
    def reports(self) -> list[Results]:
        return [replace(self.trend.latest, title=f"The latest report: {self.trend.points[-1].tag}")]
