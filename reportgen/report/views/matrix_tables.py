"""Confusion matrices as plain tables, for formats that have no pictures."""

from reportgen.formatting import count
from reportgen.report import selection
from reportgen.report.blocks import Block, Cell, Heading, Row, Table, text_heading
from reportgen.report.views.report_context import ReportContext
from reportgen.results.records import LabelMatrices, Matrix

MAX_CLASSES_IN_SUMMARY, MAX_CONFUSIONS_IN_SUMMARY = 6, 5


def mistakes_table(view: ReportContext) -> list[Block]:
    """Return a small table of the subject's mistakes: its matrix, its commonest confusions or its worst labels."""
    model = selection.subject_model(view.results)
    tables: list[Block] = []
    title = "Confusion matrix"
    if model.label_matrices:
        title, tables = "Most mistaken labels", [_most_mistaken_labels_table(view, model.label_matrices)]
    elif model.matrix and model.matrix.counts and len(view.results.classes) <= MAX_CLASSES_IN_SUMMARY:
        tables = [matrix_with_totals(view, model.matrix)]
    elif model.matrix:
        title, tables = "Most common confusions", confusions_table(view, model.matrix, MAX_CONFUSIONS_IN_SUMMARY)
    return [Heading(f"{title} of {model.name}"), *tables] if tables and len(view.results.models) > 1 else tables


def matrix_with_totals(view: ReportContext, matrix: Matrix) -> Table:
    """Return a whole confusion matrix as a table, with its row and column totals."""
    assert matrix.counts
    corner, down, across = "Actual ↓ Predicted →", view.results.classes, view.answers[: len(matrix.predicted_totals)]
    counts = [[*row, total] for row, total in zip(matrix.counts, matrix.actual_totals, strict=True)]
    counts.append([*matrix.predicted_totals, matrix.total])
    if view.results.matrix_rows == "predicted":
        corner, down, across = "Predicted ↓ Actual →", across, down
        counts = [list(column) for column in zip(*counts, strict=True)]

    def row(index: int, name: str) -> Row:
        is_class = index < len(view.results.classes)
        cells = [Cell(count(cases), is_strong=is_class and other == index) for other, cases in enumerate(counts[index])]
        return Row([Cell(name), *cells])

    rows = [row(index, name) for index, name in enumerate([*down, "Total"])]
    return Table([text_heading(corner), *map(Cell, across), Cell("Total")], rows)


def confusions_table(view: ReportContext, matrix: Matrix, limit: int | None = None) -> list[Block]:
    """Return a table of the commonest confusions, or nothing if there are none."""
    rows = [
        [view.answers[actual], view.answers[predicted], count(cases), count(matrix.actual_totals[actual])]
        for actual, predicted, cases in matrix.top_confusions[:limit]
    ]
    headings = [text_heading("Actual"), text_heading("Taken for"), Cell("Cases"), Cell("Out of")]
    return [Table(headings, [Row([*map(Cell, row)]) for row in rows])] if rows else []


def _most_mistaken_labels_table(view: ReportContext, table: LabelMatrices) -> Table:
    """Return a table of the counts of the labels with the most mistakes."""
    columns = table.tp, table.fn, table.fp
    rows = [
        Row([Cell(view.results.classes[code]), *(Cell(count(column[code])) for column in columns)])
        for code in selection.most_mistaken_labels(table, MAX_CLASSES_IN_SUMMARY)
    ]
    return Table([text_heading("Label"), Cell("Found"), Cell("Missed"), Cell("Added")], rows)
