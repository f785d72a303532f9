"""A truth of 0s and one 1 in each row: as a list, or as a column for each class."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table, as_sample
from reportgen.reading.tables.values import (
    Column,
    encode,
    from_numpy,
    is_list,
    number_lists,
    read_column,
    read_columns,
)
from reportgen.reading.tables.views import Recast
from reportgen.reading.words import names
from reportgen.reading.words.spelling import flag_of, strict_key, tidy

_LIST = re.compile(r"(?:\w+\()?\[\s*(?:(?:[01](?:\.0*)?|(?i:true|false))\b\.?[,\s]*){2,}\].*")


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    given = table.find(options.actual) if options.actual else None
    plain = [given] if given else list(filter(names.is_actual, table.columns))
    if plain:
        return next(filter(None, (_from_lists(table, name, options.score_order) for name in plain)), None)
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        for cut in reversed([*re.finditer(r"[_.: =]", column)]):
            start, end = column[: cut.start()], column[cut.end() :]
            if names.is_actual(start) and not names.parse(column):
                families[start][column] = end
                break
            if names.is_actual(end):  # `cat_true`; or `prob_cat_outcome`, beside the score that it is the outcome of
                if (name := names.parse(start)) is None or start in table.columns:
                    families[end][column] = name.tag if name else start
                break
    return next(filter(None, (_from_columns(table, stem, own) for stem, own in families.items())), None)


def adapt_truth_file(table: Table, options: ReadingOptions) -> Table | None:
    """There the columns may bear the bare names of the classes."""
    if (adapted := adapt(table, options)) or options.actual or any(map(names.is_actual, table.columns)):
        return adapted
    if len(table.columns) == 1:
        return _from_lists(table, table.columns[0], options.score_order)
    flags = [column for column in table.columns if _are_flags(table, column) and column not in options.named_columns]
    return _from_columns(table, "class", {column: column for column in flags if column}) if table.has_header else None


def _are_flags(table: Table, column: str) -> bool:
    return {strict_key(tidy(text)) for text in set(table.sample(column))} <= {"0", "1"}


def _from_lists(table: Table, name: str, order: Sequence[str]) -> Table | None:
    sample = table.sample(name)
    if not (sample and _LIST.fullmatch(sample[0])):
        return None
    if not all(_LIST.fullmatch(text) and text.count(",") == sample[0].count(",") for text in sample if text):
        return None
    values = read_column(table, name).values
    if not is_list(values) and re.search("(?i)true|false", sample[0]):
        values = pc.replace_substring_regex(pc.replace_substring_regex(values, "(?i)true", "1"), "(?i)false", "0")
    flags = number_lists(Column(table, name, values))
    labels = _labels(flags, order if len(order) == len(flags) else [str(place) for place in range(len(flags))])
    return None if labels is None else Recast(table, "", {name: labels})


def _from_columns(table: Table, name: str, classes: dict[str, str]) -> Table | None:
    if len(classes) < 2 or not all(_are_flags(table, column) for column in classes):
        return None
    if any(sum(flag_of(text) or 0 for text in row) > 1 for row in set(zip(*map(table.sample, classes), strict=False))):
        return None
    columns = read_columns(table, dict.fromkeys(classes, "labels")).values()
    labels = _labels(np.stack([_flags(column) for column in columns]), list(classes.values()))
    return None if labels is None else Recast(table, "", {name: labels}, classes, actual=name)


def _flags(column: Column) -> Floats:
    codes, distinct = encode(column.values)
    keys = [strict_key(tidy(text)) for text in as_sample(distinct)]
    return np.array([{"0": 0, "1": 1}.get(key, np.nan) for key in [*keys, ""]])[codes]


def _labels(flags: Floats, classes: Sequence[str]) -> pa.Array | None:
    """None unless each row has one 1. With a row of none, or of several, the data may be multi-label."""
    is_missing = np.isnan(flags).all(axis=0)
    if not (((flags == 1).sum(axis=0) == 1) & ((flags == 0).sum(axis=0) == len(flags) - 1) | is_missing).all():
        return None
    return pa.array([*classes, None]).take(from_numpy(np.where(is_missing, len(classes), flags.argmax(axis=0))))
