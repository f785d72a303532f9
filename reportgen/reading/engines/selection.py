"""Applies --where in the engine, with the same meaning as for a file.

The usual rules choose among a column's distinct values, and the engine keeps the rows that hold a chosen one.
"""

import dataclasses
import re

import narwhals as nw
import pyarrow as pa

from reportgen.options import ReadingOptions
from reportgen.reading.columns.row_filter import filter_rows
from reportgen.reading.engines.frames import COUNT, EngineFrame, to_arrow
from reportgen.results.records import Selection

MAX_VALUES = 10_000


def select_rows(source: EngineFrame, options: ReadingOptions) -> tuple[EngineFrame, Selection]:
    """Return the frame of the rows that meet the conditions, and the record of how many do."""
    sample, kept, total = source.as_table(source.first_rows()), source, 0
    for name in dict.fromkeys(column for column, _, _ in options.where):
        column = sample.require(name, "--where")
        conditions = tuple(condition for condition in options.where if condition[0] == name)
        has_time = any(re.search(r"\d:\d\d", value) for _, _, value in conditions)
        key = source.column(column) if has_time else source.without_time(column, sample)
        groups = source.group({"value": key}, ["value"], MAX_VALUES)
        if groups is None:
            raise source.refusal(f"'{column}' has too many different values for --where. Filter the frame itself.")
        groups, total = groups.sort_by(COUNT), sum(groups[COUNT].to_pylist())
        distinct = source.as_table(pa.table({column: groups["value"]}))
        (chosen,) = filter_rows([distinct], dataclasses.replace(options, where=conditions))
        values = groups["value"].take(chosen.kept_rows).to_pylist()
        is_chosen = key.is_in([value for value in values if value is not None]).fill_null(False)
        kept = kept.filter(is_chosen | key.is_null() if None in values else is_chosen)
    rows = to_arrow(kept.frame.select(nw.len()))[0][0].as_py()
    if not rows:
        raise sample.error("no row meets every --where.")
    return kept, Selection([*options.where], rows, total)
