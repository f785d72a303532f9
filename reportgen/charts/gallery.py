"""Every chart of a report, by the name that templates use."""

from collections.abc import Callable, Iterator

from reportgen.charts import curves, heatmaps, intervals, selection
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import Drawings
from reportgen.results.records import Results

Chart = Callable[[Results], Canvas | None]  # None where the chart does not apply

PAGE_ONE: tuple[Chart, ...] = (intervals.estimates, curves.roc, intervals.second_estimates)
LATER: tuple[Chart, ...] = (
    *(intervals.differences, intervals.fixes_and_breaks),
    *(curves.precision_recall, curves.roc_corner, curves.gain, curves.lift),
    *(curves.reliability, curves.score_distribution, curves.metrics_by_threshold, curves.goal_by_threshold),
)


def _canvases(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    for draw in (*PAGE_ONE, *LATER):
        yield draw.__name__, draw(results)
    for model in selection.with_matrix(results):
        yield f"matrix/{model.name}", heatmaps.matrix(results, model)
    for moved in results.matrix_changes:
        yield f"change/{moved.model}", heatmaps.change(results, moved)
    for model in selection.best(results):
        yield f"roc_by_class/{model.name}", curves.roc_by_class(results, model)
    for column, shown in selection.slices_by_column(results).items():
        yield f"slices/{column}", intervals.slices(results, column, shown)


def draw_all(results: Results) -> Drawings:
    return {name: canvas.to_drawing() for name, canvas in _canvases(results) if canvas}


def page_one_pictures(results: Results) -> list[tuple[str, bytes]]:
    """Each chart's description and PNG, for mail."""
    return [(canvas.description, canvas.to_png()) for draw in PAGE_ONE if (canvas := draw(results))]
