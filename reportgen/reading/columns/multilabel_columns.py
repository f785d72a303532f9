"""Bundles a multi-label table's family of columns, one for each label, into one column like any other."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import are_flags, holds_lists
from reportgen.reading.columns.roles import Roles
from reportgen.reading.columns.truth_column import named_like_the_truth
from reportgen.reading.labels.label_sets import position_labels
from reportgen.reading.tables.table import ColumnUse, Table, as_strings
from reportgen.reading.tables.values import is_list, read_column
from reportgen.reading.tables.views import FILE_COLUMN, AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_families import (
    BARE_PATTERN,
    Families,
    may_be_a_label,
    model_families,
    truth_families,
)
from reportgen.reading.vocabulary.spelling import PRINTED_LIST, as_formatted_number, label_key

MAX_SAMPLED = 20  # of a family's columns
_SEPARATORS = [re.compile(separator) for separator in ("[|]", ";", ",", r"[\s,]", "['\"]")]


class BundledTable(AdaptedTable):
    """A view of a table in which each family of per-label columns appears as one column.

    A family is read as a struct, with its labels as the score order. Its columns can still be read by name.
    """

    def __init__(self, base: Table, families: Families, actual: str | None = None) -> None:
        self.families = {pattern.title: family for pattern, family in families.items()}
        kinds = {pattern.title: name for pattern in families if (name := pattern.name)}
        orders = {title: list(family.values()) for title, family in self.families.items()}
        super().__init__(
            base,
            made=dict.fromkeys(self.families, pa.nulls(0)),
            without={column for family in families.values() for column in family},
            actual=actual or base.known.actual,
            names={**base.known.names, **kinds},
            score_orders={**base.known.score_orders, **orders},
        )

    def find(self, name: str) -> str | None:
        """Return the column of this name, which may be a member of a family, or None."""
        return name if any(name in family for family in self.families.values()) else super().find(name)

    def _sample(self, column: str) -> list[str]:
        if column not in self.families:
            return self.base.sample(column)
        samples = map(self.base.sample, [*self.families[column]][:MAX_SAMPLED])
        return [f"[{' '.join(text.replace(',', '.') or 'nan' for text in row)}]" for row in zip(*samples, strict=False)]

    def may_hold_words(self, column: str) -> bool:
        """Return whether a column may hold text, which a bundled family never does."""
        return column not in self.families and self.base.may_hold_words(column)

    def _read(self, uses: Mapping[str, ColumnUse]) -> dict[str, pa.ChunkedArray]:
        wanted = {column: use for column, use in uses.items() if column not in self.families}
        for title in uses.keys() & self.families.keys():
            wanted = {member: self._use_of(member, uses[title]) for member in self.families[title]} | wanted
        columns = self.base.read(wanted)
        for title in uses.keys() & self.families.keys():
            columns[title] = pa.table({column: columns[column] for column in self.families[title]}).to_struct_array()
        return {column: columns[column] for column in uses}

    def _use_of(self, member: str, of_family: ColumnUse) -> ColumnUse:
        """Return the type in which to read one column of a family."""
        if of_family != "labels":
            return "numbers"
        texts = set(self.base.sample(member))
        return "flags" if texts <= {"0", "1"} else "labels" if any(text[:1].isalpha() for text in texts) else "numbers"


def bundle_label_columns(tables: list[Table], options: ReadingOptions) -> tuple[list[Table], ReadingOptions]:
    """Return the tables with their families bundled, and the options with the label of each position.

    A truth file is the first of the tables.
    """
    are_truth_files = [options.truth is not None and not place for place in range(len(tables))]
    truths = [
        _find_truth(table, tables, options, is_file) for table, is_file in zip(tables, are_truth_files, strict=True)
    ]
    holder = next((BundledTable(table, *truth) for table, truth in zip(tables, truths, strict=True) if truth[1]), None)
    stated = {*stated_labels(options), *position_labels(len(options.class_names))}
    labels = cache(lambda are_all_needed: stated | (_labels_in(holder, are_all_needed) if holder else set()))
    views: list[Table] = []
    for table, (families, actual), is_file in zip(tables, truths, are_truth_files, strict=True):
        if not is_file:
            families = _find_model_families(table, families, actual, labels, tables[0], options) | families
        views.append(BundledTable(table, families, actual if is_file or actual == BARE_PATTERN.title else None))
    order = (holder and holder.known.score_orders.get(holder.known.actual or "")) or options.classes
    are_positions = {label_key(name) for name in order} <= set(position_labels(len(order)))
    is_settled = options.score_order or options.class_names or options.label_map or are_positions
    return views, options if is_settled else replace(options, score_order=tuple(order))


def stated_labels(options: ReadingOptions) -> list[str]:
    """Return every label that the options mention."""
    renamed = (name for pair in (*options.label_map, *options.answer_map) for name in pair)
    return [*renamed, *options.classes, *options.class_names, *options.score_order]


def _labels_in(truth: BundledTable, are_all_needed: bool) -> set[str]:
    """Return the labels of the truth's first rows, or of all, with whatever else may be one."""
    column = truth.known.actual or ""
    if column in truth.families:
        return set(truth.families[column].values())
    cells = set(truth.sample(column))
    if are_all_needed:
        values = read_column(truth, column).values
        cells = set(as_strings(pc.unique(pc.list_flatten(values) if is_list(values) else values)))
    bodies = {match[1] if (match := PRINTED_LIST.fullmatch(text)) else text for text in cells}
    labels = {label.strip() for separator in _SEPARATORS for body in bodies for label in separator.split(body)} - {""}
    are_lists_of_flags = labels & {"0", "0.", "0.0", "False"}
    width = max(len(body.replace(",", " ").split()) for body in bodies) if are_lists_of_flags else 0
    return labels | set(position_labels(width))


def _find_model_families(
    table: Table,
    of_truth: Families,
    actual: str | None,
    labels: Callable[[bool], set[str]],
    first: Table,
    options: ReadingOptions,
) -> Families:
    """Return the families of columns that hold models' predictions or scores, one column for each label."""
    taken = {actual, *(column for family in of_truth.values() for column in family)}
    taken |= {table.find(name) for name in options.named_columns if name not in options.classes}
    free = [column for column in table.columns if column not in taken and not holds_lists(table, column)]
    given = [*options.predicted, *options.score]
    families = model_families(free, labels(False), given) if len(free) > 1 else {}
    if BARE_PATTERN in families:  # which has no pattern to find the other labels by
        families = model_families(free, labels(True), given)
        taken = {column for family in families.values() for column in family}
        taken.update(first.columns if options.truth is not None else ())
        # A model's column for a label that the truth lacks is to be refused, and not passed over.
        unknown_labels = [
            name for name in free if name not in taken and may_be_a_label(name) and _holds_soft_labels(table, name)
        ]
        families.setdefault(BARE_PATTERN, {}).update({} if options.classes else {name: name for name in unknown_labels})
    return families


def _find_truth(
    table: Table, tables: list[Table], options: ReadingOptions, is_file: bool
) -> tuple[Families, str | None]:
    """Return the families that are named like the truth, and the truth's column or title."""
    families = truth_families(table.columns, options.actual)
    view = BundledTable(table, families)
    if options.actual and (is_file or options.truth is None):
        return families, view.find(options.actual)
    if named := named_like_the_truth(Roles(view)):
        column = named.outcome[0]
        # A label may itself be called `target` or `outcome`.
        if column in view.families or not (
            are_flags(table.sample(column)) and len(bare_indicator_columns(table, options)) > 1
        ):
            return families, column if len(named.outcome) == 1 or not is_file else None
    if (is_file or _has_models(table, options)) and len(bare := _bare_labels(table, tables, options)) > 1:
        return {BARE_PATTERN: dict(zip(bare, bare, strict=True))}, BARE_PATTERN.title
    lists = [column for column in table.columns if is_file and holds_lists(table, column)]
    return families, lists[0] if len(lists) == 1 else None


def _has_models(table: Table, options: ReadingOptions) -> bool:
    """Return whether a file that must hold the truth has columns that are named as a model's."""
    return options.truth is None and bool(
        options.predicted or options.score or any(map(column_names.parse, table.columns))
    )


def _slice_and_filter_columns(options: ReadingOptions) -> list[str]:
    """Return the named columns that may be labels too."""
    return [*options.by, *(column for column, _, _ in options.where)]


def bare_indicator_columns(table: Table, options: ReadingOptions) -> list[str]:
    """Return the columns of 0 and 1 that have no other role."""
    named = {table.find(name) for name in options.named_columns if name not in _slice_and_filter_columns(options)}
    return [
        name for name in table.columns if name not in named and may_be_a_label(name) and are_flags(table.sample(name))
    ]


def _bare_labels(table: Table, tables: list[Table], options: ReadingOptions) -> list[str]:
    """Return the truth's indicator columns, where each is headed by nothing but its label."""
    listed = {*filter(None, map(table.find, options.classes or options.class_names))}
    if len(listed) > 1 and not options.label_map:
        return [column for column in table.columns if column in listed]
    flags = set(bare_indicator_columns(table, options))
    shared = {column for other in tables if other is not table for column in other.columns}
    for column in (flags & shared).intersection(map(table.find, _slice_and_filter_columns(options))):
        raise InputError(f"'{column}' may be a label, or only describe the cases. List the labels with --classes.")
    # Soft or uncertain labels are to be refused, and not passed over.
    soft = {column for column in table.columns if flags and column in shared and _holds_soft_labels(table, column)}
    named = {table.find(name) for name in options.named_columns}
    return [column for column in table.columns if column not in named and (column in flags or column in soft)]


def _holds_soft_labels(table: Table, column: str) -> bool:
    """Return whether a named column's first values vary and are all numbers from -1 to 1."""
    values = [as_formatted_number(text) for text in set(table.sample(column)) if text]
    return bool(column) and len(values) > 1 and all(value is not None and -1 <= value <= 1 for value in values)


def has_only_separated_labels(roles: Roles) -> bool:
    """Return whether a file holds nothing but labels that are joined by separators, without brackets.

    There a row with no value is a case with no label. In any other file it is an empty row.
    """
    table, labelled = roles.table, {roles.actual, *(item.column for item in roles.answers)}
    return all(
        name in labelled and not any(map(PRINTED_LIST.match, table.sample(name)))
        for name in table.columns
        if name != FILE_COLUMN
    )
