"""Traces joined rows back to the tables that they came from, so that a user can look them up in a data frame."""

import pyarrow as pa

from reportgen.reading.rows.joining import Join
from reportgen.testset import RowSource


def row_sources(joined: Join) -> list[RowSource]:
    """Return the way back to each table that has a pandas index, or to the first table if none has."""
    parts = list(zip(joined.parts, joined.rows, strict=True))
    return [
        RowSource(
            [model.name for model in part.outputs],
            (rows, part.rows, part.table.kept_rows),
            part.table.indexes,
            sum(other.table is part.table for other in joined.parts),
            bool(part.ids and pa.types.is_integer(part.ids.values.type)),
            part.table.columns,
        )
        for part, rows in [pair for pair in parts if pair[0].table.indexes] or parts[:1]
    ]
