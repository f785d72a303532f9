"""Confusion matrices with their totals, and the difference between two."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgb

from reportgen.charts import fonts
from reportgen.charts.axes import GRID, SMALL, heading
from reportgen.charts.canvas import LEADING, SIZE, Canvas
from reportgen.charts.drawing import FULL, HALF
from reportgen.charts.palette import CORRECT, ERROR, INK, MUTED, TOTAL, WHITE, looks, tint
from reportgen.charts.selection import MOST_LABELLED_CLASSES
from reportgen.formatting import count, counted, percent, whole_percent
from reportgen.results.records import OTHER, Matrix, MatrixChange, Model, Results

# By whether the actual and the predicted class are the positive one.
CELL_NAMES = {
    (True, True): ["true positive"],
    (False, False): ["true negative"],
    (False, True): ["false positive", "(type I error)"],
    (True, False): ["false negative", "(type II error)"],
}
GAP, TOTALS_GAP = 1.0, 2.5
MOST_PIXELS = 100
EMPTY = "#f8f9fa"


@dataclass(frozen=True)
class Cell:
    fill: str
    figure: str = ""
    share: str = ""
    name: tuple[str, ...] = ()
    ink: str = INK


def matrix(results: Results, model: Model) -> Canvas:
    table = model.matrix
    assert table is not None
    if len(results.classes) > MOST_LABELLED_CLASSES or table.counts is None:
        return _compact(results, model, table)
    positive = results.classes.index(results.positive) if results.positive is not None else None
    by_actual = results.matrix_rows == "actual"
    style = percent if len(results.classes) <= 4 else whole_percent

    def cell(actual: int, predicted: int, cases: float) -> Cell:
        row_total = table.actual_totals[actual] if by_actual else table.predicted_totals[predicted]
        share = cases / row_total if row_total else 0
        if not cases and positive is None:
            return Cell(EMPTY, "0" * (len(results.classes) <= 4), ink=MUTED)
        name = CELL_NAMES[actual == positive, predicted == positive] if positive is not None and predicted < 2 else []
        fill, ink = _shade(actual == predicted, share)
        return Cell(fill, count(cases), style(share) if row_total else "", tuple(name), ink)

    cells = [
        [
            *(cell(actual, predicted, cases) for predicted, cases in enumerate(row)),
            Cell(TOTAL, count(table.actual_totals[actual])),
        ]
        for actual, row in enumerate(table.counts)
    ]
    cells.append([Cell(TOTAL, count(total)) for total in (*table.predicted_totals, table.total)])
    answers = [*results.classes, OTHER][: len(table.predicted_totals)]
    said = (f"actual {results.classes[a]}, predicted {answers[p]}: {count(cases)}" for a, p, cases in table.occupied())
    return _grid(results, model.name, model.name, "; ".join(said), results.classes, answers, cells, has_totals=True)


def change(results: Results, moved: MatrixChange) -> Canvas:
    largest = max(abs(cases) for row in moved.counts for cases in row) or 1

    def cell(is_correct: bool, cases: float) -> Cell:
        fill, ink = _shade(is_correct == (cases > 0), abs(cases) / largest)
        return (
            Cell(fill, ("+" if cases > 0 else "−") + count(abs(cases)), ink=ink)
            if cases
            else Cell(EMPTY, "0" * (len(moved.classes) <= 4), ink=MUTED)
        )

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
        note = f"The {len(classes)} classes that changed most. Blue is better, red is worse."
    title = f"{moved.model} minus {results.reference}"
    return _grid(results, moved.model, title, "; ".join(said), classes, answers, cells, has_totals=False, note=note)


def _shade(is_good: bool, share: float) -> tuple[str, str]:
    """A cell's fill and its text colour. Errors are shaded by a square root, so that rare ones still show."""
    if not is_good:
        return tint(ERROR, 0.1 + 0.9 * math.sqrt(share)) if share else EMPTY, INK
    # The middle tints suit neither dark nor light text, so they are skipped.
    return (tint(CORRECT, 0.6 + 0.4 * share), WHITE) if share >= 0.5 else (tint(CORRECT, 0.12 + 0.7 * share), INK)


def _grid(
    results: Results,
    model: str,
    title: str,
    said: str,
    actual: list[str],
    predicted: list[str],
    cells: list[list[Cell]],
    has_totals: bool,
    note: str = "",
) -> Canvas:
    down, across, rows, columns = "Actual", "Predicted", actual, predicted
    if results.matrix_rows == "predicted":
        down, across, rows, columns, cells = (
            across,
            down,
            columns,
            rows,
            [list(row) for row in zip(*cells, strict=True)],
        )
    is_small = len(actual) <= 4
    size = (10 if len(actual) == 2 else 8.4) if is_small else 6.8 if len(actual) <= 14 else 6.2
    widest = max(fonts.width(cell.figure, size, True) for row in cells for cell in row)
    longest = max(fonts.width(name, SIZE) for name in [*rows, "Total"])
    width = (
        HALF
        if len(cells[0]) * (max(widest, 10) + 4) + min(longest, 62) + 18 <= HALF and (is_small or not has_totals)
        else FULL
    )
    canvas = Canvas(width, f"{'Confusion matrix of ' * has_totals}{title}. {said}.")
    top = heading(canvas, title, note, looks(results)[model])

    left = 17 + min(
        longest + 14 * (not is_small and longest > 20), 62 if width == HALF else 190 if len(actual) <= 10 else 105
    )
    total_width = min(widest + 10, (width - left) / len(cells[0])) if has_totals else 0
    step = (width - left - (total_width + TOTALS_GAP) * has_totals) / len(columns)
    # Totals are the longest figures, and do not make the cells' own smaller.
    widest_cell = max(fonts.width(cell.figure, size, True) for row in cells for cell in row if cell.fill != TOTAL)
    total_size = min(size, size * (min(step, total_width or step) - 2) / (widest or 1))
    size = min(size, size * (step - 2.5) / (widest_cell or 1))
    if not is_small and any(len(fonts.wrap(name, step - 2, SMALL)) > 1 for name in columns):
        # No room for the names: columns are numbered, and the rows carry the key.
        rows = [name if name == OTHER else f"{place + 1}. {name}" for place, name in enumerate(rows)]
        columns = ["other" if name == OTHER else f"{place + 1}." for place, name in enumerate(columns)]

    canvas.text(left + step * len(columns) / 2, top - 1, across, "center", colour=MUTED)
    label_size = SIZE if is_small else SMALL
    headers = [fonts.wrap(name, step - 2, label_size, most=10) if is_small else [name] for name in columns] + [
        ["Total"]
    ] * has_totals
    y = top + 7 + max(map(len, headers)) * label_size * LEADING
    lefts = [(left + place * step, step) for place in range(len(columns))] + [
        (width - total_width, total_width + GAP)
    ] * has_totals
    for (x, room), lines in zip(lefts, headers, strict=True):
        canvas.lines(x + (room - GAP) / 2, y - 2 - len(lines) * label_size * LEADING / 2, lines, "center", label_size)

    sample = max((cell for row in cells for cell in row), key=lambda cell: (len(cell.name), bool(cell.share)))
    is_inline = not is_small and step > widest + fonts.width("100%", size - 1) + 4
    least = (
        44 if sample.name else (size * 2.2 + 4 if sample.share and not is_inline else size + (12 if is_small else 6.5))
    )
    first, boxes = y, defaultdict(list)
    placed: list[tuple[Cell, float, float]] = []
    for name, row in zip([*rows, "Total"], cells, strict=False):
        is_total = len(placed) == len(rows) * len(lefts)
        lines = fonts.wrap(name, left - 17, label_size, most=10)
        y += TOTALS_GAP * is_total
        height = size + 7.5 if is_total else max(least, len(lines) * label_size * LEADING + 3)
        canvas.lines(left - 4, y + (height - GAP) / 2, lines, "right", label_size)
        for (x, room), cell in zip(lefts, row, strict=True):
            boxes[cell.fill].append((x, y, room - GAP, height - GAP))
            placed.append((cell, x + (room - GAP) / 2, y + (height - GAP) / 2))
        y += height
    for fill, own in boxes.items():
        canvas.boxes(own, fill)
    for cell, x, middle in placed:
        _write(canvas, cell, x, middle, total_size if cell.fill == TOTAL else size, is_inline)
    canvas.text(4, (first + y - 16 * has_totals) / 2, down, "center", colour=MUTED, upright=True)
    canvas.height = y + 2
    return canvas


def _write(canvas: Canvas, cell: Cell, x: float, y: float, size: float, is_inline: bool) -> None:
    small = min(size - 1, SMALL)
    if is_inline and cell.share:
        start = x - (fonts.width(cell.figure, size, True) + 2.5 + fonts.width(cell.share, small)) / 2
        canvas.text(start, y, cell.figure, "left", size, cell.ink, bold=True)
        canvas.text(start + fonts.width(cell.figure, size, True) + 2.5, y + 0.3, cell.share, "left", small, cell.ink)
    elif cell.figure:
        below = [*filter(None, [cell.share]), *cell.name]
        y -= len(below) * small * LEADING / 2
        canvas.text(x, y, cell.figure, "center", size, cell.ink, bold=cell.ink != MUTED)
        canvas.lines(x, y + size * 0.58 + len(below) * small * LEADING / 2, below, "center", small, colour=cell.ink)


def _compact(results: Results, model: Model, table: Matrix) -> Canvas:
    """One pixel for each pair of classes; past a hundred, for each pair of blocks of them."""
    size, by_actual = len(results.classes), results.matrix_rows == "actual"
    block = math.ceil(size / MOST_PIXELS)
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
        HALF, f"Confusion matrix of {model.name}, {size:,} classes. The table below lists its main confusions."
    )
    note = f"{counted(table.total, 'case')} in all. " + (
        f"Each square pools {block} classes." if block > 1 else "Each square is a pair of classes."
    )
    top, left, room = heading(canvas, model.name, note, looks(results)[model.name]) + 6, 13.0, HALF - 40
    down, across = ("Actual", "Predicted") if by_actual else ("Predicted", "Actual")
    canvas.text(left + room / 2, top - 7, f"{across}, in class order", "center", colour=MUTED)
    canvas.text(4, top + room / 2, f"{down}, in class order", "center", colour=MUTED, upright=True)
    canvas.image(left, top, room, pixels)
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
