"""A data frame as a sheet, with headings in words and each number in the style of its metric."""

import functools
import math
from collections.abc import Callable
from typing import Any

import pandas as pd
from msgspec import Struct

from reportgen.formatting import TIE_TOLERANCE, NumberStyle, decimal, percent
from reportgen.renderers.exports.frames import Frame
from reportgen.renderers.exports.sheet import (
    MAX_COLUMN_WIDTH,
    MIN_COLUMN_WIDTH,
    PLAIN,
    WRAPPED,
    CellLook,
    Sheet,
    cases_format,
    column_width_for,
    number_format,
)
from reportgen.renderers.exports.tables import ColumnKind
from reportgen.report.views.slices import RATE_LABELS
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.overviews import BREAK_NAMES

HEADINGS = {
    "a": "Model A",
    "b": "Model B",
    "only_a": "Only A is right",
    "only_b": "Only B is right",
    "low": "Low (95%)",
    "high": "High (95%)",
    "p": "p",
    "p_adjusted": "Adjusted p",
    "p_across_metrics": "Adjusted for metrics too",
    "tp": "Found",
    "fn": "Missed",
    "fp": "False alarms",
    "tn": "Rightly cleared",
}
WORDS = RATE_LABELS | {str(key): text.capitalize() for key, text in BREAK_NAMES.items()} | {"youden": "Youden’s J"}
TEXT_KINDS = ("text", "key", "word", "flag")
MAX_FROZEN_WIDTH = 60  # more would leave a small screen nothing to scroll


class MetricFormat(Struct, frozen=True):
    """The label and the number style of a metric in the workbook."""

    label: str
    style: NumberStyle


MetricFormats = Callable[[str | None, str], MetricFormat]  # by the name of a test set, if any, and a key


def in_words(name: str) -> str:
    """Turn a snake_case name into a capitalised heading."""
    return name.replace("cut_off", "cut-off").replace("_", " ").capitalize()


def write_table(
    sheet: Sheet, frame: Frame, data: pd.DataFrame, terms: MetricFormats, column_terms: MetricFormats
) -> None:
    """Write a table to a sheet, with filters. Columns with nothing in them are left out.

    `data` are those of the frame's rows that this sheet holds. `terms` formats a metric that a row names, and
    `column_terms` one that heads a column.
    """
    kinds = {name: kind for name, kind in frame.columns.items() if frame.data[name].notna().any()}
    sets = data["set"].tolist() if "set" in kinds else [None] * len(data)
    row_terms = list(map(terms, sets, data["metric"])) if "metric" in kinds else []
    headings, widths = [], []
    for column, (name, kind) in enumerate(kinds.items()):
        term = column_terms(None, name) if name in frame.metric_keys else None
        headings.append(term.label if term else HEADINGS.get(name) or in_words(name))
        cell_terms = [term] * len(data) if term else row_terms
        values = data[name].dropna()
        cells = list(zip((values.index - data.index[0]).tolist(), values.tolist(), strict=True))
        if kind in TEXT_KINDS:
            width = _write_texts(
                sheet, column, [(row, _cell_text(kind, value, cell_terms, row)) for row, value in cells]
            )
        else:
            width = _write_numbers(sheet, column, cells, kind, cell_terms)
        widths.append(max(width, column_width_for(headings[-1].split()) + 1))
    aligns = ["left" if kind in TEXT_KINDS else "right" for kind in kinds.values()]
    sheet.headings(headings, widths, aligns, _frozen_columns(aligns, widths), has_filters=True)
    sheet.cells.autofilter(0, 0, len(data), len(kinds) - 1)


def _frozen_columns(aligns: list[str], widths: list[float]) -> int:
    """Return how many of the leading text columns, which name a row, to keep in view."""
    naming = aligns.index("right") if "right" in aligns else 0
    return max(number for number in range(naming + 1) if sum(widths[:number]) <= MAX_FROZEN_WIDTH)


def _cell_text(kind: ColumnKind, value: Any, terms: list[MetricFormat], row: int) -> str:
    if kind == "key":
        return terms[row].label
    if kind == "flag":
        return "yes" if value else "no"
    return WORDS.get(value) or in_words(value) if kind == "word" else str(value)


def _write_texts(sheet: Sheet, column: int, cells: list[tuple[int, str]]) -> float:
    """Write a column of texts, and return the width that it needs."""
    width = column_width_for({text for _, text in cells})
    for row, text in cells:
        sheet.text(row + 1, column, text, WRAPPED if width == MAX_COLUMN_WIDTH else PLAIN)
    return width


def _write_numbers(
    sheet: Sheet, column: int, cells: list[tuple[int, float]], kind: ColumnKind, terms: list[MetricFormat]
) -> float:
    """Write a column of numbers, and return the width that it needs."""
    are_whole = kind in ("whole", "cases") and all(value % 1 == 0 for _, value in cells)
    shared = {
        "whole": CellLook(cases_format(True), "right"),
        "cases": CellLook(cases_format(are_whole), "right"),
        "score": CellLook(align="right"),
    }.get(kind)
    for row, value in cells:
        if shared:
            look = shared
        elif kind == "p":
            look = _look_of_p(value)
        else:
            look = number_look(value, percent if kind == "share" else terms[row].style, kind == "change")
        sheet.number(row + 1, column, value, look)
    # A number that does not fit is shown as ####.
    largest = max((abs(value) for _, value in cells), default=0)
    return max(MIN_COLUMN_WIDTH + 3, column_width_for([f"{largest:,.3f}"]))


def with_digit_for_halves(style: NumberStyle, values: list[float]) -> NumberStyle:
    """Add a digit if some value ends on a half: a spreadsheet may round 89.55% up where the verdict rounds it down."""
    scale = 10 ** (style.digits + 2 * style.percent)
    return NumberStyle(
        style.percent, style.digits + any(math.isclose(v * scale % 1, 0.5, abs_tol=1e-9) for v in values)
    )


def number_look(value: float, style: NumberStyle, is_signed: bool = False) -> CellLook:
    """Return the cell format for a value, with the digits that it takes to show no false 0 or 100%."""
    size = abs(value)
    if TIE_TOLERANCE < size < 0.001 or 0.999 < size < 1:
        style = style.distinguishing([0, size, 1])
    return _look(style.percent, style.digits, is_signed and size > TIE_TOLERANCE)


@functools.cache
def _look(is_percent: bool, digits: int, is_signed: bool) -> CellLook:
    return CellLook(number_format(NumberStyle(is_percent, digits), is_signed), "right")


def _look_of_p(p: float) -> CellLook:
    return CellLook(f'[<0.001]"<0.001";{number_format(decimal.distinguishing([p, SIGNIFICANCE]))}', "right")
