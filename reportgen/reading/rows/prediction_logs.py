"""Joins the rows of prediction logs, where ids may start again each day and models may have no case in common."""

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.id_column import IdRank, id_rank
from reportgen.reading.columns.row_filter import matching_rows
from reportgen.reading.parts.part import Part, one_per_table
from reportgen.reading.parts.row_ids import ABSENT, RowIds
from reportgen.reading.rows.slice_columns import encode_days

GRACE_DAYS = 1  # a log and its labels are seldom exported at the same moment
MIN_MISSED_CASES = 10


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


def cases_after_the_log(parts: list[Part], keys: RowIds, options: ReadingOptions) -> Mask:
    """Return the truth file's rows that are dated after every prediction, and so show that the models have stopped.

    There are none unless its dates are those of the cases. They may be the days on which the labels came.
    """
    assert options.dates is not None
    truth, (in_truth, *in_logs) = parts[0], keys.rows
    is_logged = np.logical_or.reduce([rows != ABSENT for rows in in_logs])[keys.codes[0]]
    none: Mask = np.zeros(truth.size, bool)
    if options.dates not in truth.roles.case_columns.by or is_logged.all() or not is_logged.any():
        return none
    try:
        dates_of_part = _dates_by_part(parts, options)
    except InputError:  # the date of a label need not be readable
        return none
    dates = dates_of_part.pop(0)
    for index, logged in dates_of_part.items():
        rows = in_truth[keys.codes[index]]
        if (dates[rows] != logged)[rows != ABSENT].any():
            return none
    last = max(logged.max() for logged in (dates[is_logged], *dates_of_part.values()))
    is_later: Mask = dates > last
    if any(column == options.dates for column, _, _ in options.where):
        is_later &= truth.select_rows(matching_rows(truth.table, options.dates, options))
    # A log of a sample of the cases may skip the last few days by chance.
    missed = is_later.sum() * is_logged[dates <= last].mean()
    return is_later if missed >= MIN_MISSED_CASES and dates[is_later].max() > last + GRACE_DAYS else none


def _dates_by_part(parts: list[Part], options: ReadingOptions) -> dict[int, Floats]:
    """Return each row's date as days from 1970, by the index of each part that has the column."""
    assert options.dates is not None
    dated = {index: part for index, part in enumerate(parts) if options.dates in part.roles.case_columns.by}
    columns = [part.columns[part.roles.case_columns.by[options.dates]] for part in dated.values()]
    coded = encode_days(columns, options.date_order)
    assert coded.numbers is not None
    pairs = zip(dated.items(), coded.codes, strict=True)
    return {index: coded.numbers[part.select_rows(codes)] for (index, part), codes in pairs}


def _have_a_case_in_common(rows_by_id: list[Codes]) -> bool:
    return bool((np.add.reduce([rows != ABSENT for rows in rows_by_id], dtype=np.int16) > 1).any())
