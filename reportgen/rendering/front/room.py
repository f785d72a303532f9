"""What page one of the PDF has room for.

Heights are estimated, in points and with print.css's sizes, because measuring them would take a second layout.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from reportgen.charts import selection

if TYPE_CHECKING:
    from reportgen.rendering.view import View

PAGE_HEIGHTS = {"a4": 758, "letter": 708}
SPARE = 4
FULL, HALF, BOXED = 507, 245, 465  # widths
LETTER_WIDTH, LEADING = 0.51, 1.42  # of the font's size


class Room(Struct, frozen=True):
    """The curve gives way first, then the terms, then the tables of the gate and the cut-offs.

    Last goes the chart of estimates, whose figures the main table repeats.
    """

    curve: bool = True
    terms: bool = True
    gate: bool = True
    cut_offs: bool = True
    estimates: bool = True


def room_for(view: "View") -> Room:
    left = PAGE_HEIGHTS[view.results.paper] - SPARE - _essentials(view)
    has_estimates = _top_row(view, True) <= left or not view.opening.mistakes
    left -= _top_row(view, has_estimates)
    cut_offs, gate = _cut_offs(view), _gate(view)
    has_cut_offs = not cut_offs or cut_offs <= left
    left -= cut_offs * has_cut_offs
    has_gate = not gate or gate <= left
    left -= gate * has_gate
    terms = [f"{metric.label} is {metric.meaning}." for metric in view.explained_metrics]
    curve = max(_curve(view), _text(terms, 8.1, HALF, 4) + 42)
    return Room(curve <= left, _text([" ".join(terms)], 8.1, FULL) + 16 <= left, has_gate, has_cut_offs, has_estimates)


def _text(paragraphs: Iterable[str], size: float, width: float, gap: float = 0) -> float:
    return sum(math.ceil(len(text) * size * LETTER_WIDTH / width) * size * LEADING + gap for text in paragraphs)


def _essentials(view: "View") -> float:
    opening, models = view.opening, view.page_one_models
    header = _text([view.results.title], 19.8, FULL) + _text([" · ".join(view.scope) + " · 2000-01-01"], 9, FULL) + 16
    verdict = (
        26
        + _text([opening.headline], 14.4, BOXED)
        + _text([*opening.advice, " ".join(opening.evidence)], 9.9, BOXED, 4)
        + _text(opening.obstacles, 9.5, BOXED, 2)
        + 26 * bool(opening.obstacles)
        + _text(opening.details, 8.6, BOXED, 2)
    )
    is_wrapped = view.has_long_headings or len(view.key_metrics) > 6 or any(len(model.name) > 22 for model in models)
    table = (
        22 + 12 * is_wrapped + len(models) * (13 if len(models) > 6 else 29) + _text([view.range_note], 7.4, FULL, 10)
    )
    table += 11 * sum(len(model.name) // 24 for model in models)
    notes = _text(view.notes, 8.3, BOXED, 5) + 18 * bool(view.notes)
    return header + verdict + table + notes


def _top_row(view: "View", has_estimates: bool) -> float:
    """The taller of the two columns."""
    results, models = view.results, view.page_one_models
    rows = len(models) if len(results.models) > 1 else len(view.key_metrics)
    row_height = (19 if rows <= 4 else 14) + 8 * any(model.runs or model.folds for model in models)
    estimates = 52 + rows * max(row_height, 22 * any(len(model.name) > 28 for model in models))
    classes = min(len(results.classes), selection.MOST_CLASSES_ON_PAGE_ONE)
    chart: float = 168 if classes == 2 else 70 + min(classes * 22, 140)
    if not view.opening.mistakes:
        chart = _curve(view)
    return max(22 + _text(view.opening.mistakes, 9.5, HALF, 5) + estimates * has_estimates, chart) + 8


def _curve(view: "View") -> float:
    names = [model.name for model in view.page_one_models]
    in_a_row = 2 if max(map(len, names)) <= 16 else 1  # of its legend
    return selection.PAGE_ONE_PLOT + 63 + 11 * math.ceil(len(names) / in_a_row)


def _cut_offs(view: "View") -> float:
    return sum(36 + 15 * len(table.rows) + _text([table.note], 7.4, FULL, 10) for table in view.cut_off_tables)


def _gate(view: "View") -> float:
    if not view.results.gate:
        return 0
    rows = (max(_text([own.rule], 7.9, 150), _text([f"{own.outcome}: {own.reason}"], 7.9, 190)) for own in view.checks)
    return 36 + sum(height + 3 for height in rows) + _text([view.gate_note], 7.4, FULL, 10)
