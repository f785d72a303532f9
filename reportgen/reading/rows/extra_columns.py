"""Columns with no role: those that --find-slices searches, and those that --errors carries.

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
from reportgen.reading.rows.runs_and_folds import unmatched_repeats
from reportgen.reading.rows.shared_columns import in_parts, merged
from reportgen.reading.rows.slice_columns import IDS, Coding, Unsliceable, coding
from reportgen.reading.tables import dates
from reportgen.reading.tables.table import Table, Use, as_sample
from reportgen.reading.tables.values import Column, encode_together, looks_like_lists, read_columns, text_array
from reportgen.reading.vocabulary import column_names as words
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import squash
from reportgen.reading.vocabulary.spelling import PLAIN
from reportgen.testset import Attribute, Searchable

MAX_COLUMNS = 200
LONGEST_VALUE = 60  # on average; more is free text
NEARLY_UNIQUE = 0.9
MAX_DIFFERING = 0.01  # of the rows, between the files of two models
PEOPLE, OF_MODELS, NOT_PLAIN = "people", "the models’ own", "not one plain value for each case"
_LETTER, _NUMBER = re.compile(r"[^\W\d]"), re.compile(rf"(?!0\d|\d{{16}}){PLAIN}")
_ADDRESS = re.compile(r"[^\s@]@[\w-]+\.\w|^\d{1,3}(?:\.\d{1,3}){3}$|^\+\d[\d ()-]{8,}$")


def _attribute_of(joined: Join, columns: list[Column], coded: Coding) -> Attribute:
    codes = merged(joined, in_parts(columns, coded.codes), None)
    assert codes is not None
    return coded.attribute(codes)


def _tables(joined: Join, option: str) -> list[Part]:
    """One part of each table."""
    for part in joined.parts:
        if part.is_unmatched:
            raise unmatched_repeats(part, option)
    return one_per_table(joined.parts)


def carried(joined: Join, names: tuple[str, ...]) -> dict[str, Attribute]:
    """Each as the first file that has it writes it."""
    tables, found = [part.table for part in _tables(joined, "--errors")], {}
    wanted = [{name: own for name in names if (own := table.find(name)) is not None} for table in tables]
    uses: list[dict[str, Use]] = [dict.fromkeys(own.values(), "text") for own in wanted]
    read = [_read(joined, table, own) for table, own in zip(tables, uses, strict=True)]
    for name in names:
        held = [columns[own[name]] for columns, own in zip(read, wanted, strict=True) if own.get(name) in columns]
        if not held:
            raise _not_carried(name, tables)
        codes, distinct = encode_together(list(map(_as_written, held)))
        found[held[0].name or name] = _attribute_of(joined, held, Coding(codes, [*distinct.to_pylist(), ""]))
    return found


def _not_carried(name: str, tables: list[Table]) -> InputError:
    for table in tables:
        if table.find(name) is not None:
            return table.error(f"column '{name}' does not hold one value for each case, so --errors cannot carry it.")
    return tables[0].no_column(name, "--errors-with")


def _as_written(column: Column) -> pa.ChunkedArray:
    try:
        return column.values.cast(pa.string())
    except pa.ArrowException:  # such as a list of messages
        return text_array(as_sample(column.values))


def _read(joined: Join, table: Table, uses: dict[str, Use]) -> dict[str, Column]:
    """Those that can be read and have a value for each row. An archive may also hold, say, the classes' names."""
    columns = {}
    try:
        columns = read_columns(table, uses) if uses else {}
    except InputError:
        for name, use in uses.items():
            with contextlib.suppress(InputError):
                columns |= read_columns(table, {name: use})
    parts = [part for part in joined.parts if part.table is table]
    return {name: own for name, own in columns.items() if all(part.is_covered_by(len(own.values)) for part in parts)}


def searchable(joined: Join, options: ReadingOptions) -> Searchable:
    parts = _tables(joined, "--find-slices")
    wanted, skipped = _worth_reading(parts)
    read = [
        _read(joined, table, {name: _use(table, name) for name, holders in wanted.items() if table in holders})
        for table in (part.table for part in parts)
    ]

    def attribute(name: str) -> Attribute | str:
        columns = [own[name] for own in read if name in own]
        return _attribute(joined, columns, options.date_order) if columns else NOT_PLAIN

    found = dict(zip(wanted, in_parallel(attribute, list(wanted), joined.size), strict=True))
    skipped |= {name: own for name, own in found.items() if isinstance(own, str)}
    return Searchable({name: own for name, own in found.items() if isinstance(own, Attribute)}, skipped)


def _worth_reading(parts: list[Part]) -> tuple[dict[str, list[Table]], dict[str, str]]:
    """The tables to read each column from, and the reason for each column that is not worth it."""
    wanted, skipped = dict[str, list[Table]](), dict[str, str]()
    settled = {column for part in parts for column in _with_a_role(part)}
    for part in parts:
        for column in part.table.columns:
            if column in settled or column in skipped or squash(column) in conventions.INDEX:
                continue
            if column in wanted:
                wanted[column].append(part.table)
            elif len(wanted) == MAX_COLUMNS:
                skipped[column] = f"past the limit of {MAX_COLUMNS} columns"
            elif reason := _by_name(column, part) or _by_first_values(column, part.table):
                skipped[column] = reason
            else:
                wanted[column] = [part.table]
        if not part.answers:  # a truth file is the authority
            settled |= wanted.keys()
    return wanted, skipped


def _with_a_role(part: Part) -> set[str]:
    """A time that is unique may have served as the id, and still describes the cases."""
    roles = part.roles
    taken = set(part.table.columns) - set(roles.free)
    if roles.id_column and roles.id_column not in roles.extras.columns:
        is_time = dates.look_like_dates(roles.id_column, part.table.sample(roles.id_column))
        taken -= {roles.id_column} if is_time or not (roles.has_certain_id or id_rank(roles.id_column)) else set()
    return taken


def _by_name(column: str, part: Part) -> str | None:
    name = part.roles.name_of(column)
    if column in part.table.repeated:
        return "a name that repeats"
    if words.is_of_people(column):
        return PEOPLE
    if id_rank(column) or squash(column) in conventions.NEVER_ID:
        return IDS
    is_of_model = (name and not name.needs_a_class) or squash(column) in conventions.MODEL
    return OF_MODELS if is_of_model or words.OUTPUT.fullmatch(squash(column)) or words.is_of_results(column) else None


def _by_first_values(column: str, table: Table) -> str | None:
    """This spares reading what is of no use."""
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
    return IDS if is_unique or sum(map(len, filled)) > LONGEST_VALUE * len(filled) else None


def _use(table: Table, column: str) -> Use:
    """Return the type, of those that fit a column's first values, in which it is read the fastest."""
    filled = list(filter(None, table.sample(column)))
    if 2 * len(set(filled)) <= len(filled):
        return "labels"
    are_numbers = all(map(_NUMBER.fullmatch, filled))
    return "numbers" if are_numbers else "text"


def _attribute(joined: Join, columns: list[Column], date_order: str | None) -> Attribute | str:
    """Return the column as a candidate for the slice search, or the reason why it is not one."""
    try:
        coded = coding(columns, date_order)
    except InputError as error:
        return error.reason if isinstance(error, Unsliceable) else NOT_PLAIN
    if any(map(_ADDRESS.search, coded.values)):
        return PEOPLE
    attribute, of_part = _attribute_of(joined, columns, coded), in_parts(columns, coded.codes)
    held = [(index, codes) for index, codes in enumerate(map(of_part, joined.parts)) if codes is not None]
    if any(_differs(attribute, joined.aligned(index, codes)) for index, codes in held[1:]):
        return OF_MODELS
    is_id = coded.numbers is not None and not coded.is_date and _are_ids(coded.numbers, attribute.codes)
    return IDS if is_id else attribute


def _differs(attribute: Attribute, codes: Codes) -> bool:
    """A column that is not the same for every model and run says something of them, and not of the cases."""
    is_same = attribute.codes == codes
    if (numbers := attribute.numbers) is not None and not is_same.all():
        is_same = np.isclose(numbers[attribute.codes], numbers[codes], rtol=1e-4, equal_nan=True)
    return bool((~is_same & (codes >= 0)).mean() > MAX_DIFFERING)


def _are_ids(numbers: Floats, codes: Codes) -> bool:
    """Whole numbers that never repeat, and either count the rows or are all long and of one length."""
    if (numbers[codes[:100]] % 1 != 0).any():
        return False
    values = np.sort(numbers[codes])
    if not (values[1:] > values[:-1]).all():
        return False
    is_long = values[0] >= 1e5 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    return bool(is_long or values[-1] - values[0] < 10 * len(values))
