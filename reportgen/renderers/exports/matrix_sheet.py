"""A report's matrices as grids with totals, one below another, under one row of headings."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reportgen.charts.palette import CORRECT, ERROR, MUTED, TOTAL, tint
from reportgen.renderers.exports.grids import Grid
from reportgen.renderers.exports.sheet import WRAPPED, Look, Sheet, cases_format, width_for

WIDEST_CLASS, WIDEST_NAME = 18, 30
SHADES = 8  # each is a format of its own, and a workbook can hold only so many
DEEPEST = 0.5  # dark text stays readable


def write_matrices(sheet: Sheet, grids: list[Grid], rows_show: str) -> None:
    by_actual = rows_show == "actual"
    across = max((grid.predicted if by_actual else grid.actual for grid in grids), key=len)
    _write_headings(sheet, grids, across, ("Actual", "Predicted") if by_actual else ("Predicted", "Actual"))
    look = Look(cases_format(all(cases % 1 == 0 for grid in grids for *_, cases in grid.cells())), "right")
    of_totals = replace(look, bold=True, fill=TOTAL)
    row = 2
    for grid in grids:
        for code, (name, counts, total) in enumerate(_rows(grid, by_actual)):
            texts = [*_names(grid).values(), "Total" if name is None else name]
            for column, text in enumerate(texts):
                sheet.text(row, column, text, Look(bold=True, fill=TOTAL, wraps=True) if name is None else WRAPPED)
            # Not every model gives answers outside the classes.
            for other, cases in enumerate([*counts, *[0] * (len(across) - len(counts))]):
                shaded = of_totals if name is None else _shaded(look, other == code, cases, total)
                sheet.number(row, len(texts) + other, cases, shaded)
            sheet.number(row, len(texts) + len(across), total, of_totals)
            row += 1
        row += 1


def _names(grid: Grid) -> dict[str, str]:
    return {"Model": grid.model} | ({} if grid.label is None else {"Label": grid.label})


def _write_headings(sheet: Sheet, grids: list[Grid], across: list[str], sides: tuple[str, str]) -> None:
    naming = {heading: [_names(grid)[heading] for grid in grids] for heading in _names(grids[0])}
    naming[sides[0]] = [sides[0], *grids[0].predicted]
    largest = f"{max(grid.matrix.total for grid in grids):,.1f}"
    widths: list[float] = [width_for(texts, WIDEST_NAME) for texts in naming.values()]
    widths += [max(width_for(across, WIDEST_CLASS), width_for([largest]))] * (len(across) + 1)
    aligns = ["left"] * len(naming) + ["right"] * (len(across) + 1)
    sheet.text(0, len(naming), sides[1], Look(bold=True, ink=MUTED))
    sheet.headings([*naming, *across, "Total"], widths, aligns, len(naming), row=1)


def _rows(grid: Grid, by_actual: bool) -> Iterator[tuple[str | None, Sequence[float], float]]:
    """The last is that of the totals, and has no name."""
    matrix, counts = grid.matrix, grid.matrix.counts or []
    if by_actual:
        yield from zip(grid.actual, counts, matrix.actual_totals, strict=True)
    else:
        yield from zip(grid.predicted, zip(*counts, strict=True), matrix.predicted_totals, strict=True)
    yield None, matrix.predicted_totals if by_actual else matrix.actual_totals, matrix.total


def _shaded(look: Look, is_right: bool, cases: float, total: float) -> Look:
    if not (cases and total):
        return replace(look, ink=MUTED)
    depth = (1 + round(min(cases / total, 1) ** 0.5 * (SHADES - 1))) / SHADES
    return replace(look, fill=tint(CORRECT if is_right else ERROR, DEEPEST * depth))
