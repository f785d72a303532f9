"""Several labels, flags or scores in one cell: as a list, a printed list, or text with separators."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.formatting import quoted
from reportgen.reading.formats.memory import WIDTH
from reportgen.reading.multilabel import sheets
from reportgen.reading.multilabel.guessing import SCORED
from reportgen.reading.multilabel.sheets import Grid, Marks
from reportgen.reading.tables.table import as_sample
from reportgen.reading.tables.values import (
    SPACES,
    Column,
    as_objects,
    as_text,
    encode,
    from_numpy,
    is_list,
    number_lists,
    numbers,
    parse_nested,
    text_array,
    to_mask,
    to_numpy,
    unbatched,
)
from reportgen.reading.words import conventions
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import LISTED, flag_of, loose_key, tidy

SEPARATORS = {"|": "bars", ";": "semicolons", ",": "commas", " ": "spaces"}  # the surest first
BESIDE = "lists beside their labels"
MOST_TRIED = 500  # different cells, to choose a separator by
_MISSING = "(?i)^(?:{})$".format("|".join(map(re.escape, sorted(conventions.MISSING - {""}))))


class _Lists(Struct, frozen=True):
    """A column's lists. Text is cut up once for each different cell, and `cells` then gives each row's."""

    lengths: Codes
    items: pa.ChunkedArray
    missing: Mask
    cells: Codes | None = None

    @classmethod
    def of(cls, lists: pa.ChunkedArray) -> "_Lists":
        missing = to_mask(lists.is_null())
        lengths = to_numpy(pc.list_value_length(lists).cast(pa.int64()), np.int64)
        lengths[missing] = 0
        return cls(lengths, pc.list_flatten(lists), missing)

    @property
    def owners(self) -> Codes:
        """The list of each item."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def without_empty_items(self, missing: Mask, is_kept: Mask | bool = True) -> "_Lists":
        kept = np.flatnonzero(to_mask(pc.binary_length(self.items).cast(pa.bool_())) & is_kept)
        return _Lists(
            np.bincount(self.owners[kept], minlength=len(missing)), self.items.take(from_numpy(kept)), missing
        )

    def of_rows(self, values: Mask) -> Mask:
        return values if self.cells is None else values[self.cells]

    def holding(self, items: Mask) -> Mask:
        """The rows with any of these items."""
        return self.of_rows(np.bincount(self.owners[items], minlength=len(self.lengths)) > 0)

    def marks(self, column: Column, matrix: object, names: list[str], how: str) -> Marks:
        matrix = matrix if self.cells is None else matrix[self.cells]  # type: ignore[index]
        return Marks(column, column.name, names, "cells", how, matrix, self.of_rows(self.missing))


def is_parted(column: Column) -> bool:
    """Whether it is plain text, in which a separator must be found."""
    if is_list(column.values):
        return False
    filled = [text for text in column.table.sample(column.name) if text.casefold() not in conventions.MISSING]
    listed = [text for text in filled if LISTED.fullmatch(text)]
    return 2 * len(listed) <= len(filled) and not any(re.match(r"""\w*[\[({]['"]""", text) for text in listed)


def is_sure_of_its_separator(column: Column) -> bool:
    return not is_parted(column) or any(re.search("[|;]", text) for text in column.table.sample(column.name))


def marks_in(column: Column, known: Collection[str]) -> Marks:
    """`known` are the loose keys of the labels that other columns and the options speak of."""
    if is_list(column.values):
        return _native(column)
    codes, distinct = encode(column.values)
    cells = as_text(Column(column.table, column.name, pa.chunked_array([distinct])), SPACES)
    cells = pa.chunked_array([*cells.chunks, *text_array([""]).chunks])  # for the nulls
    is_blank, missing = ~to_mask(pc.binary_length(cells).cast(pa.bool_())), _matching(cells, _MISSING)
    if is_parted(column):
        # pandas reads an empty cell as a null. A null is then missing only where empty text is there to mean "none".
        missing[-1] = is_blank[:-1].any()
        missing &= loose_key("NA") not in known or ~_matching(cells, "^NA$")
        separator = _separator(column, as_sample(cells[:MOST_TRIED]), cells, known)
        lists, how = (
            _split(cells, separator),
            f"labels parted by {SEPARATORS[separator]}" if separator else "one label a cell",
        )
    else:
        missing |= is_blank | _matching(cells, "^None$")
        if _matching(cells, r'^c\("').any():  # R prints one label bare, and none as character(0)
            cells = pc.replace_substring_regex(
                pc.replace_substring(cells, "character(0)", "c()"), r"^([^()]+)$", r'c("\1")'
            )
        is_listed = _matching(cells, f"^(?:{LISTED.pattern})$")
        column.refuse_any(~(is_listed | missing)[codes], ", where other rows hold a list. Write every row as a list.")
        lists, how = _printed(pc.replace_substring_regex(cells, f"^(?:{LISTED.pattern})$", r"\1")), "lists of labels"
    own = _Lists.of(lists)
    used = np.bincount(codes, minlength=len(missing)) > 0
    return _marks(column, replace(own.without_empty_items(missing | ~used, ~missing[own.owners]), cells=codes), how)


def _matching(cells: pa.ChunkedArray, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(cells, pattern))


def _native(column: Column) -> Marks:
    values = unbatched(column.values) if column.values.type.value_type.num_fields else column.values
    if not is_list(values) or values.type.value_type.num_fields:
        raise column.error(f"holds {column.values.type}, where a list of labels for each row is needed.")
    lists = _Lists.of(values)
    if width := int((values.type.value_field.metadata or {}).get(WIDTH, 0)):
        matrix = sheets.by_rows(lists.lengths, to_numpy(lists.items, np.int32), width)
        return replace(lists.marks(column, matrix, sheets.places(width), "a sparse matrix"), named_by="places")
    return _marks(column, lists, "lists of labels")


def _split(cells: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    if separator == " ":
        return pc.utf8_split_whitespace(cells)
    return pc.split_pattern(cells, separator or "\0")


def _separator(column: Column, tried: list[str], cells: pa.ChunkedArray, known: Collection[str]) -> str:
    """The one that leaves the largest share of known labels, or else the surest. It may be none."""
    present = [mark for mark in SEPARATORS if pc.any(pc.match_substring(cells, mark)).as_py()]
    if not present:
        return ""

    def labels(mark: str) -> set[str]:
        return {own.strip() for text in tried for own in (text.split(mark) if mark else [text])} - {""}

    def share_known(mark: str) -> float:
        own = labels(mark)
        return sum(loose_key(tidy(label)) in known for label in own) / max(len(own), 1)

    if present[0] in "|;" and not known:
        return present[0]
    shares = {mark: share_known(mark) for mark in [*present, ""]}
    best = max(shares, key=shares.__getitem__)
    if present[0] in "|;" and shares[best] < 1:
        return present[0]
    is_sparing = len(labels(best)) > len(labels("")) and len(column.values) > 5 * len(tried)
    if best in (",", " ") and shares[best] < 1 and is_sparing:
        raise column.error(
            f"holds {quoted([text for text in tried if best in text][:1])}, which may be one label or several. List "
            "the labels with --classes."
        )
    return best


def _printed(bodies: pa.ChunkedArray) -> pa.ChunkedArray:
    """What stands between the brackets, as Python, NumPy, JSON, R or a database prints it."""
    bodies = pc.utf8_trim(
        pc.replace_substring_regex(bodies, r"np\.\w+\(('[^']*'|\"[^\"]*\"|[^()]*)\)", r"\1"), SPACES + ","
    )
    is_quoted = _matching(bodies, r"""(?s)^['"].*['"]$""")
    if is_quoted.any() and (is_quoted | _matching(bodies, f"^$|^None$|{_MISSING}")).all():
        parted = pc.replace_substring_regex(bodies, r"""^['"]|['"](?:\s*,\s*|\s+)['"]|['"]$""", "\0")
        return pc.split_pattern(parted, "\0")
    has_commas = _matching(bodies, ",").any()
    return pc.split_pattern_regex(bodies, r"\s*,\s*" if has_commas else r"\s+")


def _marks(column: Column, lists: _Lists, how: str) -> Marks:
    widths = np.unique(lists.lengths[~lists.missing])
    width = int(widths[0]) if len(widths) == 1 else 0
    states = sheets.states_of(lists.items) if width > 1 else None
    if states is not None and states.max() <= sheets.BLANK:
        return _flags(column, lists, states, width)
    codes, distinct = encode(lists.items)
    if len(distinct) > sheets.MOST_LABELS:
        raise sheets.too_many_labels(column, len(distinct))
    names = [*map(_unescaped, as_sample(distinct)), ""]
    matrix = sheets.by_rows(lists.lengths, codes, len(names))
    matrix.sum_duplicates()
    if "..." in names:
        column.refuse_any(
            lists.holding(codes == names.index("...")), ", which was cut short in printing. Save it in full."
        )
    is_real = np.array([name not in conventions.NO_FLAG_KNOWN for name in names])
    if _are_meant_as_flags(names[:-1], is_real[matrix.indices].sum() < 0.9 * is_real[codes].sum(), width):
        states = sheets.states_of(lists.items)
        column.refuse_any(lists.holding(states > sheets.PRESENT), sheets.NO_FLAG)
        usual = int(np.bincount(lists.lengths[~lists.missing]).argmax())
        is_odd = lists.of_rows((lists.lengths != usual) & ~lists.missing)
        column.refuse_any(is_odd, f", where other rows hold {usual} flags. Give every label a 0 or a 1.")
    if all(name.isdecimal() or name in conventions.NO_FLAG_KNOWN for name in names[:-1]):
        names = ["" if name in conventions.NO_FLAG_KNOWN else name for name in names]  # lists padded to one length
    return lists.marks(column, matrix, names, how)


def _are_meant_as_flags(names: list[str], do_repeat: bool, width: int) -> bool:
    """Indices do not repeat within a row, and do not lie between 0 and 1."""
    if len(names) > 1 and width > 1 and all((own := as_written(name)) is not None and own <= 1 for name in names):
        return True
    return do_repeat and any(flag_of(name) is not None for name in names)


def _flags(column: Column, lists: _Lists, states: Codes, width: int) -> Marks:
    if width > sheets.MOST_LABELS:
        raise sheets.too_many_labels(column, width)
    if states.max() == sheets.BLANK:
        blanks = (states == sheets.BLANK).reshape(-1, width)
        is_empty = np.repeat(blanks.all(axis=1), width)
        column.refuse_any(lists.holding(blanks.ravel() & ~is_empty), ", in which a 0 or 1 is missing. Fill it in.")
        missing = lists.missing.copy()
        missing[np.flatnonzero(lists.lengths)] = blanks[:, 0]
        lists, states = replace(lists, missing=missing), np.where(is_empty, sheets.ABSENT, states)
    rows, places = np.divmod(np.flatnonzero(states), width)
    lengths = np.bincount(np.flatnonzero(lists.lengths)[rows], minlength=len(lists.lengths))
    matrix = sheets.by_rows(lengths, places, width)
    return replace(lists.marks(column, matrix, sheets.places(width), "lists of 0 and 1"), named_by="places")


def _unescaped(text: str) -> str:
    parsed = parse_nested(f'"{text}"') if "\\" in text else None
    return parsed if isinstance(parsed, str) else text


def scores_in(column: Column, beside: Column | None) -> Grid:
    """`beside` holds the model's answers, which may name the label of each score."""
    if any(map(SCORED.match, column.table.sample(column.name))):
        return _from_pairs(column)
    if beside is not None and not is_parted(beside) and (grid := _beside_their_labels(column, beside)):
        return grid
    values = number_lists(column)
    if len(values) == 1 and not np.isnan(values).all():
        raise column.error(
            "holds one score in each row, where each label needs one. For a column for each label, give --score what "
            "their headings share, as 'proba_*'."
        )
    if len(values) > sheets.MOST_LABELS:
        raise sheets.too_many_labels(column, len(values))
    return Grid(column, column.name, sheets.places(len(values)), "places", "lists", values)


def _as_lists(column: Column) -> _Lists:
    if is_list(column.values):
        return _Lists.of(column.values)
    lists = _Lists.of(_printed(pc.replace_substring_regex(as_text(column, SPACES), f"^(?:{LISTED.pattern})$", r"\1")))
    return lists.without_empty_items(~_matching(as_text(column), LISTED.pattern))


def _beside_their_labels(column: Column, beside: Column) -> Grid | None:
    first = [Column(own.table, own.name, own.values[:MOST_TRIED]) for own in (column, beside)]
    scores, labels = map(_as_lists, first)
    if not np.array_equal(scores.lengths, labels.lengths):
        return None
    if (
        len(np.unique(labels.lengths[~labels.missing])) == 1
        and sheets.states_of(labels.items).max(initial=0) <= sheets.BLANK
    ):
        return None
    scores, labels = _as_lists(column), _as_lists(beside)
    column.refuse_any(scores.lengths != labels.lengths, f", which is not one score for each label in '{beside.name}'.")
    return _scattered(column, labels, numbers(Column(column.table, column.name, scores.items)), BESIDE)


def _from_pairs(column: Column) -> Grid:
    """A pipeline's [{"label": "cat", "score": 0.9}, ...], or {"cat": 0.9, ...}."""
    values = column.values
    values = unbatched(values) if is_list(values) and pa.types.is_list(values.type.value_type) else values
    if is_list(values) and {field.name for field in values.type.value_type} >= {"label", "score"}:
        lists = _Lists.of(values)
        labels, scores = (pc.struct_field(lists.items, key) for key in ("label", "score"))
    else:
        rows = as_objects(column)
        try:
            pairs = [_pairs(row) for row in rows]
        except (TypeError, ValueError, KeyError):
            raise column.error("holds something other than labels with their scores. Write every row alike.") from None
        labels, scores = (text_array(str(pair[side]) for own in pairs for pair in own) for side in (0, 1))
        lists = _Lists(np.array([*map(len, pairs)]), labels, np.array([row is None for row in rows]))
    own = numbers(Column(column.table, column.name, scores))
    return _scattered(column, replace(lists, items=labels), own, "labels with their scores")


def _pairs(row: object) -> list[tuple[object, object]]:
    if isinstance(row, dict):
        return [(row["label"], row["score"])] if row.keys() == {"label", "score"} else list(row.items())
    items = row if isinstance(row, list) else []
    if len(items) == 1 and isinstance(items[0], list):
        return _pairs(items[0])
    return [(item["label"], item["score"]) if isinstance(item, dict) else (item[0], item[1]) for item in items]


def _scattered(column: Column, labels: _Lists, scores: Floats, how: str) -> Grid:
    codes, distinct = encode(labels.items)
    if len(distinct) > sheets.MOST_LABELS:
        raise sheets.too_many_labels(column, len(distinct))
    column.refuse_any(labels.holding(codes == len(distinct)), ", in which a score has no label.")
    values = np.full((len(distinct), len(labels.lengths)), -np.inf)
    values[codes, labels.owners] = scores
    values[:, labels.missing] = np.nan
    names = [*map(_unescaped, as_sample(distinct))]
    return Grid(column, column.name, names, "cells", how, values, bool(np.isneginf(values).any()))
