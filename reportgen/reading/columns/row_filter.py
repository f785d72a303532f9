"""The stage that keeps the rows which meet the conditions of --where.

A file that lacks the column follows one that has it.
"""

import contextlib
import operator
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from reportgen.arrays import Mask
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.role_inference import guess_roles
from reportgen.reading.columns.roles import Roles
from reportgen.reading.tables import dates
from reportgen.reading.tables.table import ColumnUse, Table, as_strings
from reportgen.reading.tables.values import (
    Column,
    as_floats,
    as_key,
    as_text,
    dictionary_encode,
    distinct_texts,
    from_numpy,
    read_column,
    to_mask,
)
from reportgen.reading.tables.views import RowSubset
from reportgen.reading.vocabulary.conventions import MISSING_NUMBERS
from reportgen.reading.vocabulary.spelling import (
    COMMA_THOUSANDS,
    CURRENCY,
    as_formatted_number,
    has_decimal_comma,
    loose_key,
    natural_order,
    strict_key,
    tidy_label,
)
from reportgen.results.records import Selection

OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def filter_rows(tables: list[Table], options: ReadingOptions) -> list[Table]:
    """Return the tables with the rows that meet the conditions. A truth file comes first."""
    kept: list[list[Mask]] = [[] for _ in tables]
    roles = cache(lambda: guess_roles(tables, options))
    for name in dict.fromkeys(column for column, _, _ in options.where):
        places = [index for index, table in enumerate(tables) if table.find(name) is not None]
        if name == options.dates and options.truth is not None:  # a label's date may be the day on which it came
            places = [index for index in places if index] or places
        holders = {index: matching_rows(tables[index], name, options) for index in places}
        first = next(iter(holders), None)
        if first is None:
            raise tables[-1].no_column_error(name, "--where")
        for index, masks in enumerate(kept):
            mask = (
                holders[index]
                if index in holders
                else _rows_kept_by_leader(roles()[index], roles()[first], holders[first])
            )
            masks += [] if mask is None else [mask]
    return [_selected(table, masks) for table, masks in zip(tables, kept, strict=True)]


def selection_record(tables: Iterable[Table], options: ReadingOptions) -> Selection | None:
    """Return the conditions, with the rows that they kept of the longest table."""
    sizes = [(table.total_rows, len(table.kept_rows)) for table in tables if table.kept_rows is not None]
    if not sizes:
        return None
    total, kept = max(sizes)
    return Selection([*options.where], kept, total)


def matching_rows(table: Table, name: str, options: ReadingOptions) -> Mask:
    """Return the rows that meet a column's conditions, of which those with `=` are alternatives."""
    conditions = [(sign, value) for column, sign, value in options.where if column == name]
    use: ColumnUse = "labels" if all(sign in ("=", "!=") for sign, _ in conditions) else "text"
    column = read_column(table, table.require(name, "--where"), use)
    alternatives, required = [], []
    for sign, value in conditions:
        if sign == "=":
            alternatives.append(_equal_rows(column, value, options.date_order))
            if not alternatives[-1].any():
                held = quoted(distinct_texts(column)[1][:-1])
                raise column.error(f"never holds '{value}', which --where asks for. It holds {held}.")
        elif sign == "!=":
            required.append(~_equal_rows(column, value, options.date_order))
            if required[-1].all() and re.search(r"(?i)[,|&]| (?:and|or) ", value):
                raise column.error(f"never holds '{value}'. Give each condition a --where of its own.")
        else:
            required.append(_rows_within_bound(column, sign, value, options.date_order))
    rows: Mask = np.logical_and.reduce(required + ([np.logical_or.reduce(alternatives)] if alternatives else []))
    return rows


def _equal_rows(column: Column, value: str, date_order: str | None) -> Mask:
    """Return the rows that hold a value: on that day, or in that spelling, or failing that in a near one."""
    with contextlib.suppress(InputError):  # dates that cannot be read are still text
        if (rows := _by_date(column, "=", value, date_order)) is not None:
            return rows
    codes, texts = distinct_texts(column)
    matches = ([key(text) == key(tidy_label(value)) for text in texts] for key in (strict_key, _near_key))
    return np.array(next(filter(any, matches), [False] * len(texts)))[codes]


def _near_key(text: str) -> str:
    """Return a key under which near spellings of a value are equal, a decimal comma and point included."""
    return loose_key(text.replace(",", ".") if has_decimal_comma(text) else text)


def _rows_within_bound(column: Column, sign: str, value: str, date_order: str | None) -> Mask:
    """Return the rows on one side of a bound. An empty cell is on neither."""
    compare, kind = OPERATORS[sign], column.values.type
    if pa.types.is_dictionary(kind) and kind.ordered:
        codes, levels = dictionary_encode(column.values)
        if value in as_strings(levels):
            return np.append(compare(np.arange(len(levels)), as_strings(levels).index(value)), False)[codes]
    if (rows := _by_date(column, sign, value, date_order)) is not None:
        return rows
    if pa.types.is_duration(kind):
        raise column.error("holds durations, which --where cannot compare. Save them as seconds.")
    value = re.sub(CURRENCY, "", value)
    if (bound := as_formatted_number(value)) is not None and not re.fullmatch(COMMA_THOUSANDS, value):
        return _by_number(column, sign, bound)
    codes, texts = distinct_texts(column)
    filled = [text for text in texts if text.lower() not in MISSING_NUMBERS]
    if dates.day_texts(column, column.name) is not None:
        raise column.error(f"holds dates, and --where compares it with '{value}'. Write a date such as 2026-01-31.")
    if 2 * sum(as_formatted_number(re.sub(CURRENCY, "", text)) is not None for text in filled) > len(filled):
        raise column.error(f"holds numbers, and --where compares it with '{value}'. Write a number such as 1234.5.")
    # Without its last part, which tells spellings apart, the key ignores letter case.
    is_met = {text: compare(natural_order(text)[:-1], natural_order(tidy_label(value))[:-1]) for text in filled}
    return np.array([is_met.get(text, False) for text in texts])[codes]


def _by_number(column: Column, sign: str, bound: Decimal) -> Mask:
    """Return the rows whose number, without any currency sign, compares with the bound as `sign` says."""
    if any(re.search(CURRENCY, text) for text in column.table.sample(column.name)):
        column = replace(column, values=pc.replace_substring_regex(as_text(column), CURRENCY, ""))
    values = as_floats(column)
    rows: Mask = OPERATORS[sign](values, np.float32(bound) if column.values.type == pa.float32() else float(bound))
    if abs(bound) >= 2**53:  # floats merge whole numbers of this size, such as ids
        tied = np.flatnonzero(values == float(bound))
        rows[tied] = [
            OPERATORS[sign](as_formatted_number(text) or 0, bound) for text in as_strings(column.values.take(tied))
        ]
    return rows


def _by_date(column: Column, sign: str, value: str, date_order: str | None) -> Mask | None:
    """Return the rows whose date meets the condition, or None unless both sides are dates.

    A day, a month or a year stands for the whole of it.
    """
    texts = dates.day_texts(column, column.name)
    if texts is None:
        return None
    if re.search(r"\d:\d\d", value):
        return _by_time(column, sign, value)
    period = re.fullmatch(r"\d{4}(-0[1-9]|-1[0-2])?", value)
    if not (period or dates.look_like_dates("date", [value])):
        return None
    codes, distinct = dictionary_encode(texts)
    days, *others = dates.date_interpretations("date", [*as_strings(distinct), "", "" if period else value], date_order)
    column.refuse_any(np.isinf(days)[codes], ", which --where cannot read as a date. Correct it, or leave it empty.")
    if others or np.isinf(days[-1]):
        raise column.error(
            f"is compared with '{value}', and the order of day and month is not clear. Give it with --date-order.",
            remedies=[{"date_order": order} for order in dates.DATE_ORDERS[:2] if others],
        )
    bound = np.datetime64(value) if period else np.datetime64(int(days[-1]), "D")
    rows: Mask = OPERATORS[sign](days.astype("datetime64[D]").astype(bound.dtype), bound)[codes]
    return rows


def _by_time(column: Column, sign: str, value: str) -> Mask:
    """Return the rows whose timestamp meets the condition."""
    try:
        moment = datetime.fromisoformat(value)
        times = dates.clock_times(column, in_utc=moment.tzinfo is not None)
    except ValueError:
        raise column.error(
            f"cannot be compared with '{value}'. Write the times on both sides as in 2026-01-31T23:30, and give "
            "--where a time zone only if the column has one."
        ) from None
    bound = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    rows: Mask = OPERATORS[sign](times.to_numpy(), np.datetime64(bound))
    return rows


def _rows_kept_by_leader(roles: Roles, leader: Roles, is_kept: Mask) -> Mask | None:
    """Return the rows that another file keeps; None if they cannot be lined up, and so must be the wanted ones."""
    if roles.id and leader.id and roles.id.is_certain and leader.id.is_certain:
        ids = as_key(read_column(roles.table, roles.id.column))
        theirs = as_key(read_column(leader.table, leader.id.column))
        kept, dropped = (theirs.take(from_numpy(np.flatnonzero(rows))) for rows in (is_kept, ~is_kept))
        return to_mask(pc.is_in(ids, kept.combine_chunks())) | ~to_mask(pc.is_in(ids, dropped.combine_chunks()))
    column = roles.actual or next((item.column for item in roles.candidates), roles.table.columns[0])
    return is_kept if len(read_column(roles.table, column).values) == len(is_kept) else None


def _selected(table: Table, masks: list[Mask]) -> Table:
    """Return a view of the rows that every mask keeps, refusing if there are none."""
    if not masks:
        return table
    is_kept = np.logical_and.reduce(masks)
    if not is_kept.any():
        raise table.error("no row meets every --where.")
    return RowSubset(table, is_kept)
