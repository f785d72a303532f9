"""A trend's chart: one metric of each model over the reports."""

import itertools
import math
from collections.abc import Callable

from reportgen.charts import fonts
from reportgen.charts.axes import GUIDE, SMALL, Axis, heading, legend, y_axis
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import FULL
from reportgen.charts.palette import INK, MUTED, RULE, Look, looks_of, tint
from reportgen.metrics.catalogue import Metric
from reportgen.report import overview_selection
from reportgen.results.overviews import Trend
from reportgen.results.records import Estimate

Scale = Callable[[float], float]
Line = list[tuple[int, Estimate]]  # unbroken: each point's place, and its figure

ROOM_FOR_DOTS = 9  # in points between two reports; with less, ranges are drawn as two thin lines
WIDEST_LABEL = 64


def history(trend: Trend, metric: Metric, width: float) -> Canvas:
    look = looks_of(trend.names)
    lines = {name: own for name in overview_selection.trend_models(trend) if (own := _lines(trend, name, metric.key))}
    steps = [step for step in trend.steps if step.metric == metric.key and step.model in lines]
    breaks = [place for place, point in enumerate(trend.points) if point.changed]
    is_roomy = (width - 40) / len(trend.points) >= ROOM_FOR_DOTS

    canvas = Canvas(width, _describe(trend, metric, lines))
    title = metric.label if metric.higher_is_better else f"{metric.label} (lower is better)"
    top = heading(canvas, title, _note(is_roomy, bool(steps), bool(breaks) and metric.key == trend.verdict.metric))
    bottom = top + (150 if width == FULL else 100)
    left, y = y_axis(canvas, _axis(metric, lines), 4, width - 2, top, bottom)
    pitch = (width - 2 - left) / len(trend.points)

    def shifted(shift: float) -> Scale:
        return lambda place: left + (place + 0.5) * pitch + shift

    x = shifted(0)
    _tags(canvas, trend, x, pitch, bottom)
    canvas.strokes([[(x(place - 0.5), top - 3), (x(place - 0.5), bottom)] for place in breaks], GUIDE)
    # Side by side, so that one model's range does not hide another's.
    apart = min(3.5, 0.6 * pitch / max(len(lines), 1)) if is_roomy else 0
    xs = {name: shifted((place - (len(lines) - 1) / 2) * apart) for place, name in enumerate(lines)}
    for draw, name in itertools.product((_ranges, _values), lines):
        draw(canvas, lines[name], xs[name], y, look[name], is_roomy)
    for name in lines:
        rings = [(xs[name](step.end), y(step.after)) for step in steps if step.model == name]
        canvas.markers(rings, Look(INK), 9.5, hollow=True)
        canvas.markers(rings, look[name], 5)
    legend(canvas, [(look[name], name, "") for name in lines], with_lines=is_roomy)
    return canvas


def _note(is_roomy: bool, has_steps: bool, has_breaks: bool) -> str:
    note = f"{'Upright' if is_roomy else 'Thin'} lines give the likely range."
    note += " A ring marks a clear step." if has_steps else ""
    return note + (" Nothing is compared across a grey dashed line." if has_breaks else "")


def _axis(metric: Metric, lines: dict[str, list[Line]]) -> Axis:
    figures = [figure for own in lines.values() for line in own for _, figure in line]
    ends = [end for figure in figures for end in (figure.value, figure.low, figure.high) if end is not None]
    return Axis.around(ends or [0, 1], "", metric.style.percent)


def _lines(trend: Trend, name: str, key: str) -> list[Line]:
    lines: list[Line] = [[]]
    for place, point in enumerate(trend.points):
        if point.changed:
            lines.append([])
        if (figure := point.estimate(name, key)) and figure.value is not None:
            lines[-1].append((place, figure))
    return list(filter(None, lines))


def _describe(trend: Trend, metric: Metric, lines: dict[str, list[Line]]) -> str:
    def at(place: int, figure: Estimate) -> str:
        return f"{metric.style(figure.value)} at {trend.points[place].tag}"

    said = "; ".join(f"{name} from {at(*own[0][0])} to {at(*own[-1][-1])}" for name, own in lines.items())
    return f"{metric.label} over {len(trend.points):,} reports: {said}."


def _ranges(canvas: Canvas, lines: list[Line], x: Scale, y: Scale, look: Look, is_roomy: bool) -> None:
    strokes = []
    for line in lines:
        known = [(x(place), own.low, own.high) for place, own in line if own.low is not None and own.high is not None]
        if is_roomy or len(line) == 1:
            strokes += [[(at, y(low)), (at, y(high))] for at, low, high in known]
        else:
            strokes += [[(at, y(low)) for at, low, _ in known], [(at, y(high)) for at, _, high in known]]
    canvas.strokes(strokes, Look(tint(look.colour, 0.55 if is_roomy else 0.3), width=1 if is_roomy else 0.5))


def _values(canvas: Canvas, lines: list[Line], x: Scale, y: Scale, look: Look, is_roomy: bool) -> None:
    """Dashes would smear a crowded line."""
    placed = [[(x(place), y(own.value or 0)) for place, own in line] for line in lines]
    canvas.strokes(placed, look if is_roomy else Look(look.colour, width=1))
    dots = itertools.chain.from_iterable(line for line in placed if is_roomy or len(line) == 1)
    canvas.markers(dots, look, 5 if is_roomy else 3.5)


def _tags(canvas: Canvas, trend: Trend, x: Scale, pitch: float, bottom: float) -> None:
    """As many as fit, counted back from the latest; under each its date, unless all have the same."""
    points = trend.points
    has_dates = len({point.date for point in points}) > 1
    texts = [[point.tag, point.date] if has_dates else [point.tag] for point in points]
    room = min(max(fonts.width(text, SMALL) for own in texts for text in own), WIDEST_LABEL)
    last_left, rows = math.inf, 1
    for place in range(len(points) - 1, -1, -math.ceil((room + (7 if pitch >= ROOM_FOR_DOTS else 22)) / pitch)):
        lines = [line for text in texts[place] for line in fonts.wrap(text, room, SMALL, most=2)]
        half = max(fonts.width(line, SMALL) for line in lines) / 2
        centre = max(min(x(place), canvas.width - half - 0.5), half)
        if centre + half + 3 <= last_left:
            canvas.strokes(
                [[(x(place), bottom), (x(place), bottom + 3)]],
                Look(RULE if pitch >= ROOM_FOR_DOTS else MUTED, width=0.5),
            )
            for row, line in enumerate(lines):
                canvas.text(centre, bottom + 9 + 8 * row, line, "center", SMALL, MUTED)
            last_left, rows = centre - half, max(rows, len(lines))
    canvas.height = bottom + 8 + 8 * rows
