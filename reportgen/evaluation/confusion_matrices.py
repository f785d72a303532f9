"""Confusion matrices with their totals, the hardest classes, and how two matrices differ."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes, Floats, renumber, sums_by
from reportgen.metrics.contingency_table import Predictions
from reportgen.results.base import as_count
from reportgen.results.records import (
    Cell,
    ClassChange,
    LabelMatrices,
    Matrix,
    MatrixChange,
    Model,
    clearest_changes,
    hardest_classes,
)

MAX_DENSE_CLASSES = 100
MAX_MATRIX_CHANGES = 2
MAX_CHANGED_CLASSES = 12
MAX_LISTED = 10


def mean_confusion_matrix(runs: list[Predictions]) -> Matrix:
    """Return the confusion matrix of a mean run, which adds up to the test set."""
    cells, height = runs[0].cells, runs[0].cells.classes
    width = min(max(height, *(int(run.predicted.max()) + 1 for run in runs)), height + 1)
    first_keys = cells.actual.astype(np.int64) * width
    keys = (first_keys + np.minimum(run.predicted.astype(np.int64), height) for run in runs)
    keys_by_run, sums_by_run = zip(
        *(_totals(run_keys, cells.design.mass, height * width) for run_keys in keys), strict=True
    )
    occupied, sums = _totals(np.concatenate(keys_by_run), np.concatenate(sums_by_run), height * width)
    (actual, predicted), counts = np.divmod(occupied, width), sums / len(runs)

    listed: list[Cell] = list(zip(actual.tolist(), predicted.tolist(), _as_counts(counts), strict=True))
    mistakes = np.flatnonzero(actual != predicted)
    confusions = [listed[place] for place in mistakes[np.argsort(-counts[mistakes], kind="stable")[:MAX_LISTED]]]
    by_actual, by_predicted = sums_by(actual, sums, height), sums_by(predicted, sums, width)
    totals = _as_counts(by_actual / len(runs)), _as_counts(by_predicted / len(runs)), as_count(sums.sum() / len(runs))
    if height > MAX_DENSE_CLASSES:
        return Matrix(*totals, confusions, cells=listed)
    dense = sums_by(occupied, counts, height * width).reshape(height, width)
    return Matrix(*totals, confusions, counts=[_as_counts(row) for row in dense])


def _totals(keys: Codes, mass: Floats | None, size: int) -> tuple[Codes, Floats]:
    """Return the keys that occur, in order, and the total weight of each."""
    codes, number = renumber(keys, size)
    occupied = np.empty(number, np.int64)
    occupied[codes] = keys
    return occupied, sums_by(codes, mass, number)


def label_matrices(runs: list[Predictions]) -> LabelMatrices:
    """Return each label's confusion counts in a mean run, with the commonest swaps of one label for another."""
    from reportgen.tasks.label_sets import label_swaps

    tables = [run.one_vs_rest() for run in runs]
    counts = np.mean([(table.tp, table.fp, table.fn, table.tn) for table in tables], axis=0)
    missed, added, together = label_swaps(runs)
    commonest = np.lexsort((added, missed, -together.round(9)))[:MAX_LISTED]
    pairs = zip(missed[commonest].tolist(), added[commonest].tolist(), _as_counts(together[commonest]), strict=True)
    tp, fp, fn, tn = map(_as_counts, counts)
    return LabelMatrices(tp, fp, fn, tn, list(pairs))


def worst_classes(model: Model, sizes: Floats, key: str) -> list[int]:
    """Return the codes of the few classes with the lowest value of this metric, the worst first."""
    return hardest_classes(model, key, sizes.tolist())[:MAX_LISTED]


def matrix_changes_from(reference: Model, ranked: list[Model], clear: Sequence[ClassChange] = ()) -> list[MatrixChange]:
    """Return how the confusion matrices of the best other models differ from the reference's."""
    rivals = [model for model in ranked if model is not reference][:MAX_MATRIX_CHANGES]
    return [change for model in rivals if (change := _change(reference, model, clearest_changes(clear)))]


def _change(reference: Model, model: Model, clear: list[ClassChange]) -> MatrixChange | None:
    """Return one model's matrix minus the reference's, over the classes that changed most."""
    if not (reference.matrix and model.matrix):
        return None
    change: Counter[tuple[int, int]] = Counter()
    for sign, matrix in ((1, model.matrix), (-1, reference.matrix)):
        for actual, predicted, number in matrix.occupied():
            change[actual, predicted] += sign * number  # type: ignore[assignment]
    size = len(model.matrix.actual_totals)
    movement = [0.0] * (size + 1)
    for (actual, predicted), number in change.items():
        movement[actual] += abs(number)
        movement[predicted] += abs(number)
    named = {item.code for item in clear if item.model == model.name}
    # One order serves the matrix and the list: clear changes, then the cases gained or lost.
    order = sorted(
        range(size), key=lambda code: (code not in named, -round(abs(change[code, code]), 9), -movement[code])
    )[:MAX_CHANGED_CLASSES]
    shown = sorted(order)
    columns = [*shown, size] if movement[size] else shown
    recalls = ((code, model.per_class["recall"][code], reference.per_class["recall"][code]) for code in order)
    moves = [(code, new - old) for code, new, old in recalls if new is not None and old is not None and new != old]
    return MatrixChange(
        model.name,
        shown,
        [[as_count(round(change[actual, predicted], 9)) for predicted in columns] for actual in shown],
        moves,
    )


def _as_counts(counts: Floats) -> list[int | float]:
    return [as_count(number) for number in counts.tolist()]
