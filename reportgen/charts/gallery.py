"""Every chart of a report, by the name that templates use."""

import itertools
from collections.abc import Callable, Iterator

from reportgen.charts import by_class, curves, heatmaps, intervals, selection
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import Drawings
from reportgen.results.records import Results

Chart = Callable[[Results], Canvas | None]  # None where the chart does not apply

# Users' templates rely on these names.
CHARTS: dict[str, Chart] = {
    "estimates": intervals.estimates,
    "roc": curves.roc,
    "second_estimates": intervals.second_estimates,
    "decision_curve": curves.decision_curve,
    "differences": intervals.differences,
    "fixes_and_breaks": intervals.fixes_and_breaks,
    "precision_recall": curves.precision_recall,
    "roc_corner": curves.roc_corner,
    "gain": curves.gain,
    "lift": curves.lift,
    "reliability": curves.reliability,
    "score_distribution": curves.score_distribution,
    "metrics_by_threshold": curves.metrics_by_threshold,
    "goal_by_threshold": curves.goal_by_threshold,
}


def page_one(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    for name in ("estimates", selection.page_one_curve(results), "second_estimates"):
        yield name, CHARTS[name](results)


def matrices(results: Results) -> Iterator[tuple[str, Canvas]]:
    for model in selection.with_matrix(results):
        yield f"matrix/{model.name}", heatmaps.matrix(results, model)
    codes, models = selection.with_label_matrix(results)
    for code, model in itertools.product(codes, models):
        yield f"label_matrix/{code}/{model.name}", by_class.label_matrix(results, model, code, len(models))


def _canvases(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    for name, draw in CHARTS.items():
        yield name, draw(results)
    yield from matrices(results)
    for moved in results.matrix_changes:
        yield f"change/{moved.model}", heatmaps.change(results, moved)
    for model in selection.best(results):
        yield f"roc_by_class/{model.name}", by_class.roc(results, model)
        yield f"precision_recall_by_class/{model.name}", by_class.precision_recall(results, model)
    for key in ("f1", "recall", "auc", "average_precision"):
        yield f"{key}_by_label", by_class.profile(results, key)
    for column, shown in selection.slices_by_column(results).items():
        yield f"slices/{column}", intervals.slices(results, column, shown)


def draw_all(results: Results) -> Drawings:
    return {name: canvas.to_drawing() for name, canvas in _canvases(results) if canvas}


def page_one_pictures(results: Results) -> list[tuple[str, bytes]]:
    """Each chart's description and PNG, for mail."""
    return [(canvas.description, canvas.to_png()) for _, canvas in page_one(results) if canvas]
