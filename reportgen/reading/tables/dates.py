"""Dates as people save them, as days from 1970. A time is dropped, so a day is that of the zone it was written in."""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.reading.tables.table import first_rows
from reportgen.reading.tables.values import Column, as_text, from_numpy, numbers, to_mask
from reportgen.reading.words import conventions
from reportgen.reading.words.columns import is_of_dates, is_of_time
from reportgen.reading.words.numbers import PLAIN

ORDERS = ("dmy", "mdy", "ymd")
MOSTLY, ENOUGH_TO_TELL = 0.8, 20
NO_DATE = conventions.MISSING_NUMBERS | {"nat", "unknown", "missing", "0000-00-00"}
_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {name[:size]: month for month, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_TIME = r"(?:T|,? +(?:at )?|:)\d{1,2}:\d\d.*$"
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", re.ASCII)
_PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?", re.ASCII)
_IN_DIGITS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)", re.ASCII)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_IN_WORDS = rf"{_WEEKDAY}{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR}", rf"{_WEEKDAY}{_MONTH}[- ]{_DAY},?[- ]{_YEAR}"
_START = datetime.date(1970, 1, 1).toordinal()
LIKELY_DAYS = 5_500, 36_500  # about 1985 to 2070


class _Clock(NamedTuple):
    per_day: float
    lead: int = 0  # the days by which it starts before 1970


UNIX_CLOCKS = [_Clock(86_400 * 10.0**digits) for digits in (0, 3, 6, 9)]
SPREADSHEET = _Clock(1, 25_569)


def day_texts(column: Column) -> pa.ChunkedArray | None:
    """Each row's date without its time; None where the first values are no dates."""
    values = column.values
    if pa.types.is_timestamp(values.type):
        return (pc.local_timestamp(values) if values.type.tz else values).cast(pa.date32(), safe=False)
    if values.type.num_fields:
        return None
    first = list(filter(None, first_rows(values))) or first_rows(_filled(column))
    if clock := _clock(column.name, first):
        days = np.floor(numbers(column) / clock.per_day) - clock.lead
        is_known = np.abs(days) < 1e6
        known = from_numpy(np.where(is_known, days, 0).astype(np.int32)).view(pa.date32())
        return pa.chunked_array([pc.if_else(from_numpy(is_known.view(np.uint8)).cast(pa.bool_()), known, None)])
    if not look_like_dates(column.name, first):
        return None
    text = as_text(column)
    if all(map(_ISO_TIME.fullmatch, first)):  # much faster than a pattern
        return pc.utf8_slice_codeunits(text, 0, 10)
    return pc.replace_substring_regex(text, _TIME, "") if to_mask(pc.match_substring(text, ":")).any() else text


def _filled(column: Column) -> pa.ChunkedArray:
    text = as_text(column)
    return text.filter(pc.binary_length(text).cast(pa.bool_()))


def look_like_dates(name: str, sample: list[str]) -> bool:
    texts = [text for text in dict.fromkeys(text.strip(' "') for text in sample) if text.lower() not in NO_DATE]
    texts = [re.sub(_TIME, "", text) for text in texts[:ENOUGH_TO_TELL]]
    is_named = is_of_time(name)
    dates = sum(any(_day(text, order, is_named) is not None for order in ORDERS) for text in texts)
    return bool(texts) and dates >= MOSTLY * len(texts)


def _clock(name: str, sample: list[str]) -> _Clock | None:
    """For dates that are plain numbers. A `time` of 45,000 is more likely a duration than a spreadsheet's day."""
    filled = [text for text in sample if text.lower() not in NO_DATE]
    if not (is_of_time(name) and filled and all(re.fullmatch(PLAIN, text, re.ASCII) for text in filled)):
        return None
    moments = np.array(filled, np.float64)
    for clock in (*UNIX_CLOCKS, SPREADSHEET) if is_of_dates(name) else UNIX_CLOCKS:
        days = moments / clock.per_day - clock.lead
        if LIKELY_DAYS[0] <= days.min() and days.max() <= LIKELY_DAYS[1]:
            return clock
    return None


def readings(name: str, texts: Sequence[str], order: str | None) -> list[Floats]:
    """The different ways to read the most texts: NaN for an empty one, and infinity for one that is no date."""
    is_named, found = is_of_time(name), []
    for own in [order] if order else ORDERS:
        days = (np.nan if text.lower() in NO_DATE else _day(text, own, is_named) for text in texts)
        found.append(np.array([np.inf if day is None else day for day in days], np.float64))
    fewest = min(np.isinf(days).sum() for days in found)
    return list({days.tobytes(): days for days in found if np.isinf(days).sum() == fewest}.values())


def _day(text: str, order: str, is_named: bool) -> int | None:
    """Without a name that says so, 20260105 may be an id and 1.2.10 a version."""
    if match := _YEAR_FIRST.fullmatch(text) or (is_named and _PACKED.fullmatch(text)):
        return _counted(match[1], int(match[2]), match[3])
    if (match := _IN_DIGITS.fullmatch(text)) and (len(match[4]) == 4 or match[2] == "/" or is_named):
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
        return _counted(parts["y"], int(parts["m"]), parts["d"]) if len(parts["y"]) > 1 else None
    for pattern in _IN_WORDS:
        if (match := re.fullmatch(pattern, text.lower(), re.ASCII)) and match["m"] in _MONTH_OF:
            return _counted(match["y"], _MONTH_OF[match["m"]], match["d"])
    return None


def _counted(year: str, month: int, day: str) -> int | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as strptime has it
    try:
        return datetime.date(century + int(year), month, int(day)).toordinal() - _START
    except ValueError:
        return None
