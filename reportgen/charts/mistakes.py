"""The chart on page one that shows what one model gets wrong."""

from reportgen.charts import fonts, heatmaps
from reportgen.charts.axes import draw_heading, draw_row_labels
from reportgen.charts.canvas import FONT_SIZE, Canvas
from reportgen.charts.drawing import HALF_WIDTH
from reportgen.charts.intervals import diverging_bars
from reportgen.charts.palette import ERROR, MUTED, model_looks, tint
from reportgen.formatting import count
from reportgen.report import selection
from reportgen.results.records import OTHER, LabelMatrices, Matrix, Model, Results

ROW_HEIGHT = 14


def mistakes(results: Results) -> Canvas | None:
    """Draw the errors of the model that page one describes; None if it has no confusion matrix.

    That is its matrix where half a page can hold it, and otherwise its commonest confusions or its errors by label.
    """
    model = selection.subject_model(results)
    if model.label_matrices:
        return _by_label(results, model, model.label_matrices)
    if not model.matrix:
        return None
    is_few = len(results.classes) <= selection.MAX_CLASSES_ON_PAGE_ONE
    if is_few and (canvas := heatmaps.confusion_matrix(results, model, HALF_WIDTH)).width == HALF_WIDTH:
        return canvas
    return (
        _confusions(results, model, model.matrix)
        if model.matrix.top_confusions
        else heatmaps.confusion_matrix(results, model)
    )


def _confusions(results: Results, model: Model, table: Matrix) -> Canvas:
    """Draw a bar for each of the largest off-diagonal cells of the confusion matrix."""
    predicted_names, cells = [*results.classes, OTHER], table.top_confusions[: selection.MAX_CLASSES_ON_PAGE_ONE]
    names = [f"{results.classes[actual]} → {predicted_names[predicted]}" for actual, predicted, _ in cells]
    figures = [f"{count(cases)} of {count(table.actual_totals[actual])}" for actual, _, cases in cells]
    details = "; ".join(
        f"{name.replace('→', 'taken for')}, {figure}" for name, figure in zip(names, figures, strict=True)
    )
    canvas = Canvas(HALF_WIDTH, f"Most common confusions of {model.name}: {details}.")
    note = "The most common confusions: actual → predicted, in cases."
    top = draw_heading(canvas, model.name, note, model_looks(results)[model.name]) - 4
    left, middles, bottom = draw_row_labels(canvas, top, names, ROW_HEIGHT, HALF_WIDTH * 0.5)
    max_length = HALF_WIDTH - left - max(fonts.width(figure, FONT_SIZE) for figure in figures) - 12
    lengths = [max_length * cases / (max(cell[2] for cell in cells) or 1) for _, _, cases in cells]
    canvas.boxes([(left + 7, y - 4.5, length, 9) for y, length in zip(middles, lengths, strict=True)], ERROR)
    for y, length, figure in zip(middles, lengths, figures, strict=True):
        canvas.text(left + length + 10, y, figure)
    canvas.height = bottom + 4
    return canvas


def _by_label(results: Results, model: Model, table: LabelMatrices) -> Canvas:
    """Draw the false negatives and false positives of the labels that have the most errors."""
    codes = selection.most_mistaken_labels(table, selection.MAX_LABELS_ON_PAGE_ONE)
    rows = {
        f"{results.classes[code]} ({count(results.class_totals[code])})": (table.fn[code], table.fp[code])
        for code in codes
    }
    details = "; ".join(f"{results.classes[c]}: {count(table.fn[c])} missed, {count(table.fp[c])} added" for c in codes)
    canvas = Canvas(HALF_WIDTH, f"Mistakes of {model.name} by label. {details}.")
    which = "Each label" if len(codes) == len(results.classes) else "The labels with the most mistakes"
    top = draw_heading(
        canvas, model.name, f"{which}. In brackets: the cases that have it.", model_looks(results)[model.name]
    )
    sides = (ERROR, "← Missed"), (tint(MUTED, 0.55), "Wrongly added →")
    return diverging_bars(canvas, top, rows, sides, min(max(120 / len(rows), ROW_HEIGHT), 22))
