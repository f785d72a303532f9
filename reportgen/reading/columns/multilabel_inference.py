"""Infers whether the truth is plainly multi-label.

Where it only may be, it is read as one label a case, and that reading refuses it.
"""

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import are_flags, holds_lists
from reportgen.reading.columns.multilabel_columns import bare_indicator_columns
from reportgen.reading.columns.roles import Roles, first_and_last_columns
from reportgen.reading.columns.truth_column import named_like_the_truth
from reportgen.reading.labels.classes import LabelColumn
from reportgen.reading.labels.label_sets import SetColumn
from reportgen.reading.tables.lists import PRESENT, flag_states
from reportgen.reading.tables.table import Table, as_strings
from reportgen.reading.tables.values import is_list, read_column, read_columns, text_array, unbatched
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_families import model_families, truth_families
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name
from reportgen.reading.vocabulary.spelling import PRINTED_LIST, flag_of, is_fraction

MAX_WHOLE_LISTS, MIN_CASES_IN_A_LIST = 100, 20  # where a row holds all the cases of a model or a fold
MERGE_SUFFIXES = {"x", "y"}  # what pandas adds to the two copies of one column
_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^\s,'"]+""")


def why_multi_label(tables: list[Table], options: ReadingOptions, in_every_row: bool = False) -> str | None:
    """Return the reason why the data are multi-label, or None if they are not plainly so.

    It is judged by the first rows, or by all with `in_every_row`. A truth file comes first among the tables.
    """
    if options.multi_label:
        return "you said so"
    if options.ordinal or any(map(PRINTED_LIST.match, options.classes)):
        return None
    for table in tables if options.truth is None else tables[:1]:
        if (column := _truth_column(table, options)) is not None:
            is_plain = holds_lists(table, column) and _holds_sets(_cells(table, column, in_every_row))
            is_plain = is_plain and not _has_single_label_model(tables, options, column)
            return "the truth holds lists of labels" if is_plain else None
        if any(_has_several_ones(table, family, in_every_row) for family in _flag_families(table, tables, options)):
            return "the truth has a column for each label, and some cases have several"
    return None


def refuse_one_label_options(options: ReadingOptions) -> None:
    """Refuse the options that make sense only with one label for each case."""
    for flag, value, cause in (
        ("--ordinal", options.ordinal or None, "ordered classes give each case one grade"),
        ("--positive", options.positive, "each label is positive where it applies"),
        ("--score-means", options.score_means, "each score stands for its own label"),
        ("--extract", options.extract, "labels are not taken from sentences"),
        ("--grid-rows", options.grid_rows, "a grid has one class for each case"),
    ):
        if value is not None:
            raise InputError(f"{flag} does not go with multi-label data (--multi-label): {cause}. Leave one out.")


def refuse_whole_lists(truth: LabelColumn) -> None:
    """Refuse a few long lists of 0 and 1, where nobody said they are labels. Each may be a model's whole test set."""
    if isinstance(truth, SetColumn) and truth.named_by == "positions":
        rows, width = len(truth.codes), len(truth.spellings)
        if rows <= MAX_WHOLE_LISTS and width > max(rows, MIN_CASES_IN_A_LIST):
            raise truth.column.error(
                f"holds {width:,} values in a row, and there are only {rows:,} rows. If each value is a case, save a "
                "row for each, as DataFrame.explode does. If each is a label, pass --multi-label."
            )


def _truth_column(table: Table, options: ReadingOptions) -> str | None:
    if options.actual:
        return table.find(options.actual)
    if len(table.columns) - len(table.known.given) == 1 and options.truth is not None:
        return table.columns[0]
    named = named_like_the_truth(Roles(table))
    is_one_of_several = named and len(named.outcome) > 1 and not column_names.is_actual(named.outcome[0])
    return named.outcome[0] if named and not is_one_of_several else None


def _cells(table: Table, column: str, in_every_row: bool) -> list[str]:
    """Return a column's first cells as text, or with `in_every_row` those of the whole column."""
    if not in_every_row:
        return table.sample(column)
    values = unbatched(read_column(table, column).values)
    return as_strings(values if is_list(values) else pc.unique(values))


def _holds_sets(texts: list[str]) -> bool:
    """Return whether lists are sets, and not one-hot lists, batches, the tags of a sentence's tokens, or bins."""
    matches = [PRINTED_LIST.fullmatch(text) for text in texts if text]
    rows = [_ITEM.findall(match[1]) for match in matches if match]
    if len(rows) < len(matches):
        return False
    flags = {item: flag_of(item) for item in {item for row in rows for item in row}}
    if len({*map(len, rows)}) == 1 and None not in flags.values():
        return any(sum(flags[item] or 0 for item in row) > 1 for row in rows)
    is_bare = any(not re.fullmatch(r"""['"].*|\d+""", item) for item in flags)  # "[not sure]" is one class
    are_unique = all(len(set(row)) == len(row) for row in rows)
    return are_unique and not is_bare and len({*map(len, rows[:-1])}) > 1 and max(map(len, rows)) > 1


def _has_single_label_model(tables: list[Table], options: ReadingOptions, truth: str) -> bool:
    """Return whether a model gives one label a case. The truth may then list the answers that are acceptable."""
    for table in tables:
        given = {table.find(name) for name in options.predicted}
        for column in table.columns:
            name = column_names.parse(column)
            if column != truth and (column in given or (name and name.kind == OutputKind.PREDICTION and not name.tag)):
                sample = table.sample(column)
                if not any(PRINTED_LIST.match(text) or re.search("[|;]", text) or is_fraction(text) for text in sample):
                    return True
    return False


def _flag_families(table: Table, tables: list[Table], options: ReadingOptions) -> list[list[str]]:
    """Return the families of 0/1 indicator columns that may be the truth.

    Unless a family's name is sure, the models must have predictions or scores for its labels too.
    """
    families = {
        normalize_name(pattern.title): family
        for pattern, family in truth_families(table.columns, options.actual).items()
        if set(family.values()) != MERGE_SUFFIXES
    }
    if not (families or options.actual or options.no_header):
        described = {table.find(name) for name in options.named_columns}
        bare = (name for name in bare_indicator_columns(table, options) if name not in described)
        families = {"": {name: name for name in bare if name in (options.classes or [name])}}

    def is_predicted(title: str, family: dict[str, str]) -> bool:
        others = [(file, name) for file in tables for name in file.columns if file is not table or name not in family]
        namesakes = model_families([name for _, name in others], family.values(), [*options.predicted, *options.score])
        labels = {normalize_name(label) for columns in namesakes.values() for label in columns.values()}
        answers = (
            file.sample(name)
            for file, name in others
            if title and (column_names.parse(name) or column_names.is_actual(name))
        )
        have_sets = any(not (are_flags(sample) or any(map(is_fraction, sample))) for sample in answers)
        return have_sets or labels >= set(map(normalize_name, family.values()))

    return [
        first_and_last_columns([*family])
        for title, family in families.items()
        if len(family) > 1 and (title in conventions.ACTUAL or is_predicted(title, family))
    ]


def _has_several_ones(table: Table, family: list[str], in_every_row: bool) -> bool:
    """Return whether the columns are 0/1 indicators that differ, and some case has 1 in more than one.

    A stray value does not hide them. Reading refuses it, and says where it is.
    """
    if not all(are_flags(table.sample(column)) for column in family):
        return False
    if in_every_row:
        columns = [column.values for column in read_columns(table, dict.fromkeys(family, "labels")).values()]
    else:
        columns = [text_array(table.sample(column)) for column in family]
    ones = np.stack([flag_states(values) == PRESENT for values in columns])
    return bool((ones != ones[0]).any() and ones.sum(axis=0).max() > 1)
