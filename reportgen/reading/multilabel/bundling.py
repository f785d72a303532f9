"""Tables in which each family of columns stands as one column, so that roles are guessed as for any other file."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.actual import BY_NAME
from reportgen.reading.columns.roles import Roles
from reportgen.reading.multilabel import headings
from reportgen.reading.multilabel.headings import BARE, Families
from reportgen.reading.rules import first_decision
from reportgen.reading.tables.table import Table, Use, as_sample
from reportgen.reading.tables.values import is_list, read_column
from reportgen.reading.tables.views import Recast
from reportgen.reading.words import names
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import LISTED

MOST_SAMPLED = 20  # of a family's columns
_CUTS = [re.compile(cut) for cut in ("[|]", ";", ",", r"[\s,]", "['\"]")]


class Bundled(Recast):
    """The columns of a family can still be read by their own names."""

    def __init__(self, base: Table, families: Families, actual: str | None) -> None:
        self.families = {pattern.title: own for pattern, own in families.items()}
        members = {column for own in families.values() for column in own}
        names = {pattern.title: name for pattern in families if (name := pattern.name)}
        stand_ins = dict.fromkeys(self.families, pa.nulls(0))
        super().__init__(base, "", stand_ins, members, names=names, actual=actual)

    def find(self, name: str) -> str | None:
        is_member = any(name in own for own in self.families.values())
        return name if is_member else super().find(name)

    def _sample(self, column: str) -> list[str]:
        if column not in self.families:
            return self.base.sample(column)
        samples = map(self.base.sample, [*self.families[column]][:MOST_SAMPLED])
        return [f"[{' '.join(row)}]" for row in zip(*samples, strict=False)]

    def may_hold_words(self, column: str) -> bool:
        return column not in self.families and self.base.may_hold_words(column)

    def _read(self, uses: Mapping[str, Use]) -> dict[str, pa.ChunkedArray]:
        sources = {column: next(iter(self.families.get(column, [column]))) for column in uses}
        columns = self.base.read({sources[column]: use for column, use in uses.items()})
        return {column: columns[source] for column, source in sources.items()}


class _Truth(Struct, frozen=True):
    families: Families
    column: str | None  # or the title of a family

    def labels_in(self, table: Table, are_all_needed: bool = False) -> set[str]:
        """Those of the first rows, and whatever else may be one."""
        for pattern, own in self.families.items():
            if pattern.title == self.column:
                return set(own.values())
        assert self.column is not None
        cells = set(table.sample(self.column))
        if are_all_needed:
            values = read_column(table, self.column).values
            cells = set(as_sample(pc.unique(pc.list_flatten(values) if is_list(values) else values)))
        bodies = {match[1] if (match := LISTED.fullmatch(text)) else text for text in cells}
        found = {label.strip() for cut in _CUTS for own in bodies for label in cut.split(own)} - {""}
        # The places of a list of 0 and 1 are labels too.
        width = max(len(own.replace(",", " ").split()) for own in bodies) if found & {"0", "0.", "0.0", "False"} else 0
        return found | set(map(str, range(width)))


def bundled(tables: list[Table], options: ReadingOptions) -> list[Bundled]:
    """A truth file comes first."""
    has_file = options.truth is not None
    truths = [_truth(table, tables, options, is_file=has_file and not place) for place, table in enumerate(tables)]
    holder = next(((own, table) for own, table in zip(truths, tables, strict=True) if own.column is not None), None)
    stated = {name for pair in (*options.label_map, *options.answer_map) for name in pair}
    stated.update(options.classes, options.class_names, map(str, range(len(options.class_names))))
    labels = cache(lambda are_all: stated | (holder[0].labels_in(holder[1], are_all) if holder else set()))
    found = []
    for place, (table, truth) in enumerate(zip(tables, truths, strict=True)):
        is_truth_file = has_file and not place
        families = truth.families if is_truth_file else _of_models(table, truth, labels, tables, options)
        found.append(Bundled(table, families, truth.column if is_truth_file or truth.column == BARE.title else None))
    return found


def _of_models(
    table: Table, truth: _Truth, labels: Callable[[bool], set[str]], tables: list[Table], options: ReadingOptions
) -> Families:
    taken = {column for own in truth.families.values() for column in own} | {truth.column}
    taken |= {table.find(name) for name in options.named_columns if name not in options.classes}
    free = [column for column in table.columns if column not in taken and not _holds_lists(table, column)]
    if len(free) < 2:
        return truth.families
    given = [*options.predicted, *options.score]
    families = headings.model_families(free, labels(False), given)
    if BARE in families:  # which has no pattern to find the other labels by
        families = headings.model_families(free, labels(True), given)
        members = {column for own in families.values() for column in own}
        others = [] if options.classes else [column for column in free if column not in members]
        elsewhere = set(tables[0].columns) if options.truth is not None else set()
        families.setdefault(BARE, {}).update({own: own for own in others if _is_a_stranger(table, own, elsewhere)})
    return families | truth.families


def _is_a_stranger(table: Table, column: str, in_truth_file: set[str]) -> bool:
    """A model's column for a label that the truth lacks, which is to be refused and not passed over."""
    return column not in in_truth_file and headings.may_be_a_label(column) and _are_shares(table, column)


def _holds_lists(table: Table, column: str) -> bool:
    return table.may_hold_words(column) and bool(LISTED.match(next(filter(None, table.sample(column)), "")))


def _truth(table: Table, tables: list[Table], options: ReadingOptions, is_file: bool) -> _Truth:
    families = headings.truth_families(table, options.actual)
    view = Bundled(table, families, None)
    if options.actual and (is_file or options.truth is None):
        return _Truth(families, view.find(options.actual))
    found = first_decision(BY_NAME, Roles(view))
    if found and not _is_one_of_the_labels(table, found.outcome[0], options):
        return _Truth(families, found.outcome[0] if len(found.outcome) == 1 or not is_file else None)
    has_models = options.truth is None and (
        options.predicted or options.score or any(map(_is_of_a_model, table.columns))
    )
    bare = _bare_labels(table, tables, options) if is_file or has_models else {}
    if len(bare) > 1:
        return _Truth({BARE: bare}, BARE.title)
    lists = [column for column in table.columns if is_file and _holds_lists(table, column)]
    return _Truth(families, lists[0] if len(lists) == 1 else None)


def _is_one_of_the_labels(table: Table, column: str, options: ReadingOptions) -> bool:
    """A label may itself be called `target` or `outcome`."""
    is_flag = column in table.columns and headings.are_mostly_flags(table.sample(column))
    return is_flag and len(headings.bare_flags(table, options)) > 1


def _is_of_a_model(column: str) -> bool:
    return names.parse(column) is not None


def _bare_labels(table: Table, tables: list[Table], options: ReadingOptions) -> dict[str, str]:
    listed = [*filter(None, map(table.find, options.classes or options.class_names))]
    if len(listed) > 1 and not options.label_map:
        return {column: column for column in table.columns if column in set(listed)}
    flags = headings.bare_flags(table, options)
    shared = {column for own in tables if own is not table for column in own.columns}
    for column in (flags.keys() & shared).intersection(map(table.find, headings.describing(options))):
        raise InputError(f"'{column}' may be a label, or only describe the cases. List the labels with --classes.")
    named = {table.find(name) for name in options.named_columns}
    return {
        column: column
        for column in table.columns
        if column not in named and (column in flags or (flags and column in shared and _are_shares(table, column)))
    }


def _are_shares(table: Table, column: str) -> bool:
    """Soft or uncertain labels, which are to be refused and not passed over."""
    values = [as_written(text) for text in set(table.sample(column)) if text]
    return bool(column) and len(values) > 1 and all(own is not None and -1 <= own <= 1 for own in values)
