"""Resampled predictions from R: caret's `rowIndex` and tidymodels' `.row` identify the case, and `id` is the fold."""

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import Recast

DIVISIONS = {"rowIndex": ("Resample",), ".row": ("id", "id2")}


def adapt(table: Table, _: ReadingOptions) -> Table | None:
    for case, divisions in DIVISIONS.items():
        if case in table.columns:
            return Recast(table, id=case, divisions=tuple(name for name in divisions if name in table.columns))
    return None
