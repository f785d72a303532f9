"""Confusion matrices with their totals, and the difference between two."""

import math

import numpy as np
from matplotlib.colors import to_rgb

from reportgen.charts import matrix_grid
from reportgen.charts.axes import GRID_LINE, SMALL_FONT_SIZE, draw_heading
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import HALF_WIDTH, THIRD_WIDTH, MatrixCell
from reportgen.charts.matrix_grid import FEW_CLASSES, Grid
from reportgen.charts.palette import CORRECT, ERROR, INK, MUTED, TOTAL, WHITE, model_looks, tint
from reportgen.formatting import count, counted, percent, whole_percent
from reportgen.report.selection import MAX_LABELLED_CLASSES
from reportgen.results.records import OTHER, Matrix, MatrixChange, Model, Results
from reportgen.tasks import task_of

MAX_PIXELS = 100
MAX_SHADED_STEPS = 4
DISTANT_ERROR_FILL = "#b3361f"
EMPTY_FILL = "#f8f9fa"
# What a mistake's percentage is, by whether rows are actual classes and whether the case is positive.
ERROR_RATES = {
    (True, True): "false_negative_rate",
    (True, False): "false_positive_rate",
    (False, True): "false_omission_rate",
    (False, False): "false_discovery_rate",
}


def confusion_matrix(results: Results, model: Model, width: float | None = None) -> Canvas:
    """Draw a model's confusion matrix: as a table of cells, or as a heatmap if there are too many classes to label.

    It has the `width` that is asked for only if it stays legible.
    """
    table = model.matrix
    assert table is not None
    if len(results.classes) > MAX_LABELLED_CLASSES or table.counts is None:
        return _pixel_heatmap(results, model, table)
    grid = _grid(results, table, width)
    if width and not matrix_grid.fits(grid):
        grid = _grid(results, table, None)
    predicted_names = [*results.classes, OTHER]
    details = (
        f"actual {results.classes[a]}, predicted {predicted_names[p]}: {count(cases)}"
        for a, p, cases in table.occupied()
    )
    description = f"Confusion matrix of {model.name}. {'; '.join(details)}."
    note = f"Percentages are shares of each {grid.down.lower()} class." if any(c.share for c in grid.all_cells) else ""
    return matrix_grid.draw(grid, model.name, note, description, model_looks(results)[model.name])


def matrix_in_row(results: Results, model: Model, width: float) -> Canvas:
    """Return a matrix at a third of the page if that is asked for and fits, and otherwise as wide as it needs."""
    return confusion_matrix(results, model, THIRD_WIDTH if width == THIRD_WIDTH else None)


def _cell_name(results: Results, table: Matrix, actual: int, predicted: int, width: float | None) -> tuple[str, ...]:
    """Return the lines of a cell's name, if the task names its cells.

    An error is named after the rate that its percentage is, so that each name has one figure in a report.
    """
    name = task_of(results).cell_name(actual, predicted)
    if name and width == THIRD_WIDTH:
        return tuple(name[0].split())
    if len(name) > 1 and results.matrix_rows == "predicted":
        return name[0], "(false discovery)" if results.classes[predicted] == results.positive else "(false omission)"
    return name[:1] if len(table.predicted_totals) > len(results.classes) else name


def _grid(results: Results, table: Matrix, width: float | None) -> Grid:
    """Return the shaded cells of a confusion matrix, with its totals."""
    assert table.counts
    task, by_actual = task_of(results), results.matrix_rows == "actual"
    is_small = len(results.classes) <= FEW_CLASSES
    style, has_shares = percent if is_small else whole_percent, len(results.classes) <= 6 or not width

    def cell(actual: int, predicted: int, cases: float) -> MatrixCell:
        row_total = table.actual_totals[actual] if by_actual else table.predicted_totals[predicted]
        share = cases / row_total if row_total else 0
        if not cases and not task.has_positive_class:
            return _empty_cell(len(results.classes))
        fill, ink = cell_colours(actual == predicted, share)
        if task.has_order and actual != predicted:
            fill, ink = _ordinal_shade(abs(actual - predicted), len(results.classes))
        name = _cell_name(results, table, actual, predicted, width)
        rate = (
            ERROR_RATES[by_actual, results.classes[actual] == results.positive] if name and actual != predicted else ""
        )
        return MatrixCell(fill, count(cases), style(share) if row_total and has_shares else "", name, ink, rate)

    cells = [
        [
            *(cell(actual, predicted, cases) for predicted, cases in enumerate(row)),
            MatrixCell(TOTAL, count(table.actual_totals[actual])),
        ]
        for actual, row in enumerate(table.counts)
    ]
    cells.append([MatrixCell(TOTAL, count(total)) for total in (*table.predicted_totals, table.total)])
    predicted_names = [*results.classes, OTHER][: len(table.predicted_totals)]
    return orient_grid(results, Grid(results.classes, predicted_names, cells, has_totals=True, width=width))


def matrix_difference(results: Results, matrix_change: MatrixChange) -> Canvas:
    """Draw the difference between a model's confusion matrix and the reference model's."""
    largest = max(abs(cases) for row in matrix_change.counts for cases in row) or 1

    def cell(is_correct: bool, cases: float) -> MatrixCell:
        if not cases:
            return _empty_cell(len(matrix_change.classes))
        fill, ink = cell_colours(is_correct == (cases > 0), abs(cases) / largest)
        return MatrixCell(fill, ("+" if cases > 0 else "−") + count(abs(cases)), ink=ink)

    cells = [[cell(a == p, cases) for p, cases in enumerate(row)] for a, row in enumerate(matrix_change.counts)]
    classes = [results.classes[code] for code in matrix_change.classes]
    predicted_names = [*classes, OTHER][: len(cells[0])]
    details = (
        f"actual {a}, predicted {p}: {c.figure}"
        for a, row in zip(classes, cells, strict=True)
        for p, c in zip(predicted_names, row, strict=True)
        if c.figure
    )
    note = "Change in cases: blue is for the better, red for the worse."
    if len(classes) < len(results.classes):
        note = f"{len(classes)} classes with large changes. Blue is better, red is worse."
    title = f"{matrix_change.model} minus {results.reference}"
    grid = orient_grid(results, Grid(classes, predicted_names, cells, has_totals=False))
    return matrix_grid.draw(
        grid, title, note, f"{title}. {'; '.join(details)}.", model_looks(results)[matrix_change.model]
    )


def cell_colours(is_good: bool, share: float) -> tuple[str, str]:
    """Return a cell's fill and its text colour. Errors are shaded by a square root, so that rare ones still show."""
    if not is_good:
        return tint(ERROR, 0.1 + 0.9 * math.sqrt(share)) if share else EMPTY_FILL, INK
    # The middle tints suit neither dark nor light text, so they are skipped.
    return (tint(CORRECT, 0.66 + 0.34 * share), WHITE) if share >= 0.5 else (tint(CORRECT, 0.12 + 0.7 * share), INK)


def _ordinal_shade(steps: int, classes: int) -> tuple[str, str]:
    """Return the fill and the text colour of an error between ordinal classes, darker the more steps it is off."""
    far = (steps - 1) / max(min(classes - 2, MAX_SHADED_STEPS), 1)
    return (tint(ERROR, 0.18 + far * 1.1), INK) if far < 0.75 else (DISTANT_ERROR_FILL, WHITE)


def _empty_cell(classes: int) -> MatrixCell:
    return MatrixCell(EMPTY_FILL, "0" if classes <= FEW_CLASSES else "", ink=MUTED)


def orient_grid(results: Results, by_actual: Grid) -> Grid:
    """Return the grid with actual or predicted classes as its rows, as the --rows option asks."""
    return by_actual if results.matrix_rows == "actual" else by_actual.transposed()


def _pixel_heatmap(results: Results, model: Model, table: Matrix) -> Canvas:
    """Draw a large confusion matrix as a heatmap, with bars for its totals.

    It has one pixel for each pair of classes; past `MAX_PIXELS` classes, for each pair of blocks of them.
    """
    size, by_actual = len(results.classes), results.matrix_rows == "actual"
    block = math.ceil(size / MAX_PIXELS)
    side = math.ceil(size / block)
    actual, predicted, cases = np.array([cell for cell in table.occupied() if cell[1] < size] or [(0, 0, 0)], float).T
    row, column = (
        (codes // block).astype(int) for codes in ((actual, predicted) if by_actual else (predicted, actual))
    )
    totals = np.bincount(
        np.arange(size) // block, (table.actual_totals if by_actual else table.predicted_totals)[:size]
    )
    shares = np.zeros((2, side, side))
    np.add.at(shares, ((actual == predicted).astype(int), row, column), cases / np.maximum(totals[row], 1e-300))
    pixels = 1 + np.sqrt(shares[0] / (shares[0].max() or 1))[..., None] * (np.array(to_rgb("#d9482b")) - 1)
    diagonal = np.arange(side)
    pixels[diagonal, diagonal] = 1 + np.minimum(shares[1, diagonal, diagonal, None], 1) * (
        np.array(to_rgb(CORRECT)) - 1
    )

    canvas = Canvas(
        HALF_WIDTH, f"Confusion matrix of {model.name}, {size:,} classes. A table lists its main confusions."
    )
    note = f"{counted(table.total, 'case')} in all. " + (
        f"Each square pools {block} classes." if block > 1 else "Each square is a pair of classes."
    )
    top = draw_heading(canvas, model.name, note, model_looks(results)[model.name]) + 6
    left = 13.0
    extent = HALF_WIDTH - 40
    down, across = ("Actual", "Predicted") if by_actual else ("Predicted", "Actual")
    canvas.text(left + extent / 2, top - 7, f"{across}, in class order", "center", colour=MUTED)
    canvas.text(4, top + extent / 2, f"{down}, in class order", "center", colour=MUTED, upright=True)
    canvas.image(left, top, extent, pixels)
    canvas.describe_squares(down, across, results.classes, block, (row, column, cases))
    canvas.strokes(
        [[(left, top), (left + extent, top), (left + extent, top + extent), (left, top + extent), (left, top)]],
        GRID_LINE,
    )
    # Row and column totals, as bars along the edges.
    across_totals = np.bincount(
        np.arange(size) // block, (table.predicted_totals if by_actual else table.actual_totals)[:size]
    )
    unit, step = 18 / (max(totals.max(), across_totals.max()) or 1), extent / side
    bars = [(left + extent + 3, top + index * step, total * unit, step) for index, total in enumerate(totals)]
    bars += [(left + index * step, top + extent + 3, step, total * unit) for index, total in enumerate(across_totals)]
    canvas.boxes(bars, tint(MUTED, 0.3))
    canvas.text(left + extent + 3, top + extent + 9, "Totals", size=SMALL_FONT_SIZE, colour=MUTED)
    canvas.height = top + extent + 24
    return canvas
