"""The view of a trend: the latest figures, the clear changes, every point, and the latest report."""

from msgspec.structs import replace

from reportgen.formatting import DASH, count, counted
from reportgen.metrics.catalogue import Metric
from reportgen.report import selection
from reportgen.report.blocks import Cell, Charts, Paragraph, Row, Section, Table, paragraph, text_heading
from reportgen.report.periods import period_name
from reportgen.report.views.base import Extent, format_estimate, metric_heading, metric_term
from reportgen.report.views.facts import fact_changes, fact_columns, facts_legend, first_fact_by_point
from reportgen.report.views.overview import OverviewView, difference_cell
from reportgen.report.views.provenance import provenance_blocks
from reportgen.results.overviews import BREAK_NAMES, Monitoring, Quantity, Step, Trend, TrendPoint

MAX_POINTS, MAX_EVENTS = 30, 100
MAX_UNBROKEN_POINTS = 16  # the rows of a table that is kept on one page
METHODS = (
    "Saved reports hold no rows, so each change is tested from the two ranges, as if the cases were different ones. On "
    "one test set that is cautious: comparing the two files of predictions can show a smaller change. Holm’s method "
    "adjusts for the number of reports, models and metrics. The change from the first report to the last is tested "
    "too, which shows a slow drift. Nothing is compared across a change of test set."
)
METHODS_OF_VERSIONS = (
    "Each version is compared with the one before it, case by case, as in a report on the two. Holm’s method adjusts "
    "for the number of versions and metrics. The change from the first version to the last is tested too, which shows "
    "a slow drift."
)
METHODS_OF_PERIODS = (
    "Each {noun} has new cases, and is tested against up to twelve earlier ones in which the model was sound, allowing "
    "for how much those differ among themselves. With fewer than six, only a large change counts. Tested are the rates "
    "that the mix of classes does not move, the metric that was asked for, and the share of each answer, which needs "
    "no labels. The limit is set for about one false alarm in a hundred {noun}s. A line through up to 26 {noun}s shows "
    "a slow drift. A {noun} with far fewer of its labels than usual is provisional, and only its answers are tested."
)


class TrendView(OverviewView):
    """A trend, which follows reports over time, as blocks."""

    kind = "trend"

    def __init__(self, trend: Trend, extent: Extent) -> None:
        super().__init__(trend, extent)
        self.trend, self.names = trend, selection.trend_models(trend, selection.MAX_OVERVIEW_MODELS)

    @property
    def scope(self) -> list[str]:
        points = self.trend.points
        span = f"{points[0].tag} to {points[-1].tag}"
        if self.trend.watch and self.trend.watch.every:
            span = f"{counted(len(points), self.trend.noun)} from {points[0].tag}"
        return [span, counted(len(self.trend.names), "model")]

    @property
    def tone(self) -> str:
        if self.trend.direction == "worse" or self.trend.verdict.obstacles:
            return "hindered"
        return "won" if self.trend.direction == "better" else "open"

    def _charts(self) -> Charts:
        return Charts(["history"], narrow=["narrow_history"])

    def _main_table(self) -> tuple[Table, list[str]]:
        """Return the latest figures, with the latest change and the change over the whole line."""
        if self.trend.watch:
            return self._table_against_usual(self.trend.watch)
        trend, latest, rows = self.trend, self.trend.points[-1], []
        drifts = [drift for drift in trend.drifts if drift.end == len(trend.points) - 1]
        current = [model.name for model in latest.models if model.name in self.names]
        facts = self._fact_columns(latest)
        for name in current:
            figures = (format_estimate(latest.estimate(name, metric.key), metric).cell() for metric in self.key_metrics)
            rows.append(Row([self.model_cell(name), *figures, *(cells[name] for _, cells in facts)]))
            for steps in ([step for step in some if step.model == name] for some in (trend.latest_steps, drifts)):
                if steps:
                    rows.append(self._row_of_changes(name, steps))
        marks = (
            "Changes in percentages are in points. ▲ Clearly better, ▼ clearly worse, allowing for the number of "
            f"{trend.noun}s, models and metrics; the rest could be chance."
        )
        legend = [
            marks if len(rows) > len(current) else "",
            facts_legend(trend.latest.facts),
            "Changes in those are not tested." if facts and len(rows) > len(current) else "",
            f"{len(current)} of the models are shown." if len(current) < len(latest.models) else "",
        ]
        return Table(
            [
                text_heading(f"At {latest.tag}"),
                *map(metric_heading, self.key_metrics),
                *(heading for heading, _ in facts),
            ],
            rows,
            "key figures",
        ), legend

    def _row_of_changes(self, name: str, steps: list[Step]) -> Row:
        """Return the row of a model's changes from the point at which these steps start to the last."""
        start, latest = self.trend.points[steps[0].start], self.trend.points[-1]
        changes = [_change_cell(steps, metric) for metric in self.key_metrics]
        changes += fact_changes(self.trend.latest.facts, name, start, latest)
        return Row([Cell(f"since {start.tag}"), *changes], "minor")

    def _fact_columns(self, point: TrendPoint) -> list[tuple[Cell, dict[str, Cell]]]:
        """Return the heading of each of the latest report's facts, with each model's cell at one point."""
        return fact_columns(self.trend.latest.facts, {model.name: model.facts for model in point.models})

    def _table_against_usual(self, watch: Monitoring) -> tuple[Table, list[str]]:
        """Return the figures of the last period that has its labels, beside the usual ranges. It suits a phone."""
        point, subject = self.trend.latest_point, self.trend.verdict.leader
        names = [model.name for model in point.models if model.name in self.names]
        usual = {series.quantity: series.usual_range for series in watch.series if series.model == subject}

        def row(metric: Metric) -> Row:
            marks, limits = self._marks(metric), usual.get(Quantity("metric", metric.key))
            figures = (
                format_estimate(point.estimate(name, metric.key), metric).cell(marks.get((watch.latest_place, name), 0))
                for name in names
            )
            usual_range = "–".join(map(metric.style, limits)).replace("%–", "–") if limits else DASH
            return Row([Cell(metric.label), *figures, Cell(usual_range)], defines=metric_term(metric))

        rows = list(map(row, self.key_metrics))
        for heading, cells in self._fact_columns(point):
            rows.append(Row([heading, *(cells[name] for name in names), Cell(DASH)]))
        when = f"Week of {point.tag}" if watch.every == "week" else period_name(point, watch.every)
        headings = [
            text_heading(when),
            *map(self.model_cell, names),
            Cell(f"Usual for {subject}" if names[1:] else "Usual"),
        ]
        is_marked = any(cell.change for row in rows for cell in row.cells)
        last = self.trend.points[-1]
        legend = [
            f"Of {_cases_phrase(point)}.",
            "" if last is point else f"The latest {self.trend.noun} has {_cases_phrase(last)}.",
            "▲ Clearly better than usual, ▼ clearly worse." if is_marked else "",
            facts_legend(self.trend.latest.facts),
        ]
        return Table(headings, rows, "figures"), legend

    def _marks(self, metric: Metric) -> dict[tuple[int, str], int]:
        """Return 1 for each clear gain and -1 for each clear loss, by the index of its point and its model."""
        steps = (step for step in self.trend.steps if step.metric == metric.key)
        return {(step.end, step.model): metric.gain_mark(step.difference) for step in steps}

    def _sections(self) -> list[Section | None]:
        trend = self.trend
        others = list(map(selection.history_chart_name, selection.charted_quantities(trend)[1:]))
        methods = METHODS_OF_VERSIONS if trend.is_paired else METHODS
        methods = METHODS_OF_PERIODS.format(noun=trend.noun) if trend.watch else methods
        labelled = "" if trend.latest_point is trend.points[-1] else " with its labels"
        return [
            self._events(),
            self._points(),
            Section("other-metrics", "Other metrics", [Charts(others)]) if others and not self.is_text else None,
            self.report_section(0, f"The latest {trend.noun}{labelled}: {trend.latest_point.tag}", trend.latest),
            None
            if self.is_text
            else Section("methods", "Methods", [Paragraph(methods), *provenance_blocks(self, trend.provenance)]),
        ]

    def _events(self) -> Section | None:
        """Return the section of the significant changes, newest first, if there are any."""
        events = self.trend.events[::-1]
        if len(events) > MAX_EVENTS:
            events[MAX_EVENTS:] = [f"The JSON has {count(len(events) - MAX_EVENTS)} earlier ones."]
        return Section("steps", "Clear changes", [Paragraph(event) for event in events]) if events else None

    def _points(self) -> Section:
        """Return the section with a row for each point: of many, the latest, the first and those at clear steps."""
        trend, metric = self.trend, self.deciding
        if trend.watch and trend.watch.lead.kind == "metric":
            metric = next(
                (candidate for candidate in self.key_metrics if candidate.key == trend.watch.lead.name), metric
            )
        marks = self._marks(metric)
        notable = {0, *(index for end, _ in marks for index in (end - 1, end))}
        recent = len(trend.points) - MAX_POINTS / 2
        wanted = sorted(range(len(trend.points)), key=lambda index: (index < recent and index not in notable, -index))

        fact_history = first_fact_by_point(trend, self.names)

        def row(index: int) -> Row:
            point = trend.points[index]
            facts = [*([point.date] if point.date != point.tag else []), _cases_phrase(point)]
            facts += ["provisional"] if point.provisional else []
            facts += [f"new {BREAK_NAMES[point.changed]}"] if point.changed else []
            figures = (
                format_estimate(point.estimate(name, metric.key), metric).cell(marks.get((index, name), 0))
                for name in self.names
            )
            return Row([Cell(point.tag, ", ".join(facts)), *figures, *(cells[index] for _, cells in fact_history)])

        rows = list(map(row, sorted(wanted[:MAX_POINTS], reverse=True)))
        headings = [replace(metric_heading(metric), is_text=True), *map(self.model_cell, self.names)]
        headings += [heading for heading, _ in fact_history]
        legend = paragraph(
            "Newest first.",
            "▲ Clearly better than usual, ▼ clearly worse."
            if trend.watch
            else "▲ A clear step for the better, ▼ for the worse.",
            len(rows) < len(trend.points)
            and f"These are the latest {trend.noun}s, the first, and those at clear steps; the JSON has all.",
            role="legend",
        )
        title = f"{trend.noun.capitalize()} by {trend.noun}"
        style = "figures short" if len(rows) <= MAX_UNBROKEN_POINTS else "figures"
        return Section("points", title, [Table(headings, rows, style), *legend])


def _cases_phrase(point: TrendPoint) -> str:
    """Return a point's number of cases, and how many of their labels have come."""
    if point.unlabelled:
        labels = f"{count(point.rows)} of them labelled" if point.rows else "none labelled yet"
        return f"{counted(point.cases, 'case')}, {labels}"
    return counted(point.rows, "case") if point.rows else "no cases"


def _change_cell(steps: list[Step], metric: Metric) -> Cell:
    """Return a metric's change as a cell. One whose line starts elsewhere than the row says is left to the charts."""
    step = next((step for step in steps if step.metric == metric.key and step.start == steps[0].start), None)
    return difference_cell(metric, step.difference, "", step.is_significant) if step else Cell(DASH)
