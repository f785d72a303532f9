"""A finished chart as plain data, which needs no matplotlib to be shown."""

from html import escape
from typing import Literal

from msgspec import Struct

from reportgen.charts.palette import INK
from reportgen.report.blocks import Charts
from reportgen.results.overviews import Document

HALF_WIDTH, FULL_WIDTH = 246.0, 507.0  # points: one of two columns, and the page's text width
THIRD_WIDTH, QUARTER_WIDTH = 159.0, 116.0
PAGE_ONE_HEIGHT = 156.0  # of the plots in its two charts
FONT = "Report Sans"
FONT_STACK = f"'{FONT}',system-ui,'DejaVu Sans',sans-serif"
ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}

Align = Literal["left", "center", "right"]


class Label(Struct, frozen=True):
    """One line of text in a chart. It is placed by its baseline, in points from the top left."""

    x: float
    y: float
    text: str
    align: Align
    size: float
    colour: str
    is_bold: bool
    is_rotated: bool

    def svg(self) -> str:
        """Return the label as an SVG text element."""
        x, y = f"{self.x:.1f}", f"{self.y:.1f}"
        style = f'font-size="{self.size:.3g}" fill="{self.colour}"{ANCHORS[self.align]}'
        style += ' font-weight="700"' * self.is_bold + f' transform="rotate(-90 {x} {y})"' * self.is_rotated
        return f'<text x="{x}" y="{y}" {style}>{escape(self.text, quote=False)}</text>'


class MatrixCell(Struct, frozen=True):
    """One cell of a confusion matrix: its colours, and its count (`figure`), percentage (`share`) and name as text."""

    fill: str
    figure: str = ""
    share: str = ""
    name: tuple[str, ...] = ()  # line by line
    ink: str = INK
    rate: str = ""  # the key of the metric that its share is, for a mistake between two classes


class MatrixTable(Struct, frozen=True):
    """The content of a confusion matrix, for a page that can set it as a real table.

    Totals are the last row and column of `cells`, and have no name here. `down` and `across` title the two axes.
    """

    title: str
    note: str
    colour: str  # of its model
    marker: str
    down: str
    across: str
    rows: list[str]
    columns: list[str]
    cells: list[list[MatrixCell]]


class HeatmapSquares(Struct, frozen=True):
    """The classes and counts behind the squares of a heatmap, which fill the plot area."""

    down: str
    across: str
    names: list[str]  # of the rows, and of the columns too
    cases: list[str]  # a row's counts, joined by "|"; a zero is left empty


class Drawing(Struct, frozen=True):
    """One finished chart: its shapes as SVG, its labels, and the data that a page needs to make it interactive."""

    description: str  # for screen readers
    width: float
    height: float
    shapes: str  # SVG elements
    labels: list[Label]
    colours: frozenset[str]
    plot_area: tuple[float, float, float, float] | None = None  # left, top, width, height
    table: MatrixTable | None = None
    squares: HeatmapSquares | None = None

    @property
    def size(self) -> str:
        """The CSS class for the chart's width: half, third, quarter or full."""
        return {HALF_WIDTH: "half", THIRD_WIDTH: "third", QUARTER_WIDTH: "quarter"}.get(self.width, "full")

    def svg(self, extra: str = "", attributes: str = "") -> str:
        """Return the chart as an SVG element, with `extra` elements at its end and `attributes` in its opening tag."""
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:.1f}" '
            f'font-family="{FONT_STACK}" stroke-linejoin="round"{attributes}>'
            f"{self.shapes}{''.join(label.svg() for label in self.labels)}{extra}</svg>"
        )


Drawings = dict[str, Drawing]


class ChartRequest(Struct, frozen=True):
    """The charts that some pages of one document show."""

    document: Document
    pages: list[list[Charts]]
    needs_all: bool  # a user's template may ask for any chart
