"""Tables rearranged to fit a phone, for mail, where nothing scrolls sideways."""

import math

from msgspec.structs import replace

from reportgen.charts import fonts
from reportgen.report.blocks import Cell, Row, Table

# In pixels, as in templates/email.html.
WIDTH, GAP, MARKER_WIDTH = 336, 10, 14
TEXT_SIZE, DETAIL_SIZE = 13, 11
MAX_UNBROKEN_WIDTH = 120
ARIAL_WIDTH_RATIO = 0.93  # Arial's width, as a share of that of the font that is measured


def narrow_tables(table: Table) -> list[Table]:
    """Return the table in as few parts as fit. A table of models is turned on its side if that takes fewer."""
    is_of_models = all(row.cells[0].colour for row in table.rows)
    return min(map(_split, [table, _transposed(table)] if is_of_models else [table]), key=len)


def is_too_wide(cell: Cell) -> bool:
    """Return whether the cell is so wide that it must be allowed to break anywhere."""
    return _unbroken_width(cell) > MAX_UNBROKEN_WIDTH


def _unbroken_width(cell: Cell) -> float:
    """Return the width of the longest word, or of the detail, which stays on one line."""
    words = (cell.text + cell.after).split() or [""]
    widths = [fonts.width(word, TEXT_SIZE, bold=True) * ARIAL_WIDTH_RATIO for word in words]
    widths[0] += MARKER_WIDTH * (bool(cell.colour) + bool(cell.change))
    return max(*widths, fonts.width(cell.detail, DETAIL_SIZE) * ARIAL_WIDTH_RATIO)


def _columns(table: Table) -> list[tuple[Cell, ...]]:
    return list(zip(table.headings, *(row.cells for row in table.rows), strict=True))


def _transposed(table: Table) -> Table:
    (_, *models), *others = _columns(table)
    return replace(table, headings=[Cell("", is_text=True), *models], rows=[Row(list(cells)) for cells in others])


def _split(table: Table) -> list[Table]:
    """Share the columns evenly among the fewest tables that fit. Each repeats the first column."""
    widths = [min(max(map(_unbroken_width, cells)), MAX_UNBROKEN_WIDTH) for cells in _columns(table)]
    indices = range(1, len(widths))
    for number in indices:
        size = math.ceil(len(indices) / number)
        parts = [[0, *indices[start : start + size]] for start in range(0, len(indices), size)]
        if all(sum(widths[index] + GAP for index in part) - GAP <= WIDTH for part in parts):
            return [_with_columns(table, part) for part in parts]
    return [table]


def _with_columns(table: Table, indices: list[int]) -> Table:
    rows = [replace(row, cells=[row.cells[index] for index in indices]) for row in table.rows]
    return replace(table, headings=[table.headings[index] for index in indices], rows=rows)
