"""Reads the columns with no role: those that --find-slices searches, and those that --errors carries.

They are read only after the rows are joined, so that asking for them never changes how the files are understood.
"""

import contextlib
import re

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.parallel import in_parallel
from reportgen.reading.columns.id_column import id_rank
from reportgen.reading.parts.part import Part, one_per_table
from reportgen.reading.rows.joining import Join
from reportgen.reading.rows.runs_and_folds import unmatched_repeats_error
from reportgen.reading.rows.shared_columns import merge_across_parts, values_by_part
from reportgen.reading.rows.slice_columns import IDS_OR_FREE_TEXT, SliceCoding, UnsliceableError, encode_slice_column
from reportgen.reading.tables import dates
from reportgen.reading.tables.table import ColumnUse, Table, as_strings
from reportgen.reading.tables.values import (
    Column,
    dictionary_encode_together,
    looks_like_lists,
    read_columns,
    text_array,
)
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import PLAIN_NUMBER
from reportgen.testset import Attribute, SearchColumns

MAX_COLUMNS = 200
MAX_MEAN_VALUE_LENGTH = 60  # on average; more is free text
NEARLY_UNIQUE = 0.9
MAX_DIFFERING_SHARE = 0.01  # of the rows, between the files of two models
PEOPLE, OF_MODELS, NOT_PLAIN = "people", "the models’ own", "not one plain value for each case"
_LETTER, _NUMBER = re.compile(r"[^\W\d]"), re.compile(rf"(?!0\d|\d{{16}}){PLAIN_NUMBER}")
_ADDRESS = re.compile(r"[^\s@]@[\w-]+\.\w|^\d{1,3}(?:\.\d{1,3}){3}$|^\+\d[\d ()-]{8,}$")


def _attribute_of(joined: Join, columns: list[Column], coded: SliceCoding) -> Attribute:
    """Return a coded column as an attribute of the joined rows."""
    codes = merge_across_parts(joined, values_by_part(columns, coded.codes), None)
    assert codes is not None
    return coded.attribute(codes)


def one_part_per_table(joined: Join, option: str) -> list[Part]:
    """Return one part of each table, refusing repeats whose rows cannot be matched by case."""
    for part in joined.parts:
        if part.is_unmatched:
            raise unmatched_repeats_error(part, option)
    return one_per_table(joined.parts)


def carried_columns(joined: Join, names: tuple[str, ...]) -> dict[str, Attribute]:
    """Return the columns of --errors-with as text, each as the first file that has it writes it."""
    tables, attributes = [part.table for part in one_part_per_table(joined, "--errors")], {}
    wanted = [{name: column for name in names if (column := table.find(name)) is not None} for table in tables]
    uses: list[dict[str, ColumnUse]] = [dict.fromkeys(by_name.values(), "text") for by_name in wanted]
    read = [read_usable_columns(joined, table, table_uses) for table, table_uses in zip(tables, uses, strict=True)]
    for name in names:
        held = [
            columns[by_name[name]]
            for columns, by_name in zip(read, wanted, strict=True)
            if by_name.get(name) in columns
        ]
        if not held:
            raise _not_carried_error(name, tables)
        codes, distinct = dictionary_encode_together(list(map(_as_written, held)))
        attributes[held[0].name or name] = _attribute_of(joined, held, SliceCoding(codes, [*distinct.to_pylist(), ""]))
    return attributes


def _not_carried_error(name: str, tables: list[Table]) -> InputError:
    for table in tables:
        if table.find(name) is not None:
            return table.error(f"column '{name}' does not hold one value for each case, so --errors cannot carry it.")
    return tables[0].no_column_error(name, "--errors-with")


def _as_written(column: Column) -> pa.ChunkedArray:
    try:
        return column.values.cast(pa.string())
    except pa.ArrowException:  # such as a list of messages
        return text_array(as_strings(column.values))


def read_usable_columns(joined: Join, table: Table, uses: dict[str, ColumnUse]) -> dict[str, Column]:
    """Return those of the columns that can be read and have a value for each row.

    An archive may also hold, say, the classes' names.
    """
    columns = {}
    try:
        columns = read_columns(table, uses) if uses else {}
    except InputError:
        for name, use in uses.items():
            with contextlib.suppress(InputError):
                columns |= read_columns(table, {name: use})
    parts = [part for part in joined.parts if part.table is table]
    return {
        name: column
        for name, column in columns.items()
        if all(part.is_covered_by(len(column.values)) for part in parts)
    }


def searchable_columns(joined: Join, options: ReadingOptions) -> SearchColumns:
    """Return the columns that --find-slices can search, and the reason for each one that it skips."""
    parts = one_part_per_table(joined, "--find-slices")
    wanted, skipped = _worth_reading(parts)
    read = [
        read_usable_columns(
            joined, table, {name: _fastest_use(table, name) for name, holders in wanted.items() if table in holders}
        )
        for table in (part.table for part in parts)
    ]

    def attribute(name: str) -> Attribute | str:
        columns = [by_name[name] for by_name in read if name in by_name]
        return _search_attribute(joined, columns, options.date_order) if columns else NOT_PLAIN

    outcomes = dict(zip(wanted, in_parallel(attribute, list(wanted), joined.size), strict=True))
    skipped |= {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    return SearchColumns(
        {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Attribute)}, skipped
    )


def _worth_reading(parts: list[Part]) -> tuple[dict[str, list[Table]], dict[str, str]]:
    """Return the tables to read each column from, and the reason for each column that is not worth reading."""
    wanted, skipped = dict[str, list[Table]](), dict[str, str]()
    settled = {column for part in parts for column in _with_a_role(part)}
    for part in parts:
        for column in part.table.columns:
            if column in settled or column in skipped or normalize_name(column) in conventions.INDEX:
                continue
            if column in wanted:
                wanted[column].append(part.table)
            elif len(wanted) == MAX_COLUMNS:
                skipped[column] = f"past the limit of {MAX_COLUMNS} columns"
            elif reason := _skip_reason_by_name(column, part) or _skip_reason_by_values(column, part.table):
                skipped[column] = reason
            else:
                wanted[column] = [part.table]
        if not part.outputs:  # a truth file is the authority
            settled |= wanted.keys()
    return wanted, skipped


def _with_a_role(part: Part) -> set[str]:
    """Return the columns that are not searched because they have a role.

    A time that is unique may have served as the id, and still describes the cases.
    """
    roles = part.roles
    taken = set(part.table.columns) - set(roles.free)
    if roles.id_column and roles.id_column not in roles.case_columns.columns:
        is_time = dates.look_like_dates(roles.id_column, part.table.sample(roles.id_column))
        taken -= {roles.id_column} if is_time or not (roles.has_certain_id or id_rank(roles.id_column)) else set()
    return taken


def _skip_reason_by_name(column: str, part: Part) -> str | None:
    """Return the reason why a column's name rules it out of the slice search, or None."""
    name = part.roles.name_of(column)
    if column in part.table.repeated:
        return "a name that repeats"
    if column_names.suggests_personal_data(column):
        return PEOPLE
    if id_rank(column) or normalize_name(column) in conventions.NEVER_ID:
        return IDS_OR_FREE_TEXT
    is_of_model = (name and not name.needs_a_class) or normalize_name(column) in conventions.MODEL
    return (
        OF_MODELS
        if is_of_model
        or column_names.OUTPUT.fullmatch(normalize_name(column))
        or column_names.suggests_derived_result(column)
        else None
    )


def _skip_reason_by_values(column: str, table: Table) -> str | None:
    """Return the reason why a column's first values rule it out of the slice search, or None.

    This spares reading what is of no use.
    """
    try:
        filled = list(filter(None, table.sample(column)))
    except InputError:
        return NOT_PLAIN
    if not filled or dates.look_like_dates(column, filled):
        return None
    if looks_like_lists(filled):
        return NOT_PLAIN
    if any(map(_ADDRESS.search, filled)):
        return PEOPLE
    has_words = sum(1 for text in filled if _LETTER.search(text) and not _NUMBER.fullmatch(text))
    is_unique = len(set(filled)) > max(NEARLY_UNIQUE * len(filled), 20) and 2 * has_words > len(filled)
    return IDS_OR_FREE_TEXT if is_unique or sum(map(len, filled)) > MAX_MEAN_VALUE_LENGTH * len(filled) else None


def _fastest_use(table: Table, column: str) -> ColumnUse:
    """Return the type, of those that fit a column's first values, in which it is read the fastest."""
    filled = list(filter(None, table.sample(column)))
    if 2 * len(set(filled)) <= len(filled):
        return "labels"
    are_numbers = all(map(_NUMBER.fullmatch, filled))
    return "numbers" if are_numbers else "text"


def _search_attribute(joined: Join, columns: list[Column], date_order: str | None) -> Attribute | str:
    """Return the column as a candidate for the slice search, or the reason why it is not one."""
    try:
        coded = encode_slice_column(columns, date_order)
    except InputError as error:
        return error.reason if isinstance(error, UnsliceableError) else NOT_PLAIN
    if any(map(_ADDRESS.search, coded.values)):
        return PEOPLE
    attribute, of_part = _attribute_of(joined, columns, coded), values_by_part(columns, coded.codes)
    held = [(index, codes) for index, codes in enumerate(map(of_part, joined.parts)) if codes is not None]
    if any(_differs(attribute, joined.aligned(index, codes)) for index, codes in held[1:]):
        return OF_MODELS
    is_id = coded.numbers is not None and not coded.is_date and _are_ids(coded.numbers, attribute.codes)
    return IDS_OR_FREE_TEXT if is_id else attribute


def _differs(attribute: Attribute, codes: Codes) -> bool:
    """Return whether one part's values differ from the merged ones on more than a few rows.

    A column that is not the same for every model and run says something of them, and not of the cases.
    """
    is_same = attribute.codes == codes
    if (numbers := attribute.numbers) is not None and not is_same.all():
        is_same = np.isclose(numbers[attribute.codes], numbers[codes], rtol=1e-4, equal_nan=True)
    return bool((~is_same & (codes >= 0)).mean() > MAX_DIFFERING_SHARE)


def _are_ids(numbers: Floats, codes: Codes) -> bool:
    """Return whether the numbers are ids: whole, distinct, and either dense or all long and of one length."""
    if (numbers[codes[:100]] % 1 != 0).any():
        return False
    values = np.sort(numbers[codes])
    if not (values[1:] > values[:-1]).all():
        return False
    is_long = values[0] >= 1e5 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    return bool(is_long or values[-1] - values[0] < 10 * len(values))
