"""The parsing of multi-label data: lists of labels, multi-hot lists, separated text, or a column for each label."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from reportgen.arrays import Codes
from reportgen.errors import option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.formats.in_memory import SPARSE_WIDTH_KEY
from reportgen.reading.labels.label_sets import (
    NamedBy,
    SetColumn,
    distinct_sets,
    from_flags,
    position_names,
    sparse_rows,
)
from reportgen.reading.tables.lists import (
    BLANK,
    OTHER,
    PRESENT,
    UNSET,
    Lists,
    flag_states,
    parse_printed_lists,
    unescape_item,
)
from reportgen.reading.tables.table import as_strings
from reportgen.reading.tables.values import (
    SPACES,
    Column,
    any_word_pattern,
    as_text,
    check_label_count,
    concatenate_columns,
    dictionary_encode,
    from_numpy,
    fullmatch_mask,
    is_list,
    text_array,
    to_numpy,
    unbatched,
)
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import PRINTED_LIST, as_formatted_number, flag_of, label_key, loose_key

SEPARATORS = {"|": "bars", ";": "semicolons", ",": "commas", " ": "spaces"}  # the surest first
MAX_CELLS_TRIED = 500  # different cells, to choose a separator by
NOT_A_FLAG_MESSAGE = ", where 0 or 1 is needed. Correct it; if these are a model's scores, name them with --score."


def read_sets(column: Column, known: Collection[str], options: ReadingOptions) -> SetColumn:
    """Return a column's sets. `known` holds the loose keys of the labels that other columns and the options name."""
    if pa.types.is_struct(column.values.type):
        return _from_flag_columns(column, options)
    if is_list(column.values):
        values = unbatched(column.values) if column.values.type.value_type.num_fields else column.values
        if not is_list(values) or values.type.value_type.num_fields:
            raise column.error("holds nested values, where a list of labels for each row is needed.")
        return _from_lists(column, Lists.of(values), slice(None), "lists of labels", options)
    # Text is cut up once for each different cell.
    codes, distinct = dictionary_encode(column.values, narrow=True)
    cells = as_text(Column(column.table, column.name, pa.chunked_array([distinct])), SPACES)
    cells = concatenate_columns([cells, text_array([""])])  # the last is for the nulls
    if not is_separated(column.table.sample(column.name)):
        lists, is_other = parse_printed_lists(cells)
        column.refuse_any(is_other[codes], ", where other rows hold a list. Write every row as a list.")
        return _from_lists(column, lists, codes, "lists of labels", options)
    missing = fullmatch_mask(cells, any_word_pattern(conventions.MISSING - {""})) & (
        loose_key("NA") not in known or ~fullmatch_mask(cells, "NA")
    )
    # pandas reads an empty cell as a null. A null is then missing only where empty text is there to mean "none".
    missing[-1] = fullmatch_mask(cells[:-1], "").any()
    separator = _separator(column, cells, known)
    pieces = pc.utf8_split_whitespace(cells) if separator == " " else pc.split_pattern(cells, separator or "\0")
    layout = f"labels parted by {SEPARATORS[separator]}" if separator else "one label a cell"
    return _from_lists(column, Lists.of_pieces(pieces, missing), codes, layout, options)


def is_separated(sample: list[str]) -> bool:
    """Return whether cells are plain text, in which a separator must be found, and not printed lists."""
    filled = [text for text in sample if text.casefold() not in conventions.MISSING]
    listed = [text for text in filled if PRINTED_LIST.fullmatch(text)]
    return 2 * len(listed) <= len(filled) and not any(re.match(r"""\w*[\[({]['"]""", text) for text in listed)


def plain_labels(samples: Iterable[list[str]]) -> set[str]:
    """Return the labels in those samples that leave no doubt where to cut; failing those, the ones between commas."""
    sure, by_commas = set[str](), set[str]()
    for sample in samples:
        separator = next((separator for separator in "|;," if any(separator in text for text in sample)), None)
        if not is_separated(sample):
            sure.update(map(unescape_item, as_strings(pc.unique(parse_printed_lists(text_array(sample))[0].items))))
        elif separator:
            (by_commas if separator == "," else sure).update(
                label for text in sample for label in text.split(separator)
            )
    return sure or by_commas


def _separator(column: Column, cells: pa.ChunkedArray, known: Collection[str]) -> str:
    """Return the separator that leaves the largest share of known labels, or else the surest. It may be none."""
    present = [mark for mark in SEPARATORS if pc.any(pc.match_substring(cells, mark)).as_py()]
    tried = as_strings(cells[:MAX_CELLS_TRIED])
    labels = {
        mark: {label.strip() for text in tried for label in (text.split(mark) if mark else [text])} - {""}
        for mark in [*present, ""]
    }
    shares = {mark: sum(label_key(label) in known for label in cut) / max(len(cut), 1) for mark, cut in labels.items()}
    best = max(shares, key=shares.__getitem__)
    if not present or shares[best] == 1:
        return best
    if present[0] in "|;":
        return present[0]
    if len(labels[best]) > len(labels[""]) and len(column.values) > 5 * len(tried):  # its words never come apart
        raise column.error(
            f"holds {quoted([text for text in tried if best in text][:1])}, which may be one label or several. List "
            "the labels with --classes."
        )
    return best


def _from_lists(column: Column, lists: Lists, cells: Codes | slice, layout: str, options: ReadingOptions) -> SetColumn:
    """Return the sets for lists of labels, multi-hot lists or the indexes of a sparse matrix.

    `cells` gives each row's list.
    """
    metadata = column.values.type.value_field.metadata if is_list(column.values) else None
    lengths = lists.lengths[~lists.missing]
    width = int(lengths[0]) if len(lengths) and lengths.min() == lengths.max() else 0
    states = flag_states(lists.items) if width > 1 and not (metadata and SPARSE_WIDTH_KEY in metadata) else None
    named_by: NamedBy = "positions"
    if metadata and SPARSE_WIDTH_KEY in metadata:
        items, layout = to_numpy(lists.items, np.int32), "a sparse matrix"
        names = position_names(column, int(metadata[SPARSE_WIDTH_KEY]), options)
    elif states is not None and states.max() <= BLANK:
        lists, items = _decode_multi_hot(column, lists, cells, states.reshape(-1, width))
        names, layout = position_names(column, width, options), "lists of 0 and 1"
    else:
        (items, names), named_by = _encode_items(column, lists, cells), "cells"
    check_label_count(column, len(names) - (named_by == "cells"), is_multi_label=True)
    matrix = sparse_rows(lists.lengths, items, len(names))
    matrix.sum_duplicates()
    codes, sets = distinct_sets(matrix, lists.missing)
    return _set_column(SetColumn(column, codes[cells], names, [], sets, named_by, layout))


def _set_column(column: SetColumn) -> SetColumn:
    """Return the column with its frequencies, and without the file's values, which are no longer needed."""
    empty = replace(column.column, values=pa.chunked_array([pa.nulls(len(column.codes))]))
    return replace(column, column=empty).with_frequencies()


def _decode_multi_hot(column: Column, lists: Lists, cells: Codes | slice, states: Codes) -> tuple[Lists, Codes]:
    """Convert multi-hot lists to the positions of their ones: return the shortened lists, and those positions."""
    filled, missing = np.flatnonzero(lists.lengths), lists.missing.copy()
    if states.max() == BLANK:
        missing[filled] = (states == BLANK).all(axis=1)
        has_gap = lists.rows_with((states == BLANK).ravel()) & ~missing
        column.refuse_any(has_gap[cells], ", in which a 0 or 1 is missing. Fill it in.")
    rows, items = np.divmod(np.flatnonzero(states == PRESENT), states.shape[1])
    return Lists(np.bincount(filled[rows], minlength=len(missing)), lists.items, missing), items


def _encode_items(column: Column, lists: Lists, cells: Codes | slice) -> tuple[Codes, list[str]]:
    """Return each item's index into the distinct labels, of which the last is empty."""
    items, distinct = dictionary_encode(lists.items)
    check_label_count(column, len(distinct), is_multi_label=True)
    names = [*map(unescape_item, as_strings(distinct)), ""]
    if "..." in names:
        is_cut = lists.rows_with(items == names.index("..."))
        column.refuse_any(is_cut[cells], ", which was cut short in printing. Save it in full.")
    if _are_meant_as_flags(lists, items, names):
        column.refuse_any(lists.rows_with(flag_states(lists.items) > PRESENT)[cells], NOT_A_FLAG_MESSAGE)
        usual = int(np.bincount(lists.lengths[~lists.missing]).argmax())
        is_odd = (lists.lengths != usual) & ~lists.missing
        column.refuse_any(is_odd[cells], f", where other rows hold {usual} flags. Give every label a 0 or a 1.")
    if all(name.isdecimal() or name in conventions.UNKNOWN_FLAGS for name in names[:-1]):
        names = ["" if name in conventions.UNKNOWN_FLAGS else name for name in names]  # lists padded to one length
    return items, names


def _are_meant_as_flags(lists: Lists, items: Codes, names: list[str]) -> bool:
    """Return whether lists that did not parse as multi-hot were meant to be.

    Indices do not repeat within a row, and do not lie between 0 and 1.
    """
    are_shares = len(names) > 2 and all(
        (value := as_formatted_number(name)) is not None and value <= 1 for name in names[:-1]
    )
    if are_shares and lists.lengths[~lists.missing].min() == lists.lengths.max() > 1:
        return True
    if all(flag_of(name) is None for name in names):
        return False
    matrix = sparse_rows(lists.lengths, items.copy(), len(names))
    matrix.sum_duplicates()
    is_real = np.array([name not in conventions.UNKNOWN_FLAGS for name in names])
    return bool(is_real[matrix.indices].sum() < 0.9 * is_real[items].sum())


def family_members(family: Column) -> list[Column]:
    """Return the separate columns of a family that was read as one struct column."""
    pairs = zip(family.values.type, family.values.flatten(), strict=True)
    return [Column(family.table, field.name, values) for field, values in pairs]


def _from_flag_columns(family: Column, options: ReadingOptions) -> SetColumn:
    """Return the sets for a family with a 0/1 indicator column for each label.

    A row with every column blank is missing. With only some, a blank may as well mean 0.
    """
    columns = family_members(family)
    check_label_count(family, len(columns), is_multi_label=True)
    states = np.stack([flag_states(column.values) for column in columns])
    missing = np.zeros(states.shape[1], np.bool_)
    if states.max() > PRESENT:
        states[:, _unlabelled(columns, states)] = BLANK
        missing, is_empty = (states == BLANK).any(axis=0), (states == BLANK).all(axis=0)
        advice = (
            ""
            if options.missing
            else f" Where it is unknown, leave such rows out with {option_with_value('--missing', 'drop')}."
        )
        for column, line in zip(columns, states, strict=True):
            column.refuse_any(line == OTHER, NOT_A_FLAG_MESSAGE)
            # Where no 0 is ever written, leaving out the rows with blanks would leave only those with every label.
            if not (options.missing and (line == UNSET).any()):
                message = f", where 0 or 1 is needed. Write 0 where the label does not apply.{advice}"
                column.refuse_any((line == BLANK) & ~is_empty, message, [{"missing": "drop"}])
    codes, sets = distinct_sets(from_flags(states == PRESENT), missing)
    names = list(family.table.known.score_orders[family.name])
    return _set_column(SetColumn(family, codes, names, [], sets, "headings", "a column for each label"))


def _unlabelled(columns: list[Column], states: Codes) -> Codes:
    """Return the rows with a sentinel such as -1 for every label."""
    rows = np.flatnonzero((states == OTHER).all(axis=0))
    for column in columns:
        codes, distinct = dictionary_encode(column.values.take(from_numpy(rows)))
        rows = rows[np.array([text in conventions.UNKNOWN_FLAGS for text in as_strings(distinct)], np.bool_)[codes]]
    return rows
