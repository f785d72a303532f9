"""The search, among columns with no role, for one that divides a part into several looks at the same cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Codes
from reportgen.reading.checks.repeats import MOST_PARTS
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import encode, read_columns
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.numbers import is_fraction

MOST_COLUMNS = 30  # to try; a file may hold thousands of features
FEWEST_ROWS = 20  # in each share, for equal class counts to mean anything


@dataclass(frozen=True, eq=False)
class Divider:
    name: str
    values: list[str]
    codes: Codes


def separating(part: Part, cases: Codes) -> list[Divider]:
    """The column under which no case is there twice; failing that, the columns that achieve it together."""
    dividers = list(_dividers(part, lambda _: True))

    def repeats_left(columns: list[Divider]) -> int:
        keys = cases.astype(np.int64)
        for column in columns:
            keys = np.unique(keys * (len(column.values) + 1) + column.codes, return_inverse=True)[1]
        return part.size - len(np.unique(keys))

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


def _are_equal(truth: Codes, shares: Codes) -> bool:
    width = int(truth.max()) + 1
    counts = np.bincount(shares.astype(np.intp) * width + truth, minlength=(int(shares.max()) + 1) * width)
    return bool((counts.reshape(-1, width)[np.unique(shares)] == counts.reshape(-1, width)[shares[0]]).all())


def _has_distinct_cases(part: Part) -> bool:
    """Whether the columns that could identify a case, such as its text, never repeat: a balanced design, then."""
    samples = {name: part.table.sample(name) for name in _columns(part)}
    names = [
        name for name, own in samples.items() if len(set(own)) > len(own) / 10 + 10 and not any(map(is_fraction, own))
    ]
    names = [name for name in names if squash(name) not in conventions.INDEX]
    columns = read_columns(part.table, dict.fromkeys(names, "text")).values() if names else []
    distinct = [len(np.unique(part.own(encode(column.values)[0]))) for column in columns]
    return bool(distinct) and min(distinct) > 0.6 * part.size


def _columns(part: Part) -> list[str]:
    """Those named like a model come first, and numbers last."""
    table = part.table
    free = [name for name in [*part.roles.free, *part.roles.extras.by.values()] if name not in table.repeated]
    free.sort(key=lambda name: (squash(name) not in conventions.MODEL_OR_SETTING, not table.may_hold_words(name)))
    return free[: 10 * MOST_COLUMNS if table.may_hold_words(free[-1] if free else "") else MOST_COLUMNS] if free else []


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
