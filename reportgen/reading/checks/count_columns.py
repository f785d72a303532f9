"""Refuses a table of counts whose rows would otherwise be taken for single cases."""

import math
import re
from collections import Counter

from reportgen.errors import option_with_value
from reportgen.reading.columns.id_column import id_rank
from reportgen.reading.parts.part import Part
from reportgen.reading.tables.table import Table
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import is_fraction

MIN_CELLS = 3
MAX_COLUMNS = 8  # without a role; a table of counts has few
CONCLUSIVE_PAIRS = 5  # pairs of like rows that cases would have, where the table has none

FirstValues = list[str]


def refuse_unnamed_counts(part: Part) -> None:
    """Refuse a part whose rows seem to be the cells of a table of counts, where --count names no column."""
    roles, table = part.roles, part.table
    # Counts that all differ, in a column that every file has, may have been proposed as the id.
    unnamed_id = [roles.id_column] if roles.id_column and not id_rank(roles.id_column) else []
    free = [name for name in [*roles.free, *unnamed_id] if normalize_name(name) not in conventions.INDEX]
    is_settled = part.is_counted or roles.case_columns.weight or roles.has_certain_id
    if is_settled or roles.actual is None or not part.outputs or part.size < MIN_CELLS or len(free) > MAX_COLUMNS:
        return
    keys = [roles.actual, *(item.column for item in roles.candidates)]
    # Fractions beside the counts are shares of them.
    others = [name for name in free if not any(map(is_fraction, table.sample(name)[:20]))]
    for name in others:
        described = [roles.model, *roles.case_columns.by.values(), *(other for other in others if other != name)]
        if _counts_cases(table, name, keys, list(filter(None, described))):
            raise table.error(
                f"no two rows are alike, so '{name}' seems to count the cases. "
                f"Pass {option_with_value('--count', name)}. "
                "If each row is one case, pass --pool.",
                remedies=[{"count": name}, {"pool": True}],
            )


def _counts_cases(table: Table, name: str, keys: list[str], described: list[str]) -> bool:
    """Return whether a column counts the cases of each combination of the keys, alone or with the other columns."""
    counts, is_named = table.sample(name), normalize_name(name) in conventions.COUNT
    return _are_counts(counts) and any(
        _are_cells([table.sample(key) for key in dict.fromkeys(columns)], counts, is_named)
        for columns in (keys, keys + described)
    )


def _are_counts(sample: FirstValues) -> bool:
    """Return whether the values are all whole numbers, and not only 0 and 1."""
    return all(re.fullmatch(r"[\d,]+(?:\.0)?", text) for text in sample) and len(set(sample) - {"0", "1"}) > 0


def _are_cells(keys: list[FirstValues], counts: FirstValues, is_named: bool) -> bool:
    """Return whether no two rows have the same keys, although among cases some would."""
    rows = min(map(len, keys))
    if len(set(zip(*keys, strict=False))) < rows:
        return False
    expected_pairs = math.comb(rows, 2) * math.prod(map(_collision_probability, keys))
    is_whole_grid = len(keys) == 2 and rows == len(set(keys[0])) ** 2 == len(set(keys[1])) ** 2
    if is_named:
        return expected_pairs >= 1 or (len(keys) == 2 and expected_pairs > 0)
    return expected_pairs >= CONCLUSIVE_PAIRS or (
        is_whole_grid and any(len(text.removesuffix(".0")) > 1 for text in counts)
    )


def _collision_probability(sample: FirstValues) -> float:
    """Return the probability that two different rows of a column have the same value."""
    return sum(math.comb(times, 2) for times in Counter(sample).values()) / max(math.comb(len(sample), 2), 1)
