"""What a column's first values say about it."""

import re
from collections.abc import Iterable

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import setting
from reportgen.reading.columns.roles import Contents
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import Column, looks_like_lists, number_lists, text_array
from reportgen.reading.words import conventions, names
from reportgen.reading.words.numbers import as_written, is_fraction
from reportgen.reading.words.spelling import LISTED, flag_of, loose_key, tidy

STRAY = 0.02  # so few fractions among 0s and 1s are slips, and no scores
_FRACTION = re.compile(r"\.\d*[1-9]|\de-|%")


def contents(sample: list[str], may_be_labels: bool, labels: list[str]) -> Contents | None:
    """`labels` are the first actual labels. None is for text that can be no score."""
    if looks_like_lists(sample) and not looks_like_lists(labels):
        return "lists"
    if may_be_labels:
        is_like_truth = looks_like_lists(labels) or any(map(is_fraction, set(labels)))
        return "numbers" if are_scores(sample) and not is_like_truth else "labels"
    is_empty = not any(map(_is_filled, sample))
    return "numbers" if is_empty or any(map(_is_number, filter(_is_filled, sample))) else None


def multi_label_contents(sample: list[str], may_be_labels: bool) -> Contents | None:
    """Return "lists" for a score for each label. Lists of codes such as 401.9 are labels, and differ in length."""
    bodies = [
        match[1] for text in sample[:100] if (match := LISTED.fullmatch(text)) and not re.search("['\"]", match[1])
    ]
    if not may_be_labels:
        return "lists" if bodies else None
    rows = [body.replace(",", " ").split() for body in bodies]
    items = [item for row in rows for item in row]
    are_fractions = sum(bool(_FRACTION.search(item)) for item in items) > STRAY * len(items)
    return "lists" if are_fractions and len({*map(len, rows)}) == 1 else "labels"


def holds_lists(table: Table, column: str) -> bool:
    return table.may_hold_words(column) and bool(LISTED.match(next(filter(None, table.sample(column)), "")))


def are_flags(sample: list[str]) -> bool:
    """Return whether most values are 0 or 1. A stray one must not hide a label's column, but be refused later."""
    flags = {text for text in set(sample) if flag_of(text) is not None}
    filled = sum(bool(text) and text not in conventions.NO_FLAG_KNOWN for text in sample)
    return 2 * sum(text in flags for text in sample) > filled


def are_scores(sample: list[str]) -> bool:
    filled = set(filter(_is_filled, set(sample)))
    return looks_like_lists(sample) or (
        any(map(is_fraction, filled)) and sum(map(_is_number, filled)) > len(filled) / 2
    )


def _is_filled(text: str) -> bool:
    return text.lower() not in conventions.MISSING_NUMBERS


def _is_number(text: str) -> bool:
    return as_written(text) is not None


def first_numbers(table: Table, columns: list[str]) -> Floats:
    """Columns by rows, for the first rows that have all their numbers."""
    rows = zip(*(table.sample(column)[:30] for column in columns), strict=False)
    parsed = ([as_written(text) for text in row] for row in rows)
    return np.array([row for row in parsed if None not in row], float).reshape(-1, len(columns)).T


def add_up_to_one(numbers: Floats) -> bool:
    return numbers.shape[1] > 1 and bool(
        0 <= numbers.min() <= numbers.max() < 2 and (abs(numbers.sum(axis=0) - 1) < 0.02).all()
    )


def list_width(table: Table, column: str) -> int:
    if order := table.known.score_orders.get(column):
        return len(order)
    first = next(filter(None, table.sample(column)), "")
    return len(number_lists(Column(table, column, text_array([first]))))


def is_unique(table: Table, column: str, all_but: float = 0) -> bool:
    """`all_but` is the share of the rows that may repeat a value."""
    sample = table.sample(column)
    return not any(map(is_fraction, sample[:20])) and len(set(sample)) >= (1 - all_but) * len(sample)


def overlapping(table: Table, columns: list[str], labels: Iterable[str]) -> list[str]:
    """The columns whose first values are mostly among these labels, or all of them if none is."""
    keys = {loose_key(tidy(label)) for label in set(labels)}
    shares = {}
    for column in columns:
        own = {loose_key(tidy(text)) for text in set(table.sample(column))}
        shares[column] = len(own & keys) / max(len(own), 1)
    return [column for column in columns if shares[column] >= 0.5] or columns


def refuse_lack_of_header(table: Table, column: str, labels: list[str], option: str) -> None:
    if table.has_header and (tidy(column) in map(tidy, set(labels)) or is_fraction(column)):
        refuse_number_as_header(table, column, labels)
        raise table.error(
            f"its header, '{column}', looks like a row of data. If the file has no header, pass --no-header; "
            f"if that is the column's name, pass {setting(option, column)}."
        )


def refuse_number_as_header(table: Table, column: str, labels: list[str] | None = None) -> None:
    """Only pandas gives a column of labels a number for a name, and then numbers every column from 0."""
    headings = [name for name in table.columns if name]
    is_header = headings == [str(place) for place in range(len(headings))] or any(map(names.is_conventional, headings))
    if is_header or not (table.has_header and _is_number(column)):
        return
    if is_fraction(column) or tidy(column) in map(tidy, set(labels or table.sample(column))):
        raise table.error(f"its header, '{column}', is a row of data. Pass --no-header, or give the column a name.")
