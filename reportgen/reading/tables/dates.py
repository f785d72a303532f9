"""Date parsing: dates as people save them, as days since 1970.

A time is dropped, so a day is that of the zone it was written in.
"""

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.reading.tables.table import first_rows
from reportgen.reading.tables.values import Column, as_floats, as_text, from_numpy, text_array, to_mask
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.column_names import suggests_date, suggests_time
from reportgen.reading.vocabulary.spelling import PLAIN_NUMBER

DATE_ORDERS = ("dmy", "mdy", "ymd")
MIN_DATE_SHARE, MAX_DATES_TRIED = 0.8, 20
NO_DATE = conventions.MISSING_NUMBERS | {"nat", "unknown", "missing", "0000-00-00"}
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")
LIKELY_DAYS = 5_500, 36_500  # about 1985 to 2070
UNIX_TICKS = [86_400 * 10.0**digits for digits in (0, 3, 6, 9)]  # in a day, from seconds to nanoseconds
SPREADSHEET_1970 = 25_569
_TIME = r"(?:T|,? +(?:at )?|:)\d{1,2}:\d\d.*$"
_UNNEEDED = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b"


def day_texts(column: Column, name: str) -> pa.ChunkedArray | None:
    """Return each row's date without its time; None where the first values are no dates.

    Whether plain numbers are dates depends on `name`.
    """
    values = column.values
    if pa.types.is_timestamp(values.type):
        return _local_times(values).cast(pa.date32(), safe=False)
    if values.type.num_fields:
        return None
    first = list(filter(None, first_rows(values))) or first_rows(_non_empty(column))
    if (times := _numeric_timestamps(column, name, first)) is not None:
        return times.cast(pa.date32(), safe=False)
    if not look_like_dates(name, first):
        return None
    text = as_text(column)
    if all(map(_ISO_TIME.fullmatch, first)):  # much faster than a pattern
        return pc.utf8_slice_codeunits(text, 0, 10)
    return pc.replace_substring_regex(text, _TIME, "") if to_mask(pc.match_substring(text, ":")).any() else text


def clock_times(column: Column, in_utc: bool) -> pa.ChunkedArray:
    """Return timestamps, as they are written or in UTC. Raises ArrowInvalid for text that is not in ISO 8601."""
    values = column.values
    if pa.types.is_timestamp(values.type):
        return values.cast(pa.timestamp(values.type.unit)) if in_utc else _local_times(values)
    if (times := _numeric_timestamps(column, column.name, first_rows(_non_empty(column)))) is not None:
        return times
    text = as_text(column)
    text = text if in_utc else pc.replace_substring_regex(text, r"(:\d\d[\d.]*) ?(?:Z|UTC|[+-][\d:]+)$", r"\1")
    is_empty = pc.is_in(pc.utf8_lower(text), text_array(NO_DATE))
    return pc.if_else(is_empty, None, text).cast(pa.timestamp("ns", "UTC" if in_utc else None))


def _local_times(timestamps: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return timestamps as the clock of their own zone shows them."""
    if timestamps.type.tz in (None, "UTC"):
        return timestamps.cast(pa.timestamp(timestamps.type.unit))
    # Arrow has no database of zones on Windows, and pandas brings one.
    return pa.chunked_array([pa.array(timestamps.to_pandas().dt.tz_localize(None))])


def _non_empty(column: Column) -> pa.ChunkedArray:
    """Return a column's non-empty values as text."""
    text = as_text(column)
    return text.filter(pc.binary_length(text).cast(pa.bool_()))


def look_like_dates(name: str, sample: list[str]) -> bool:
    """Return whether most of the first distinct values of the column `name` parse as dates."""
    texts = [text for text in dict.fromkeys(text.strip(' "') for text in sample) if text.lower() not in NO_DATE]
    texts = [re.sub(_TIME, "", text) for text in texts[:MAX_DATES_TRIED]]
    has_time_name = suggests_time(name)
    dates = sum(any(_parse_day(text, order, has_time_name) < np.inf for order in DATE_ORDERS) for text in texts)
    return bool(texts) and dates >= MIN_DATE_SHARE * len(texts)


def _numeric_timestamps(column: Column, name: str, sample: list[str]) -> pa.ChunkedArray | None:
    """Read Unix times or a spreadsheet's serial days as timestamps; None if the column holds neither.

    A `time` of 45,000 is more likely a duration than a spreadsheet's day.
    """
    filled = [text for text in sample if text.lower() not in NO_DATE]
    if not (suggests_time(name) and filled and all(re.fullmatch(PLAIN_NUMBER, text, re.ASCII) for text in filled)):
        return None
    clocks = [(ticks, 0) for ticks in UNIX_TICKS] + ([(1.0, SPREADSHEET_1970)] if suggests_date(name) else [])
    for ticks, start in clocks:
        first_days = np.array(filled, np.float64) / ticks - start
        if LIKELY_DAYS[0] <= first_days.min() and first_days.max() <= LIKELY_DAYS[1]:
            times = pa.chunked_array([from_numpy(np.rint((as_floats(column) - start) * (86_400_000 / ticks)))])
            return pc.if_else(pc.less(pc.abs(times), 1e14), times, None).cast(pa.int64()).cast(pa.timestamp("ms"))
    return None


def date_interpretations(name: str, texts: Sequence[str], order: str | None) -> list[Floats]:
    """Return the texts as days since 1970, once for each distinct result of the day/month/year orders that fit best.

    NaN stands for an empty text, and infinity for one that is no date.
    """
    has_time_name = suggests_time(name)
    by_order = [
        np.array([_parse_day(text, candidate, has_time_name) for text in texts])
        for candidate in ([order] if order else DATE_ORDERS)
    ]
    fewest = min(np.isinf(days).sum() for days in by_order)
    return list({days.tobytes(): days for days in by_order if np.isinf(days).sum() == fewest}.values())


def _parse_day(text: str, order: str, has_time_name: bool) -> float:
    """Return a date as days since 1970: NaN if it is missing, and infinity if it is no date."""
    if text.lower() in NO_DATE:
        return np.nan
    parts = re.findall(r"\d+|[a-z]+", re.sub(_UNNEEDED, "", text.lower()))
    try:
        return (
            datetime.strptime(" ".join(parts), _date_format(text, parts, order, has_time_name)) - datetime(1970, 1, 1)
        ).days
    except ValueError:
        return np.inf


def _date_format(text: str, parts: list[str], order: str, has_time_name: bool) -> str:
    """Return the format of a date's parts. Unless the name says so, 20260105 may be an id and 1.2.10 a version."""
    if has_time_name and re.fullmatch(r"(?:19|20)\d{6}(?:\.0)?", text):
        return "%Y%m%d" + " 0" * (len(parts) - 1)
    if len(parts) != 3 or not re.fullmatch(r"\w[\w ,./-]*", text):
        raise ValueError("no date")
    year = "%Y" if len(parts[2]) == 4 else "%y"
    if month := next(filter(str.isalpha, parts), None):
        name = "%b" if len(month) == 3 else "%B"
        return f"{name} %d {year}" if month == parts[0] else f"%d {name} {year}"
    if "," in text or not (has_time_name or "/" in text or 4 in map(len, parts)):
        raise ValueError("no date")
    return "%Y %m %d" if len(parts[0]) == 4 else " ".join(year if part == "y" else f"%{part}" for part in order)
