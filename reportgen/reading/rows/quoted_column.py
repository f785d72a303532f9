"""Reads the column of --examples. Its texts may be long and all different, so only those asked for leave Arrow."""

from functools import partial

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes
from reportgen.reading.parts.row_ids import ABSENT
from reportgen.reading.rows.extra_columns import one_part_per_table, read_usable_columns
from reportgen.reading.rows.joining import Join
from reportgen.reading.tables.table import as_strings
from reportgen.reading.tables.values import from_numpy
from reportgen.testset import QuotedColumn, RowSteps, follow_rows

OPTION = "--examples"


def quoted_column(joined: Join, name: str) -> QuotedColumn:
    """Return the column from the first file that has it, and from later ones only for rows that it lacks."""
    tables = [part.table for part in one_part_per_table(joined, OPTION)]
    holders, heading = list[tuple[pa.ChunkedArray, RowSteps]](), name
    is_lacking = np.ones(joined.size, np.bool_)
    for table in tables:
        if (column := table.find(name)) is None or not is_lacking.any():
            continue
        read = read_usable_columns(joined, table, {column: "text"})
        if column not in read or _holds_bytes(read[column].values):
            raise table.error(f"column '{name}' does not hold a text for each case, so {OPTION} cannot quote it.")
        heading = heading if holders else column or name
        for part, rows in zip(joined.parts, joined.rows, strict=True):
            if part.table is table:
                holders.append((read[column].values, (rows, part.rows)))
                is_lacking &= False if rows is None else rows == ABSENT
    if not holders:
        raise tables[0].no_column_error(name, OPTION)
    return QuotedColumn(heading, partial(_texts, holders))


def _holds_bytes(values: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_binary(values.type) or pa.types.is_large_binary(values.type))


def _texts(holders: list[tuple[pa.ChunkedArray, RowSteps]], rows: Codes) -> list[str]:
    """Return the text of each joined row, from the first part that has the row, or else an empty one."""
    texts, is_lacking = np.full(len(rows), "", object), np.ones(len(rows), np.bool_)
    for values, steps in holders:
        places = np.where(is_lacking, follow_rows(steps, rows), ABSENT)
        is_lacking &= places == ABSENT
        wanted = np.argsort(places)
        in_order, start = places[wanted], 0
        for chunk in values.chunks:  # taking from the whole column would first copy it into one piece
            low, high = np.searchsorted(in_order, [start, start + len(chunk)])
            if low < high:
                texts[wanted[low:high]] = as_strings(chunk.take(from_numpy(in_order[low:high] - start)))
            start += len(chunk)
    return list(texts)
