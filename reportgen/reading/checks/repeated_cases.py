"""Detects cases that come several times, as where several models' or runs' rows are stacked with no id.

It finds actual labels that repeat, and searches the columns with no role for one that tells the repeats apart.
"""

import itertools
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
from msgspec import Struct

from reportgen.arrays import BLOCK, Codes, renumber
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.values import Column, dictionary_encode, distinct_texts, read_column, read_columns
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import natural_order

MAX_PARTS = 100
CONCLUSIVE_CHANGES = 24  # so many changes of class do not come in the same order twice by chance
MIN_CHANGES = 8
MIN_ROWS, CONCLUSIVE_ROWS = 8, 30  # in a block
ROUND_SIZE = 5  # strata are often sampled in multiples of this or more
FIRST_ROWS = 600  # in which orders are compared

MAX_COLUMNS = 30  # to try; a file may hold thousands of features
MAX_ROWS_SEARCHED = 200_000  # past this, loading the text would double the time of a run


class Repeats(Struct, frozen=True):
    """How a sequence of actual labels repeats, and how strongly that suggests stacked rows."""

    cases: Codes  # the same for rows that seem to be one case
    times: int
    are_adjacent: bool  # a case's rows follow one another
    is_conclusive: bool  # even if no column divides the rows in this way
    is_regular: bool  # as a stratified test set would be


def find_repeats(truth: Codes) -> Repeats | None:
    """Return how the actual labels repeat, in whole blocks or row by row, or None if they do not."""
    changes = _first_changes(truth)
    return _block_repeats(truth, changes) or _adjacent_repeats(truth, changes)


def is_irregular(truth: Codes) -> bool:
    """Return whether the labels follow no pattern. Where they are sorted or take turns, each run foretells the next."""
    runs = _run_lengths(truth)
    return len(set(itertools.pairwise(runs))) > len(set(runs))


def share_their_order(first: Codes, second: Codes) -> bool:
    """Return whether two lists of labels are one, but for some rows. Tags in a text recur within each list too."""
    ours, theirs = _run_lengths(first), _run_lengths(second)
    if min(len(ours), len(theirs)) < CONCLUSIVE_CHANGES or not is_irregular(first):
        return False
    by_chance = _share_in_common(ours[: len(ours) // 2], ours[len(ours) // 2 :])
    return _share_in_common(ours, theirs) > max(0.6, (1 + by_chance) / 2)


def _share_in_common(first: list[tuple[int, int]], second: list[tuple[int, int]]) -> float:
    matches = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(match.size for match in matches if match.size > 2) / min(len(first), len(second))


def restart_rows(truth: Codes) -> list[int]:
    """Return the rows at which the first labels come in the same order, for too long to be chance. Row 0 is one."""
    changes, text, starts = _first_changes(truth), _as_bytes(truth), [0]
    if len(changes) == CONCLUSIVE_CHANGES:
        head = text[: changes[-1] + 1]
        while len(starts) <= MAX_PARTS and (start := text.find(head, starts[-1] + len(head))) >= 0:
            starts.append(start)
    return starts


def _run_lengths(truth: Codes) -> list[tuple[int, int]]:
    """Return the first labels run-length encoded, as pairs of a code and a length."""
    return [(code, len(list(rows))) for code, rows in itertools.groupby(truth[:FIRST_ROWS].tolist())]


def _first_changes(truth: Codes) -> Codes:
    """Return the first rows whose label differs from the one before, at most CONCLUSIVE_CHANGES of them."""
    for rows in (truth[:BLOCK], truth):
        if len(changes := np.flatnonzero(rows[1:] != rows[:-1]) + 1) >= CONCLUSIVE_CHANGES:
            break
    return changes[:CONCLUSIVE_CHANGES]


def _as_bytes(truth: Codes) -> bytes:
    """Return one byte for each label, so that a sequence can be found by a substring search.

    Wide codes are scrambled. Sets of labels are numbered as they come, so any linear hash of them would cycle.
    """
    scrambled = truth if truth.itemsize == 1 else truth.astype(np.uint32) ** 2 * 2654435761 >> 24
    return scrambled.astype(np.uint8).tobytes()


def _block_repeats(truth: Codes, changes: Codes) -> Repeats | None:
    """Return the repeats if the labels are one block several times over, even if some blocks lack a few rows."""
    size, is_telling = len(truth), len(changes) == CONCLUSIVE_CHANGES and changes[-1] < len(truth) // 2
    text = _as_bytes(truth)
    head = text[: changes[-1] + 1 if is_telling else size // 2]
    period = text.find(head, 1, size * 3 // 5 + len(head))
    if period < MIN_ROWS or size > MAX_PARTS * period or not _is_a_test_set(truth[:period]):
        return None
    starts = list(range(0, size, period))
    if size % period or not np.array_equal(truth[period:], truth[:-period]):
        starts = restart_rows(truth) if is_telling and period >= len(head) else []  # some blocks lack a few rows
    lengths = np.diff([*starts, size])
    if len(starts) < 2 or lengths.min() < 0.8 * lengths.max():
        return None
    cases = np.arange(size) - np.repeat(starts, lengths)
    return Repeats(cases, len(starts), False, period >= CONCLUSIVE_ROWS, not is_irregular(truth[:period]))


def _is_a_test_set(block: Codes) -> bool:
    """Return whether a block could be a test set: not a few classes that take turns, nor a rare regular positive."""
    sizes = np.unique(block, return_counts=True)[1]
    return len(block) >= min(2 * len(sizes), CONCLUSIVE_ROWS) and len(block) - sizes.max() >= 3


def _adjacent_repeats(truth: Codes, first_changes: Codes) -> Repeats | None:
    """Return the repeats if each label comes the same number of times in a row, as for interleaved runs."""
    if len(first_changes) < MIN_CHANGES or np.gcd.reduce(first_changes) == 1:
        return None
    lengths = np.diff(np.flatnonzero(truth[1:] != truth[:-1]) + 1, prepend=0, append=len(truth))
    times = int(np.gcd.reduce(lengths))
    if not 1 < times <= MAX_PARTS or not is_irregular(truth[::times]):
        return None
    return Repeats(np.arange(len(truth)) // times, times, True, len(lengths) > CONCLUSIVE_CHANGES, times >= ROUND_SIZE)


class Divider(Struct, frozen=True, eq=False):
    """A column that divides a part's rows: its distinct values, and each row's index into them.

    The values are in natural order, so that every file numbers them alike.
    """

    name: str
    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, part: Part, column: Column) -> "Divider":
        """Return the divider that a column makes of this part's rows."""
        codes, texts = distinct_texts(column)
        codes = part.select_rows(codes)
        values = sorted({texts[code] for code in np.flatnonzero(np.bincount(codes)).tolist()}, key=natural_order)
        places = {value: place for place, value in enumerate(values)}
        recoding = np.array([places.get(text, 0) for text in texts], np.min_scalar_type(-len(values)))
        return cls(column.name, values, recoding[codes])


def cross_codes(codes: Codes, *others: Codes) -> Codes:
    """Return a code for each combination of these codes, none of which is negative."""
    for other in others:
        width = int(other.max()) + 1
        codes = renumber(codes.astype(np.int64) * width + other, (int(codes.max()) + 1) * width)[0]
    return codes


def cross_dividers(columns: list[Divider], codes: Codes) -> Codes:
    """Return a code for each combination of the given codes with these columns' values."""
    return cross_codes(codes, *(column.codes for column in columns))


def separating_columns(part: Part, cases: Codes, max_repeated_rows: int = 0) -> list[Divider]:
    """Return the column under which no case is there twice; failing that, the columns that achieve it together."""
    dividers = list(dividers_among(part, free_columns(part)))

    def separate(columns: list[Divider]) -> bool:
        return bool(columns) and int(cross_dividers(columns, cases).max()) + 1 >= part.size - max_repeated_rows

    if single := next(([column] for column in dividers if separate([column])), None):
        return single
    if not separate(dividers):
        return []
    for column in dividers[::-1]:
        others = [other for other in dividers if other is not column]
        dividers = others if separate(others) else dividers
    # Enough features tell any rows apart, but most cases then lack most of their combinations.
    return dividers if cross_dividers(dividers, cases * 0).max() < 2 * np.bincount(cases).max() else []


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


def column_codes(part: Part, name: str) -> Codes:
    """Return a code for each row's value; all 0 if the column is nested, or an array of another length."""
    values = read_column(part.table, name).values
    is_plain = part.is_covered_by(len(values)) and not values.type.num_fields
    return part.select_rows(dictionary_encode(values)[0]) if is_plain else np.zeros(part.size, np.intp)


def free_columns(part: Part) -> list[str]:
    """Return the columns to try. Those named like a model come first, and numbers last."""
    table = part.table
    free = [name for name in [*part.roles.free, *part.roles.case_columns.by.values()] if name not in table.repeated]
    free.sort(
        key=lambda name: (normalize_name(name) not in conventions.MODEL_OR_SETTING, not table.may_hold_words(name))
    )
    tried = free[:MAX_COLUMNS] + list(filter(table.may_hold_words, free[MAX_COLUMNS : 10 * MAX_COLUMNS]))
    rows = len(table.sample(part.roles.actual or part.roles.candidates[0].column)) if tried else 0
    # An array of names may be shorter.
    return [name for name in tried if 2 * len(table.sample(name)) > rows and any(table.sample(name))]


def dividers_among(part: Part, names: list[str]) -> Iterator[Divider]:
    """Yield a divider for each of these columns that has a few distinct values, and more than one."""
    few = [name for name in names if len(set(part.table.sample(name))) <= MAX_PARTS][:MAX_COLUMNS]
    for column in read_columns(part.table, dict.fromkeys(few, "labels")).values() if few else ():
        if part.is_covered_by(len(column.values)) and not column.values.type.num_fields:
            divider = Divider.of(part, column)
            if 1 < len(divider.values) <= min(MAX_PARTS, part.size / 2):
                yield divider
