"""The adapter for a one-hot encoded truth: a list in each row, or a column for each class."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes
from reportgen.options import ReadingOptions
from reportgen.reading.tables.lists import BLANK, PRESENT, Lists, flag_states, parse_printed_lists
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import as_text, from_numpy, is_list, read_column
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.spelling import flag_of

_LIST = re.compile(r"(?:\w+\()?\[\s*(?:(?:[01](?:\.0*)?|(?i:true|false))\b\.?[,\s]*){2,}\].*")


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    """Return the table with its one-hot truth decoded to a column of labels, or None if it has no such truth."""
    given = table.find(options.actual) if options.actual else None
    plain = [given] if given else list(filter(column_names.is_actual, table.columns))
    if plain:
        return next(filter(None, (_from_lists(table, name, options.score_order) for name in plain)), None)
    scored = {name.tag for name in map(column_names.parse, table.columns) if name and options.truth is None}
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        if reading := next(_readings(column, table, scored), None):
            families[reading[0]][column] = reading[1]
    return next(filter(None, (_from_columns(table, stem, classes) for stem, classes in families.items())), None)


def _readings(column: str, table: Table, scored: set[str]) -> Iterator[tuple[str, str]]:
    """Yield a heading as a name of the truth and a class. `cat` and `is_cat` count beside a score for that class."""
    for cut in reversed([*re.finditer(r"[_.: =]", column)]):
        start, end = column[: cut.start()], column[cut.end() :]
        name = column_names.parse(start)
        if column_names.is_actual(start) and not column_names.parse(column):
            yield start, end
        elif column_names.is_actual(end) and (name is None or start in table.columns):  # `cat_true`, `prob_cat_outcome`
            yield end, name.tag if name else start
    if column and (label := column.removeprefix("is_")) in scored:
        yield "class", label


def adapt_truth_file(table: Table, options: ReadingOptions) -> Table | None:
    """Decode a one-hot truth in a truth file, where the columns may also bear the bare names of the classes."""
    if (adapted := adapt(table, options)) or options.actual or any(map(column_names.is_actual, table.columns)):
        return adapted
    if len(table.columns) == 1:
        return _from_lists(table, table.columns[0], options.score_order)
    flags = [column for column in table.columns if _are_flags(table, column) and column not in options.named_columns]
    return _from_columns(table, "class", {column: column for column in flags if column}) if table.has_header else None


def _are_flags(table: Table, column: str) -> bool:
    return None not in map(flag_of, set(table.sample(column)))


def _from_lists(table: Table, name: str, order: Sequence[str]) -> Table | None:
    """Decode a column of one-hot lists, or return None if it holds something else."""
    if not _LIST.fullmatch(next(iter(table.sample(name)), "")):
        return None
    column = read_column(table, name)
    lists = Lists.of(column.values) if is_list(column.values) else parse_printed_lists(as_text(column))[0]
    width = int(lists.lengths[0])
    if (lists.lengths[~lists.missing] != width).any():
        return None
    states = np.full((len(lists.lengths), width), BLANK, np.uint8)
    states[~lists.missing] = flag_states(lists.items).reshape(-1, width)
    labels = _labels(states.T, order if len(order) == width else [str(place) for place in range(width)])
    return None if labels is None else AdaptedTable(table, "", {name: labels})


def _from_columns(table: Table, name: str, classes: dict[str, str]) -> Table | None:
    """Replace one-hot columns by the single column `name`, or return None. `classes` gives each column's class."""
    if len(classes) < 2 or not all(_are_flags(table, column) for column in classes):
        return None
    columns = table.read(dict.fromkeys(classes, "labels")).values()
    labels = _labels(np.stack([*map(flag_states, columns)]), list(classes.values()))
    return None if labels is None else AdaptedTable(table, "", {name: labels}, classes, actual=name)


def _labels(states: Codes, classes: Sequence[str]) -> pa.Array | None:
    """Return each row's class; None unless each has one 1. With none, or several, the data may be multi-label."""
    is_missing = (states >= BLANK).all(axis=0)
    if not ((states.sum(axis=0) == PRESENT) | is_missing).all():
        return None
    return pa.array([*classes, None]).take(from_numpy(np.where(is_missing, len(classes), states.argmax(axis=0))))
