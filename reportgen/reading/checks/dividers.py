"""The search, among columns with no role, for one that divides a part into several looks at the same cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Codes
from reportgen.reading.checks.repeats import MOST_PARTS
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import encode, read_column, read_columns
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.numbers import is_fraction

MOST_COLUMNS = 30  # to try; a file may hold thousands of features
MOST_ROWS_WITH_TEXT = 200_000  # past this, loading the text would double the time of a run
FEWEST_ROWS = 20  # in each share, for equal class counts to mean anything


@dataclass(frozen=True, eq=False)
class Divider:
    name: str
    values: list[str]
    codes: Codes


def separating(part: Part, cases: Codes, all_but: int = 0) -> list[Divider]:
    """The column under which no case is there twice; failing that, the columns that achieve it together."""
    dividers = list(_dividers(part, lambda _: True))

    def repeats_left(columns: list[Divider]) -> int:
        keys = cases.astype(np.int64)
        for column in columns:
            keys = np.unique(keys * (len(column.values) + 1) + column.codes, return_inverse=True)[1]
        return max(part.size - len(np.unique(keys)) - all_but, 0)

    if single := next(([column] for column in dividers if not repeats_left([column])), None):
        return single
    if not dividers or repeats_left(dividers):
        return []
    for column in dividers[::-1]:
        others = [own for own in dividers if own is not column]
        dividers = dividers if repeats_left(others) else others
    return dividers


def into_equal_shares(part: Part) -> Divider | None:
    """For rows in no order: a column each of whose values has as many cases of each class as the others."""
    truth = part.actual
    if truth is None or not _columns(part):
        return None
    truth = truth.astype(np.intp) + 1
    common = int(np.gcd.reduce(np.bincount(truth)))
    shares = [
        number for number in range(2, min(common, MOST_PARTS, part.size // FEWEST_ROWS) + 1) if not common % number
    ]
    if not shares:
        return None
    # One value throughout the first rows may be the first of several blocks.
    has_blocks = any(_are_equal(truth, np.arange(part.size) // (part.size // number)) for number in shares)
    found = _dividers(part, lambda values: has_blocks or values in shares)
    divider = next((own for own in found if len(own.values) in shares and _are_equal(truth, own.codes)), None)
    return divider if divider and not _has_distinct_cases(part) else None


def by_repeated_text(part: Part) -> Divider | None:
    """For shares of any size and order: the cases' own text, or the like, comes once in each."""
    if part.actual is None or part.size > MOST_ROWS_WITH_TEXT or len(_columns(part)) < 2:
        return None
    for name in _identifying(part)[:3]:
        cases = part.own(encode(read_column(part.table, name).values)[0])
        truth_of = np.empty(int(cases.max()) + 1, part.actual.dtype)
        truth_of[cases] = part.actual
        repeats = part.size - len(np.unique(cases))
        is_stacked = 3 * repeats >= part.size and np.mean(truth_of[cases] == part.actual) > 0.99
        if is_stacked and len(found := separating(part, cases, all_but=repeats // 25)) == 1:
            return found[0]
    return None


def _identifying(part: Part) -> list[str]:
    """Columns with too many different first values to be categories, and that are no measurements."""
    samples = {name: part.table.sample(name) for name in _columns(part) if squash(name) not in conventions.INDEX}
    return [
        name
        for name, own in samples.items()
        if len(set(own)) > len(own) / 10 + 10 and not own[0].startswith(("[", "{")) and not any(map(is_fraction, own))
    ]


def _are_equal(truth: Codes, shares: Codes) -> bool:
    width = int(truth.max()) + 1
    counts = np.bincount(shares.astype(np.intp) * width + truth, minlength=(int(shares.max()) + 1) * width)
    return bool((counts.reshape(-1, width)[np.unique(shares)] == counts.reshape(-1, width)[shares[0]]).all())


def _has_distinct_cases(part: Part) -> bool:
    """Whether the columns that could identify a case, such as its text, never repeat: a balanced design, then."""
    names = _identifying(part)
    columns = read_columns(part.table, dict.fromkeys(names, "text")).values() if names else []
    distinct = [len(np.unique(part.own(encode(column.values)[0]))) for column in columns]
    return bool(distinct) and min(distinct) > 0.6 * part.size


def _columns(part: Part) -> list[str]:
    """Those named like a model come first, and numbers last."""
    table = part.table
    free = [name for name in [*part.roles.free, *part.roles.extras.by.values()] if name not in table.repeated]
    free.sort(key=lambda name: (squash(name) not in conventions.MODEL_OR_SETTING, not table.may_hold_words(name)))
    return free[:MOST_COLUMNS] + list(filter(table.may_hold_words, free[MOST_COLUMNS : 10 * MOST_COLUMNS]))


def _dividers(part: Part, is_worth_loading: Callable[[int], bool]) -> Iterator[Divider]:
    """`is_worth_loading` takes the number of different first values."""
    table = part.table
    counts = {name: len(set(table.sample(name))) for name in _columns(part)}
    few = [name for name, values in counts.items() if values <= MOST_PARTS and is_worth_loading(values)]
    plain = [name for name in few if not table.sample(name)[0].startswith(("[", "{"))][:MOST_COLUMNS]
    for name, column in (read_columns(table, dict.fromkeys(plain, "labels")) if plain else {}).items():
        codes, distinct = encode(column.values)
        if len(distinct) <= MOST_PARTS:
            used, codes = np.unique(part.own(codes), return_inverse=True)
            texts = [*as_sample(distinct), ""]
            if 1 < len(used) <= part.size / 2:
                yield Divider(name, [texts[code] for code in used], codes)
