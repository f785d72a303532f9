"""Dot-and-interval charts (forest plots) of estimates and differences, and diverging bar charts."""

import itertools
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from reportgen.charts import fonts
from reportgen.charts.axes import (
    GRID_LINE,
    SMALL_FONT_SIZE,
    Axis,
    draw_heading,
    draw_legend,
    draw_row_labels,
    draw_x_axis,
)
from reportgen.charts.canvas import FONT_SIZE, Canvas
from reportgen.charts.drawing import HALF_WIDTH
from reportgen.charts.palette import CORRECT, ERROR, INK, MUTED, Look, model_looks, tint
from reportgen.formatting import NumberStyle, count
from reportgen.metrics.catalogue import Metric
from reportgen.report import selection
from reportgen.results.records import Comparison, Estimate, Model, Results, Slice
from reportgen.tasks import metrics_of, task_of

RANGE_NOTE = "The dot is the result; the line is its likely range."
MAX_RUN_DOTS = 100  # more folds or runs than this would be a smear
RUN_DOT_SIZE = 4.0


class DotRow(Struct, frozen=True):
    """One row of a dot chart: its name, its estimates with their confidence intervals, and the text at its right."""

    name: str
    dots: list[tuple[Estimate, Look, bool]]  # the last says whether the dot is hollow
    value_text: str = ""
    run_values: Sequence[float] = ()  # the value in each run or fold


def dot_chart(
    canvas: Canvas,
    top: float,
    rows: Sequence[DotRow],
    axis_label: str,
    metric: Metric,
    row_height: float,
    signed: bool = False,
    ruled: bool = False,
) -> Canvas:
    """Draw rows of estimates with their confidence intervals on one axis.

    `signed` is for differences, and adds a line at zero. `ruled` draws lines between the rows.
    """
    ends = [end for row in rows for dot, _, _ in row.dots for end in (dot.value, dot.low, dot.high) if end is not None]
    ends += [value for row in rows for value in row.run_values]
    if signed:
        ends.append(0.0)
    axis = Axis.covering(ends or [0, 1], axis_label, metric.style.percent, signed)
    left, middles, bottom = draw_row_labels(canvas, top, [row.name for row in rows], row_height, canvas.width * 0.38)
    right = canvas.width - max(fonts.width(row.value_text, FONT_SIZE, True) for row in rows) - 11
    scale = draw_x_axis(canvas, axis, left + 12, right, top, bottom)
    if ruled:
        edges = itertools.accumulate(middles[:-1], lambda edge, middle: 2 * middle - edge, initial=top)
        canvas.strokes([[(0, edge), (canvas.width, edge)] for edge in list(edges)[1:]], GRID_LINE)
    if signed:
        canvas.strokes([[(scale(0), top), (scale(0), bottom)]], Look(INK, width=0.7))
    for row, middle in zip(rows, middles, strict=True):
        _draw_run_dots(canvas, row, middle, row_height, scale)
        _draw_row(canvas, row, middle, scale)
    return canvas


def _draw_run_dots(
    canvas: Canvas, row: DotRow, middle: float, row_height: float, scale: Callable[[float], float]
) -> None:
    """Draw the value of each run or fold as a small dot under the row's interval.

    Dots that would hide each other hang in a column, which is squeezed to fit the row.
    """
    last_at_depth: list[float] = []
    positions = []
    for x in sorted(map(scale, row.run_values)):
        depth = next(
            (level for level, last in enumerate(last_at_depth) if x - last >= RUN_DOT_SIZE * 0.8), len(last_at_depth)
        )
        last_at_depth[depth : depth + 1] = [x]
        positions.append((x, depth))
    first = min(row_height * 0.3, 7)
    step = min(RUN_DOT_SIZE * 0.9, (row_height * 0.6 - first) / max(len(last_at_depth), 1))
    look = Look(tint(row.dots[0][1].colour, 0.7))
    canvas.markers([(x, middle + first + depth * step) for x, depth in positions], look, RUN_DOT_SIZE)


def _run_values(model: Model, key: str) -> list[float]:
    """Return a model's value of a metric in each run or fold, sorted, and thinned if there are too many."""
    if model.metrics[key].value is None:
        return []
    values = sorted(part[key] for part in model.runs or model.folds if key in part)
    if len(values) <= MAX_RUN_DOTS:
        return values
    # Evenly spaced in rank, from the worst to the best.
    return [values[round(index * (len(values) - 1) / (MAX_RUN_DOTS - 1))] for index in range(MAX_RUN_DOTS)]


def _draw_row(canvas: Canvas, row: DotRow, middle: float, scale: Callable[[float], float]) -> None:
    line_width, dot_size = (1.5, 6.5) if row.value_text else (1, 5.4)
    for index, (dot, look, hollow) in enumerate(row.dots):
        y = middle + (index - (len(row.dots) - 1) / 2) * 5
        if dot.low is not None and dot.high is not None:
            canvas.strokes([[(scale(dot.low), y), (scale(dot.high), y)]], Look(look.colour, width=line_width))
        if dot.value is not None:
            canvas.markers([(scale(dot.value), y)], look, dot_size, hollow)
    if row.value_text:
        canvas.text(canvas.width - 1, middle, row.value_text, "right", bold=True)


def _describe(title: str, rows: Sequence[DotRow]) -> str:
    return f"{title}: " + "; ".join(f"{row.name} {row.value_text}" for row in rows) + "."


def estimates(results: Results, key: str | None = None) -> Canvas:
    """Draw one metric of each model with its confidence interval, by default the deciding metric.

    For a single model, draw those of its key metrics that can share an axis.
    """
    metrics, look = metrics_of(results), model_looks(results)
    metric = metrics[key or results.verdict.metric]
    if len(results.models) == 1:
        (model,), title, label = results.models, "Key results", "Result"
        same_scale = [metrics[key] for key in results.verdict.key_metrics]
        same_scale = [
            item
            for item in same_scale
            if item is metric or (item.style == metric.style and not (item.is_loss or metric.is_loss))
        ]
        rows = [_estimate_row(item.label, model, item.key, look[model.name], item.style) for item in same_scale]
    else:
        models = selection.page_one_models(results)
        style = metric.style.distinguishing(model.metrics[metric.key].value for model in models)
        title = f"{metric.label}, best {len(models)} models" if len(models) < len(results.models) else metric.label
        label = "Higher is better" if metric.higher_is_better else "Lower is better"
        rows = [_estimate_row(model.name, model, metric.key, look[model.name], style) for model in models]
    canvas, note = Canvas(HALF_WIDTH, _describe(title, rows)), RANGE_NOTE
    row_height = 19 if len(rows) <= 4 else 14
    if any(row.run_values for row in rows):
        row_height += 8 if len(rows) <= 4 else 4
        note = f"The mean and its likely range. Each small dot is one {'fold' if results.cross_validation else 'run'}."
    return dot_chart(canvas, draw_heading(canvas, title, note), rows, label, metric, row_height)


def _estimate_row(name: str, model: Model, key: str, look: Look, style: NumberStyle) -> DotRow:
    return DotRow(name, [(model.metrics[key], look, False)], style(model.metrics[key].value), _run_values(model, key))


def secondary_estimates(results: Results) -> Canvas | None:
    """Draw the estimates of a secondary metric, or return None if that is not needed.

    It takes the place of the ROC curves, where many classes come without scores.
    """
    keys = task_of(results).secondary_metrics
    if not keys or len(results.models) == 1 or any(model.curves for model in results.models):
        return None
    return estimates(results, next(key for key in keys if key != results.verdict.metric))


def _compared_models(results: Results) -> list[str]:
    """Return the names of the models that are compared with the reference model, best first."""
    others = results.against_reference(results.verdict.metric)
    return [model.name for model in selection.ranked_models(results) if model.name in others]


def difference_row(name: str, comparison: Comparison, look: Look, metric: Metric) -> DotRow:
    """Return the row of one difference with its interval, its dot hollow where not significant."""
    estimate = Estimate(comparison.difference, comparison.low, comparison.high)
    return DotRow(name, [(estimate, look, not comparison.is_significant)], metric.style.signed(comparison.difference))


def differences(results: Results) -> Canvas | None:
    """Draw each model's difference from the reference model, hollow where not significant; None if there is none."""
    metric, look = metrics_of(results)[results.verdict.metric], model_looks(results)
    others = results.against_reference(metric.key)
    rows = [difference_row(name, others[name], look[name], metric) for name in _compared_models(results)]
    if not rows:
        return None
    title = f"{metric.label} against {results.reference}"
    canvas = Canvas(HALF_WIDTH, _describe(title, rows))
    note = "A filled dot is a real difference; a hollow one could be chance."
    top = draw_heading(canvas, title, "The differences are not tested." if results.is_leave_one_out else note)
    label = "Difference in percentage points" if metric.style.percent else "Difference"
    return dot_chart(canvas, top, rows, label, metric, max(38 / len(rows), 14), signed=True)


def fixes_and_breaks(results: Results) -> Canvas | None:
    """Draw each model's discordant pairs with the reference model: the cases that only one of the two gets right."""
    discordant = {
        name: pair for name in _compared_models(results) if (pair := results.discordant_counts(name, results.reference))
    }
    if not discordant:
        return None
    details = "; ".join(
        f"{name} fixes {count(fixed)} and breaks {count(broken)}" for name, (fixed, broken) in discordant.items()
    )
    canvas = Canvas(HALF_WIDTH, f"Against {results.reference}: {details}.")
    note = "Fixed: only this model is right. Broken: only this model is wrong."
    if selection.has_repeated_predictions(results):
        note = "A case counts by the change in the share of runs that get it right."
    top = draw_heading(canvas, f"Cases changed from {results.reference}", note)
    rows = {name: (broken, fixed) for name, (fixed, broken) in discordant.items()}
    return diverging_bars(canvas, top, rows, ((ERROR, "← Broken"), (CORRECT, "Fixed →")), max(38 / len(rows), 14))


def diverging_bars(
    canvas: Canvas,
    top: float,
    rows: Mapping[str, tuple[float, float]],
    sides: Sequence[tuple[str, str]],
    row_height: float,
) -> Canvas:
    """Draw a diverging bar chart, in which each row has a bar to the left and one to the right.

    `sides` has the colour and the name of the left side, then of the right.
    """
    left, middles, bottom = draw_row_labels(canvas, top, list(rows), row_height, HALF_WIDTH * 0.38)
    largest = max(max(row) for row in rows.values()) or 1
    centre = (left + 6 + HALF_WIDTH) / 2
    unit = (HALF_WIDTH - centre - fonts.width(count(largest), FONT_SIZE) - 5) / largest
    for side, (colour, label) in zip((-1, 1), sides, strict=True):
        amounts = [row[side > 0] for row in rows.values()]
        canvas.boxes(
            [(centre, y - 4.5, side * amount * unit, 9) for amount, y in zip(amounts, middles, strict=True)], colour
        )
        for amount, y in zip(amounts, middles, strict=True):
            canvas.text(centre + side * (amount * unit + 3), y, count(amount), "left" if side > 0 else "right")
        canvas.text(centre + side * 4, bottom + 7, label, "left" if side > 0 else "right", SMALL_FONT_SIZE, MUTED)
    canvas.strokes([[(centre, top), (centre, bottom)]], Look(INK, width=0.7))
    canvas.height = bottom + 25
    return canvas


def slices(results: Results, column: str, charted_slices: list[Slice]) -> Canvas:
    """Draw the deciding metric of the models in each of one column's slices, with confidence intervals."""
    metric, look = metrics_of(results)[results.verdict.metric], model_looks(results)
    names = [model.name for model in selection.models_in_slices(results)]
    rows = [
        DotRow(item.value, [(item.estimate(name, metric.key), look[name], False) for name in names])
        for item in charted_slices
    ]
    canvas = Canvas(HALF_WIDTH, f"{metric.label} for each value of {column}. A table below holds the figures.")
    dot_chart(
        canvas,
        draw_heading(canvas, f"{metric.label} by {column}", RANGE_NOTE),
        rows,
        metric.label,
        metric,
        9 + 5 * len(names),
    )
    draw_legend(canvas, [(look[name], name, "") for name in names], with_lines=False)
    return canvas
