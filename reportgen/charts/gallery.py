"""Every chart of a document by its name, and the drawing of those that a page asks for.

The chart of page one that shows what the model to take gets wrong.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from reportgen.charts import by_class, curves, fonts, heatmaps, intervals
from reportgen.charts.axes import heading, row_labels
from reportgen.charts.canvas import SIZE, Canvas
from reportgen.charts.drawing import FULL, HALF, THIRD, ChartRequest, Drawings
from reportgen.charts.intervals import two_way_bars
from reportgen.charts.palette import ERROR, MUTED, looks, tint
from reportgen.formatting import count
from reportgen.report import selection
from reportgen.report import selection as overview_selection
from reportgen.report.blocks import Charts
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import OTHER, LabelMatrices, Matrix, Model, Results

ROW_HEIGHT = 14

Maker = Callable[[float], Canvas | None]  # takes a width, which it may ignore; gives None where it does not apply

# Users' templates rely on these names.
OF_ANY_WIDTH: dict[str, Callable[[Results, float], Canvas | None]] = {
    "decision_curve": curves.decision_curve,
    "roc": curves.roc,
    "precision_recall": curves.precision_recall,
    "roc_corner": curves.roc_corner,
    "gain": curves.gain,
    "lift": curves.lift,
}


def mistakes(results: Results) -> Canvas | None:
    """Its matrix where half a page can hold that, and otherwise its commonest mistakes."""
    model = selection.subject(results)
    if model.label_matrices:
        return _by_label(results, model, model.label_matrices)
    if not model.matrix:
        return None
    is_few = len(results.classes) <= selection.MAX_CLASSES_ON_PAGE_ONE
    if is_few and (canvas := heatmaps.matrix(results, model, HALF)).width == HALF:
        return canvas
    return _confusions(results, model, model.matrix) if model.matrix.top_confusions else heatmaps.matrix(results, model)


def _confusions(results: Results, model: Model, table: Matrix) -> Canvas:
    answers, cells = [*results.classes, OTHER], table.top_confusions[: selection.MAX_CLASSES_ON_PAGE_ONE]
    names = [f"{results.classes[actual]} → {answers[predicted]}" for actual, predicted, _ in cells]
    figures = [f"{count(cases)} of {count(table.actual_totals[actual])}" for actual, _, cases in cells]
    said = "; ".join(f"{name.replace('→', 'taken for')}, {own}" for name, own in zip(names, figures, strict=True))
    canvas = Canvas(HALF, f"Most common confusions of {model.name}: {said}.")
    note = "The most common confusions: actual → predicted, in cases."
    top = heading(canvas, model.name, note, looks(results)[model.name]) - 4
    left, middles, bottom = row_labels(canvas, top, names, ROW_HEIGHT, HALF * 0.5)
    room = HALF - left - max(fonts.width(figure, SIZE) for figure in figures) - 12
    lengths = [room * cases / (max(cell[2] for cell in cells) or 1) for _, _, cases in cells]
    canvas.boxes([(left + 7, y - 4.5, length, 9) for y, length in zip(middles, lengths, strict=True)], ERROR)
    for y, length, figure in zip(middles, lengths, figures, strict=True):
        canvas.text(left + length + 10, y, figure)
    canvas.height = bottom + 4
    return canvas


def _by_label(results: Results, model: Model, table: LabelMatrices) -> Canvas:
    codes = selection.most_mistaken(table, selection.MAX_LABELS_ON_PAGE_ONE)
    rows = {
        f"{results.classes[code]} ({count(results.class_totals[code])})": (table.fn[code], table.fp[code])
        for code in codes
    }
    said = "; ".join(f"{results.classes[c]}: {count(table.fn[c])} missed, {count(table.fp[c])} added" for c in codes)
    canvas = Canvas(HALF, f"Mistakes of {model.name} by label. {said}.")
    which = "Each label" if len(codes) == len(results.classes) else "The labels with the most mistakes"
    top = heading(canvas, model.name, f"{which}. In brackets: the cases that have it.", looks(results)[model.name])
    sides = (ERROR, "← Missed"), (tint(MUTED, 0.55), "Wrongly added →")
    return two_way_bars(canvas, top, rows, sides, min(max(120 / len(rows), ROW_HEIGHT), 22))


OF_ONE_WIDTH: dict[str, Callable[[Results], Canvas | None]] = {
    "mistakes": mistakes,
    "estimates": intervals.estimates,
    "second_estimates": intervals.second_estimates,
    "differences": intervals.differences,
    "fixes_and_breaks": intervals.fixes_and_breaks,
    "reliability": curves.reliability,
    "score_distribution": curves.score_distribution,
    "metrics_by_threshold": curves.metrics_by_threshold,
    "goal_by_threshold": curves.goal_by_threshold,
}


def makers(document: Document) -> dict[str, Maker]:
    """Return the function that makes each chart which the document may have."""
    if isinstance(document, Results):
        return dict(_of_report(document))
    found = dict(_of_suite(document) if isinstance(document, Suite) else _of_trend(document))
    for place, report in enumerate(document.reports):
        of_summary = ("mistakes", "estimates", "second_estimates", selection.page_one_curve(report))
        own = ((name, make) for name, make in _of_report(report) if name in of_summary)
        found |= {f"{place}:{name}": make for name, make in [*own, *_matrices(report)]}
    return found


def _at_one_width(draw: Callable[..., Canvas | None], *arguments: object) -> Maker:
    return lambda _: draw(*arguments)


def _of_report(results: Results) -> Iterator[tuple[str, Maker]]:
    yield from ((name, _at_one_width(draw, results)) for name, draw in OF_ONE_WIDTH.items())
    yield from ((name, partial(draw, results)) for name, draw in OF_ANY_WIDTH.items())
    for family, by_model in (("roc_by_class", by_class.roc), ("precision_recall_by_class", by_class.precision_recall)):
        yield from ((f"{family}/{model.name}", partial(by_model, results, model)) for model in selection.best(results))
    for key in ("auc", "average_precision", "f1", "recall"):
        yield f"{key}_by_label", partial(by_class.profile, results, key)
    yield from _matrices(results)
    for change in results.matrix_changes:
        yield f"change/{change.model}", _at_one_width(heatmaps.change, results, change)
    for column, shown in selection.slices_by_column(results).items():
        yield f"slices/{column}", _at_one_width(intervals.slices, results, column, shown)


def _matrices(results: Results) -> Iterator[tuple[str, Maker]]:
    for model in selection.with_matrix(results):
        yield f"matrix/{model.name}", partial(heatmaps.matrix_in_row, results, model)
    codes, models = selection.with_label_matrix(results)
    for code, model in itertools.product(codes, models):
        make = _at_one_width(by_class.label_matrix, results, model, code, len(models))
        yield f"label_matrix/{code}/{model.name}", make


def _of_suite(suite: Suite) -> Iterator[tuple[str, Maker]]:
    from reportgen.charts import suite as sets

    yield "by_set", _at_one_width(sets.by_set, suite)
    yield "gaps", _at_one_width(sets.gaps, suite)


def _of_trend(trend: Trend) -> Iterator[tuple[str, Maker]]:
    from reportgen.charts.trend import history

    first, *others = overview_selection.charted_quantities(trend)
    yield "history", _at_one_width(history, trend, first, FULL)
    yield "narrow_history", _at_one_width(history, trend, first, HALF)
    for quantity in others:
        yield overview_selection.history_name(quantity), _at_one_width(history, trend, quantity, HALF)


class Gallery:
    """Makes the charts of one document, each at most once at each width."""

    def __init__(self, document: Document) -> None:
        self._makers = makers(document)
        self._canvas = functools.cache(lambda name, width: self._makers[name](width) if name in self._makers else None)

    def every_chart(self) -> dict[str, Canvas]:
        return self.first(list(self._makers))

    def first(self, names: list[str], most: int | None = None) -> dict[str, Canvas]:
        """Return the first of these charts that apply."""
        canvases = ((name, self._canvas(name, HALF)) for name in names)
        return dict(itertools.islice(((name, canvas) for name, canvas in canvases if canvas), most))

    def in_rows(self, charts: Charts) -> dict[str, Canvas]:
        """Return the charts of a block. Where two to a row would leave a hole, the last three share one if they can."""
        canvases = self.first(charts.names, charts.most)
        if len(canvases) > 1 and (charts.per_row == 3 or len(canvases) % 2):
            names = list(canvases)[0 if charts.per_row == 3 else -3 :]
            thirds = {name: canvas for name in names if (canvas := self._canvas(name, THIRD)) and canvas.width == THIRD}
            canvases |= thirds if len(thirds) == len(names) else {}
        return canvases | self.first(charts.narrow)


def draw(request: ChartRequest) -> list[Drawings]:
    """Return the drawings for each page of the request."""
    gallery, drawn, pages = Gallery(request.document), functools.cache(Canvas.to_drawing), []
    for blocks in request.pages:
        canvases = gallery.every_chart() if request.needs_all else {}
        for charts in blocks:
            canvases |= gallery.in_rows(charts)
        pages.append({name: drawn(canvas) for name, canvas in canvases.items()})
    return pages
