"""Columns with no role that may show the rows to be more than one model's answers on one test set."""

from reportgen.reading.columns.roles import Roles
from reportgen.reading.words import conventions, splits
from reportgen.reading.words.conventions import squash

MOST_SPLITS = 20
MOST_COLUMNS = 200  # to look at; a file may hold thousands of features


def model_like(roles: Roles) -> tuple[str, ...]:
    return () if roles.model else tuple(column for column in roles.free if squash(column) in conventions.MODEL)


def split_like(roles: Roles) -> tuple[str, ...]:
    """By their names, or by first values such as `train`."""
    columns, table = [*roles.free, *roles.divisions, *roles.extras.by.values()], roles.table
    named = [column for column in columns if squash(column) in splits.NAMES or splits.test_flag(column)]
    worded = [column for column in columns if table.may_hold_words(column)]
    ends = worded if len(worded) <= MOST_COLUMNS else worded[: MOST_COLUMNS // 2] + worded[-MOST_COLUMNS // 2 :]
    return tuple(dict.fromkeys(named + [column for column in ends if _are_splits(set(table.sample(column)))]))


def _are_splits(values: set[str]) -> bool:
    if not 0 < len(values) <= MOST_SPLITS:
        return False
    return 2 * sum(map(bool, splits.splits_of([*values]).values())) >= len(values)
