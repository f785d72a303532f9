"""Every chart of a suite or a trend, by the name that templates use."""

from collections.abc import Iterator

from reportgen.charts import gallery
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import FULL, HALF, Drawings
from reportgen.charts.overviews import selection, sets
from reportgen.charts.overviews.history import history
from reportgen.results.overviews import Suite, Trend

MOST_PICTURES = 2


def _halves(overview: Suite | Trend) -> Iterator[tuple[str, Canvas | None]]:
    if isinstance(overview, Suite):
        yield "by_set", sets.by_set(overview)
        yield "gaps", sets.gaps(overview)
    else:
        for key, metric in selection.metrics_in(overview).items():
            yield (
                "narrow_history" if key == overview.verdict.metric else f"history/{key}",
                history(overview, metric, HALF),
            )


def _canvases(overview: Suite | Trend) -> Iterator[tuple[str, Canvas | None]]:
    """Those of the report at some place have it before their own name, as in `0:roc`."""
    yield from _halves(overview)
    if isinstance(overview, Trend):
        yield "history", history(overview, selection.metrics_in(overview)[overview.verdict.metric], FULL)
    for place, report in enumerate(overview.reports):
        for name, canvas in [*gallery.page_one(report), *gallery.matrices(report)]:
            yield f"{place}:{name}", canvas


def every_chart(overview: Suite | Trend) -> dict[str, Canvas]:
    return {name: canvas for name, canvas in _canvases(overview) if canvas}


def draw_all(overview: Suite | Trend) -> Drawings:
    return {name: canvas.to_drawing() for name, canvas in _canvases(overview) if canvas}


def page_one_pictures(overview: Suite | Trend) -> list[tuple[str, bytes]]:
    canvases = [canvas for _, canvas in _halves(overview) if canvas]
    return [(canvas.description, canvas.to_png()) for canvas in canvases[:MOST_PICTURES]]
