"""The first sheet: the verdict, the key figures, and what the other sheets hold."""

from msgspec.structs import replace

from reportgen.charts.palette import MUTED
from reportgen.formatting import Style
from reportgen.renderers.exports.sheet import PLAIN, WRAPPED, Look, Sheet, heading, lines, width_for
from reportgen.renderers.exports.table_sheets import look_of, showing_halves
from reportgen.report import blocks as kinds
from reportgen.report.blocks import Block, Cell, Table
from reportgen.report.views import Extent, view_of
from reportgen.results.overviews import Document

FILLS = {"won": "#e3f3ea", "hindered": "#fdf1dc", "open": "#e8eef6"}
FEWEST_COLUMNS = 7
MARKS = {0: "", 1: "▲ ", -1: "▼ "}
WIDTH = 14
BOLD, QUIET = Look(bold=True), Look(ink=MUTED)
RANGE = Look(align="right", size=9, ink=MUTED)


class _Page:
    """Fills a sheet from the top."""

    def __init__(self, sheet: Sheet, first_width: int, columns: int) -> None:
        self.sheet, self.row, self.widths = sheet, 0, [first_width, *[WIDTH] * (columns - 1)]
        sheet.cells.hide_gridlines(2)
        sheet.cells.set_portrait()
        for column, width in enumerate(self.widths):
            sheet.set_width(column, width)

    def paragraph(self, text: str, look: Look = PLAIN, start: int = 0) -> None:
        """A merged cell does not grow with its text, so the row is given its height."""
        look, scale = replace(look, wraps=True), look.size / PLAIN.size
        self.sheet.cells.merge_range(
            self.row, start, self.row, len(self.widths) - 1, "", self.sheet.book.format(look, True)
        )
        self.sheet.text(self.row, start, text, look)
        self.sheet.make_room(self.row, lines(text, sum(self.widths[start:]) / scale) * scale)
        self.row += 1

    def section(self, title: str) -> None:
        self.row += 1
        self.paragraph(title, Look(bold=True, size=13))

    def show(self, block: Block) -> None:
        """Write one block. Charts, and all that the other sheets explain, are left out."""
        match block:
            case kinds.Heading():
                self.section(block.text)
            case kinds.Paragraph():
                self.paragraph(block.text, QUIET if block.role == "legend" else PLAIN)
            case kinds.Warnings():
                self.section("Notes")
                for line in block.lines:
                    self.paragraph(line)
            case kinds.Table() if block.style == "prose":
                for row in block.rows:
                    self.paragraph(" · ".join(cell.text + cell.after for cell in row.cells))
            case kinds.Table():
                self._table(block)

    def _table(self, table: Table) -> None:
        self.row += 1
        for column, cell in enumerate(table.headings):
            self.sheet.text(self.row, column, cell.text + cell.after, heading("left" if cell.is_text else "right"))
        numbers = [cell.number for row in table.rows for cell in row.cells if cell.number]
        for row in table.rows:
            self.row += 1
            for column, cell in enumerate(row.cells):
                self._cell(column, cell, numbers)
            # A number's cell has no room for a mark, so that stands with its range.
            details = [(MARKS[cell.change] if cell.number else "") + cell.detail for cell in row.cells]
            if any(details):
                self.row += 1
                for column, detail in enumerate(details):
                    self.sheet.text(self.row, column, detail, RANGE if column else replace(RANGE, align="left"))
        self.row += 1

    def _cell(self, column: int, cell: Cell, numbers: list[tuple[float, Style]]) -> None:
        """Write one cell. Those of the table's `numbers` that share a style get the same digits."""
        if cell.number:
            value, style = cell.number
            look = look_of(value, showing_halves(style, [number for number, its in numbers if its == style]))
            self.sheet.number(self.row, column, value, replace(look, bold=cell.is_strong))
        else:
            look = replace(WRAPPED, align="right" if column else "left", bold=cell.is_strong)
            self.sheet.text(self.row, column, MARKS[cell.change] + cell.text + cell.after, look)


def write_summary(sheet: Sheet, document: Document, contents: dict[str, str]) -> None:
    """Fill the first sheet. `contents` says what each of the others holds."""
    view = view_of(document, Extent.SUMMARY)
    blocks, opening, fill = list(kinds.walk(view.summary)), view.opening, FILLS[view.tone]
    tables = [block for block in blocks if isinstance(block, Table)]
    names = [row.cells[0].text + row.cells[0].after for table in tables for row in table.rows]
    columns = max(FEWEST_COLUMNS, *(len(table.headings) for table in tables))
    page = _Page(sheet, width_for([*contents, *names], 40), columns)

    page.paragraph(document.title, Look(bold=True, size=18))
    page.paragraph(" · ".join([*view.scope, document.date]), QUIET)
    page.row += 1
    page.paragraph(opening.headline, Look(bold=True, size=14, fill=fill))
    for line in [*opening.lead, *opening.obstacles, *opening.details]:
        page.paragraph(line, Look(bold=line in opening.obstacles, fill=fill))
    for block in blocks:
        page.show(block)
    page.section("The other sheets")
    for name, about in contents.items():
        sheet.text(page.row, 0, name, BOLD)
        page.paragraph(about, start=1)
    page.paragraph("An empty cell means that there is no such figure. Cells hold more digits than they show.", QUIET)
