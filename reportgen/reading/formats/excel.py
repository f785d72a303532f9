"""Excel and OpenDocument workbooks, converted to delimited text.

A sheet has the same titles, gaps and totals as a CSV saved from it, so one reader handles both.
"""

import csv
import io
import re
import zipfile
from typing import Any

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.formats.header import MAX_LINES_ABOVE
from reportgen.reading.tables.table import Origin
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.conventions import normalize_name

MAX_EMPTY_CELLS = 5_000_000  # the reader gives each one memory, up to the farthest cell with a value
SMALL_SHEET_BYTES = 1 << 21  # bytes of XML


def sheet_as_csv(data: bytes, origin: Origin, sheet: str | None, named: set[str]) -> tuple[str, bytes]:
    """Return a sheet's name and its cells as tab-separated text.

    Without `sheet`, the visible sheet that looks most like predictions is taken, and a tie is refused.
    `named` holds the normalized names of the columns that the options name.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _refuse_far_cells(data, origin)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [item.name for item in book.sheets_metadata if item.visible == SheetVisibleEnum.Visible]
        wanted = visible if sheet is None else [name for name in book.sheet_names if name == sheet]
        ranks = {
            name: (_rank(worksheet := book.get_sheet_by_name(name, load_merged_cells=False), named), worksheet)
            for name in wanted
        }
    except CalamineError as error:
        raise InputError(f"{origin.path} cannot be read as a workbook ({error}).") from None
    if not ranks:
        raise InputError(f"{origin.path}: there is no sheet '{sheet}'. It has {quoted(book.sheet_names)}.")
    highest = max(rank for rank, _ in ranks.values())
    best = [name for name, (rank, _) in ranks.items() if rank == highest]
    if len(best) > 1 and highest >= 0:
        raise InputError(
            f"{origin.path}: the sheets {quoted(best)} could each hold predictions. Pick one with --sheet.",
            [{"sheet": name} for name in best],
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(ranks[best[0]][1].to_python(skip_empty_area=False))
    return best[0], text.getvalue().encode()


def _rank(sheet: Any, named: set[str]) -> int:
    """Return how many known column names a sheet's best row holds, up to two; -1 for a sheet with no table."""
    rows = sheet.to_python(nrows=MAX_LINES_ABOVE) if sheet.height > 1 else []
    counts = (
        sum(normalize_name(str(cell)) in named or column_names.is_conventional(str(cell)) for cell in row)
        for row in rows
    )
    return min(max(counts, default=-1), 2)


def _refuse_far_cells(data: bytes, origin: Origin) -> None:
    """Refuse a workbook with a value so far out that the empty cells before it would exhaust memory."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for item in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", item.filename):
                continue
            with archive.open(item) as file:
                start = file.read(SMALL_SHEET_BYTES)
                stated = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start)
                if (
                    len(start) == SMALL_SHEET_BYTES
                    and stated
                    and _column_number(stated[1]) * int(stated[2]) <= MAX_EMPTY_CELLS
                ):
                    continue
                cells = re.findall(rb'c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>', start + file.read())
            column = max({letters for letters, _ in cells}, key=_column_number, default=b"A")
            row = max((int(number) for _, number in cells), default=0)
            if _column_number(column) * row - len(cells) > max(MAX_EMPTY_CELLS, len(cells)):
                raise InputError(
                    f"{origin.path}: a sheet has values as far out as column {column.decode()} and row {row:,}, past "
                    f"the limit of {MAX_EMPTY_CELLS:,} empty cells. Clear the stray cell, or save the table as CSV."
                )


def _column_number(letters: bytes) -> int:
    """Return the number of a spreadsheet column: 1 for A, 27 for AA."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
