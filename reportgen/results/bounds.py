"""Size limits on a report's texts, lists and numbers, so that a stranger's file can ask for only so much work.

The walk covers any record, so a new field is bounded from the start. A report is held to the same bounds before it is
written, so every file that is written opens. Limits are keyed by "Class.field", so they must follow a class's name.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from reportgen.results.records import Results

MAX_TEXT_LENGTH = 100_000
MAX_NAME_LENGTH = 10_000  # a name is printed many times over
MAX_ITEMS = 100_000
MAX_KEYS = 1_000
MAX_FACTS = 20
MAX_NOTE_LENGTH, MAX_ABOUT_LENGTH = 1_000, 200
MAX_SLICED_COLUMNS = 200  # each gets a chart
MAX_MAGNITUDE = 1e300  # past this a chart's axis overflows
RAW_SCORES = {
    "CutOff.threshold",
    "Model.threshold",
    "OperatingPoint.thresholds",
    "QualifyingCutOff.threshold",
}  # these may be any number

TEXT_LIMITS = {
    **dict.fromkeys(
        ["Results.title", "Results.date", "Results.classes", "Model.name", "Slice.column", "Slice.value"],
        MAX_NAME_LENGTH,
    ),
    **dict.fromkeys(["GapSide.value", "FoundSlice.column", "FoundSlice.value", "Search.columns"], MAX_NAME_LENGTH),
    **dict.fromkeys(["Suite.title", "Suite.date", "Trend.title", "Trend.date", "ModelEstimates.name"], MAX_NAME_LENGTH),
    **dict.fromkeys(["Results.note", "Suite.note", "Trend.note"], MAX_NOTE_LENGTH),
    **dict.fromkeys(["Model.about", "Suite.about", "Trend.about"], MAX_ABOUT_LENGTH),
    "Provenance.options": 2_000_000,  # one may list the names of thousands of classes
    "Selection.conditions": MAX_NAME_LENGTH,
    **dict.fromkeys(["Results.logo", "Suite.logo", "Trend.logo"], 1_400_000),  # 1 MB in base64
}
LIST_LIMITS = {
    "Results.models": 50,
    **dict.fromkeys(["Results.facts", "Model.facts"], MAX_FACTS),
    "Results.classes": 10_000,
    "Results.notes": 1_000,
    "Results.reading": 10_000,
    "Results.disagreements": 10_000,
    "Results.matrix_changes": 50,
    "Results.worst_classes": 200,
    "Verdict.sentences": 500,
    **dict.fromkeys(["Outline.advice", "Outline.evidence", "Outline.obstacles", "Outline.mistakes"], 500),
    "Results.hints": 100,
    "Decision.caveats": 500,
    "Results.unsteady_training": 50,
    "Model.collapses": 10_000,
    "Verdict.key_metrics": 200,
    "Slice.models": 50,
    "Slice.regressed": 50,
    "Results.gaps": 3_200,
    "Search.columns": 200,
    "Search.found": 50,
    "Gate.skipped": 10,
    "Results.cut_offs": 2,
    "CutOffTable.points": 50,
    "DecisionCurves.risks": 100,
    "Matrix.top_confusions": 200,
    "LabelMatrices.top_swaps": 200,
    "Results.class_changes": 30_000,
    "Matrix.counts": 200,
    "Matrix.cells": 5_000 * 5_001,
    "MatrixChange.classes": 50,
    "MatrixChange.recall_changes": 200,
    "Curves.roc_by_class": 100,
    "Curves.precision_recall_by_class": 100,
    "Calibration.bins": 100,
    "Monitoring.series": 500,
    "Line.x": 2_000,
    "Line.y": 2_000,
}


def first_excess(results: Results) -> str | None:
    """Describe the first size limit that a report exceeds, as a clause for a message, or return None."""
    columns = len({item.column for item in results.slices})
    if columns > MAX_SLICED_COLUMNS:
        return _too_many("slices", columns, "columns", MAX_SLICED_COLUMNS)
    return first_excess_in(results)


def first_excess_in(record: Struct) -> str | None:
    """Describe the first size limit that any field within a record exceeds, or return None."""
    return next(_excesses(record, ""), None)


def _excesses(value: Any, field: str) -> Iterator[str]:
    """Yield a clause for each limit that a value or its parts exceed. `field` is its "Class.field"."""
    if isinstance(value, int | float):
        if abs(value) > MAX_MAGNITUDE and field not in RAW_SCORES:
            yield f"{_quoted_field(field)} has a number beyond {MAX_MAGNITUDE:g}"
    elif isinstance(value, str):
        if len(value) > (limit := TEXT_LIMITS.get(field, MAX_TEXT_LENGTH)):
            yield _too_many(field, len(value), "characters in one text", limit)
    elif isinstance(value, Struct):
        for name in value.__struct_fields__:
            yield from _excesses(getattr(value, name), f"{type(value).__name__}.{name}")
    elif isinstance(value, list | tuple | dict):
        if len(value) > (limit := LIST_LIMITS.get(field, MAX_KEYS if isinstance(value, dict) else MAX_ITEMS)):
            yield _too_many(field, len(value), "items", limit)
        for item in _items_to_check(value):
            yield from _excesses(item, field)


def _items_to_check(items: Any) -> Iterable[Any]:
    """Return the items of a container that need checking.

    Of plain numbers that is only the largest, which spares the walk through millions of cells.
    """
    if isinstance(items, dict):
        return [*items, *items.values()]
    are_cells = items and isinstance(items[0], tuple)
    try:
        return [max(map(abs, itertools.chain.from_iterable(items) if are_cells else items))]
    except (TypeError, ValueError):
        return list(items)


def _quoted_field(field: str) -> str:
    return f"'{field.rpartition('.')[2]}'"


def _too_many(field: str, size: int, things: str, limit: int) -> str:
    return f"{_quoted_field(field)} has {size:,} {things}, and the limit is {limit:,}"
