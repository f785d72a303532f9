"""A finished chart, as templates receive it."""

from msgspec import Struct

HALF, FULL = 246.0, 507.0  # points: the page's text width, and one of two columns
THIRD, QUARTER = 159.0, 116.0
PAGE_ONE_HEIGHT = 156.0  # of the plots in its two charts
FONT = "Report Sans"
FONT_STACK = f"'{FONT}',system-ui,'DejaVu Sans',sans-serif"
LONGEST_REPEATED = 200


def clipped(name: str) -> str:
    """A name of a length that a page can afford to repeat."""
    return name if len(name) <= LONGEST_REPEATED else name[:LONGEST_REPEATED] + "…"


class TableCell(Struct, frozen=True):
    fill: str
    ink: str
    figure: str
    share: str
    name: tuple[str, ...]


class Table(Struct, frozen=True):
    """What a grid shows, for a page that can set it as a real table. Totals come last, and have no name here."""

    title: str
    note: str
    colour: str  # of its model
    down: str
    across: str
    rows: list[str]
    columns: list[str]
    cells: list[list[TableCell]]


class Squares(Struct, frozen=True):
    """What each square of a heatmap stands for. The squares fill the plot area."""

    down: str
    across: str
    names: list[str]  # of the rows, and of the columns too
    cases: list[str]  # a row's counts, joined by "|"; a zero is left empty


class Drawing(Struct, frozen=True):
    description: str  # for screen readers
    width: float
    height: float
    body: str  # SVG elements
    plot_area: tuple[float, float, float, float] | None = None  # left, top, width, height
    table: Table | None = None
    squares: Squares | None = None

    @property
    def size(self) -> str:
        return {HALF: "half", THIRD: "third", QUARTER: "quarter"}.get(self.width, "full")

    def svg(self, extra: str = "", attributes: str = "") -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:.1f}" '
            f'font-family="{FONT_STACK}" stroke-linejoin="round"{attributes}>{self.body}{extra}</svg>'
        )


Drawings = dict[str, Drawing]
