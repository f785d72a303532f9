"""The parts that charts share: axes, grid lines, titles, legends and row labels."""

import math
from collections.abc import Callable, Sequence

from matplotlib.ticker import MaxNLocator
from msgspec import Struct

from reportgen.charts import fonts
from reportgen.charts.canvas import FONT_SIZE, LEADING, Canvas, Point
from reportgen.charts.palette import FAINT, MUTED, RULE, Look

TITLE_FONT_SIZE, SMALL_FONT_SIZE = 8.4, 6.6
MAX_AXIS_VALUE = 1e300  # past this, working out the ticks overflows
GRID_LINE = Look(RULE, width=0.5)
GUIDE_LINE = Look(FAINT, (3, 2.5), width=0.7)
LegendEntry = tuple[Look, str, str]  # in a legend: the swatch, the name and a formatted value


class Axis(Struct, frozen=True):
    """The range, tick step and label of one axis. By default it runs from 0% to 100%."""

    label: str
    low: float = 0
    high: float = 1
    percent: bool = True
    signed: bool = False
    step: float = 0.2

    @classmethod
    def covering(cls, values: Sequence[float], label: str, percent: bool, signed: bool = False) -> "Axis":
        """Return an axis that covers the values, from one round number to another."""
        smallest, largest = min(values), max(values)
        first, second, *_ = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(
            smallest, largest if largest > smallest else smallest + 1
        )
        step = float(second - first)
        low, high = math.floor(smallest / step + 1e-9) * step, math.ceil(largest / step - 1e-9) * step
        return cls(label, low, max(high, low + step), percent, signed, step)

    def ticks(self) -> list[tuple[float, str]]:
        """Return the value and the label of each tick."""
        values = (self.low + index * self.step for index in range(round((self.high - self.low) / self.step) + 1))
        return [(value, self._text(value)) for value in values]

    def _text(self, value: float) -> str:
        number = round(value * (100 if self.percent else 1), 10) + 0.0
        sign = "+" if self.signed and number > 0 else ""
        unit = "%" if self.percent and not self.signed else ""
        # Each tick has the step's decimals, so that 0.60 stands beside 0.55.
        decimals = len(f"{self.step * (100 if self.percent else 1):.10f}".rstrip("0").partition(".")[2])
        digits = f"{number:,.{decimals}f}" if decimals and number else f"{number:,.10g}"
        return f"{sign}{digits}{unit}".replace("-", "−")

    def scale(self, start: float, end: float) -> Callable[[float], float]:
        """Return the function that maps a value to a position from `start` to `end`, clipping it to the axis."""
        return lambda value: (
            start + (min(max(value, self.low), self.high) - self.low) / (self.high - self.low) * (end - start)
        )


def draw_heading(canvas: Canvas, title: str, note: str = "", look: Look | None = None) -> float:
    """Draw a chart's title and the note under it, and return the y at which the chart can start.

    With a `look`, that model's marker stands before the title.
    """
    left = 10 if look else 0
    lines = fonts.wrap(title, canvas.width - left, TITLE_FONT_SIZE, bold=True)
    height = len(lines) * TITLE_FONT_SIZE * LEADING
    canvas.lines(left, 1 + height / 2, lines, size=TITLE_FONT_SIZE, bold=True)
    if look:
        canvas.markers([(3.5, 6)], look, 6.5)
    notes = fonts.wrap(note, canvas.width, SMALL_FONT_SIZE) if note else []
    first = len(canvas.labels)
    canvas.lines(
        0, height + 2.5 + len(notes) * SMALL_FONT_SIZE * LEADING / 2, notes, size=SMALL_FONT_SIZE, colour=MUTED
    )
    canvas.note_labels = canvas.labels[first:]
    return height + len(notes) * SMALL_FONT_SIZE * LEADING + 11


def draw_x_axis(
    canvas: Canvas, axis: Axis, left: float, right: float, top: float, bottom: float
) -> Callable[[float], float]:
    """Draw the vertical grid lines with their labels below, and return the scale.

    It also makes the canvas tall enough for the labels.
    """
    scale, ticks = axis.scale(left, right), axis.ticks()
    canvas.strokes([[(scale(value), top), (scale(value), bottom)] for value, _ in ticks], GRID_LINE)
    is_crowded = sum(fonts.width(text, SMALL_FONT_SIZE) + 5 for _, text in ticks[1:]) > right - left
    for value, text in ticks[::2] if is_crowded else ticks:
        canvas.text(
            min(scale(value), canvas.width - fonts.width(text, SMALL_FONT_SIZE) / 2 - 0.5),
            bottom + 7,
            text,
            "center",
            SMALL_FONT_SIZE,
            MUTED,
        )
    centre = min((left + right) / 2, canvas.width - fonts.width(axis.label, FONT_SIZE) / 2 - 1)
    canvas.text(centre, bottom + 18, axis.label, "center", colour=MUTED)
    canvas.height = bottom + 25
    return scale


def draw_y_axis(
    canvas: Canvas, axis: Axis, margin: float, right: float, top: float, bottom: float
) -> tuple[float, Callable[[float], float]]:
    """Draw the horizontal grid lines with their labels, and return the x at which the lines start, and the scale."""
    scale, ticks = axis.scale(bottom, top), axis.ticks()
    left = margin + max(fonts.width(text, SMALL_FONT_SIZE) for _, text in ticks)
    canvas.strokes([[(left, scale(value)), (right, scale(value))] for value, _ in ticks], GRID_LINE)
    for value, text in ticks:
        canvas.text(left - 4, scale(value), text, "right", SMALL_FONT_SIZE, MUTED)
    return left, scale


class Plot:
    """A pair of axes drawn on a canvas, with the scales that map data to positions on it."""

    def __init__(self, canvas: Canvas, top: float, x: Axis, y: Axis, height: float) -> None:
        self.canvas, right = canvas, canvas.width - 10
        left, self.y = draw_y_axis(canvas, y, 16, right, top, top + height)
        self.x = draw_x_axis(canvas, x, left, right, top, top + height)
        canvas.text(4, top + height / 2, y.label, "center", colour=MUTED, upright=True)
        canvas.plot_area = left, top, right - left, height

    def to_points(self, xs: Sequence[float], ys: Sequence[float]) -> list[Point]:
        """Convert data coordinates to points on the canvas."""
        return [(self.x(x), self.y(y)) for x, y in zip(xs, ys, strict=True)]

    def line(self, xs: Sequence[float], ys: Sequence[float], look: Look) -> None:
        """Draw a line through points that are given in data coordinates."""
        self.canvas.strokes([self.to_points(xs, ys)], look)


def draw_legend(canvas: Canvas, entries: Sequence[LegendEntry], with_lines: bool = True) -> None:
    """Draw a legend below the chart, in as many columns as fit, and extend the canvas to hold it. Long names wrap."""
    if not entries:
        return
    swatch, gap = 18 if with_lines else 9, 7
    texts = [f"{name} ({figure})" if figure else name for _, name, figure in entries]
    widths = [swatch + fonts.width(text, FONT_SIZE) for text in texts]
    columns = max(int((canvas.width + gap) // (max(widths) + gap)), 1)
    lefts = [index * (canvas.width + gap) / columns for index in range(columns)]
    if sum(widths) + gap * (len(widths) - 1) <= canvas.width:
        margin = (canvas.width - sum(widths) - gap * (len(widths) - 1)) / 2
        lefts = [margin + sum(widths[:index]) + gap * index for index in range(len(widths))]
    y, step = canvas.height + 2, 0.0
    for index, ((look, _, _), text) in enumerate(zip(entries, texts, strict=True)):
        if index % len(lefts) == 0:
            y += step
        x, lines = lefts[index % len(lefts)], fonts.wrap(text, canvas.width - swatch, FONT_SIZE)
        step = len(lines) * FONT_SIZE * LEADING + 1.6
        if with_lines:
            canvas.strokes([[(x, y + 4.5), (x + swatch - 4, y + 4.5)]], look)
        if look.marker:
            canvas.markers([(x + (swatch - 3) / 2, y + 4.5)], look)
        canvas.lines(x + swatch, y + len(lines) * FONT_SIZE * LEADING / 2, lines)
    canvas.height = y + step + 1


def draw_row_labels(
    canvas: Canvas, top: float, names: Sequence[str], min_height: float, label_width: float
) -> tuple[float, list[float], float]:
    """Draw the rows' names down the left, and return their width, the y of each row's middle, and the bottom."""
    widest = max(fonts.width(name, FONT_SIZE) for name in names)
    # A name that just fails to fit gets a little more room, and a word that would break gets more still.
    label_width = (
        widest
        if widest <= label_width * 1.15
        else min(max(label_width, fonts.widest_word(names, FONT_SIZE)), canvas.width * 0.58)
    )
    middles = []
    for name in names:
        lines = fonts.wrap(name, label_width, FONT_SIZE)
        height = max(min_height, len(lines) * FONT_SIZE * LEADING + 4)
        canvas.lines(0, top + height / 2, lines)
        middles.append(top + height / 2)
        top += height
    return label_width, middles, top
