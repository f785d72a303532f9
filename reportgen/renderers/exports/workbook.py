"""A report, a suite or a trend as an Excel workbook.

The first sheet has the verdict, the key figures, and what the other sheets hold. Then each table that has rows gets
a sheet; confusion matrices are written as grids with totals.
"""

import contextlib
import datetime
import functools
import io
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace
from xlsxwriter import Workbook

from reportgen import outputs
from reportgen.charts.palette import CORRECT, ERROR, MUTED, TOTAL, tint
from reportgen.errors import InputError
from reportgen.formatting import NumberStyle, decimal
from reportgen.metrics.catalogue import Metric
from reportgen.renderers.exports import sheet
from reportgen.renderers.exports.frames import TREND_TABLES, Frame, frame, reports_in, table_names
from reportgen.renderers.exports.sheet import (
    PLAIN,
    WRAPPED,
    Book,
    CellLook,
    Sheet,
    cases_format,
    column_width_for,
    fit_to_cell,
    heading_look,
    wrapped_line_count,
)
from reportgen.renderers.exports.table_sheets import (
    MetricFormat,
    MetricFormats,
    in_words,
    number_look,
    with_digit_for_halves,
    write_table,
)
from reportgen.renderers.exports.tables import NamedMatrix, named_matrices
from reportgen.report.blocks import CHANGE_ARROWS, Block, Cell, Heading, Paragraph, Table, Warnings, walk
from reportgen.report.selection import overview_metrics
from reportgen.report.views import Extent, view_of
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Model, ModelEstimates
from reportgen.tasks import metrics_of, task_of

MAX_CELLS = 10_000_000
MAX_SHEET_NAME_LENGTH = 27  # Excel's 31, less room for a number
MAX_TITLE_LENGTH = 255
GRID_NOTE = "Blue cells are right answers, red ones are mistakes, and grey ones are totals."
LIST_NOTE = "With so many classes, only the pairs that occur are listed."

# The summary sheet
FILLS = {"won": "#e3f3ea", "hindered": "#fdf1dc", "open": "#e8eef6"}
MIN_COLUMNS = 7
COLUMN_WIDTH = 14
BOLD, QUIET = CellLook(bold=True), CellLook(ink=MUTED)
RANGE = CellLook(align="right", size=9, ink=MUTED)

# The sheets of matrices
MAX_CLASS_WIDTH, MAX_NAME_WIDTH = 18, 30
SHADES = 8  # each is a format of its own, and a workbook can hold only so many
MAX_TINT = 0.5  # dark text stays readable


class SheetPlan(Struct, frozen=True):
    """A sheet that is yet to be written: its name, description and number of cells, and the function to write it."""

    name: str
    description: str
    cells: int
    write: Callable[[Sheet], None]


def to_workbook(document: Document) -> bytes:
    """Return the document as an .xlsx file, and refuse one that would have too many cells."""
    terms = _terms(document)
    plans = list(_plans(document, terms))
    if (cells := sum(plan.cells for plan in plans)) > MAX_CELLS:
        raise InputError(
            f"The workbook would have {cells:,} cells, and the limit is {MAX_CELLS:,}. Compare fewer models, or save "
            "the report as JSON and take its tables with to_frame() in Python."
        )
    titles = outputs.number_duplicates((plan.name for plan in plans), " ")
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        workbook.set_properties(
            {"title": fit_to_cell(document.title[:MAX_TITLE_LENGTH]), "created": _creation_date(document)}
        )
        book = Book(workbook, document.paper)
        contents = {title: plan.description for title, plan in zip(titles, plans, strict=True)}
        write_summary(Sheet(book, "Summary"), document, contents)
        for title, plan in zip(titles, plans, strict=True):
            plan.write(Sheet(book, title))
    return output.getvalue()


def _creation_date(document: Document) -> datetime.datetime:
    """Return the creation date for the file's properties: the document's, or else a fixed one.

    It is never the clock's, so that the same report gives the same bytes.
    """
    with contextlib.suppress(ValueError):
        if (date := datetime.datetime.fromisoformat(document.date)).year > 1980:
            return date
    return datetime.datetime(1980, 1, 1)


def _plans(document: Document, terms: MetricFormats) -> Iterator[SheetPlan]:
    """Yield the plan of each sheet after the summary."""
    first_report = next(reports_in(document))[1]
    # Among many classes `f1` is a macro average, but not where it heads a column of one class's figures.
    column_terms = _term_lookup({None: _plain_terms(metrics_of(first_report) | task_of(first_report).class_metrics())})
    scope_note = "In the latest report. " if isinstance(document, Trend) else ""
    for name in table_names(document):
        if name == "matrices":
            yield from _matrix_plans(document, scope_note, terms)
        else:
            is_latest = name not in TREND_TABLES
            row_terms = column_terms if name == "class_changes" else terms
            yield from _table_plans(
                in_words(name), frame(document, name), scope_note * is_latest, row_terms, column_terms
            )
    yield from _table_plans("Glossary", _glossary(document), "", terms, column_terms)


def _table_plans(
    name: str, table: Frame, scope_note: str, terms: MetricFormats, column_terms: MetricFormats
) -> Iterator[SheetPlan]:
    """Yield the plans of a table's sheets: none if it is empty, and several if it is too long for one."""
    rows_per_sheet = sheet.MAX_ROWS - 1
    for start in range(0, len(table.data), rows_per_sheet):
        data = table.data[start : start + rows_per_sheet]
        write = functools.partial(write_table, frame=table, data=data, terms=terms, column_terms=column_terms)
        yield SheetPlan(
            name, "The sheet before, continued." if start else scope_note + table.description, data.size, write
        )


def _matrix_plans(document: Document, scope_note: str, terms: MetricFormats) -> Iterator[SheetPlan]:
    """Yield the plans of the confusion matrices: a sheet for each report, since its classes head the columns."""
    for identifiers, report in reports_in(document):
        name = outputs.safe_file_name(f"Matrices {identifiers.get('set', '')}", MAX_SHEET_NAME_LENGTH, " ")
        scope_note = f"In {identifiers['set']}. " if "set" in identifiers else scope_note
        matrices = list(named_matrices(report))
        if any(grid.matrix.counts is None for grid in matrices):
            yield from _table_plans(name, frame(report, "matrices"), f"{scope_note}{LIST_NOTE} ", terms, terms)
        elif matrices:
            what = (
                "Whether each label belongs, against whether it was given." if matrices[0].label is not None else None
            )
            about = f"{scope_note}{what or 'How many cases of each actual class got each answer.'} {GRID_NOTE}"
            cells = sum((len(grid.actual) + 1) * (len(grid.predicted) + 4) for grid in matrices)
            yield SheetPlan(
                name, about, cells, functools.partial(write_matrices, grids=matrices, rows_show=report.matrix_rows)
            )


def _glossary(document: Document) -> Frame:
    rows = dict.fromkeys(
        (metric.label, key, metric.meaning, "higher" if metric.higher_is_better else "lower")
        for _, report in reports_in(document)
        for key, metric in metrics_of(report).items()
    )
    data = pd.DataFrame(list(rows), columns=["term", "key", "what_it_is", "better"])
    return Frame("What each metric means.", dict.fromkeys(data.columns, "text"), [], data)


def _plain_terms(metrics: dict[str, Metric]) -> dict[str, MetricFormat]:
    return {key: MetricFormat(metric.label, metric.style) for key, metric in metrics.items()}


def _terms(document: Document) -> MetricFormats:
    """Return the lookup of each metric's label and number style, by test set."""
    by_set = {
        identifiers.get("set"): _distinguishing_terms(metrics_of(report), report.models)
        for identifiers, report in reports_in(document)
    }
    if isinstance(document, Suite):
        by_set[None] = _distinguishing_terms(overview_metrics(document), document.models)
    return _term_lookup(by_set)


def _distinguishing_terms(
    metrics: dict[str, Metric], models: Sequence[Model | ModelEstimates]
) -> dict[str, MetricFormat]:
    """Return each metric's label, and a style with the digits that tell the models apart."""
    terms = {}
    for key, metric in metrics.items():
        values = [value for model in models if (value := model.metrics[key].value) is not None]
        terms[key] = MetricFormat(metric.label, with_digit_for_halves(metric.style.distinguishing(values), values))
    return terms


def _term_lookup(by_set: dict[str | None, dict[str, MetricFormat]]) -> MetricFormats:
    """Return a lookup in these formats, which falls back on those under None, and then on a plain decimal."""
    return lambda name, key: (by_set.get(name) or by_set[None]).get(key) or MetricFormat(key, decimal)


class _SummaryWriter:
    """A writer that fills the summary sheet from the top down."""

    def __init__(self, sheet: Sheet, first_width: int, columns: int) -> None:
        self.sheet, self.row, self.widths = sheet, 0, [first_width, *[COLUMN_WIDTH] * (columns - 1)]
        sheet.cells.hide_gridlines(2)
        sheet.cells.set_portrait()
        for column, width in enumerate(self.widths):
            sheet.set_width(column, width)

    def paragraph(self, text: str, look: CellLook = PLAIN, start: int = 0) -> None:
        """Write text in one merged cell, from column `start` to the last.

        A merged cell does not grow with its text, so the row is given its height.
        """
        look, scale = replace(look, wraps=True), look.size / PLAIN.size
        self.sheet.cells.merge_range(
            self.row, start, self.row, len(self.widths) - 1, "", self.sheet.book.format(look, True)
        )
        self.sheet.text(self.row, start, text, look)
        self.sheet.set_height(self.row, wrapped_line_count(text, sum(self.widths[start:]) / scale) * scale)
        self.row += 1

    def section(self, title: str) -> None:
        """Write a section's title after an empty row."""
        self.row += 1
        self.paragraph(title, CellLook(bold=True, size=13))

    def show(self, block: Block) -> None:
        """Write one block. Charts, and all that the other sheets explain, are left out."""
        match block:
            case Heading():
                self.section(block.text)
            case Paragraph():
                self.paragraph(block.text, QUIET if block.role == "legend" else PLAIN)
            case Warnings():
                self.section("Notes")
                for line in block.lines:
                    self.paragraph(line)
            case Table() if block.style == "prose":
                for row in block.rows:
                    self.paragraph(" · ".join(cell.text + cell.after for cell in row.cells))
            case Table():
                self._table(block)

    def _table(self, table: Table) -> None:
        self.row += 1
        for column, cell in enumerate(table.headings):
            self.sheet.text(self.row, column, cell.text + cell.after, heading_look("left" if cell.is_text else "right"))
        numbers = [cell.number for row in table.rows for cell in row.cells if cell.number]
        for row in table.rows:
            self.row += 1
            for column, cell in enumerate(row.cells):
                self._cell(column, cell, numbers)
            # A number's cell has no room for a mark, so that stands with its range.
            details = [(CHANGE_ARROWS[cell.change] if cell.number else "") + cell.detail for cell in row.cells]
            if any(details):
                self.row += 1
                for column, detail in enumerate(details):
                    self.sheet.text(self.row, column, detail, RANGE if column else replace(RANGE, align="left"))
        self.row += 1

    def _cell(self, column: int, cell: Cell, numbers: list[tuple[float, NumberStyle]]) -> None:
        """Write one cell. Those of the table's `numbers` that share a style get the same digits."""
        if cell.number:
            value, style = cell.number
            look = number_look(
                value,
                with_digit_for_halves(style, [number for number, number_style in numbers if number_style == style]),
            )
            self.sheet.number(self.row, column, value, replace(look, bold=cell.is_strong))
        else:
            look = replace(WRAPPED, align="right" if column else "left", bold=cell.is_strong)
            self.sheet.text(self.row, column, CHANGE_ARROWS[cell.change] + cell.text + cell.after, look)


def write_summary(sheet: Sheet, document: Document, contents: dict[str, str]) -> None:
    """Fill the first sheet. `contents` says what each of the others holds."""
    view = view_of(document, Extent.SUMMARY)
    blocks, opening, fill = list(walk(view.summary)), view.opening, FILLS[view.tone]
    tables = [block for block in blocks if isinstance(block, Table)]
    names = [row.cells[0].text + row.cells[0].after for table in tables for row in table.rows]
    columns = max(MIN_COLUMNS, *(len(table.headings) for table in tables))
    page = _SummaryWriter(sheet, column_width_for([*contents, *names], 40), columns)

    page.paragraph(document.title, CellLook(bold=True, size=18))
    page.paragraph(" · ".join([*view.scope, document.date]), QUIET)
    for line in [*view.note_lines, *(f"{name}: {text}" for name, text in view.descriptions.items())]:
        page.paragraph(line)
    page.row += 1
    page.paragraph(opening.headline, CellLook(bold=True, size=14, fill=fill))
    for line in [*opening.lead, *opening.obstacles, *opening.details]:
        page.paragraph(line, CellLook(bold=line in opening.obstacles, fill=fill))
    for block in blocks:
        page.show(block)
    page.section("The other sheets")
    for name, about in contents.items():
        sheet.text(page.row, 0, name, BOLD)
        page.paragraph(about, start=1)
    page.paragraph("An empty cell means that there is no such figure. Cells hold more digits than they show.", QUIET)


def write_matrices(sheet: Sheet, grids: list[NamedMatrix], rows_show: str) -> None:
    """Write confusion matrices as shaded grids with totals, one below another, under one row of headings.

    `rows_show` is "actual" or "predicted".
    """
    by_actual = rows_show == "actual"
    across = max((grid.predicted if by_actual else grid.actual for grid in grids), key=len)
    _write_headings(sheet, grids, across, ("Actual", "Predicted") if by_actual else ("Predicted", "Actual"))
    look = CellLook(cases_format(all(cases % 1 == 0 for grid in grids for *_, cases in grid.cells())), "right")
    totals_look = replace(look, bold=True, fill=TOTAL)
    row = 2
    for grid in grids:
        for code, (name, counts, total) in enumerate(_rows(grid, by_actual)):
            texts = [*_identifiers(grid).values(), "Total" if name is None else name]
            for column, text in enumerate(texts):
                sheet.text(row, column, text, CellLook(bold=True, fill=TOTAL, wraps=True) if name is None else WRAPPED)
            # Not every model gives answers outside the classes.
            for other, cases in enumerate([*counts, *[0] * (len(across) - len(counts))]):
                shaded = totals_look if name is None else _shaded(look, other == code, cases, total)
                sheet.number(row, len(texts) + other, cases, shaded)
            sheet.number(row, len(texts) + len(across), total, totals_look)
            row += 1
        row += 1


def _identifiers(grid: NamedMatrix) -> dict[str, str]:
    """Return the cells that say whose matrix this is, by their headings."""
    return {"Model": grid.model} | ({} if grid.label is None else {"Label": grid.label})


def _write_headings(sheet: Sheet, grids: list[NamedMatrix], across: list[str], sides: tuple[str, str]) -> None:
    naming = {heading: [_identifiers(grid)[heading] for grid in grids] for heading in _identifiers(grids[0])}
    naming[sides[0]] = [sides[0], *grids[0].predicted]
    largest = f"{max(grid.matrix.total for grid in grids):,.1f}"
    widths: list[float] = [column_width_for(texts, MAX_NAME_WIDTH) for texts in naming.values()]
    widths += [max(column_width_for(across, MAX_CLASS_WIDTH), column_width_for([largest]))] * (len(across) + 1)
    aligns = ["left"] * len(naming) + ["right"] * (len(across) + 1)
    sheet.text(0, len(naming), sides[1], CellLook(bold=True, ink=MUTED))
    sheet.headings([*naming, *across, "Total"], widths, aligns, len(naming), row=1)


def _rows(grid: NamedMatrix, by_actual: bool) -> Iterator[tuple[str | None, Sequence[float], float]]:
    """Yield the name, counts and total of each row of a matrix. The last is that of the totals, and has no name."""
    matrix, counts = grid.matrix, grid.matrix.counts or []
    if by_actual:
        yield from zip(grid.actual, counts, matrix.actual_totals, strict=True)
    else:
        yield from zip(grid.predicted, zip(*counts, strict=True), matrix.predicted_totals, strict=True)
    yield None, matrix.predicted_totals if by_actual else matrix.actual_totals, matrix.total


def _shaded(look: CellLook, is_right: bool, cases: float, total: float) -> CellLook:
    """Return the format of a matrix cell, shaded by its share of the row's total."""
    if not (cases and total):
        return replace(look, ink=MUTED)
    depth = (1 + round(min(cases / total, 1) ** 0.5 * (SHADES - 1))) / SHADES
    return replace(look, fill=tint(CORRECT if is_right else ERROR, MAX_TINT * depth))
