"""The mistakes of the model to take as a small table, for formats that have no charts."""

from msgspec import Struct

from reportgen.charts import selection
from reportgen.formatting import count
from reportgen.results.records import OTHER, LabelMatrices, Matrix, Results

MOST_CLASSES, MOST_ROWS = 6, 5


class TextMatrix(Struct, frozen=True):
    headings: list[str]
    rows: list[list[str]]


def text_matrix(results: Results) -> TextMatrix | None:
    model = selection.subject(results)
    if model.label_matrices:
        return _by_label(results.classes, model.label_matrices)
    if not model.matrix:
        return None
    answers = [*results.classes, OTHER][: len(model.matrix.predicted_totals)]
    if model.matrix.counts and len(results.classes) <= MOST_CLASSES:
        counts = model.matrix.counts
        if results.matrix_rows == "actual":
            return _grid("Actual ↓ Predicted →", results.classes, answers, counts)
        return _grid("Predicted ↓ Actual →", answers, results.classes, [[*row] for row in zip(*counts, strict=True)])
    return _confusions(answers, model.matrix) if model.matrix.top_confusions else None


def _grid(corner: str, down: list[str], across: list[str], counts: list[list[float]]) -> TextMatrix:
    return TextMatrix([corner, *across], [[name, *map(count, row)] for name, row in zip(down, counts, strict=True)])


def _confusions(answers: list[str], table: Matrix) -> TextMatrix:
    rows = [
        [answers[actual], answers[predicted], count(cases), count(table.actual_totals[actual])]
        for actual, predicted, cases in table.top_confusions[:MOST_ROWS]
    ]
    return TextMatrix(["Actual", "Taken for", "Cases", "Out of"], rows)


def _by_label(labels: list[str], table: LabelMatrices) -> TextMatrix:
    rows = [
        [labels[code], *(count(column[code]) for column in (table.tp, table.fn, table.fp))]
        for code in selection.most_mistaken(table, MOST_CLASSES)
    ]
    return TextMatrix(["Label", "Found", "Missed", "Added"], rows)
