"""A matrix drawn as a table of coloured cells, sized to its figures and names."""

from collections import defaultdict
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reportgen.charts import fonts
from reportgen.charts.axes import SMALL_FONT_SIZE, draw_heading
from reportgen.charts.canvas import FONT_SIZE, LEADING, Canvas
from reportgen.charts.drawing import FULL_WIDTH, HALF_WIDTH, MatrixCell, MatrixTable
from reportgen.charts.palette import MUTED, TOTAL, Look
from reportgen.results.records import OTHER

GAP, TOTALS_GAP = 1.0, 2.5
FEW_CLASSES = 4  # up to this many, names wrap and figures are large
MIN_FONT_SIZE = 5.6  # to which a column's name shrinks before it gives way to a number


class Grid(Struct, frozen=True, dict=True):
    """A confusion matrix ready to lay out: the names of its rows and columns, and its coloured cells.

    With totals, `cells` has one more row and column than there are names.
    """

    rows: list[str]
    columns: list[str]
    cells: list[list[MatrixCell]]
    has_totals: bool
    down: str = "Actual"
    across: str = "Predicted"
    width: float | None = None  # None lets the layout choose
    is_tiny: bool = False  # one of many on a page

    def transposed(self) -> "Grid":
        """Return the grid with its rows and columns swapped."""
        cells = [list(row) for row in zip(*self.cells, strict=True)]
        return replace(self, rows=self.columns, columns=self.rows, cells=cells, down=self.across, across=self.down)

    @cached_property
    def class_count(self) -> int:
        """The number of classes. The predicted side may have one name more, for predictions outside the classes."""
        return min(len(self.rows), len(self.columns))

    @property
    def is_small(self) -> bool:
        """Whether there are so few classes that names wrap and figures are large."""
        return self.class_count <= FEW_CLASSES

    @property
    def label_size(self) -> float:
        """The font size of the names of rows and columns."""
        return FONT_SIZE if self.is_small else SMALL_FONT_SIZE

    @cached_property
    def all_cells(self) -> list[MatrixCell]:
        """The cells as one list, row by row."""
        return [cell for row in self.cells for cell in row]


class Layout(Struct, frozen=True):
    """The horizontal positions and the font sizes of a grid, in points."""

    width: float
    left: float  # where the cells begin
    step: float  # from one column to the next
    spans: list[tuple[float, float]]  # each column's left and its width, that of the totals included
    size: float  # of the figures
    total_size: float
    is_inline: bool  # a share stands beside its figure, not under it


def draw(grid: Grid, title: str, note: str, description: str, look: Look) -> Canvas:
    """Draw a grid under a title, and attach its cells for pages that show it as a table."""
    layout = _lay_out(grid)
    canvas = Canvas(layout.width, description)
    canvas.attach_table(
        MatrixTable(title, note, look.colour, look.symbol, grid.down, grid.across, grid.rows, grid.columns, grid.cells)
    )
    rows, columns = _names_that_fit(grid, layout.step)
    top = _draw_headers(canvas, grid, layout, columns, draw_heading(canvas, title, note, look))
    bands = _draw_row_names(canvas, grid, layout, rows, top)
    _draw_cells(canvas, grid, layout, bands)
    bottom = sum(bands[-1])
    without_totals = top + bottom - (16 if grid.has_totals else 0)
    canvas.text(4, without_totals / 2, grid.down, "center", colour=MUTED, upright=True)
    canvas.height = bottom + 2
    return canvas


def fits(grid: Grid) -> bool:
    """Return whether the grid's figures stay legible and its names whole, at the width that it was given."""
    layout = _lay_out(grid)
    has_whole_rows = fonts.widest_word(grid.rows, grid.label_size) <= layout.left - _margin(grid) + 0.01
    has_named_columns = not grid.is_small or _header_size(grid, layout.step) >= MIN_FONT_SIZE
    return has_whole_rows and has_named_columns and layout.size >= MIN_FONT_SIZE


def _margin(grid: Grid) -> float:
    """Return the horizontal space around the rows' names."""
    return 13 if grid.width and grid.width < HALF_WIDTH else 17


def _header_size(grid: Grid, step: float) -> float:
    """Return the largest font size, up to the usual one, at which no word in a column's name breaks."""
    return min(grid.label_size, (step - 2) / (fonts.widest_word(grid.columns, 1) or 1))


def _lay_out(grid: Grid) -> Layout:
    size, across = FONT_SIZE if grid.is_tiny else _full_size(grid.class_count), len(grid.cells[0])
    widest = max(fonts.width(cell.figure, size, True) for cell in grid.all_cells)
    width, left = _width_and_left(grid, widest)
    total_width = min(widest + 10, (width - left) / across) if grid.has_totals else 0
    step = (width - left - (total_width + TOTALS_GAP if grid.has_totals else 0)) / len(grid.columns)
    spans = [(left + index * step, step) for index in range(len(grid.columns))]
    if grid.has_totals:
        spans.append((width - total_width, total_width + GAP))

    # Totals are the longest figures, and do not make the cells' own smaller.
    widest_cell = max(fonts.width(cell.figure, size, True) for cell in grid.all_cells if cell.fill != TOTAL)
    total_size = min(size, size * (min(step, total_width or step) - 2) / (widest or 1))
    size = min(size, size * (step - 2.5) / (widest_cell or 1))
    is_inline = not grid.is_small and all(
        step > fonts.width(cell.figure, size, True) + fonts.width(f"({cell.share})", size - 1) + 4
        for cell in grid.all_cells
        if cell.share
    )
    return Layout(width, left, step, spans, size, total_size, is_inline)


def _full_size(classes: int) -> float:
    """Return the font size of the figures, before they shrink to fit."""
    if classes <= FEW_CLASSES:
        return 10 if classes == 2 else 8.4
    return 6.8 if classes <= 14 else 6.2


def _width_and_left(grid: Grid, widest_figure: float) -> tuple[float, float]:
    """Return the chart's width, which is half the page if that will do, and the x at which its cells begin."""
    longest = max(fonts.width(name, FONT_SIZE) for name in [*grid.rows, "Total"])
    usual = min(max(62, fonts.widest_word(grid.rows, FONT_SIZE) + 14), 105)
    needed = len(grid.cells[0]) * (max(widest_figure, 10) + 4) + min(longest, usual) + 18
    if grid.width:
        width, max_label_width = grid.width, min(usual, grid.width * 0.3)
    elif needed <= HALF_WIDTH and (grid.is_small or not grid.has_totals):
        width, max_label_width = HALF_WIDTH, usual
    else:
        width, max_label_width = FULL_WIDTH, 190 if grid.class_count <= 10 else 105
    if longest > (45 if grid.is_small else 14):
        longest += 14  # the names may get numbers
    return width, _margin(grid) + min(longest, max_label_width)


def _names_that_fit(grid: Grid, step: float) -> tuple[list[str], list[str]]:
    """Return the names to show for the rows and for the columns.

    Where the columns have no room for names they are numbered, and the rows carry the key.
    """
    is_one_line = all(fonts.width(name, SMALL_FONT_SIZE) <= step - 2 for name in grid.columns)
    if is_one_line or (grid.is_small and _header_size(grid, step) >= MIN_FONT_SIZE):
        return grid.rows, grid.columns
    rows = [name if name == OTHER else f"{index}. {name}" for index, name in enumerate(grid.rows, 1)]
    return rows, ["other" if name == OTHER else f"{index}." for index, name in enumerate(grid.columns, 1)]


def _draw_headers(canvas: Canvas, grid: Grid, layout: Layout, names: list[str], top: float) -> float:
    """Draw the columns' title and names, and return the y at which the cells begin."""
    canvas.text(layout.left + layout.step * len(names) / 2, top - 1, grid.across, "center", colour=MUTED)
    size = _header_size(grid, layout.step) if names == grid.columns else grid.label_size
    headers = [fonts.wrap(name, layout.step - 2, size, max_lines=10) if grid.is_small else [name] for name in names]
    if grid.has_totals:
        headers.append(["Total"])
    bottom = top + 7 + max(map(len, headers)) * size * LEADING
    for (x, column_width), lines in zip(layout.spans, headers, strict=True):
        canvas.lines(x + (column_width - GAP) / 2, bottom - 2 - len(lines) * size * LEADING / 2, lines, "center", size)
    return bottom


def _min_row_height(grid: Grid, layout: Layout) -> float:
    if any(cell.name for cell in grid.all_cells):
        return 52 if grid.width == HALF_WIDTH else 44
    if not layout.is_inline and any(cell.share for cell in grid.all_cells):
        return layout.size * 2.2 + 4
    return layout.size + (12 if grid.is_small and not grid.is_tiny else 6.5)


def _draw_row_names(
    canvas: Canvas, grid: Grid, layout: Layout, names: list[str], y: float
) -> list[tuple[float, float]]:
    """Draw the rows' names, and return each row's top and height, which a long name adds to."""
    min_height, bands = _min_row_height(grid, layout), []
    for index, name in enumerate([*names, "Total"][: len(grid.cells)]):
        lines = fonts.wrap(name, layout.left - _margin(grid), grid.label_size, max_lines=10)
        if index < len(names):
            height = max(min_height, len(lines) * grid.label_size * LEADING + 3)
        else:
            y, height = y + TOTALS_GAP, layout.size + 7.5
        canvas.lines(layout.left - 4, y + (height - GAP) / 2, lines, "right", grid.label_size)
        bands.append((y, height))
        y += height
    return bands


def _draw_cells(canvas: Canvas, grid: Grid, layout: Layout, bands: list[tuple[float, float]]) -> None:
    boxes = [(x, y, column_width - GAP, height - GAP) for y, height in bands for x, column_width in layout.spans]
    by_fill = defaultdict(list)
    for cell, box in zip(grid.all_cells, boxes, strict=True):
        by_fill[cell.fill].append(box)
    for fill, filled_boxes in by_fill.items():
        canvas.boxes(filled_boxes, fill)
    for cell, (x, y, width, height) in zip(grid.all_cells, boxes, strict=True):
        size = layout.total_size if cell.fill == TOTAL else layout.size
        _write_cell_text(canvas, cell, x + width / 2, y + height / 2, size, layout.is_inline)


def _write_cell_text(canvas: Canvas, cell: MatrixCell, x: float, y: float, size: float, is_inline: bool) -> None:
    small = min(size - 1, SMALL_FONT_SIZE)
    if is_inline and cell.share:
        cell = replace(cell, share=f"({cell.share})")  # or 7 and 4% would read as 74%
        start = x - (fonts.width(cell.figure, size, True) + 2.5 + fonts.width(cell.share, small)) / 2
        canvas.text(start, y, cell.figure, "left", size, cell.ink, bold=True)
        canvas.text(start + fonts.width(cell.figure, size, True) + 2.5, y + 0.3, cell.share, "left", small, cell.ink)
    elif cell.figure:
        below = [*filter(None, [cell.share]), *cell.name]
        y -= len(below) * small * LEADING / 2
        canvas.text(x, y, cell.figure, "center", size, cell.ink, bold=cell.ink != MUTED)
        canvas.lines(x, y + size * 0.58 + len(below) * small * LEADING / 2, below, "center", small, colour=cell.ink)
