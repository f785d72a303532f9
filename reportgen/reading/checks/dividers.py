"""The search, among columns with no role, for one that divides a part into several looks at the same cases."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, renumber
from reportgen.reading.checks.repeats import MAX_PARTS
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import Column, distinct_texts, encode, read_column, read_columns
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.spelling import natural_order

MAX_COLUMNS = 30  # to try; a file may hold thousands of features
MAX_ROWS_SEARCHED = 200_000  # past this, loading the text would double the time of a run


class Divider(Struct, frozen=True, eq=False):
    """A column's values in natural order, so that every file numbers them alike, and each row's index into them."""

    name: str
    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, part: Part, column: Column) -> "Divider":
        codes, texts = distinct_texts(column)
        codes = part.own(codes)
        values = sorted({texts[code] for code in np.flatnonzero(np.bincount(codes)).tolist()}, key=natural_order)
        places = {value: place for place, value in enumerate(values)}
        recoding = np.array([places.get(text, 0) for text in texts], np.min_scalar_type(-len(values)))
        return cls(column.name, values, recoding[codes])


def crossed(codes: Codes, *others: Codes) -> Codes:
    """Return a code for each combination of these codes, none of which is negative."""
    for other in others:
        width = int(other.max()) + 1
        codes = renumber(codes.astype(np.int64) * width + other, (int(codes.max()) + 1) * width)[0]
    return codes


def combined(columns: list[Divider], codes: Codes) -> Codes:
    return crossed(codes, *(column.codes for column in columns))


def separating(part: Part, cases: Codes, all_but: int = 0) -> list[Divider]:
    """Return the column under which no case is there twice; failing that, the columns that achieve it together."""
    dividers = list(dividers_among(part, free_columns(part)))

    def separate(columns: list[Divider]) -> bool:
        return bool(columns) and int(combined(columns, cases).max()) + 1 >= part.size - all_but

    if single := next(([column] for column in dividers if separate([column])), None):
        return single
    if not separate(dividers):
        return []
    for column in dividers[::-1]:
        others = [other for other in dividers if other is not column]
        dividers = others if separate(others) else dividers
    # Enough features tell any rows apart, but most cases then lack most of their combinations.
    return dividers if combined(dividers, cases * 0).max() < 2 * np.bincount(cases).max() else []


def are_in_order(codes: Codes) -> bool:
    """Return whether the values come in blocks, or nearly always take turns."""
    values = int(codes.max()) + 1
    if np.count_nonzero(np.diff(codes)) < values:
        return True
    return len(codes) > 4 * values and np.mean(codes[values:] == codes[:-values]) > 0.85


def are_like_stacks(codes: Codes) -> bool:
    """Return whether the values come in order and about equally often, as models or runs on one test set would."""
    sizes = np.bincount(codes)
    return are_in_order(codes) and sizes.min() >= 0.8 * sizes.max()


def codes_of(part: Part, name: str) -> Codes:
    """Return a code for each row's value; all 0 if the column is nested, or an array of another length."""
    values = read_column(part.table, name).values
    is_plain = part.is_covered_by(len(values)) and not values.type.num_fields
    return part.own(encode(values)[0]) if is_plain else np.zeros(part.size, np.intp)


def free_columns(part: Part) -> list[str]:
    """Return the columns to try. Those named like a model come first, and numbers last."""
    table = part.table
    free = [name for name in [*part.roles.free, *part.roles.extras.by.values()] if name not in table.repeated]
    free.sort(key=lambda name: (squash(name) not in conventions.MODEL_OR_SETTING, not table.may_hold_words(name)))
    tried = free[:MAX_COLUMNS] + list(filter(table.may_hold_words, free[MAX_COLUMNS : 10 * MAX_COLUMNS]))
    rows = len(table.sample(part.roles.actual or part.roles.candidates[0].column)) if tried else 0
    # An array of names may be shorter.
    return [name for name in tried if 2 * len(table.sample(name)) > rows and any(table.sample(name))]


def dividers_among(part: Part, names: list[str]) -> Iterator[Divider]:
    few = [name for name in names if len(set(part.table.sample(name))) <= MAX_PARTS][:MAX_COLUMNS]
    for column in read_columns(part.table, dict.fromkeys(few, "labels")).values() if few else ():
        if part.is_covered_by(len(column.values)) and not column.values.type.num_fields:
            divider = Divider.of(part, column)
            if 1 < len(divider.values) <= min(MAX_PARTS, part.size / 2):
                yield divider
