"""The adapter that turns a confusion matrix, with or without totals and either way round, into a table of counts."""

import re

import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.errors import option_with_value
from reportgen.formatting import printable, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.formats.columnar import from_arrow
from reportgen.reading.tables.table import SAMPLE_ROWS, Table
from reportgen.reading.tables.values import from_numpy, parse_nested, text_array
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name
from reportgen.reading.vocabulary.spelling import POINT_THOUSANDS, as_formatted_number, label_keys

ACTUAL, PREDICTED = "actual", "predicted"
OPPOSITE = {ACTUAL: PREDICTED, PREDICTED: ACTUAL}
TOTALS = {"total", "totals", "grandtotal", "sum", "all", "rowtotal", "columntotal", "gesamt", "summe", "totaal"}
MARGIN_METRICS = {"error", "rate", "classerror", "recall", "precision", "accuracy", "support", "f1"}  # in the margins
MAX_MARGINS = 6
_PREFIXED = re.compile(r"(?i)(actual|true|truth|observed|predicted|prediction|pred)[\s_:=.]+(.+)")


class _Axis(Struct, frozen=True):
    """One axis of a confusion matrix: its labels, and whether they are the actual or the predicted ones, if known."""

    labels: list[str]
    side: str | None = None
    is_prefixed: bool = False

    @classmethod
    def of(cls, labels: list[str], side: str | None) -> "_Axis":
        """Return the axis with these labels. A prefix such as `pred_` on all of them is removed, and gives the side."""
        matches = [_PREFIXED.fullmatch(label) for label in labels]
        pairs = list(zip(labels, matches, strict=True))
        if not any(matches) or not all(
            match or normalize_name(label) in TOTALS | MARGIN_METRICS for label, match in pairs
        ):
            return cls(labels, side)
        named = _side_of(next(filter(None, matches))[1])
        return cls([match[2] if match else label for label, match in pairs], named, is_prefixed=True)

    def indexes(self, words: set[str], are_among: bool) -> list[int]:
        """Return the indexes of the labels that are among `words`, or of those that are not."""
        return [place for place, label in enumerate(self.labels) if (normalize_name(label) in words) == are_among]


class _Grid(Struct, frozen=True):
    """A confusion matrix as text: its two axes and its cells, margins included."""

    down: _Axis
    across: _Axis
    cells: list[list[str]]


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    """Return a confusion matrix as rows of actual label, predicted label and count; None for any other table."""
    is_spoken_for = options.predicted or options.score or options.count or options.truth is not None
    may_be_grid = not is_spoken_for and len(table.sample(table.columns[0])) <= len(table.columns) + MAX_MARGINS
    if options.grid_rows and len(table.columns) == 1 and (grid := _parse_unlabelled(table)):
        return _as_counts(table, grid, options.grid_rows)
    if may_be_grid and table.has_header and _could_be_grid(table) and (grid := _parse_labelled(table)):
        return _as_counts(table, grid, options.grid_rows)
    if options.grid_rows and may_be_grid and (grid := _parse_unlabelled(table)):
        return _as_counts(table, grid, options.grid_rows)
    return None


def _could_be_grid(table: Table) -> bool:
    """Return whether the first rows allow the table to be a confusion matrix.

    This spares a full read of a wide table of cases, whose first column repeats or names no column.
    """
    first = table.sample(table.columns[0])
    if len(first) < SAMPLE_ROWS // 25:
        return bool(first)
    down, across = (label_keys(_Axis.of(edge, None).labels) for edge in (first, table.headings[1:]))
    return len(set(down)) == len(down) and 2 * len(set(down) & set(across)) > len(down)


def _side_of(text: str) -> str | None:
    """Return the side that a corner gives the rows, as in "Actual ↓ Predicted →" or "true\\pred"."""
    first = re.split(r"[\\/|↓→]|\s(?:vs|x|by)\b", text.strip(), maxsplit=1)[0]
    for name in (first, *first.split()[:1]):
        if column_names.is_actual(name) or normalize_name(name) in ("act", "real", "from"):
            return OPPOSITE[ACTUAL] if text.partition(first)[2].startswith("→") else ACTUAL
        if column_names.parse(name) == ParsedName(OutputKind.PREDICTION):
            return OPPOSITE[PREDICTED] if text.partition(first)[2].startswith("→") else PREDICTED
    return None


def _caption(cells: list[str]) -> str | None:
    """Return the side that a row or column names, if it holds nothing else."""
    texts = set(cells) - {""}
    return _side_of(texts.pop()) if len(texts) == 1 and len(cells) > 1 else None


def _parse_labelled(table: Table) -> _Grid | None:
    """Parse a table as a confusion matrix with labels on both axes, or return None."""
    rows = [[printable(cell).strip() for cell in row] for row in [table.headings, *table.cells()]]
    across = down = None
    # A pivot table's "Column Labels" names no side.
    if len(rows) > 2 and ((across := _caption(rows[0][1:])) or (rows[0][2:] and not any(rows[0][2:]))):
        rows = [[rows[1][0] or rows[0][0], *rows[1][1:]], *rows[2:]]
    if len(rows[0]) > 2 and (down := _caption([row[0] for row in rows[1:]])):
        rows = [row[1:] for row in rows]
    if len(rows) > 2 and not any(rows[1][1:]):  # pandas gives the rows' name a line of its own
        across, rows = _side_of(rows[0][0]), [[rows[1][0], *rows[0][1:]], *rows[2:]]
    (corner, *top), *body = _with_totals_named(_labels_first(rows))
    grid = _Grid(
        _Axis.of([row[0] for row in body], down or _side_of(corner)), _Axis.of(top, across), [row[1:] for row in body]
    )
    return grid if _is_grid(grid) else None


def _labels_first(rows: list[list[str]]) -> list[list[str]]:
    """Return the rows with the column of labels first, wherever it stood, and without any column of remarks."""
    columns = list(zip(*rows, strict=True))
    named = [
        column
        for column in columns
        if len(column[0]) > len("true") and _side_of(column[0]) and not _PREFIXED.fullmatch(column[0])
    ]
    first = named[0] if named and not _PREFIXED.fullmatch(columns[0][0]) else columns[0]
    others = [
        column
        for column in columns
        if column is not first and any(_parse_count(cell) is not None for cell in column[1:])
    ]
    return [list(row) for row in zip(first, *others, strict=True)]


def _with_totals_named(rows: list[list[str]]) -> list[list[str]]:
    """Rename to "total" a last row or column that adds up the others, in whatever language it is labelled."""
    top, *body = rows
    counts = np.array([[_parse_count(cell) or 0 for cell in row[1:]] for row in body], float).reshape(len(body), -1)
    ends_down, ends_across = (
        min(matrix.shape) > 1
        and len(matrix) > 2
        and matrix[-1].any()
        and np.array_equal(matrix[:-1].sum(axis=0), matrix[-1])
        for matrix in (counts, counts.T)
    )
    if body[-1][0] == top[-1] and ends_down != ends_across:  # a class, whose counts add up by chance
        return rows
    last = ["total", *body[-1][1:]] if ends_down else body[-1]
    return [[*top[:-1], "total"] if ends_across else top, *body[:-1], last]


def _parse_count(cell: str) -> float | None:
    """Parse a cell as a number, or return None. A share is parsed too, and refused later."""
    digits = re.sub(r"[,'’\s]", "", cell) if re.fullmatch(r"[1-9]\d{0,2}(?:[,'’\s]\d{3})+", cell) else cell
    return None if (value := as_formatted_number(digits)) is None else float(value)


def _is_grid(grid: _Grid) -> bool:
    """Return whether the axes mostly share their labels, and the cells mostly hold counts."""
    rows, columns = (edge.indexes(TOTALS | MARGIN_METRICS, are_among=False) for edge in (grid.down, grid.across))
    down, across = label_keys(grid.down.labels[i] for i in rows), label_keys(grid.across.labels[i] for i in columns)
    shared, cells = set(down) & set(across), [grid.cells[row][column] for row in rows for column in columns]
    if (
        len(set(down)) < len(down)
        or len(down) < (2 if grid.across.side else 1)
        or max(len(down), len(across)) < 2
        or 2 * len(shared) <= min(len(down), len(across))
    ):
        return False
    values = [_parse_count(cell) for cell in cells if cell]
    if 2 * values.count(None) >= len(values):
        return False
    # `pred_a, pred_b` of no more than 1 are the scores of a few cases.
    return grid.down.is_prefixed or not grid.across.is_prefixed or max(filter(None, values), default=0) > 1


def _parse_unlabelled(table: Table) -> _Grid | None:
    """Parse a table as a square of numbers with no labels, as scikit-learn gives it, or return None."""
    cells = table.cells()
    if len(table.columns) == 1:
        cells = [list(map(str, row)) if isinstance(row := parse_nested(text), list) else [] for (text,) in cells]
    elif table.has_header and len(cells) == len(table.columns) - 1:
        cells = [table.headings, *cells]
    if any(len(row) != len(cells) or None in map(_parse_count, row) for row in cells):
        return None
    edge = _Axis([str(place) for place in range(len(cells))])
    return _Grid(edge, edge, cells)


def _as_counts(table: Table, grid: _Grid, given: str | None) -> Table:
    """Return a row for each non-zero cell, after checking the totals. `given` is --grid-rows."""
    rows, columns = (edge.indexes(TOTALS | MARGIN_METRICS, are_among=False) for edge in (grid.down, grid.across))
    counts = _counts(table, grid, rows, columns)
    for margin in grid.down.indexes(TOTALS, are_among=True):
        _check_totals(table, _counts(table, grid, [margin], columns)[0], counts.sum(axis=0))
    for margin in grid.across.indexes(TOTALS, are_among=True):
        _check_totals(table, _counts(table, grid, rows, [margin])[:, 0], counts.sum(axis=1))
    side = given or grid.down.side or OPPOSITE.get(grid.across.side or "")
    if side is None:
        raise table.error(
            "it is a confusion grid, and its corner does not say what the rows are. Pass "
            f"{option_with_value('--grid-rows', ACTUAL)} or {option_with_value('--grid-rows', PREDICTED)}.",
            remedies=[{"grid_rows": ACTUAL}, {"grid_rows": PREDICTED}],
        )
    down, across = np.nonzero(counts)
    filled = {
        side: text_array(grid.down.labels[rows[place]] for place in down),
        OPPOSITE[side]: text_array(grid.across.labels[columns[place]] for place in across),
        "count": from_numpy(counts[down, across]),
    }
    form = f"{table.form}, a confusion grid with {side} classes as rows"
    return AdaptedTable(from_arrow(table.origin, form, pa.table(filled)), count="count")


def _counts(table: Table, grid: _Grid, rows: list[int], columns: list[int]) -> Floats:
    """Return the cells in some rows and columns as a matrix, refusing any that is not a whole count."""
    cells = [grid.cells[row][column] or "0" for row in rows for column in columns]
    counts = np.array([_parse_count(cell) for cell in cells], float)
    for cell, count in zip(cells, counts.tolist(), strict=True):
        if not count >= 0 or count % 1 or "%" in cell or re.fullmatch(POINT_THOUSANDS, cell):
            raise table.error(
                f"it is laid out as a confusion grid, but holds {quoted([cell])}. Give counts, not shares, in digits "
                "alone. If each row is one case, name its scores with --score."
            )
    return counts.reshape(len(rows), len(columns))


def _check_totals(table: Table, stated: Floats, summed: Floats) -> None:
    if not np.array_equal(stated, summed):
        place = int((stated != summed).argmax())
        raise table.error(
            f"a total in its confusion grid is {stated[place]:,.0f}, but the cells add up to {summed[place]:,.0f}. "
            "Correct the grid."
        )
