"""Tables rearranged to fit a phone, for mail, where nothing scrolls sideways."""

import math

from msgspec.structs import replace

from reportgen.charts import fonts
from reportgen.report.blocks import Cell, Row, Table

# In pixels, as in templates/email.html.
WIDTH, GAP, SIGN = 336, 10, 14
TEXT_SIZE, DETAIL_SIZE = 13, 11
MAX_UNBROKEN = 120
ARIAL = 0.93  # its width, as a share of that of the font that is measured


def narrow_tables(table: Table) -> list[Table]:
    """Return the table in as few parts as fit. A table of models is turned on its side if that takes fewer."""
    is_of_models = all(row.cells[0].colour for row in table.rows)
    return min(map(_split, [table, _transposed(table)] if is_of_models else [table]), key=len)


def is_too_wide(cell: Cell) -> bool:
    """Whether the cell must be allowed to break anywhere."""
    return _unbroken_width(cell) > MAX_UNBROKEN


def _unbroken_width(cell: Cell) -> float:
    """Return the width of the longest word, or of the detail, which stays on one line."""
    words = (cell.text + cell.after).split() or [""]
    widths = [fonts.width(word, TEXT_SIZE, bold=True) * ARIAL for word in words]
    widths[0] += SIGN * (bool(cell.colour) + bool(cell.change))
    return max(*widths, fonts.width(cell.detail, DETAIL_SIZE) * ARIAL)


def _columns(table: Table) -> list[tuple[Cell, ...]]:
    return list(zip(table.headings, *(row.cells for row in table.rows), strict=True))


def _transposed(table: Table) -> Table:
    (_, *models), *others = _columns(table)
    return replace(table, headings=[Cell("", is_text=True), *models], rows=[Row(list(cells)) for cells in others])


def _split(table: Table) -> list[Table]:
    """Share the columns evenly among the fewest tables that fit. Each repeats the first column."""
    widths = [min(max(map(_unbroken_width, cells)), MAX_UNBROKEN) for cells in _columns(table)]
    places = range(1, len(widths))
    for number in places:
        size = math.ceil(len(places) / number)
        parts = [[0, *places[start : start + size]] for start in range(0, len(places), size)]
        if all(sum(widths[place] + GAP for place in part) - GAP <= WIDTH for part in parts):
            return [_with_columns(table, part) for part in parts]
    return [table]


def _with_columns(table: Table, places: list[int]) -> Table:
    rows = [replace(row, cells=[row.cells[place] for place in places]) for row in table.rows]
    return replace(table, headings=[table.headings[place] for place in places], rows=rows)
