"""What a column's first values say about it."""

from collections.abc import Iterable

from reportgen.reading.columns.roles import Contents
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import looks_like_lists
from reportgen.reading.words import conventions
from reportgen.reading.words.numbers import as_written, is_fraction
from reportgen.reading.words.spelling import loose_key, tidy


def contents(sample: list[str], may_be_labels: bool, labels: list[str]) -> Contents | None:
    """`labels` are the first actual labels. None is for text that can be no score."""
    if looks_like_lists(sample) and not looks_like_lists(labels):
        return "lists"
    if may_be_labels:
        is_like_truth = looks_like_lists(labels) or any(map(is_fraction, set(labels)))
        return "numbers" if are_scores(sample) and not is_like_truth else "labels"
    filled = _filled(sample)
    return "numbers" if not filled or any(map(_is_number, filled)) else None


def are_scores(sample: list[str]) -> bool:
    filled = set(_filled(sample))
    return looks_like_lists(sample) or (
        any(map(is_fraction, filled)) and sum(map(_is_number, filled)) > len(filled) / 2
    )


def _filled(sample: list[str]) -> list[str]:
    return [text for text in sample if text.lower() not in conventions.MISSING_NUMBERS]


def _is_number(text: str) -> bool:
    return as_written(text) is not None


def is_unique(table: Table, column: str) -> bool:
    sample = table.sample(column)
    return not any(map(is_fraction, sample[:20])) and len(set(sample)) == len(sample)


def overlapping(table: Table, columns: list[str], labels: Iterable[str]) -> list[str]:
    """The columns whose first values are mostly among these labels, or all of them if none is."""
    keys = {loose_key(tidy(label)) for label in labels}
    shares = {}
    for column in columns:
        own = {loose_key(tidy(text)) for text in set(table.sample(column))}
        shares[column] = len(own & keys) / max(len(own), 1)
    return [column for column in columns if shares[column] >= 0.5] or columns


def refuse_lack_of_header(table: Table, column: str, labels: list[str], option: str) -> None:
    if table.has_header and (tidy(column) in map(tidy, set(labels)) or is_fraction(column)):
        raise table.error(
            f"its header, '{column}', looks like a row of data. If the file has no header, pass --no-header; "
            f"if that is the column's name, pass {option} {column}."
        )
