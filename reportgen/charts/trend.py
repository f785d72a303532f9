"""A trend's chart: one quantity of each model over the reports or periods."""

import itertools
import math
from collections.abc import Callable, Iterator

from reportgen.charts import fonts
from reportgen.charts.axes import GUIDE_LINE, SMALL_FONT_SIZE, Axis, draw_heading, draw_legend, draw_y_axis
from reportgen.charts.canvas import Canvas, Point
from reportgen.charts.drawing import FULL_WIDTH
from reportgen.charts.palette import INK, MUTED, RULE, Look, looks_by_name, tint
from reportgen.formatting import NumberStyle, counted
from reportgen.report import selection
from reportgen.report.periods import quantity_name, quantity_style
from reportgen.results.overviews import Quantity, Series, Trend
from reportgen.results.records import Estimate
from reportgen.tasks import metrics_of

Scale = Callable[[float], float]
Segment = list[tuple[int, Estimate]]  # unbroken: each point's index, and its estimate

MIN_DOT_SPACING = 9  # in points between two reports; with less, ranges are drawn as two thin lines
MAX_LABEL_WIDTH = 64


def history(trend: Trend, quantity: Quantity, width: float) -> Canvas:
    """Draw one quantity of each model over time, with confidence intervals.

    In a trend of periods, a band is the usual range of the model that the verdict is about.
    """
    look, style = looks_by_name(trend.names), quantity_style(quantity, trend.latest)
    names = selection.trend_models(trend)
    lines = {name: segments for name in names if (segments := _segments(trend, _estimates(trend, name, quantity)))}
    breaks = [index for index, point in enumerate(trend.points) if point.changed]
    has_dots = (width - 40) / len(trend.points) >= MIN_DOT_SPACING
    band, title = _usual_range(trend, quantity), _title(trend, quantity)

    canvas = Canvas(width, _describe(trend, title, style, lines))
    top = draw_heading(canvas, title, " ".join(_notes(trend, quantity, len(lines), has_dots)))
    bottom = top + (150 if width == FULL_WIDTH else 100)
    left, y = draw_y_axis(canvas, _axis(style, lines, band), 4, width - 2, top, bottom)
    pitch = (width - 2 - left) / len(trend.points)

    def shifted(shift: float) -> Scale:
        return lambda index: left + (index + 0.5) * pitch + shift

    x = shifted(0)
    if band:
        box = left, y(band[1]), width - 2 - left, max(y(band[0]) - y(band[1]), 1)
        canvas.boxes([box], tint(look[trend.verdict.leader].colour, 0.13))
    _draw_x_labels(canvas, trend, x, pitch, bottom)
    canvas.strokes([[(x(index - 0.5), top - 3), (x(index - 0.5), bottom)] for index in breaks], GUIDE_LINE)
    # Side by side, so that one model's range does not hide another's.
    dodge = min(3.5, 0.6 * pitch / max(len(lines), 1)) if has_dots else 0
    xs = {name: shifted((index - (len(lines) - 1) / 2) * dodge) for index, name in enumerate(lines)}
    for draw, name in itertools.product((_draw_intervals, _draw_values), lines):
        draw(canvas, lines[name], xs[name], y, look[name], has_dots)
    for name, segments in lines.items():
        dots = {index: (xs[name](index), y(estimate.value or 0)) for index, estimate in itertools.chain(*segments)}
        _draw_highlights(
            canvas, dots, _changes(trend, quantity).get(name, set()), _provisional(trend, quantity), look[name]
        )
    draw_legend(canvas, [(look[name], name, "") for name in lines], with_lines=has_dots)
    return canvas


def _notes(trend: Trend, quantity: Quantity, models: int, has_dots: bool) -> Iterator[str]:
    """Yield a sentence on each kind of mark. What the first chart explains, the others need not."""
    is_first = quantity == selection.charted_quantities(trend)[0]
    if band := _usual_range(trend, quantity):
        yield f"The band is {f'{trend.verdict.leader}’s' if models > 1 else 'the'} usual range."
    if is_first or not band:
        yield f"{'Upright' if has_dots else 'Thin'} lines give the likely range."
    if _changes(trend, quantity):
        yield f"A ring marks a clear {'change' if trend.watch else 'step'}."
    if _provisional(trend, quantity):
        yield "A hollow dot awaits labels."
    if is_first and any(point.changed for point in trend.points):
        yield "Nothing is compared across a grey dashed line."


def _title(trend: Trend, quantity: Quantity) -> str:
    name = quantity_name(quantity, trend.latest)
    if quantity.kind != "metric" or quantity.column is not None:
        return name[0].upper() + name[1:]
    metric = metrics_of(trend.latest)[quantity.name]
    return metric.label if metric.higher_is_better else f"{metric.label} (lower is better)"


def _series(trend: Trend, name: str, quantity: Quantity) -> Series | None:
    """Return the monitored series of a model's quantity, if the trend has one."""
    watched = trend.watch.series if trend.watch else []
    return next((series for series in watched if (series.model, series.quantity) == (name, quantity)), None)


def _estimates(trend: Trend, name: str, quantity: Quantity) -> list[Estimate | None]:
    """Return a model's estimate of the quantity at each point of the trend, or None where it has none."""
    if series := _series(trend, name, quantity):
        return series.values
    is_overall = quantity == Quantity("metric", quantity.name)
    return [point.estimate(name, quantity.name) if is_overall else None for point in trend.points]


def _usual_range(trend: Trend, quantity: Quantity) -> tuple[float, float] | None:
    series = _series(trend, trend.verdict.leader, quantity)
    return series.usual_range if series else None


def _changes(trend: Trend, quantity: Quantity) -> dict[str, set[int]]:
    """Return the indices of the points at which each model changed significantly."""
    changes = [(step.model, step.end) for step in trend.steps if step.metric == quantity.name]
    if trend.watch:
        changes = [(shift.model, shift.place) for shift in trend.watch.shifts if shift.quantity == quantity]
    return {name: {index for model, index in changes if model == name} for name in dict(changes)}


def _provisional(trend: Trend, quantity: Quantity) -> set[int]:
    """Return the indices of the points whose value still awaits labels."""
    return {index for index, point in enumerate(trend.points) if point.provisional and quantity.needs_labels}


def _draw_highlights(
    canvas: Canvas, dots: dict[int, Point], ringed: set[int], provisional: set[int], look: Look
) -> None:
    """Draw a ring around each significant change, and a hollow dot for each provisional value."""
    rings = [dot for index, dot in dots.items() if index in ringed]
    canvas.markers(rings, Look(INK), 9.5, hollow=True)
    canvas.markers(rings, look, 5)
    canvas.markers([dot for index, dot in dots.items() if index in provisional], look, 5, hollow=True)


def _axis(style: NumberStyle, lines: dict[str, list[Segment]], band: tuple[float, float] | None) -> Axis:
    estimates = [estimate for segments in lines.values() for line in segments for _, estimate in line]
    ends = [end for estimate in estimates for end in (estimate.value, estimate.low, estimate.high) if end is not None]
    return Axis.covering([*ends, *(band or ())] or [0, 1], "", style.percent)


def _segments(trend: Trend, estimates: list[Estimate | None]) -> list[Segment]:
    """Split estimates into unbroken segments. A new test set breaks a line, and so does a period with no value."""
    lines: list[Segment] = [[]]
    for index, (point, estimate) in enumerate(zip(trend.points, estimates, strict=True)):
        is_known = estimate is not None and estimate.value is not None
        if point.changed or (trend.watch and not is_known):
            lines.append([])
        if estimate and is_known:
            lines[-1].append((index, estimate))
    return list(filter(None, lines))


def _describe(trend: Trend, title: str, style: NumberStyle, lines: dict[str, list[Segment]]) -> str:
    """Return the chart's text for screen readers: each model's first and last value."""

    def at(index: int, estimate: Estimate) -> str:
        return f"{style(estimate.value)} at {trend.points[index].tag}"

    details = "; ".join(
        f"{name} from {at(*segments[0][0])} to {at(*segments[-1][-1])}" for name, segments in lines.items()
    )
    return f"{title} over {counted(len(trend.points), trend.noun)}: {details}."


def _draw_intervals(canvas: Canvas, lines: list[Segment], x: Scale, y: Scale, look: Look, has_dots: bool) -> None:
    """Draw one model's confidence intervals: as error bars, or as two thin lines where the points are crowded."""
    strokes = []
    for line in lines:
        known = [
            (x(index), estimate.low, estimate.high)
            for index, estimate in line
            if estimate.low is not None and estimate.high is not None
        ]
        if has_dots or len(line) == 1:
            strokes += [[(at, y(low)), (at, y(high))] for at, low, high in known]
        else:
            strokes += [[(at, y(low)) for at, low, _ in known], [(at, y(high)) for at, _, high in known]]
    canvas.strokes(strokes, Look(tint(look.colour, 0.55 if has_dots else 0.3), width=1 if has_dots else 0.5))


def _draw_values(canvas: Canvas, lines: list[Segment], x: Scale, y: Scale, look: Look, has_dots: bool) -> None:
    """Draw one model's line and dots. A crowded line is solid, since dashes would smear it."""
    polylines = [[(x(index), y(estimate.value or 0)) for index, estimate in line] for line in lines]
    canvas.strokes(polylines, look if has_dots else Look(look.colour, width=1))
    dots = itertools.chain.from_iterable(line for line in polylines if has_dots or len(line) == 1)
    canvas.markers(dots, look, 5 if has_dots else 3.5)


def _draw_x_labels(canvas: Canvas, trend: Trend, x: Scale, pitch: float, bottom: float) -> None:
    """Label the x axis with as many of the points' tags as fit, counted back from the latest.

    Under each stands its date, unless all have the same.
    """
    points = trend.points
    has_dates = len({point.date for point in points}) > 1 and any(point.date != point.tag for point in points)
    texts = [[point.tag, point.date] if has_dates else [point.tag] for point in points]
    label_width = min(
        max(fonts.width(text, SMALL_FONT_SIZE) for point_texts in texts for text in point_texts), MAX_LABEL_WIDTH
    )
    last_left, rows = math.inf, 1
    overhang = max(label_width - pitch, 0) / 2  # by which the last one is pushed in from the edge
    for index in range(len(points) - 1, -1, -math.ceil((label_width + overhang + 7) / pitch)):
        lines = [line for text in texts[index] for line in fonts.wrap(text, label_width, SMALL_FONT_SIZE, max_lines=2)]
        half = max(fonts.width(line, SMALL_FONT_SIZE) for line in lines) / 2
        centre = max(min(x(index), canvas.width - half - 0.5), half)
        if centre + half + 3 <= last_left:
            canvas.strokes(
                [[(x(index), bottom), (x(index), bottom + 3)]],
                Look(RULE if pitch >= MIN_DOT_SPACING else MUTED, width=0.5),
            )
            for row, line in enumerate(lines):
                canvas.text(centre, bottom + 9 + 8 * row, line, "center", SMALL_FONT_SIZE, MUTED)
            last_left, rows = centre - half, max(rows, len(lines))
    canvas.height = bottom + 8 + 8 * rows
