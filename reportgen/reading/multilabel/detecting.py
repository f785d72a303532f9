"""Whether the truth is plainly multi-label. Where it only may be, reading it as one label a case refuses it."""

import re
from collections.abc import Callable

from reportgen.options import ReadingOptions
from reportgen.reading.columns.actual import BY_NAME
from reportgen.reading.columns.roles import Roles
from reportgen.reading.multilabel import headings
from reportgen.reading.rules import first_decision
from reportgen.reading.tables.table import Table, as_sample
from reportgen.reading.tables.values import read_column
from reportgen.reading.words import names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.numbers import is_fraction
from reportgen.reading.words.spelling import LISTED, flag_of

MOST_COLUMNS = 200  # of a family, to look at
MERGED = {"x", "y"}  # what pandas adds to the two copies of one column
Values = Callable[[Table, str], list[str]]
_ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^\s,'"]+""")


def first_values(table: Table, column: str) -> list[str]:
    return table.sample(column)


def all_values(table: Table, column: str) -> list[str]:
    """Slow, and so only for a file that would otherwise be refused."""
    return as_sample(read_column(table, column).values)


def why_multi_label(tables: list[Table], options: ReadingOptions, values: Values = first_values) -> str | None:
    """Completes "because ...". A truth file comes first."""
    if options.multi_label:
        return "you said so"
    if options.ordinal or any(map(LISTED.match, options.classes)):
        return None
    for table in tables if options.truth is None else tables[:1]:
        if (column := _truth_column(table, options)) is not None:
            is_listed = table.may_hold_words(column) and LISTED.match(next(filter(None, table.sample(column)), ""))
            is_plain = is_listed and _are_sets(values(table, column)) and not _answer_with_one(tables, options, column)
            return "the truth holds lists of labels" if is_plain else None
        if _has_several_ones(table, tables, options, values):
            return "the truth has a column for each label, and some cases have several"
    return None


def _truth_column(table: Table, options: ReadingOptions) -> str | None:
    if options.actual:
        return table.find(options.actual)
    if len(table.columns) == 1 and options.truth is not None:
        return table.columns[0]
    found = first_decision(BY_NAME, Roles(table))
    is_one_of_several = found and len(found.outcome) > 1 and not names.is_actual(found.outcome[0])
    return found.outcome[0] if found and not is_one_of_several else None


def _are_sets(texts: list[str]) -> bool:
    """Not one-hot lists, batches, the tags of a sentence's tokens, or bins such as (0, 10]."""
    matches = [LISTED.fullmatch(text) for text in texts if text]
    rows = [_ITEM.findall(match[1]) for match in matches if match]
    if len(rows) < len(matches):
        return False
    flags = {item: flag_of(item) for item in {item for row in rows for item in row}}
    if len({*map(len, rows)}) == 1 and None not in flags.values():
        return any(sum(flags[item] or 0 for item in row) > 1 for row in rows)
    is_bare = any(not re.fullmatch(r"""['"].*|\d+""", item) for item in flags)  # "[not sure]" is one class
    are_unique = all(len(set(row)) == len(row) for row in rows)
    return are_unique and not is_bare and len({*map(len, rows[:-1])}) > 1 and max(map(len, rows)) > 1


def _answer_with_one(tables: list[Table], options: ReadingOptions, truth: str) -> bool:
    """Then the truth may list the answers that are acceptable."""
    for table in tables:
        given = {table.find(name) for name in options.predicted}
        for column in table.columns:
            name = names.parse(column)
            if column != truth and (column in given or (name and name.kind == Kind.PREDICTION and not name.tag)):
                sample = table.sample(column)
                if not any(LISTED.match(text) or re.search("[|;]", text) or is_fraction(text) for text in sample):
                    return True
    return False


def _has_several_ones(table: Table, tables: list[Table], options: ReadingOptions, values: Values) -> bool:
    found = headings.truth_families(table, options.actual).values()
    families = [own for own in found if set(own.values()) != MERGED]
    if not (families or options.actual or options.no_header):
        bare = _undescribed_flags(table, options)
        others = [column for own in tables for column in own.columns if own is not table or column not in bare]
        namesakes = headings.model_families(others, bare, ()).values() if len(bare) > 1 else ()
        labels = {squash(label) for own in namesakes for label in own.values()}
        families = [bare] if len(bare) > 1 and labels >= set(map(squash, bare)) else []
    return any(_are_several([values(table, column) for column in [*own][:MOST_COLUMNS]]) for own in families)


def _undescribed_flags(table: Table, options: ReadingOptions) -> dict[str, str]:
    described, bare = {table.find(name) for name in options.named_columns}, headings.bare_flags(table, options)
    return {name: name for name in bare if name not in described and name in (options.classes or bare)}


def _are_several(columns: list[list[str]]) -> bool:
    """A stray value does not hide them. Reading refuses it, and says where it is."""
    ones = {text for own in columns for text in set(own) if flag_of(text)}
    rows = zip(*columns, strict=False)
    are_flags = all(map(headings.are_mostly_flags, columns)) and any(own != columns[0] for own in columns)
    return are_flags and any(sum(map(ones.__contains__, row)) > 1 for row in rows)
