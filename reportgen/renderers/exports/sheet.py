"""Writing cells to an Excel worksheet, with their formats and sizes.

Every text is written as text, since XlsxWriter's own guess would run some as formulas.
"""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from xlsxwriter import Workbook

from reportgen.charts.palette import INK, TOTAL
from reportgen.formatting import NumberStyle, printable

# Excel's limits
MAX_ROWS = 1_048_576
MAX_TEXT_LENGTH = 32_767  # in units of UTF-16
MAX_ROW_HEIGHT = 409

LINE_HEIGHT = 15  # points
MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 11, 60  # of a column, in characters
MAX_HEADING_LINES = 4
PAPERS = {"letter": 1, "a4": 9}


class CellLook(Struct, frozen=True):
    """The format of a spreadsheet cell: number format, alignment, font, colours and border."""

    number: str = "General"
    align: str = "left"
    bold: bool = False
    size: int = 11
    ink: str = INK
    fill: str | None = None
    wraps: bool = False
    is_ruled: bool = False  # underneath


PLAIN, WRAPPED = CellLook(), CellLook(wraps=True)


class Book:
    """An XlsxWriter workbook with its paper size and a cache of its cell formats."""

    def __init__(self, workbook: Workbook, paper: str) -> None:
        self.workbook, self.paper = workbook, paper
        self._formats: dict[tuple[CellLook, bool], Any] = {}

    def format(self, look: CellLook, is_text: bool) -> Any:
        """Return the XlsxWriter format for a look, which is added to the workbook only once."""
        if (look, is_text) not in self._formats:
            settings = {
                "num_format": look.number,
                "align": look.align,
                "valign": "top",
                "indent": 1,  # or a text would touch the number before it
                "bold": look.bold,
                "font_size": look.size,
                "font_color": look.ink,
                "bg_color": look.fill,
                "text_wrap": look.wraps,
                "bottom": int(look.is_ruled),
                "quote_prefix": is_text,  # so that it stays text when its cell is edited
            }
            self._formats[look, is_text] = self.workbook.add_format({k: v for k, v in settings.items() if v})
        return self._formats[look, is_text]


class Sheet:
    """A new worksheet that is set up for printing, and that grows its rows to fit wrapped text."""

    def __init__(self, book: Book, name: str) -> None:
        self.book, self.cells = book, book.workbook.add_worksheet(name)
        self._widths: dict[int, float] = {}
        self._heights: dict[int, float] = {}
        self.cells.ignore_errors({"number_stored_as_text": f"A1:XFD{MAX_ROWS}"})
        self.cells.set_paper(PAPERS[book.paper])
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)
        self.cells.set_footer("&L&A&R&P / &N")

    def text(self, row: int, column: int, text: str, look: CellLook = PLAIN) -> None:
        """Write a cell as text, never as a formula or a number."""
        text, style = fit_to_cell(text), self.book.format(look, True)
        # Not every spreadsheet makes room for wrapped text by itself.
        if look.wraps and (
            height := wrapped_line_count(text, self._widths.get(column, MAX_COLUMN_WIDTH))
        ) > self._heights.get(row, 1):
            self.set_height(row, height)
        if text.startswith("<r>") and text.endswith("</r>"):  # the writer would take this for its own markup
            self.cells.write_rich_string(row, column, text[0], text[1], text[2:], style)
        elif text:
            self.cells.write_string(row, column, text, style)
        else:
            self.cells.write_blank(row, column, None, style)

    def number(self, row: int, column: int, value: float, look: CellLook) -> None:
        """Write a number, or its text if it is infinite or NaN."""
        if math.isfinite(value):
            self.cells.write_number(row, column, value, self.book.format(look, False))
        else:
            self.text(row, column, str(value), look)

    def headings(
        self,
        texts: list[str],
        widths: list[float],
        aligns: list[str],
        frozen: int,
        row: int = 0,
        has_filters: bool = False,
    ) -> None:
        """Write the header row and set the columns' widths.

        It heads every printed page, and stays in view with the first `frozen` columns.
        """
        for column, (text, width, align) in enumerate(zip(texts, widths, aligns, strict=True)):
            self.text(row, column, text, heading_look(align))
            self.set_width(column, width)
        height = min(max(map(wrapped_line_count, texts, widths)), MAX_HEADING_LINES)
        self.set_height(row, height + has_filters)  # a filter's button would cover the last line
        self.cells.freeze_panes(row + 1, frozen)
        self.cells.repeat_rows(0, row)

    def set_width(self, column: int, width: float) -> None:
        """Set a column's width, in characters."""
        self._widths[column] = width
        self.cells.set_column(column, column, width)

    def set_height(self, row: int, height: float) -> None:
        """Set a row's height, in lines of text."""
        self._heights[row] = height
        self.cells.set_row(row, min(height * LINE_HEIGHT + 3, MAX_ROW_HEIGHT))


def heading_look(align: str) -> CellLook:
    """Return the format of a header cell."""
    return CellLook(align=align, bold=True, fill=TOTAL, wraps=True, is_ruled=True)


def fit_to_cell(text: str) -> str:
    """Return the text without control characters, and cut to the length that an Excel cell can hold."""
    text = printable(text)
    if len(text) * 2 > MAX_TEXT_LENGTH and len(units := text.encode("utf-16-le")) > 2 * MAX_TEXT_LENGTH:
        return units[: 2 * (MAX_TEXT_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"
    return text


def display_width(text: str) -> int:
    """Return the text's width in digits. A wide East Asian character counts as two."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def column_width_for(texts: Iterable[str], max_width: int = MAX_COLUMN_WIDTH) -> int:
    """Return a column width that holds the longest of the texts, up to `max_width`."""
    return min(max([MIN_COLUMN_WIDTH, *(display_width(text[:max_width]) + 4 for text in texts)]), max_width)


def wrapped_line_count(text: str, width: float) -> int:
    """Estimate how many lines the text takes when wrapped to this width, erring towards more."""
    usable_width, used, total = width - 2, 0.0, 1
    for size in map(display_width, text.split()):
        if used and used + size > usable_width:
            total, used = total + 1, 0
        total += int((size - 1) // usable_width)
        used += (size - 1) % usable_width + 2
    return total


def number_format(style: NumberStyle, is_signed: bool = False) -> str:
    """Return the Excel number format for a style."""
    digits = f"#,##0.{'0' * style.digits}".rstrip(".") + style.unit
    return f"+{digits};-{digits};{digits}" if is_signed else digits


def cases_format(are_whole: bool) -> str:
    """Return the Excel number format for counts of cases, with one decimal unless all are whole."""
    return number_format(NumberStyle(False, 0 if are_whole else 1))
