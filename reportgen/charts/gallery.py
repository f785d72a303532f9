"""Every chart of a report, by the name that templates use."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from reportgen.charts import by_class, curves, heatmaps, intervals, mistakes, selection
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import THIRD, Drawings
from reportgen.results.records import Results

Chart = Callable[..., Canvas | None]  # of the results, and for a curve a width; None where it does not apply

# Users' templates rely on these names.
CHARTS: dict[str, Chart] = {
    "estimates": intervals.estimates,
    "mistakes": mistakes.mistakes,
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
CURVES = ("decision_curve", "roc", "precision_recall", "roc_corner", "gain", "lift")  # in their section's order


def page_one(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    for name in ("mistakes", "estimates", selection.page_one_curve(results), "second_estimates"):
        yield name, CHARTS[name](results)


def matrices(results: Results) -> Iterator[tuple[str, Canvas]]:
    models = selection.with_matrix(results)
    is_by_three = len(results.classes) <= 3 and len(models) > 1 and (len(models) % 2 or len(models) % 3 == 0)
    canvases = [heatmaps.matrix(results, model, THIRD) for model in models] if is_by_three else []
    if {canvas.width for canvas in canvases} != {THIRD}:
        canvases = [heatmaps.matrix(results, model) for model in models]
    yield from ((f"matrix/{model.name}", canvas) for model, canvas in zip(models, canvases, strict=True))
    codes, models = selection.with_label_matrix(results)
    for code, model in itertools.product(codes, models):
        yield f"label_matrix/{code}/{model.name}", by_class.label_matrix(results, model, code, len(models))


def _curves(results: Results) -> dict[str, Canvas]:
    """Those of their section. Of an odd number, the last three share a row."""
    own = {name: partial(CHARTS[name], results) for name in CURVES if name != selection.page_one_curve(results)}
    for family, draw in (("roc_by_class", by_class.roc), ("precision_recall_by_class", by_class.precision_recall)):
        own |= {f"{family}/{model.name}": partial(draw, results, model) for model in selection.best(results)}
    own |= {f"{key}_by_label": partial(by_class.profile, results, key) for key in ("auc", "average_precision")}
    canvases = {name: canvas for name, draw in own.items() if (canvas := draw())}
    if len(canvases) % 2 and len(canvases) > 1:
        canvases |= {name: canvas for name in list(canvases)[-3:] if (canvas := own[name](THIRD))}
    return canvases


def _canvases(results: Results) -> Iterator[tuple[str, Canvas | None]]:
    for name, draw in CHARTS.items():
        if name not in CURVES or name == selection.page_one_curve(results):
            yield name, draw(results)
    yield from _curves(results).items()
    yield from matrices(results)
    for moved in results.matrix_changes:
        yield f"change/{moved.model}", heatmaps.change(results, moved)
    for key in ("f1", "recall"):
        yield f"{key}_by_label", by_class.profile(results, key)
    for column, shown in selection.slices_by_column(results).items():
        yield f"slices/{column}", intervals.slices(results, column, shown)


def every_chart(results: Results) -> dict[str, Canvas]:
    return {name: canvas for name, canvas in _canvases(results) if canvas}


def draw_all(results: Results) -> Drawings:
    return {name: canvas.to_drawing() for name, canvas in _canvases(results) if canvas}


def page_one_pictures(results: Results) -> list[tuple[str, bytes]]:
    """Each chart's description and PNG, for mail."""
    return [(canvas.description, canvas.to_png()) for _, canvas in page_one(results) if canvas]
