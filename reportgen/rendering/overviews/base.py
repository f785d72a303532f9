"""What suites and trends show alike. Their tables are plain values, so that one template serves both in each format."""

from abc import ABC, abstractmethod

from msgspec import Struct
from msgspec.structs import replace

from reportgen.charts.overviews import selection
from reportgen.charts.palette import looks_of
from reportgen.formatting import DASH, Style
from reportgen.metrics.catalogue import Metric
from reportgen.rendering.view import Figure, View
from reportgen.report.opening import opening
from reportgen.results.overviews import Suite, Trend
from reportgen.results.records import Estimate, Results

MOST_FIGURES_IN_MAIL = 180
NO_FIGURE = Figure(DASH, "")


class Label(Struct, frozen=True):
    text: str
    is_model: bool = False
    aside: str = ""


class Row(Struct, frozen=True):
    label: Label
    figures: list[Figure]
    is_total: bool = False


class Table(Struct, frozen=True):
    title: str
    headings: list[Label]  # the first is that of the labels
    rows: list[Row]
    note: str


def figure(
    estimate: Estimate | None, metric: Metric, style: Style | None = None, is_best: bool = False, mark: int = 0
) -> Figure:
    if estimate is None:
        return NO_FIGURE
    return Figure(
        (style or metric.style)(estimate.value), metric.style.interval(estimate.low, estimate.high), is_best, mark
    )


def change(metric: Metric, difference: float, low: float | None, high: float | None, is_real: bool) -> Figure:
    mark = (1 if metric.is_gain(difference) else -1) if is_real else 0
    return Figure(metric.style.signed(difference), metric.style.change_interval(low, high), real_change=mark)


class OverviewView(ABC):
    kind: str
    events: list[str]

    def __init__(self, overview: Suite | Trend) -> None:
        self.metrics = selection.metrics_in(overview)
        self.deciding = self.metrics[overview.verdict.metric]
        self.key_metrics = self.explained_metrics = list(self.metrics.values())
        self.colours = {name: look.colour for name, look in looks_of(overview.names).items()}
        gated = View(replace(overview.reports[0], gate=overview.gate))
        self.gate_outcome, self.gate_summary = gated.gate_outcome, gated.gate_summary
        self.opening, self.text_matrix = opening(overview.verdict), None
        self.gate_note, self.notes = gated.gate_note, [*self.opening.further_caveats, *overview.notes]
        self.first_checks = [check for check in gated.first_checks if check.outcome != "passed"]

    @property
    @abstractmethod
    def scope(self) -> list[str]: ...

    @property
    @abstractmethod
    def tone(self) -> str: ...

    @property
    @abstractmethod
    def table(self) -> Table:
        """That of page one, which mail and the terminal show too."""

    @property
    def rows_in_mail(self) -> list[Row]:
        """As many as a mail has room for, the average and those with a clear difference first."""
        rows = self.table.rows
        places = sorted(
            range(len(rows)),
            key=lambda place: (not rows[place].is_total, not any(own.real_change for own in rows[place].figures)),
        )
        return [rows[place] for place in sorted(places[: MOST_FIGURES_IN_MAIL // len(self.table.headings)])]

    @property
    @abstractmethod
    def later_tables(self) -> list[Table]: ...

    @property
    @abstractmethod
    def reports(self) -> list[Results]:
        """Those whose summaries follow, each under its title here."""
