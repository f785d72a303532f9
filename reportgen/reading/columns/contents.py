"""Tests and statistics on a column's first values, from which its role is inferred."""

import contextlib
import math
import re
from collections import Counter
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import Column, lists_as_matrix, looks_like_lists, text_array
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.spelling import (
    PRINTED_LIST,
    as_formatted_number,
    flag_of,
    is_fraction,
    label_keys,
    tidy_label,
)

Contents = Literal["labels", "numbers", "lists"]

CHI_SQUARED_MARGIN = 2.3  # added to the root of the degrees of freedom, for a level of about 1 in 1,000
MAX_PARSED = 10_000  # numbers, from the first rows of several columns
MAX_STRAY_FRACTIONS = 0.02  # so few fractions among 0s and 1s are slips, and no scores
_FRACTION = re.compile(r"\.\d*[1-9]|\de-|%")


def infer_contents(sample: list[str], may_be_labels: bool, labels: list[str], is_multi_label: bool) -> Contents | None:
    """Return what a column holds, or None for what can be no score. `labels` are the first actual labels."""
    if is_multi_label:
        return "lists" if _are_lists_of_scores(sample, may_be_labels) else "labels" if may_be_labels else None
    if looks_like_lists(sample) and not looks_like_lists(labels):
        return "lists"
    if may_be_labels:
        is_like_truth = looks_like_lists(labels) or any(map(is_fraction, set(labels)))
        return "numbers" if are_scores(sample) and not is_like_truth else "labels"
    filled = _distinct_filled(sample)
    return "numbers" if not filled or any(as_formatted_number(text) is not None for text in filled) else None


def _are_lists_of_scores(sample: list[str], may_be_labels: bool) -> bool:
    """Return whether the cells are lists of scores. Lists of codes such as 401.9 are labels, and differ in length."""
    matches = filter(None, map(PRINTED_LIST.fullmatch, sample[:100]))
    bodies = [match[1] for match in matches if not re.search("['\"]", match[1])]
    rows = [body.replace(",", " ").split() for body in bodies]
    items = [item for row in rows for item in row]
    are_fractions = sum(bool(_FRACTION.search(item)) for item in items) > MAX_STRAY_FRACTIONS * len(items)
    return are_fractions and len({*map(len, rows)}) == 1 if may_be_labels else bool(bodies)


def holds_lists(table: Table, column: str) -> bool:
    """Return whether a column's first filled cell is written as a list."""
    return table.may_hold_words(column) and bool(PRINTED_LIST.match(next(filter(None, table.sample(column)), "")))


def are_flags(sample: list[str]) -> bool:
    """Return whether most values are 0 or 1. A stray one must not hide a label's column, but be refused later."""
    flags = {text for text in set(sample) if flag_of(text) is not None}
    filled = sum(bool(text) and text not in conventions.UNKNOWN_FLAGS for text in sample)
    return 2 * sum(text in flags for text in sample) > filled


def are_scores(sample: list[str]) -> bool:
    """Return whether the cells look like scores: lists, or mostly numbers with a fraction among them."""
    filled = _distinct_filled(sample)
    if any(map(is_fraction, filled)) and 2 * sum(as_formatted_number(text) is not None for text in filled) > len(
        filled
    ):
        return True
    return looks_like_lists(sample)


def _distinct_filled(sample: list[str]) -> set[str]:
    return {text for text in set(sample) if text.lower() not in conventions.MISSING_NUMBERS}


def sample_numbers(table: Table, columns: list[str], rows: int | None = None) -> Floats:
    """Return the first values, with a row for each column, or for each position in a column of lists. Text is NaN."""
    samples = [table.sample(column)[: rows or max(MAX_PARSED // len(columns), 30)] for column in columns]
    if len(columns) == 1 and looks_like_lists(samples[0]):
        with contextlib.suppress(InputError):
            return lists_as_matrix(Column(table, columns[0], text_array(samples[0])))
    cells = [[*map(as_formatted_number, row)] for row in zip(*samples, strict=False)]
    return np.array(cells, float).reshape(-1, len(columns)).T


def first_numbers(table: Table, columns: list[str]) -> Floats:
    """Return columns by rows, for the first rows that have all their numbers."""
    values = sample_numbers(table, columns, 30)
    return values[:, ~np.isnan(values).any(axis=0)]


def add_up_to_one(numbers: Floats) -> bool:
    """Return whether each case's numbers sum to about 1, as class probabilities do. It takes two cases or more."""
    return numbers.shape[1] > 1 and bool(
        0 <= numbers.min() <= numbers.max() < 2 and (abs(numbers.sum(axis=0) - 1) < 0.02).all()
    )


def list_width(table: Table, column: str) -> int:
    """Return the number of scores in each of a column's first lists, or 0 if they differ in length."""
    if order := table.known.score_orders.get(column):
        return len(order)
    try:
        return len(lists_as_matrix(Column(table, column, text_array([*filter(None, table.sample(column))][:5]))))
    except InputError:
        return 0


def is_unique(table: Table, column: str, max_repeated_share: float = 0) -> bool:
    """Return whether a column's first values are distinct, and are no scores or vectors.

    `all_but` is the share of the rows that may repeat a value.
    """
    sample = table.sample(column)
    is_measured = any(is_fraction(text) or text.startswith("[") for text in sample[:20])  # as a score or a vector
    return not is_measured and len(set(sample)) >= (1 - max_repeated_share) * len(sample)


def label_share(sample: list[str], keys: set[str]) -> float:
    """Return the share of the filled cells that hold one of these labels."""
    filled = [key for key in label_keys(sample) if key]
    return sum(key in keys for key in filled) / max(len(filled), 1)


def are_recoded(first: list[str], second: list[str]) -> bool:
    """Return whether two columns say the same in words that they do not share, as a code and its name do."""
    pairs = {pair for pair in zip(label_keys(first), label_keys(second), strict=False) if any(pair)}
    ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
    return len(pairs) == len(ours) == len(theirs) > 1 and ours.isdisjoint(theirs)


def cohen_kappa(first: list[str], second: list[str]) -> float:
    """Return Cohen's kappa between two lists of labels."""
    rows, counts = max(min(len(first), len(second)), 1), Counter(second)
    chance = sum(map(counts.__getitem__, first[:rows])) / rows / max(len(second), 1)
    return (sum(map(str.__eq__, first, second)) / rows - chance) / (1 - chance) if chance < 1 else 0.0


def are_related(first: list[str], second: list[str]) -> bool:
    """Return whether two lists of labels depend on each other, by Pearson's chi-squared test.

    The test holds in any coding.
    """
    pairs = Counter(zip(first, second, strict=False))
    ours, theirs = (Counter(side[: pairs.total()]) for side in (first, second))
    statistic = pairs.total() * (sum(n * n / (ours[a] * theirs[b]) for (a, b), n in pairs.items()) - 1)
    return statistic > (math.sqrt((len(ours) - 1) * (len(theirs) - 1)) + CHI_SQUARED_MARGIN) ** 2


def auc_separation(values: Floats, labels: list[str]) -> float:
    """Return how well the best of some scores sets the commonest label apart: 0 for an AUC of a half, up to 1."""
    rows = np.flatnonzero(~np.isnan(values[:, : len(labels)]).any(axis=0))
    counts = Counter(labels[row] for row in rows)
    if len(counts) < 2 or max(counts.values()) < 2:
        return 0.0
    commonest = max(counts, key=counts.__getitem__)
    is_commonest, known = np.array([labels[row] == commonest for row in rows]), values[:, rows]
    margins = [*known, *(known - known.max(axis=0))]
    return max(float(abs(np.sign(margin[is_commonest, None] - margin[~is_commonest]).mean())) for margin in margins)


def chance_bound(rows: int) -> float:
    """Return the agreement or separation that unrelated columns seldom reach. In a few rows, any clear one counts."""
    return min(3.5 / math.sqrt(max(rows, 1)), 0.3)


def looks_like_data(table: Table, column: str, labels: list[str] | None = None) -> bool:
    """Return whether a heading is one of its column's values, or of these labels, and so no heading."""
    headings = [name for name in table.columns if name]
    # Only pandas gives a column of labels a number for a name, and then numbers every column from 0.
    is_header = headings == [str(place) for place in range(len(headings))] or any(
        map(column_names.is_conventional, headings)
    )
    if is_header or not (table.has_header and column in table.columns):
        return False
    heading, values = table.headings[table.columns.index(column)], {*table.sample(column), *(labels or ())} - {""}
    return is_fraction(heading) or tidy_label(heading) in map(tidy_label, values)
