"""A finished chart, as templates receive it."""

from msgspec import Struct

HALF, FULL = 246.0, 507.0  # points: the page's text width, and one of two columns
THIRD, QUARTER = 159.0, 116.0
PAGE_ONE_HEIGHT = 156.0  # of the plots in its two charts
FONT = "Report Sans"
FONT_STACK = f"'{FONT}',system-ui,'DejaVu Sans',sans-serif"


class Drawing(Struct, frozen=True):
    description: str  # for screen readers
    width: float
    height: float
    body: str  # SVG elements
    plot_area: tuple[float, float, float, float] | None = None  # left, top, width, height

    @property
    def size(self) -> str:
        return {HALF: "half", THIRD: "third", QUARTER: "quarter"}.get(self.width, "full")

    def svg(self, extra: str = "", attributes: str = "") -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:.1f}" '
            f'font-family="{FONT_STACK}" stroke-linejoin="round"{attributes}>{self.body}{extra}</svg>'
        )


Drawings = dict[str, Drawing]
