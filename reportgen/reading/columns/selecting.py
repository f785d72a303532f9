"""The stage that keeps the rows of --where. A file that lacks the column follows one that has it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow.compute as pc

from reportgen.arrays import Mask
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.guessing import guess_roles
from reportgen.reading.columns.roles import Roles
from reportgen.reading.tables.table import Table, as_sample
from reportgen.reading.tables.values import as_key, encode, from_numpy, read_column, to_mask
from reportgen.reading.tables.views import Selected
from reportgen.reading.words.spelling import loose_key, strict_key, tidy

Guess = Callable[[list[Table], ReadingOptions], list[Roles]]


def select(tables: list[Table], options: ReadingOptions, guess: Guess = guess_roles) -> list[Table]:
    """A truth file comes first. Several values for one column are alternatives."""
    wanted = defaultdict(list)
    for name, value in options.where:
        wanted[name].append(value)
    kept: list[list[Mask]] = [[] for _ in tables]
    roles = cache(lambda: guess(tables, options))
    for name, values in wanted.items():
        own = {i: _matching(table, name, values) for i, table in enumerate(tables) if table.find(name) is not None}
        holder = next(iter(own), None)
        if holder is None:
            raise tables[-1].no_column(name, "--where")
        for index, masks in enumerate(kept):
            mask = own[index] if index in own else _following(roles, index, holder, own[holder])
            masks += [] if mask is None else [mask]
    return [_selected(table, masks) for table, masks in zip(tables, kept, strict=True)]


def _matching(table: Table, name: str, values: list[str]) -> Mask:
    column = read_column(table, table.require(name, "--where"), "labels")
    codes, distinct = encode(column.values)
    texts, is_wanted = [*map(tidy, as_sample(distinct)), ""], np.zeros(len(distinct) + 1, np.bool_)
    for value in map(tidy, values):
        matches = ([key(text) == key(value) for text in texts] for key in (strict_key, loose_key))
        if not (found := next(filter(any, matches), None)):
            raise column.error(f"never holds '{value}', which --where asks for. It holds {quoted(texts[:-1])}.")
        is_wanted |= found
    return is_wanted[codes]


def _following(roles: Callable[[], list[Roles]], index: int, holder: int, is_kept: Mask) -> Mask | None:
    """None where the file cannot be lined up with the other, and so must hold the wanted rows alone."""
    own, other = roles()[index], roles()[holder]
    if own.id and other.id and own.id.is_certain and other.id.is_certain:
        ids, theirs = as_key(read_column(own.table, own.id.column)), as_key(read_column(other.table, other.id.column))
        kept, dropped = (theirs.take(from_numpy(np.flatnonzero(rows))) for rows in (is_kept, ~is_kept))
        return to_mask(pc.is_in(ids, kept.combine_chunks())) | ~to_mask(pc.is_in(ids, dropped.combine_chunks()))
    column = own.actual or next((item.column for item in own.candidates), own.table.columns[0])
    return is_kept if len(read_column(own.table, column).values) == len(is_kept) else None


def _selected(table: Table, masks: list[Mask]) -> Table:
    if not masks:
        return table
    rows = np.flatnonzero(np.logical_and.reduce(masks))
    if not len(rows):
        raise table.error("no row meets every --where.")
    return Selected(table, rows)
