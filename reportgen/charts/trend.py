"""A trend's chart: one quantity of each model over the reports or periods."""

import itertools
import math
from collections.abc import Callable, Iterator

from reportgen.charts import fonts
from reportgen.charts.axes import GUIDE, SMALL, Axis, heading, legend, y_axis
from reportgen.charts.canvas import Canvas, Point
from reportgen.charts.drawing import FULL
from reportgen.charts.palette import INK, MUTED, RULE, Look, looks_of, tint
from reportgen.formatting import Style, counted
from reportgen.report import selection
from reportgen.report.periods import quantity_name, quantity_style
from reportgen.results.overviews import Quantity, Series, Trend
from reportgen.results.records import Estimate
from reportgen.tasks import metrics_of

Scale = Callable[[float], float]
Line = list[tuple[int, Estimate]]  # unbroken: each point's place, and its figure

ROOM_FOR_DOTS = 9  # in points between two reports; with less, ranges are drawn as two thin lines
WIDEST_LABEL = 64


def history(trend: Trend, quantity: Quantity, width: float) -> Canvas:
    """Draw each model's line. In a trend of periods, a band is the usual range of the model that the news is about."""
    look, style = looks_of(trend.names), quantity_style(quantity, trend.latest)
    names = selection.trend_models(trend)
    lines = {name: own for name in names if (own := _lines(trend, _figures(trend, name, quantity)))}
    breaks = [place for place, point in enumerate(trend.points) if point.changed]
    is_roomy = (width - 40) / len(trend.points) >= ROOM_FOR_DOTS
    band, title = _usual_range(trend, quantity), _title(trend, quantity)

    canvas = Canvas(width, _describe(trend, title, style, lines))
    top = heading(canvas, title, " ".join(_notes(trend, quantity, len(lines), is_roomy)))
    bottom = top + (150 if width == FULL else 100)
    left, y = y_axis(canvas, _axis(style, lines, band), 4, width - 2, top, bottom)
    pitch = (width - 2 - left) / len(trend.points)

    def shifted(shift: float) -> Scale:
        return lambda place: left + (place + 0.5) * pitch + shift

    x = shifted(0)
    if band:
        box = left, y(band[1]), width - 2 - left, max(y(band[0]) - y(band[1]), 1)
        canvas.boxes([box], tint(look[trend.verdict.leader].colour, 0.13))
    _tags(canvas, trend, x, pitch, bottom)
    canvas.strokes([[(x(place - 0.5), top - 3), (x(place - 0.5), bottom)] for place in breaks], GUIDE)
    # Side by side, so that one model's range does not hide another's.
    apart = min(3.5, 0.6 * pitch / max(len(lines), 1)) if is_roomy else 0
    xs = {name: shifted((place - (len(lines) - 1) / 2) * apart) for place, name in enumerate(lines)}
    for draw, name in itertools.product((_ranges, _values), lines):
        draw(canvas, lines[name], xs[name], y, look[name], is_roomy)
    for name, own in lines.items():
        dots = {place: (xs[name](place), y(figure.value or 0)) for place, figure in itertools.chain(*own)}
        _marks(canvas, dots, _changes(trend, quantity).get(name, set()), _provisional(trend, quantity), look[name])
    legend(canvas, [(look[name], name, "") for name in lines], with_lines=is_roomy)
    return canvas


def _notes(trend: Trend, quantity: Quantity, models: int, is_roomy: bool) -> Iterator[str]:
    """Yield a sentence on each kind of mark. What the first chart explains, the others need not."""
    is_first = quantity == selection.charted_quantities(trend)[0]
    if band := _usual_range(trend, quantity):
        yield f"The band is {f'{trend.verdict.leader}’s' if models > 1 else 'the'} usual range."
    if is_first or not band:
        yield f"{'Upright' if is_roomy else 'Thin'} lines give the likely range."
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
    watched = trend.watch.series if trend.watch else []
    return next((series for series in watched if (series.model, series.quantity) == (name, quantity)), None)


def _figures(trend: Trend, name: str, quantity: Quantity) -> list[Estimate | None]:
    if series := _series(trend, name, quantity):
        return series.values
    is_overall = quantity == Quantity("metric", quantity.name)
    return [point.estimate(name, quantity.name) if is_overall else None for point in trend.points]


def _usual_range(trend: Trend, quantity: Quantity) -> tuple[float, float] | None:
    series = _series(trend, trend.verdict.leader, quantity)
    return series.usual_range if series else None


def _changes(trend: Trend, quantity: Quantity) -> dict[str, set[int]]:
    """Return the places of each model's clear changes."""
    found = [(step.model, step.end) for step in trend.steps if step.metric == quantity.name]
    if trend.watch:
        found = [(shift.model, shift.place) for shift in trend.watch.shifts if shift.quantity == quantity]
    return {name: {place for model, place in found if model == name} for name in dict(found)}


def _provisional(trend: Trend, quantity: Quantity) -> set[int]:
    return {place for place, point in enumerate(trend.points) if point.provisional and quantity.needs_labels}


def _marks(canvas: Canvas, dots: dict[int, Point], ringed: set[int], provisional: set[int], look: Look) -> None:
    rings = [dot for place, dot in dots.items() if place in ringed]
    canvas.markers(rings, Look(INK), 9.5, hollow=True)
    canvas.markers(rings, look, 5)
    canvas.markers([dot for place, dot in dots.items() if place in provisional], look, 5, hollow=True)


def _axis(style: Style, lines: dict[str, list[Line]], band: tuple[float, float] | None) -> Axis:
    figures = [figure for own in lines.values() for line in own for _, figure in line]
    ends = [end for figure in figures for end in (figure.value, figure.low, figure.high) if end is not None]
    return Axis.around([*ends, *(band or ())] or [0, 1], "", style.percent)


def _lines(trend: Trend, figures: list[Estimate | None]) -> list[Line]:
    """A new test set breaks a line, and so does a period with no figure."""
    lines: list[Line] = [[]]
    for place, (point, figure) in enumerate(zip(trend.points, figures, strict=True)):
        is_known = figure is not None and figure.value is not None
        if point.changed or (trend.watch and not is_known):
            lines.append([])
        if figure and is_known:
            lines[-1].append((place, figure))
    return list(filter(None, lines))


def _describe(trend: Trend, title: str, style: Style, lines: dict[str, list[Line]]) -> str:
    def at(place: int, figure: Estimate) -> str:
        return f"{style(figure.value)} at {trend.points[place].tag}"

    said = "; ".join(f"{name} from {at(*own[0][0])} to {at(*own[-1][-1])}" for name, own in lines.items())
    return f"{title} over {counted(len(trend.points), trend.noun)}: {said}."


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
    has_dates = len({point.date for point in points}) > 1 and any(point.date != point.tag for point in points)
    texts = [[point.tag, point.date] if has_dates else [point.tag] for point in points]
    room = min(max(fonts.width(text, SMALL) for own in texts for text in own), WIDEST_LABEL)
    last_left, rows = math.inf, 1
    overhang = max(room - pitch, 0) / 2  # by which the last one is pushed in from the edge
    for place in range(len(points) - 1, -1, -math.ceil((room + overhang + 7) / pitch)):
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
