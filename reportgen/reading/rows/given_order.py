"""Checks that a series or an array from the options gives each case one value, whichever file's order it follows."""

import numpy as np
import pyarrow as pa

from reportgen.reading.formats.given_columns import GivenColumn
from reportgen.reading.parts.row_ids import ABSENT
from reportgen.reading.rows.joining import Join
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import read_column


def refuse_unclear_order(joined: Join, given: GivenColumn) -> None:
    """Refuse values that fit several files or runs, and would give a case another value in each."""
    tables = {part.table: _values_in(part.table, given) for part in joined.parts}
    holders = [
        (part, values, joined.aligned(index, part.select_rows(np.arange(len(values)))))
        for index, part in enumerate(joined.parts)
        if (values := tables[part.table]) is not None
    ]
    for part, values, rows in holders[1:]:
        first, first_values, first_rows = holders[0]
        in_both = (rows != ABSENT) & (first_rows != ABSENT)
        if not values.take(rows[in_both]).equals(first_values.take(first_rows[in_both])):
            raise given.error(
                f"could follow the rows of {first.title} or those of {part.title}, which hold the cases in different "
                "orders. Make it a column of one of them, or pass a pandas series whose index holds the ids and is "
                "named after their column."
            )


def _values_in(table: Table, given: GivenColumn) -> pa.ChunkedArray | None:
    """Return the values for a table's rows, or None. An array may also be meant for the rows that --where keeps."""
    if given.name in table.known.given:
        return read_column(table, given.name).values
    fits_kept_rows = (
        given.values is not None and table.kept_rows is not None and len(table.kept_rows) == len(given.values)
    )
    return given.values if fits_kept_rows else None
