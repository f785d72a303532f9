"""Joins the rows of prediction logs, where ids may start again each day and models may have no case in common."""

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.id_column import IdRank, id_rank
from reportgen.reading.parts.part import Part, one_per_table
from reportgen.reading.parts.row_ids import ABSENT, RowIds
from reportgen.reading.rows.slice_columns import encode_days


def with_dated_ids(parts: list[Part], keys: RowIds, options: ReadingOptions) -> list[Part]:
    """Return parts whose cases are told apart by id and day, if the log has an id on several days; else the same."""
    if not all(part.roles.has_certain_id for part in parts) or not any(keys.have_repeats):
        return parts
    logged = [part for part in parts if part.outputs]
    if not all(options.dates in part.roles.case_columns.by for part in logged):
        return parts
    dated = RowIds.of(_with_days(logged, options))
    pairs = zip(RowIds.of(logged).rows, dated.rows, strict=True)
    if all(np.count_nonzero(by_id != ABSENT) == np.count_nonzero(by_day != ABSENT) for by_id, by_day in pairs):
        return parts
    if any(dated.have_repeats) and id_rank(logged[0].roles.id_column or "") == IdRank.NAMED_IN_PART and not options.id:
        return parts  # such as `user_id`, which names no case
    truth = parts[0]
    if not truth.outputs and not (keys.have_repeats[0] and options.dates in truth.roles.case_columns.by):
        raise InputError(
            f"{logged[0].title}: some ids in column '{logged[0].roles.id_column}' come on several days, and "
            f"{truth.title} does not say which day's case a label is for. Give it a row for each case, with the "
            f"log's date in a column '{options.dates}', or give each case an id of its own."
        )
    return _with_days(parts, options)


def _with_days(parts: list[Part], options: ReadingOptions) -> list[Part]:
    """Give each row a code for its day. A part without the column gets none."""
    assert options.dates is not None
    holders = [part for part in one_per_table(parts) if options.dates in part.roles.case_columns.by]
    columns = [part.columns[part.roles.case_columns.by[options.dates]] for part in holders]
    codes = encode_days(columns, options.date_order).codes if columns else []
    of_table = {id(part.table): days for part, days in zip(holders, codes, strict=True)}
    return [replace(part, days=of_table.get(id(part.table))) for part in parts]


def refuse_unrelated_models(parts: list[Part], keys: RowIds | None, options: ReadingOptions) -> None:
    """Refuse models that are pieces of one log: each would seem to have stopped answering where the next began.

    `keys` are given where rows are matched on them. Rows that are matched by position must be of the same days.
    """
    logged = [index for index, part in enumerate(parts) if part.outputs]
    if len(logged) < 2:
        return
    if keys is None:
        dated = _with_days([parts[index] for index in logged], options)
        days = [part.select_rows(part.days) for part in dated if part.days is not None]
        if all(np.array_equal(days[0], others) for others in days[1:]):
            return
        problem = "do not list the same days in the same order, and have no id to match their rows on"
    elif keys.are_in_one_order or _have_a_case_in_common([keys.rows[index] for index in logged]):
        return
    else:
        problem = "have no case in common"
    first, second = (parts[index] for index in logged[:2])
    remedy = "If they are one model's files, give them one name and a quoted pattern, as in 'model=logs/*.csv'."
    if first.roles.model:
        remedy = "If they took turns or follow one another, leave out --model-column to follow them as one model."
    names = f"{first.title} and {second.title}" if len(logged) == 2 else f"{first.title} and the other models"
    raise InputError(f"{names} {problem}. {remedy}")


def _have_a_case_in_common(rows_by_id: list[Codes]) -> bool:
    return bool((np.add.reduce([rows != ABSENT for rows in rows_by_id], dtype=np.int16) > 1).any())
