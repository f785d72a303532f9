"""The search, among columns with no role, for one that divides a part into several looks at the same cases."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes
from reportgen.reading.checks.likeness import share_their_order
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
BY_CHANCE = 0.01  # that some feature would divide the classes as evenly


class Divider(Struct, frozen=True, eq=False):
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
    found = [*_dividers(part, lambda values: has_blocks or values in shares)]
    even = (own for own in found if len(own.values) in shares and _are_equal(truth, own.codes))
    divider = next((own for own in even if _is_no_accident(own, truth, len(found))), None)
    return divider if divider and not _has_distinct_cases(part) else None


def _is_no_accident(divider: Divider, truth: Codes, tried: int) -> bool:
    if squash(divider.name) in conventions.MODEL_OR_SETTING or are_in_order(divider.codes):
        return True
    shares = len(divider.values)
    logarithm = sum(
        math.lgamma(size + 1) - shares * math.lgamma(size / shares + 1) - size * math.log(shares)
        for size in np.bincount(truth).tolist()
    )
    return tried * math.exp(logarithm) < BY_CHANCE


def are_in_order(codes: Codes) -> bool:
    """Whether the values come in blocks, or nearly always take turns."""
    values = int(codes.max()) + 1
    if np.count_nonzero(np.diff(codes)) < values:
        return True
    return len(codes) > 4 * values and np.mean(codes[values:] == codes[:-values]) > 0.85


def by_shared_order(part: Part) -> Divider | None:
    """For shares that each lack some rows: their actual labels still come in nearly the same order."""
    if part.actual is None or part.size > MOST_ROWS_WITH_TEXT or not _columns(part):
        return None
    ordered = [name for name in _columns(part) if _start_in_order(part.table.sample(name))]
    for divider in _dividers(part, lambda _: True, ordered):
        first, second = np.argsort(-np.bincount(divider.codes), kind="stable")[:2]
        truths = part.actual[divider.codes == first], part.actual[divider.codes == second]
        if are_in_order(divider.codes) and share_their_order(*truths):
            return divider
    return None


def _start_in_order(sample: list[str]) -> bool:
    return len(set(sample)) <= MOST_PARTS and are_in_order(np.unique(sample, return_inverse=True)[1])


def by_repeated_text(part: Part) -> Divider | None:
    """For shares of any size and order: the cases' own text, or the like, comes once in each."""
    if part.actual is None or part.size > MOST_ROWS_WITH_TEXT or len(_columns(part)) < 2:
        return None
    for name in _identifying(part)[:3]:
        cases = _own(part, encode(read_column(part.table, name).values)[0])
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
    names = _identifying(part) + [name for name in [part.roles.id_column] if name and part.table.may_hold_words(name)]
    columns = read_columns(part.table, dict.fromkeys(names, "text")).values() if names else []
    distinct = [len(np.unique(_own(part, encode(column.values)[0]))) for column in columns]
    return bool(distinct) and min(distinct) > 0.6 * part.size


def _columns(part: Part) -> list[str]:
    """Those named like a model come first, and numbers last."""
    table = part.table
    free = [name for name in [*part.roles.free, *part.roles.extras.by.values()] if name not in table.repeated]
    free.sort(key=lambda name: (squash(name) not in conventions.MODEL_OR_SETTING, not table.may_hold_words(name)))
    tried = free[:MOST_COLUMNS] + list(filter(table.may_hold_words, free[MOST_COLUMNS : 10 * MOST_COLUMNS]))
    rows = len(table.sample(part.roles.actual or part.roles.candidates[0].column)) if tried else 0
    return [name for name in tried if 2 * len(table.sample(name)) > rows]  # an array of names may be shorter


def _own(part: Part, codes: Codes) -> Codes:
    return part.own(codes) if part.is_covered_by(len(codes)) else np.zeros(part.size, np.intp)


def _dividers(part: Part, is_worth_loading: Callable[[int], bool], among: list[str] | None = None) -> Iterator[Divider]:
    """`is_worth_loading` takes the number of different first values."""
    table = part.table
    counts = {name: len(set(table.sample(name))) for name in (_columns(part) if among is None else among)}
    few = [name for name, values in counts.items() if values <= MOST_PARTS and is_worth_loading(values)]
    plain = [name for name in few if not table.sample(name)[0].startswith(("[", "{"))][:MOST_COLUMNS]
    for name, column in (read_columns(table, dict.fromkeys(plain, "labels")) if plain else {}).items():
        codes, distinct = encode(column.values)
        if len(distinct) <= MOST_PARTS:
            used, codes = np.unique(_own(part, codes), return_inverse=True)
            texts = [*as_sample(distinct), ""]
            if 1 < len(used) <= part.size / 2:
                yield Divider(name, [texts[code] for code in used], codes)
