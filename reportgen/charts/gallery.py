"""The registry of a document's charts by name, and the drawing of those that its pages ask for."""

import functools
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from reportgen.charts import by_class, curves, heatmaps, intervals
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import FULL_WIDTH, HALF_WIDTH, THIRD_WIDTH, ChartRequest, Drawings
from reportgen.charts.mistakes import mistakes
from reportgen.report import selection
from reportgen.report.blocks import Charts
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Results

ChartMaker = Callable[[float], Canvas | None]  # takes a width, which it may ignore; gives None where it does not apply

# Users' templates rely on these names.
RESIZABLE_CHARTS: dict[str, Callable[[Results, float], Canvas | None]] = {
    "decision_curve": curves.decision_curve,
    "roc": curves.roc,
    "precision_recall": curves.precision_recall,
    "roc_corner": curves.roc_corner,
    "gain": curves.gain,
    "lift": curves.lift,
}
FIXED_WIDTH_CHARTS: dict[str, Callable[[Results], Canvas | None]] = {
    "mistakes": mistakes,
    "estimates": intervals.estimates,
    "second_estimates": intervals.secondary_estimates,
    "differences": intervals.differences,
    "fixes_and_breaks": intervals.fixes_and_breaks,
    "reliability": curves.reliability,
    "score_distribution": curves.score_distribution,
    "metrics_by_threshold": curves.metrics_by_threshold,
    "goal_by_threshold": curves.goal_by_threshold,
}


def chart_makers(document: Document) -> dict[str, ChartMaker]:
    """Return the function that makes each chart which the document may have."""
    if isinstance(document, Results):
        return dict(_report_makers(document))
    by_name = dict(_suite_makers(document) if isinstance(document, Suite) else _trend_makers(document))
    for index, report in enumerate(document.reports):
        summary_names = ("mistakes", "estimates", "second_estimates", selection.page_one_curve(report))
        summary_makers = ((name, make) for name, make in _report_makers(report) if name in summary_names)
        by_name |= {f"{index}:{name}": make for name, make in [*summary_makers, *_matrix_makers(report)]}
    return by_name


def _fixed_width(draw: Callable[..., Canvas | None], *arguments: object) -> ChartMaker:
    """Return a maker that calls `draw` with these arguments, and ignores the width that it is asked for."""
    return lambda _: draw(*arguments)


def _report_makers(results: Results) -> Iterator[tuple[str, ChartMaker]]:
    yield from ((name, _fixed_width(draw, results)) for name, draw in FIXED_WIDTH_CHARTS.items())
    yield from ((name, partial(draw, results)) for name, draw in RESIZABLE_CHARTS.items())
    for family, by_model in (("roc_by_class", by_class.roc), ("precision_recall_by_class", by_class.precision_recall)):
        yield from (
            (f"{family}/{model.name}", partial(by_model, results, model)) for model in selection.best_models(results)
        )
    for key in ("auc", "average_precision", "f1", "recall"):
        yield f"{key}_by_label", partial(by_class.metric_profile, results, key)
    if results.facts:
        from reportgen.charts.facts import report_trade_off

        yield "trade_off", _fixed_width(report_trade_off, results)
    yield from _matrix_makers(results)
    for change in results.matrix_changes:
        yield f"change/{change.model}", _fixed_width(heatmaps.matrix_difference, results, change)
    for column, slices in selection.slices_by_column(results).items():
        yield f"slices/{column}", _fixed_width(intervals.slices, results, column, slices)


def _matrix_makers(results: Results) -> Iterator[tuple[str, ChartMaker]]:
    for model in selection.models_with_matrix(results):
        yield f"matrix/{model.name}", partial(heatmaps.matrix_in_row, results, model)
    codes, models = selection.label_matrices_to_show(results)
    for code, model in itertools.product(codes, models):
        make = _fixed_width(by_class.label_matrix, results, model, code, len(models))
        yield f"label_matrix/{code}/{model.name}", make


def _suite_makers(suite: Suite) -> Iterator[tuple[str, ChartMaker]]:
    from reportgen.charts.suite import by_set, differences_by_set

    yield "by_set", _fixed_width(by_set, suite)
    yield "gaps", _fixed_width(differences_by_set, suite)
    if suite.facts:
        from reportgen.charts.facts import suite_trade_off

        yield "trade_off", _fixed_width(suite_trade_off, suite)


def _trend_makers(trend: Trend) -> Iterator[tuple[str, ChartMaker]]:
    from reportgen.charts.trend import history

    first, *others = selection.charted_quantities(trend)
    yield "history", _fixed_width(history, trend, first, FULL_WIDTH)
    yield "narrow_history", _fixed_width(history, trend, first, HALF_WIDTH)
    for quantity in others:
        yield selection.history_chart_name(quantity), _fixed_width(history, trend, quantity, HALF_WIDTH)


class Gallery:
    """The charts of one document, each made on demand and at most once at each width."""

    def __init__(self, document: Document) -> None:
        self._makers = chart_makers(document)
        self._canvas = functools.cache(lambda name, width: self._makers[name](width) if name in self._makers else None)

    def every_chart(self) -> dict[str, Canvas]:
        """Return all the charts that apply to the document, by name."""
        return self.applicable(list(self._makers))

    def applicable(self, names: list[str], limit: int | None = None) -> dict[str, Canvas]:
        """Return those of the named charts that apply, in order, up to `limit` of them."""
        canvases = ((name, self._canvas(name, HALF_WIDTH)) for name in names)
        return dict(itertools.islice(((name, canvas) for name, canvas in canvases if canvas), limit))

    def for_block(self, charts: Charts) -> dict[str, Canvas]:
        """Return the charts of a block. Where two to a row would leave a hole, the last three share one if they can."""
        canvases = self.applicable(charts.names, charts.limit)
        if len(canvases) > 1 and (charts.per_row == 3 or len(canvases) % 2):
            names = list(canvases)[0 if charts.per_row == 3 else -3 :]
            thirds = {
                name: canvas
                for name in names
                if (canvas := self._canvas(name, THIRD_WIDTH)) and canvas.width == THIRD_WIDTH
            }
            canvases |= thirds if len(thirds) == len(names) else {}
        return canvases | self.applicable(charts.narrow)


def draw(request: ChartRequest) -> list[Drawings]:
    """Return the drawings for each page of the request."""
    gallery, drawn, pages = Gallery(request.document), functools.cache(Canvas.to_drawing), []
    for blocks in request.pages:
        canvases = gallery.every_chart() if request.needs_all else {}
        for charts in blocks:
            canvases |= gallery.for_block(charts)
        pages.append({name: drawn(canvas) for name, canvas in canvases.items()})
    return pages
