"""Charts of single classes and labels: one-vs-rest curves, per-label confusion matrices and metric profiles."""

from collections.abc import Callable

from reportgen.charts import curves, matrix_grid
from reportgen.charts.axes import GUIDE_LINE, Axis, LegendEntry, Plot
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import HALF_WIDTH, QUARTER_WIDTH, THIRD_WIDTH, MatrixCell
from reportgen.charts.heatmaps import cell_colours, orient_grid
from reportgen.charts.matrix_grid import Grid
from reportgen.charts.palette import FAINT, TOTAL, Look, model_looks, tint
from reportgen.formatting import count, decimal
from reportgen.report import selection
from reportgen.report.task_wording import wording_of
from reportgen.results.records import Line, Model, Results
from reportgen.tasks import task_of

NAMED_DASHES = ((), (4, 1.6), (1, 1.4))
MAX_PROFILE_POINTS = 120


def _highlight_weakest(
    results: Results, model: Model, lines: list[Line | None], key: str, prefix: str
) -> tuple[dict[int, Look], list[LegendEntry], str]:
    """Return the look of each class's curve, the legend's entries, and a note on them.

    Only the classes that are weakest by the metric `key` are coloured and named. They come last, to be drawn on top.
    """
    values = {code: model.per_class[key][code] or 0 for code, line in enumerate(lines) if line}
    weakest = sorted(values, key=values.__getitem__)[: len(NAMED_DASHES)]
    colour = model_looks(results)[model.name].colour
    named = {code: Look(colour, dashes) for code, dashes in zip(weakest, NAMED_DASHES, strict=False)}
    style = decimal.distinguishing(values[code] for code in weakest)
    entries = [(named[code], results.classes[code], prefix + style(values[code])) for code in weakest]
    others = {code: Look(tint(FAINT, 0.8), width=0.6) for code in values if code not in named}
    note = wording_of(task_of(results)).class_curves_note
    return others | named, entries, note + (" The three weakest are named." if others else "")


def _draw_curves(plot: Plot, lines: list[Line | None], styles: dict[int, Look], clip: Callable[[Line], Line]) -> Canvas:
    """Draw each class's curve, after passing it through `clip`."""
    for code, look in styles.items():
        if whole := lines[code]:
            line = clip(whole)
            plot.line(line.x, line.y, look)
    return plot.canvas


def roc(results: Results, model: Model, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw a model's one-vs-rest ROC curves, zoomed to the top-left corner if all are near it; None if it has none."""
    if not (model.curves and any(lines := model.curves.roc_by_class)):
        return None
    styles, entries, note = _highlight_weakest(results, model, lines, "auc", "AUC ")
    corner = selection.roc_zoom_size([model.per_class["auc"][code] or 0 for code in styles])
    title, note = f"ROC by {task_of(results).noun}: {model.name}", note + (" Top-left corner." if corner < 1 else "")
    plot = curves.new_plot(title, note, *curves.corner_axes(corner), entries, width=width)
    if corner == 1:
        plot.line([0, 1], [0, 1], GUIDE_LINE)
    return _draw_curves(plot, lines, styles, lambda line: curves.clip_to_corner(line, corner))


def precision_recall(results: Results, model: Model, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw a model's one-vs-rest precision-recall curves; None if it has none."""
    if not (model.curves and any(lines := model.curves.precision_recall_by_class)):
        return None
    styles, entries, note = _highlight_weakest(results, model, lines, "average_precision", "AP ")
    title = f"Precision against recall by {task_of(results).noun}: {model.name}"
    plot = curves.new_plot(title, note, Axis(curves.RECALL_LABEL), Axis("Precision"), entries, width=width)
    return _draw_curves(plot, lines, styles, lambda line: line)


def metric_profile(results: Results, key: str, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw each model's per-label values of one metric, sorted from best to worst.

    It stands in for the curves and matrices of a multi-label task with too many labels to draw, and is otherwise None.
    """
    task = task_of(results)
    if task.has_one_matrix or len(results.classes) <= selection.MAX_LABELLED_CLASSES:
        return None
    metric, look, lines = task.class_metrics()[key], model_looks(results), {}
    for model in selection.best_models(results):
        values_and_support = zip(model.per_class.get(key, []), results.class_totals, strict=False)
        if (
            len(
                values := sorted(
                    (value for value, cases in values_and_support if value is not None and cases), reverse=True
                )
            )
            > 1
        ):
            ranks = sorted({*range(0, len(values), len(values) // MAX_PROFILE_POINTS + 1), len(values) - 1})
            lines[model.name] = Line([rank / (len(values) - 1) for rank in ranks], [values[rank] for rank in ranks])
    if not lines:
        return None
    y = Axis.covering([1, *(line.y[-1] for line in lines.values())], metric.label, metric.style.percent)
    note, entries = "Each model’s labels, from its best to its worst.", [(look[name], name, "") for name in lines]
    plot = curves.new_plot(f"{metric.label} of every label", note, Axis("Share of the labels"), y, entries, width=width)
    for name, line in lines.items():
        plot.line(line.x, line.y, look[name])
    return plot.canvas


def label_matrix(results: Results, model: Model, code: int, model_count: int) -> Canvas:
    """Draw a model's 2-by-2 confusion matrix for one label, small enough for `model_count` of them to share a row."""
    table, label = model.label_matrices, results.classes[code]
    assert table is not None
    counts = [[table.tp[code], table.fn[code]], [table.fp[code], table.tn[code]]]
    by_actual, by_predicted = list(map(sum, counts)), [a + b for a, b in zip(*counts, strict=True)]

    def cell(actual: int, predicted: int) -> MatrixCell:
        row_total = by_actual[actual] if results.matrix_rows == "actual" else by_predicted[predicted]
        fill, ink = cell_colours(actual == predicted, counts[actual][predicted] / (row_total or 1))
        return MatrixCell(fill, count(counts[actual][predicted]), ink=ink)

    def total(cases: float) -> MatrixCell:
        return MatrixCell(TOTAL, count(round(cases, 9)))

    cells = [[cell(actual, 0), cell(actual, 1), total(by_actual[actual])] for actual in (0, 1)]
    cells.append([total(cases) for cases in (*by_predicted, sum(by_actual))])
    tp, fn, fp, tn = (count(cases) for row in counts for cases in row)
    description = f"{model.name} on {label}: {tp} found, {fn} missed, {fp} added, {tn} rightly left out."
    grid = orient_grid(
        results,
        Grid(
            ["Yes", "No"],
            ["Yes", "No"],
            cells,
            has_totals=True,
            width=THIRD_WIDTH if model_count == 3 else QUARTER_WIDTH,
            is_tiny=True,
        ),
    )
    return matrix_grid.draw(
        grid, label, model.name if len(results.models) > 1 else "", description, model_looks(results)[model.name]
    )
