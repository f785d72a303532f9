"""Confusion matrices with their totals, the hardest classes, and how two matrices differ."""

from collections import Counter

import numpy as np

from reportgen.arrays import Floats, renumber, sums_by
from reportgen.metrics.cells import Answers
from reportgen.results.plain import cases
from reportgen.results.records import Cell, Matrix, MatrixChange, Model

MOST_DENSE_CLASSES = 100
MOST_MATRIX_CHANGES = 2
MOST_CHANGED_CLASSES = 12
SHORT_LIST = 10


def matrix_of(answers: Answers) -> Matrix:
    cells, height = answers.cells, answers.cells.classes
    columns = np.minimum(answers.predicted.astype(np.int64), height)
    width = max(height, int(columns.max()) + 1)
    keys = cells.actual.astype(np.int64) * width + columns
    codes, number = renumber(keys, height * width)
    occupied = np.empty(number, np.int64)
    occupied[codes] = keys
    (actual, predicted), counts = np.divmod(occupied, width), sums_by(codes, cells.design.mass, number)

    listed: list[Cell] = list(zip(actual.tolist(), predicted.tolist(), _cases(counts), strict=True))
    confusions = sorted((cell for cell in listed if cell[0] != cell[1]), key=lambda cell: -cell[2])[:SHORT_LIST]
    totals = _cases(sums_by(actual, counts, height)), _cases(sums_by(predicted, counts, width)), cases(counts.sum())
    if height > MOST_DENSE_CLASSES:
        return Matrix(*totals, confusions, cells=listed)
    dense = sums_by(occupied, counts, height * width).reshape(height, width)
    return Matrix(*totals, confusions, counts=[_cases(row) for row in dense])


def worst_classes(model: Model, sizes: Floats) -> list[int]:
    values = model.per_class.get("recall") or model.per_class.get("average_precision", [])
    known = [(value, -sizes[code], code) for code, value in enumerate(values) if value is not None]
    return [code for _, _, code in sorted(known)[:SHORT_LIST]]


def changes_from(reference: Model, ranked: list[Model]) -> list[MatrixChange]:
    """How the matrices of the best other models differ from the reference's."""
    rivals = [model for model in ranked if model is not reference][:MOST_MATRIX_CHANGES]
    return [change for model in rivals if (change := _change(reference, model))]


def _change(reference: Model, model: Model) -> MatrixChange | None:
    if not (reference.matrix and model.matrix):
        return None
    change: Counter[tuple[int, int]] = Counter()
    for sign, matrix in ((1, model.matrix), (-1, reference.matrix)):
        for actual, predicted, number in matrix.occupied():
            change[actual, predicted] += sign * number  # type: ignore[assignment]
    sizes = model.matrix.actual_totals
    size = len(sizes)
    movement = [0.0] * (size + 1)
    for (actual, predicted), number in change.items():
        movement[actual] += abs(number)
        movement[predicted] += abs(number)
    shown = sorted(sorted(range(size), key=lambda code: -movement[code])[:MOST_CHANGED_CLASSES])
    columns = [*shown, size] if movement[size] else shown
    recalls = enumerate(zip(model.per_class["recall"], reference.per_class["recall"], strict=True))
    moves = [(code, new - old) for code, (new, old) in recalls if new is not None and old is not None and new != old]
    return MatrixChange(
        model.name,
        shown,
        [[cases(round(change[actual, predicted], 9)) for predicted in columns] for actual in shown],
        sorted(moves, key=lambda move: -round(abs(move[1]) * sizes[move[0]], 9))[:SHORT_LIST],
    )


def _cases(counts: Floats) -> list[int | float]:
    return [cases(number) for number in counts.tolist()]
