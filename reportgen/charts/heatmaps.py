"""Confusion matrices with their totals, and the difference between two."""

import math

import numpy as np
from matplotlib.colors import to_rgb

from reportgen.charts import matrix_grid
from reportgen.charts.axes import GRID, SMALL, heading
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import HALF, THIRD, MatrixCell
from reportgen.charts.matrix_grid import FEW_CLASSES, Grid
from reportgen.charts.palette import CORRECT, ERROR, INK, MUTED, TOTAL, WHITE, looks, tint
from reportgen.formatting import count, counted, percent, whole_percent
from reportgen.report.selection import MAX_LABELLED_CLASSES
from reportgen.results.records import OTHER, Matrix, MatrixChange, Model, Results
from reportgen.tasks import task_of

MAX_PIXELS = 100
MAX_SHADED_STEPS = 4
FAR_OFF = "#b3361f"
EMPTY = "#f8f9fa"
# What a mistake's percentage is, by whether rows are actual classes and whether the case is positive.
RATES = {
    (True, True): "false_negative_rate",
    (True, False): "false_positive_rate",
    (False, True): "false_omission_rate",
    (False, False): "false_discovery_rate",
}


def matrix(results: Results, model: Model, width: float | None = None) -> Canvas:
    """It has the width that is asked for only if it stays legible."""
    table = model.matrix
    assert table is not None
    if len(results.classes) > MAX_LABELLED_CLASSES or table.counts is None:
        return _compact(results, model, table)
    shown = _grid(results, table, width)
    if width and not matrix_grid.fits(shown):
        shown = _grid(results, table, None)
    answers = [*results.classes, OTHER]
    said = (f"actual {results.classes[a]}, predicted {answers[p]}: {count(cases)}" for a, p, cases in table.occupied())
    description = f"Confusion matrix of {model.name}. {'; '.join(said)}."
    note = (
        f"Percentages are shares of each {shown.down.lower()} class." if any(c.share for c in shown.all_cells) else ""
    )
    return matrix_grid.draw(shown, model.name, note, description, looks(results)[model.name])


def matrix_in_row(results: Results, model: Model, width: float) -> Canvas:
    """Return a matrix at a third of the page if that is asked for and fits, and otherwise as wide as it needs."""
    return matrix(results, model, THIRD if width == THIRD else None)


def _cell_name(results: Results, table: Matrix, actual: int, predicted: int, width: float | None) -> tuple[str, ...]:
    """An error is named after the rate that its percentage is, so that each name has one figure in a report."""
    name = task_of(results).cell_name(actual, predicted)
    if name and width == THIRD:
        return tuple(name[0].split())
    if len(name) > 1 and results.matrix_rows == "predicted":
        return name[0], "(false discovery)" if results.classes[predicted] == results.positive else "(false omission)"
    return name[:1] if len(table.predicted_totals) > len(results.classes) else name


def _grid(results: Results, table: Matrix, width: float | None) -> Grid:
    assert table.counts
    task, by_actual = task_of(results), results.matrix_rows == "actual"
    is_small = len(results.classes) <= FEW_CLASSES
    style, has_shares = percent if is_small else whole_percent, len(results.classes) <= 6 or not width

    def cell(actual: int, predicted: int, cases: float) -> MatrixCell:
        row_total = table.actual_totals[actual] if by_actual else table.predicted_totals[predicted]
        share = cases / row_total if row_total else 0
        if not cases and not task.has_positive_class:
            return _empty(len(results.classes))
        fill, ink = shade(actual == predicted, share)
        if task.has_order and actual != predicted:
            fill, ink = _shade_of_steps(abs(actual - predicted), len(results.classes))
        name = _cell_name(results, table, actual, predicted, width)
        rate = RATES[by_actual, results.classes[actual] == results.positive] if name and actual != predicted else ""
        return MatrixCell(fill, count(cases), style(share) if row_total and has_shares else "", name, ink, rate)

    cells = [
        [
            *(cell(actual, predicted, cases) for predicted, cases in enumerate(row)),
            MatrixCell(TOTAL, count(table.actual_totals[actual])),
        ]
        for actual, row in enumerate(table.counts)
    ]
    cells.append([MatrixCell(TOTAL, count(total)) for total in (*table.predicted_totals, table.total)])
    answers = [*results.classes, OTHER][: len(table.predicted_totals)]
    return as_asked(results, Grid(results.classes, answers, cells, has_totals=True, width=width))


def change(results: Results, moved: MatrixChange) -> Canvas:
    largest = max(abs(cases) for row in moved.counts for cases in row) or 1

    def cell(is_correct: bool, cases: float) -> MatrixCell:
        if not cases:
            return _empty(len(moved.classes))
        fill, ink = shade(is_correct == (cases > 0), abs(cases) / largest)
        return MatrixCell(fill, ("+" if cases > 0 else "−") + count(abs(cases)), ink=ink)

    cells = [[cell(a == p, cases) for p, cases in enumerate(row)] for a, row in enumerate(moved.counts)]
    classes = [results.classes[code] for code in moved.classes]
    answers = [*classes, OTHER][: len(cells[0])]
    said = (
        f"actual {a}, predicted {p}: {c.figure}"
        for a, row in zip(classes, cells, strict=True)
        for p, c in zip(answers, row, strict=True)
        if c.figure
    )
    note = "Change in cases: blue is for the better, red for the worse."
    if len(classes) < len(results.classes):
        note = f"{len(classes)} classes with large changes. Blue is better, red is worse."
    title = f"{moved.model} minus {results.reference}"
    shown = as_asked(results, Grid(classes, answers, cells, has_totals=False))
    return matrix_grid.draw(shown, title, note, f"{title}. {'; '.join(said)}.", looks(results)[moved.model])


def shade(is_good: bool, share: float) -> tuple[str, str]:
    """A cell's fill and its text colour. Errors are shaded by a square root, so that rare ones still show."""
    if not is_good:
        return tint(ERROR, 0.1 + 0.9 * math.sqrt(share)) if share else EMPTY, INK
    # The middle tints suit neither dark nor light text, so they are skipped.
    return (tint(CORRECT, 0.66 + 0.34 * share), WHITE) if share >= 0.5 else (tint(CORRECT, 0.12 + 0.7 * share), INK)


def _shade_of_steps(steps: int, classes: int) -> tuple[str, str]:
    far = (steps - 1) / max(min(classes - 2, MAX_SHADED_STEPS), 1)
    return (tint(ERROR, 0.18 + far * 1.1), INK) if far < 0.75 else (FAR_OFF, WHITE)


def _empty(classes: int) -> MatrixCell:
    return MatrixCell(EMPTY, "0" if classes <= FEW_CLASSES else "", ink=MUTED)


def as_asked(results: Results, by_actual: Grid) -> Grid:
    return by_actual if results.matrix_rows == "actual" else by_actual.turned()


def _compact(results: Results, model: Model, table: Matrix) -> Canvas:
    """One pixel for each pair of classes; past a hundred, for each pair of blocks of them."""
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

    canvas = Canvas(HALF, f"Confusion matrix of {model.name}, {size:,} classes. A table lists its main confusions.")
    note = f"{counted(table.total, 'case')} in all. " + (
        f"Each square pools {block} classes." if block > 1 else "Each square is a pair of classes."
    )
    top, left, room = heading(canvas, model.name, note, looks(results)[model.name]) + 6, 13.0, HALF - 40
    down, across = ("Actual", "Predicted") if by_actual else ("Predicted", "Actual")
    canvas.text(left + room / 2, top - 7, f"{across}, in class order", "center", colour=MUTED)
    canvas.text(4, top + room / 2, f"{down}, in class order", "center", colour=MUTED, upright=True)
    canvas.image(left, top, room, pixels)
    canvas.name_squares(down, across, results.classes, block, (row, column, cases))
    canvas.strokes(
        [[(left, top), (left + room, top), (left + room, top + room), (left, top + room), (left, top)]], GRID
    )
    # Row and column totals, as bars along the edges.
    across_totals = np.bincount(
        np.arange(size) // block, (table.predicted_totals if by_actual else table.actual_totals)[:size]
    )
    unit, step = 18 / (max(totals.max(), across_totals.max()) or 1), room / side
    bars = [(left + room + 3, top + place * step, total * unit, step) for place, total in enumerate(totals)]
    bars += [(left + place * step, top + room + 3, step, total * unit) for place, total in enumerate(across_totals)]
    canvas.boxes(bars, tint(MUTED, 0.3))
    canvas.text(left + room + 3, top + room + 9, "Totals", size=SMALL, colour=MUTED)
    canvas.height = top + room + 24
    return canvas
