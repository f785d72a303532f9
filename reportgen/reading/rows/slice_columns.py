"""Encodes a column to slice by as text, numbers or dates, coded alike in every file that has it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError, option_with_value
from reportgen.reading.tables import dates
from reportgen.reading.tables.table import as_strings
from reportgen.reading.tables.values import (
    Column,
    as_floats,
    as_text,
    dictionary_encode,
    dictionary_encode_together,
    fullmatch_mask,
)
from reportgen.reading.vocabulary.column_names import suggests_time
from reportgen.reading.vocabulary.spelling import CURRENCY, natural_order, tidy_label
from reportgen.testset import Attribute

FEW_DAYS = 12  # as many as get a slice each, whichever way they are read
FEW_VALUES = 200
MAX_TEXTS = 50_000
IDS_OR_FREE_TEXT = "ids or free text"


class UnsliceableError(InputError):
    """The error for a column that cannot be sliced by, with a short reason for the slice search to list.

    It never quotes a value, which may be one person's.
    """

    def __init__(self, column: Column, message: str, reason: str, row: int | None = None) -> None:
        super().__init__(f"{column.table.where(row)}: column '{column.name}' {message}")
        self.reason = reason


class SliceCoding(Struct, frozen=True):
    """A column's codes in each file, and the texts or numbers that they stand for.

    The last value is the empty one.
    """

    codes: list[Codes]  # for each column
    values: list[str]
    numbers: Floats | None = None
    is_date: bool = False

    def attribute(self, codes: Codes) -> Attribute:
        """Return an attribute with these codes for its rows.

        A negative code, of a row that no file describes, becomes the empty value.
        """
        last = len(self.values if self.numbers is None else self.numbers) - 1
        codes = np.where(codes < 0, last, codes) if codes.min() < 0 else codes
        return Attribute(codes, self.values, self.numbers, self.is_date)


def encode_slice_column(columns: list[Column], date_order: str | None) -> SliceCoding:
    """Encode one column from each file alike: as dates if they are, else as numbers, else as text."""
    return _as_dates(columns, date_order) or _as_floats(columns) or _as_values(columns)


def encode_days(columns: list[Column], date_order: str | None) -> SliceCoding:
    """Encode a column as days, refusing any row that holds no date."""
    coded = _as_dates(columns, date_order, may_be_text=False)
    if coded is None or coded.numbers is None:
        raise UnsliceableError(
            columns[0], "holds no dates, which --over needs. Write them like 2026-03-09.", "not dates"
        )
    for column, codes in zip(columns, coded.codes, strict=True):
        if (is_empty := codes == len(coded.numbers) - 1).any():
            message = "has no date, so the case belongs to no period. Give it one, or remove the row."
            raise UnsliceableError(column, message, "not all dated", int(is_empty.argmax()))
    return coded


def _encode_distinct(columns: list[Column]) -> tuple[list[Codes], Column]:
    """Return each column's codes, and the distinct values of all as text.

    Only distinct values are turned into text. A null has the code after the last.
    """
    encoded = []
    for column in columns:
        is_plain = not (column.values.type.num_fields or pa.types.is_null(column.values.type))
        encoded.append(dictionary_encode(column.values if is_plain else as_text(column)))
    texts = [
        as_text(Column(column.table, column.name, pa.chunked_array([values])))
        for column, (_, values) in zip(columns, encoded, strict=True)
    ]
    shared, distinct = dictionary_encode_together(texts)
    codes = [
        np.append(table, np.int32(len(distinct))).take(column_codes)
        for table, (column_codes, _) in zip(shared, encoded, strict=True)
    ]
    return codes, Column(columns[0].table, columns[0].name, pa.chunked_array([distinct]))


def _recoded(codes: list[Codes], recode: Codes) -> list[Codes]:
    """Return the codes mapped through a table, in the smallest integer type that fits."""
    small = recode.astype(np.min_scalar_type(-len(recode) - 1))
    return [small.take(column_codes) for column_codes in codes]


def _numbered(codes: list[Codes], values: Floats, is_date: bool = False) -> SliceCoding:
    """Return the coding of these numbers in ascending order, with NaN last."""
    ordered, recode = np.unique(np.append(values, np.nan), return_inverse=True)
    return SliceCoding(_recoded(codes, recode), [], ordered, is_date)


def _as_dates(columns: list[Column], order: str | None, may_be_text: bool = True) -> SliceCoding | None:
    """Encode the columns as days, or return None if they hold no dates.

    A few dates that are unclear stay text if `may_be_text`, and otherwise they are refused.
    """
    # What --over names holds times, whatever it is called.
    name = columns[0].name if may_be_text or suggests_time(columns[0].name) else "time"
    texts = [dates.day_texts(column, name) for column in columns]
    if any(text is None for text in texts):
        return None
    codes, distinct = _encode_distinct(
        [Column(col.table, col.name, text) for col, text in zip(columns, texts, strict=True)]
    )
    days, *others = dates.date_interpretations(name, as_strings(distinct.values), order)
    if not (others or np.isinf(days).any()):
        return _numbered(codes, days, is_date=True)
    if may_be_text and len(days) <= FEW_DAYS:
        return _as_texts(codes, distinct)
    if np.isinf(days).any():
        what = "the other dates are" if order is None else f"{option_with_value('--date-order', order)} says"
        raise _stray_value_error(columns, codes, np.isinf(days), what, may_be_empty=may_be_text)
    day, month, year = (option_with_value("--date-order", choice) for choice in dates.DATE_ORDERS)
    remedy = f"Pass {day} if the day comes first, {month} if the month does, or {year}."
    raise UnsliceableError(
        distinct, f"holds dates that can be read in two ways. {remedy}", "dates that need --date-order"
    )


def _as_floats(columns: list[Column]) -> SliceCoding | None:
    """Encode float64 columns without infinities, or return None for any others.

    Floats seldom repeat, so each row keeps its own code.
    """
    if any(column.values.type != pa.float64() or pc.any(pc.is_inf(column.values)).as_py() for column in columns):
        return None
    ends = np.cumsum([0, *(len(column.values) for column in columns)])
    codes: list[Codes] = list(np.split(np.arange(ends[-1], dtype=np.int32), ends[1:-1]))
    return SliceCoding(codes, [], np.concatenate([*map(as_floats, columns), [np.nan]]))


def _as_values(columns: list[Column]) -> SliceCoding:
    """Encode the columns as numbers if all values are, else as text. A few strays among many numbers are refused."""
    codes, distinct = _encode_distinct(columns)
    # A postcode is no number, nor is a huge id.
    if pc.any(pc.match_substring_regex(distinct.values, r"^0\d|^\d{16}")).as_py():
        return _as_texts(codes, distinct)
    is_many = len(distinct.values) > FEW_DAYS
    bare = pc.replace_substring_regex(distinct.values, CURRENCY, "") if is_many else distinct.values
    try:
        return _numbered(codes, as_floats(Column(distinct.table, distinct.name, bare)))
    except InputError:
        is_stray = ~fullmatch_mask(bare, r"(?:[-+−]?[\d.]+(?:[eE][-+]?\d+)?%?)?")
        is_numeric = fullmatch_mask(bare, r"[-+−]?\d+(?:[, ']\d+)*(?:[.,]\d+)?")
        if len(bare) > FEW_VALUES and is_stray.any() and is_numeric.mean() > dates.MIN_DATE_SHARE:
            worst = is_stray & ~is_numeric
            raise _stray_value_error(
                columns, codes, worst if worst.any() else is_stray, "a plain number, such as 1234.5"
            ) from None
        return _as_texts(codes, distinct)


def _as_texts(codes: list[Codes], distinct: Column) -> SliceCoding:
    """Encode the values as tidied text in natural order, refusing far too many."""
    if len(distinct.values) > MAX_TEXTS:
        message = f"has {len(distinct.values):,} different values, far too many to slice by. Choose a coarser column."
        raise UnsliceableError(distinct, message, IDS_OR_FREE_TEXT)
    texts = [tidy_label(text) for text in distinct.values.to_pylist()] + [""]
    values = [*sorted(set(texts) - {""}, key=natural_order), ""]
    places = {value: place for place, value in enumerate(values)}
    return SliceCoding(_recoded(codes, np.array([places[text] for text in texts])), values)


def _stray_value_error(
    columns: list[Column], codes: Sequence[Codes], is_stray: Mask, what: str, may_be_empty: bool = True
) -> UnsliceableError:
    """Return the error that locates the first value which is not written like the others."""
    rows = [np.append(is_stray, False)[column_codes] for column_codes in codes]
    column, stray_rows = next(pair for pair in zip(columns, rows, strict=True) if pair[1].any())
    message = f"holds a value that is not written as {what}. Correct it{', or leave it empty' * may_be_empty}."
    return UnsliceableError(column, message, "not all written one way", int(stray_rows.argmax()))
