"""R's caret and tidymodels: `rowIndex` or `.row` identifies the case, and tidymodels' `id` is the fold."""

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import Recast

DIVISIONS = {"rowIndex": ("Resample",), ".row": ("id", "id2")}
FIRST_LEVEL = "R's caret and yardstick take the first level as positive, so their figures may be for the other class."


def adapt(table: Table, _: ReadingOptions) -> Table | None:
    case = next((name for name in DIVISIONS if name in table.columns), None)
    if not (case or {"obs", "pred"} <= set(table.columns) or any(name.startswith(".pred_") for name in table.columns)):
        return None
    divisions = tuple(name for name in DIVISIONS.get(case or "", ()) if name in table.columns)
    return Recast(table, id=case, divisions=divisions, about_positive=FIRST_LEVEL)
