"""A confusion grid, with or without totals and either way round, as a table of counts."""

import re

import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.errors import setting
from reportgen.formatting import printable, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.formats.columnar import from_arrow
from reportgen.reading.tables.table import SAMPLE_ROWS, Table
from reportgen.reading.tables.values import from_numpy, parse_nested, text_array
from reportgen.reading.tables.views import Recast
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_names import Name
from reportgen.reading.vocabulary.conventions import Kind, squash
from reportgen.reading.vocabulary.spelling import POINT_THOUSANDS, as_written, label_keys

ACTUAL, PREDICTED = "actual", "predicted"
OPPOSITE = {ACTUAL: PREDICTED, PREDICTED: ACTUAL}
TOTALS = {"total", "totals", "grandtotal", "sum", "all", "rowtotal", "columntotal", "gesamt", "summe", "totaal"}
FIGURES = {"error", "rate", "classerror", "recall", "precision", "accuracy", "support", "f1"}  # in the margins
MAX_MARGINS = 6
_PREFIXED = re.compile(r"(?i)(actual|true|truth|observed|predicted|prediction|pred)[\s_:=.]+(.+)")


class _Edge(Struct, frozen=True):
    """The labels down the left side, or along the top."""

    labels: list[str]
    side: str | None = None
    is_prefixed: bool = False

    @classmethod
    def of(cls, labels: list[str], side: str | None) -> "_Edge":
        matches = [_PREFIXED.fullmatch(label) for label in labels]
        pairs = list(zip(labels, matches, strict=True))
        if not any(matches) or not all(match or squash(label) in TOTALS | FIGURES for label, match in pairs):
            return cls(labels, side)
        named = _side_of(next(filter(None, matches))[1])
        return cls([match[2] if match else label for label, match in pairs], named, is_prefixed=True)

    def places(self, words: set[str], are_among: bool) -> list[int]:
        return [place for place, label in enumerate(self.labels) if (squash(label) in words) == are_among]


class _Grid(Struct, frozen=True):
    down: _Edge
    across: _Edge
    cells: list[list[str]]


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    is_spoken_for = options.predicted or options.score or options.count or options.truth is not None
    may_be_grid = not is_spoken_for and len(table.sample(table.columns[0])) <= len(table.columns) + MAX_MARGINS
    if options.grid_rows and len(table.columns) == 1 and (grid := _bare(table)):
        return _as_counts(table, grid, options.grid_rows)
    if may_be_grid and table.has_header and _could_be_one(table) and (grid := _labelled(table)):
        return _as_counts(table, grid, options.grid_rows)
    if options.grid_rows and may_be_grid and (grid := _bare(table)):
        return _as_counts(table, grid, options.grid_rows)
    return None


def _could_be_one(table: Table) -> bool:
    """Spares a full read of a wide table of cases, whose first column repeats or names no column."""
    first = table.sample(table.columns[0])
    if len(first) < SAMPLE_ROWS // 25:
        return True
    down, across = (label_keys(_Edge.of(edge, None).labels) for edge in (first, table.headings[1:]))
    return len(set(down)) == len(down) and 2 * len(set(down) & set(across)) > len(down)


def _side_of(text: str) -> str | None:
    """The side that a corner names first, as in "Actual ↓ Predicted →" or "true\\pred"."""
    first = re.split(r"[\\/|↓→]|\s(?:vs|x|by)\b", text.strip(), maxsplit=1)[0]
    for name in (first, *first.split()[:1]):
        if column_names.is_actual(name) or squash(name) in ("act", "real", "from"):
            return OPPOSITE[ACTUAL] if text.partition(first)[2].startswith("→") else ACTUAL
        if column_names.parse(name) == Name(Kind.PREDICTION):
            return OPPOSITE[PREDICTED] if text.partition(first)[2].startswith("→") else PREDICTED
    return None


def _caption(cells: list[str]) -> str | None:
    """The side that a row or column names, if it holds nothing else."""
    texts = set(cells) - {""}
    return _side_of(texts.pop()) if len(texts) == 1 and len(cells) > 1 else None


def _labelled(table: Table) -> _Grid | None:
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
        _Edge.of([row[0] for row in body], down or _side_of(corner)), _Edge.of(top, across), [row[1:] for row in body]
    )
    return grid if _is_grid(grid) else None


def _labels_first(rows: list[list[str]]) -> list[list[str]]:
    """Wherever their column stands, and without any column of remarks."""
    columns = list(zip(*rows, strict=True))
    named = [
        own for own in columns if len(own[0]) > len("true") and _side_of(own[0]) and not _PREFIXED.fullmatch(own[0])
    ]
    first = named[0] if named and not _PREFIXED.fullmatch(columns[0][0]) else columns[0]
    others = [own for own in columns if own is not first and any(_count(cell) is not None for cell in own[1:])]
    return [list(row) for row in zip(first, *others, strict=True)]


def _with_totals_named(rows: list[list[str]]) -> list[list[str]]:
    """In any language, a last row or column that adds up the others holds totals."""
    top, *body = rows
    counts = np.array([[_count(cell) or 0 for cell in row[1:]] for row in body], float).reshape(len(body), -1)
    ends_down, ends_across = (
        min(own.shape) > 1 and len(own) > 2 and own[-1].any() and np.array_equal(own[:-1].sum(axis=0), own[-1])
        for own in (counts, counts.T)
    )
    if body[-1][0] == top[-1] and ends_down != ends_across:  # a class, whose counts add up by chance
        return rows
    last = ["total", *body[-1][1:]] if ends_down else body[-1]
    return [[*top[:-1], "total"] if ends_across else top, *body[:-1], last]


def _count(cell: str) -> float | None:
    """Also a share, which is refused later."""
    digits = re.sub(r"[,'’\s]", "", cell) if re.fullmatch(r"[1-9]\d{0,2}(?:[,'’\s]\d{3})+", cell) else cell
    return None if (value := as_written(digits)) is None else float(value)


def _is_grid(grid: _Grid) -> bool:
    rows, columns = (edge.places(TOTALS | FIGURES, are_among=False) for edge in (grid.down, grid.across))
    down, across = label_keys(grid.down.labels[i] for i in rows), label_keys(grid.across.labels[i] for i in columns)
    shared, cells = set(down) & set(across), [grid.cells[row][column] for row in rows for column in columns]
    if (
        len(set(down)) < len(down)
        or len(down) < (2 if grid.across.side else 1)
        or max(len(down), len(across)) < 2
        or 2 * len(shared) <= min(len(down), len(across))
    ):
        return False
    values = [_count(cell) for cell in cells if cell]
    if 2 * values.count(None) >= len(values):
        return False
    # `pred_a, pred_b` of no more than 1 are the scores of a few cases.
    return grid.down.is_prefixed or not grid.across.is_prefixed or max(filter(None, values), default=0) > 1


def _bare(table: Table) -> _Grid | None:
    """A square of numbers with no labels, as scikit-learn gives it."""
    cells = table.cells()
    if len(table.columns) == 1:
        cells = [list(map(str, row)) if isinstance(row := parse_nested(own), list) else [] for (own,) in cells]
    elif table.has_header and len(cells) == len(table.columns) - 1:
        cells = [table.headings, *cells]
    if any(len(row) != len(cells) or None in map(_count, row) for row in cells):
        return None
    edge = _Edge([str(place) for place in range(len(cells))])
    return _Grid(edge, edge, cells)


def _as_counts(table: Table, grid: _Grid, given: str | None) -> Table:
    rows, columns = (edge.places(TOTALS | FIGURES, are_among=False) for edge in (grid.down, grid.across))
    counts = _counts(table, grid, rows, columns)
    for margin in grid.down.places(TOTALS, are_among=True):
        _check_totals(table, _counts(table, grid, [margin], columns)[0], counts.sum(axis=0))
    for margin in grid.across.places(TOTALS, are_among=True):
        _check_totals(table, _counts(table, grid, rows, [margin])[:, 0], counts.sum(axis=1))
    side = given or grid.down.side or OPPOSITE.get(grid.across.side or "")
    if side is None:
        raise table.error(
            "it is a confusion grid, and its corner does not say what the rows are. Pass "
            f"{setting('--grid-rows', ACTUAL)} or {setting('--grid-rows', PREDICTED)}.",
            remedies=[{"grid_rows": ACTUAL}, {"grid_rows": PREDICTED}],
        )
    down, across = np.nonzero(counts)
    filled = {
        side: text_array(grid.down.labels[rows[place]] for place in down),
        OPPOSITE[side]: text_array(grid.across.labels[columns[place]] for place in across),
        "count": from_numpy(counts[down, across]),
    }
    form = f"{table.form}, a confusion grid with {side} classes as rows"
    return Recast(from_arrow(table.origin, form, pa.table(filled)), count="count")


def _counts(table: Table, grid: _Grid, rows: list[int], columns: list[int]) -> Floats:
    cells = [grid.cells[row][column] or "0" for row in rows for column in columns]
    counts = np.array([_count(cell) for cell in cells], float)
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
