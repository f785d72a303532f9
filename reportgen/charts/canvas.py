"""A matplotlib figure to draw on in points, from the top left.

Artists go straight onto the figure. An Axes with its ticks takes longer to make than any of these charts to draw.
"""

import io
import re
import threading
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import matplotlib
import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.image import BboxImage
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from reportgen.charts import fonts
from reportgen.charts.drawing import Drawing, Squares, Table, TableCell, clipped
from reportgen.charts.figure import MARGIN, SCREEN_DPI, ChartFigure
from reportgen.charts.palette import INK, WHITE, Look
from reportgen.formatting import count, printable

if TYPE_CHECKING:
    from reportgen.charts.grid import Grid

Point = tuple[float, float]
Align = Literal["left", "center", "right"]

SIZE = 7.2
LEADING = 1.2
PNG_DPI = 192
# The backends read these from global settings, so they are set around each save.
_SETTINGS: dict[Any, Any] = {"svg.fonttype": "none", "svg.image_inline": True, "savefig.bbox": None}
SAVING = threading.Lock()


class _Label(Text):
    """Measuring takes a third of a chart's time, and is skipped where the SVG's viewer aligns the text itself."""

    def draw(self, renderer: RendererBase) -> None:
        stays_text = isinstance(self.figure.canvas, FigureCanvasSVG) and matplotlib.rcParams["svg.fonttype"] == "none"
        if not (stays_text and self.get_text()):
            super().draw(renderer)
            return
        context = renderer.new_gc()
        context.set_foreground(self.get_color())
        x, y = self.get_transform().transform(self.get_position())
        y = renderer.get_canvas_width_height()[1] - y
        # The backend takes the baseline from x and y, and the alignment from the artist.
        renderer.draw_text(context, x, y, self.get_text(), self.get_fontproperties(), self.get_rotation(), mtext=self)


class Canvas:
    """Set `height` once the content is placed."""

    def __init__(self, width: float, description: str) -> None:
        self.width, self.height, self.description = width, 0.0, description
        self.plot_area: tuple[float, float, float, float] | None = None
        self._table: Table | None = None
        self._squares: Squares | None = None
        self._figure = ChartFigure(dpi=72, frameon=False)
        self._figure.set_layout_engine("none")  # whatever the user's matplotlibrc says
        self._upright = Affine2D()  # from points with the origin at the top, once the height is known
        self._points = Affine2D().scale(1, -1) + self._upright + self._figure.transFigure
        self._texts: list[tuple[Text, float]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Align = "left",
        size: float = SIZE,
        colour: str = INK,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """`y` is the middle of the line; for upright text, `x` is."""
        x, y = (x + 0.36 * size, y) if upright else (x, y + 0.36 * size)
        artist = _Label(
            x,
            y,
            printable(text),
            color=colour,
            verticalalignment="baseline",
            horizontalalignment=align,
            fontproperties=fonts.properties(size, bold),
            rotation=90 if upright else 0,
            rotation_mode="anchor",
            usetex=False,
            parse_math=False,
        )
        self._texts.append((artist, size))
        self._add(artist)

    def lines(
        self, x: float, y: float, lines: Sequence[str], align: Align = "left", size: float = SIZE, **style: Any
    ) -> None:
        """Several lines, centred on `y`."""
        for place, line in enumerate(lines):
            self.text(x, y + (place - (len(lines) - 1) / 2) * size * LEADING, line, align, size, **style)

    def strokes(self, strokes: Iterable[Sequence[Point]], look: Look) -> None:
        paths = [Path(np.asarray(stroke, dtype=float)) for stroke in strokes if len(stroke) > 1]
        if paths:
            dashes = (0, look.dashes) if look.dashes else "solid"
            self._patch(
                Path.make_compound_path(*paths),
                fill=False,
                edgecolor=look.colour,
                linewidth=look.width,
                linestyle=dashes,
            )

    def boxes(self, boxes: Iterable[tuple[float, float, float, float]], colour: str) -> None:
        """Each box is left, top, width and height."""
        corners = np.array([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes], dtype=float)
        if len(corners):
            self._patch(Path.make_compound_path_from_polys(corners), facecolor=colour, edgecolor="none", linewidth=0)

    def markers(self, points: Iterable[Point], look: Look, size: float = 5.2, hollow: bool = False) -> None:
        style = MarkerStyle(look.marker or "o")
        shape = style.get_path().transformed(style.get_transform() + Affine2D().scale(size, -size))
        if look.marker in ("s", "D"):  # these look larger than the rest
            shape = shape.transformed(Affine2D().scale(0.86))
        paths = [Path(np.asarray(shape.vertices) + point, shape.codes) for point in points]
        if paths:
            fill, edge = (WHITE, look.colour) if hollow else (look.colour, WHITE)
            self._patch(Path.make_compound_path(*paths), facecolor=fill, edgecolor=edge, linewidth=1 if hollow else 0.5)

    def image(self, x: float, y: float, side: float, pixels: Any) -> None:
        # Not through the flipped transform, which would turn the picture upside down.
        box = TransformedBbox(Bbox.from_bounds(x, -y - side, side, side), self._upright + self._figure.transFigure)
        image = BboxImage(box, interpolation="nearest", origin="upper")
        image.set_data(pixels)
        self._figure.add_artist(image)
        self.plot_area = x, y, side, side

    def name_squares(self, down: str, across: str, classes: list[str], block: int, cells: tuple[Any, Any, Any]) -> None:
        """Of the image, whose squares pool `block` classes. `cells` are arrays of rows, columns and cases."""
        blocks = [classes[start : start + block] for start in range(0, len(classes), block)]
        names = [printable(" to ".join(map(clipped, dict.fromkeys([own[0], own[-1]])))) for own in blocks]
        sums = np.zeros((len(blocks), len(blocks)))
        np.add.at(sums, cells[:2], cells[2])
        rows = ["|".join(count(cases) if cases else "" for cases in row).rstrip("|") for row in sums.round(9).tolist()]
        self._squares = Squares(down, across, names, rows)

    def keep_table(self, grid: "Grid", title: str, note: str, look: Look) -> None:
        """The page shows these cells as a table, in place of the picture."""
        cells = [[TableCell(c.fill, c.ink, c.figure, c.share, c.name) for c in row] for row in grid.cells]
        self._table = Table(title, note, look.colour, grid.down, grid.across, grid.rows, grid.columns, cells)

    def to_drawing(self) -> Drawing:
        markup = self._save(FigureCanvasSVG, PNG_DPI * 1.5, format="svg")
        body = "".join(map(_compact, ElementTree.fromstring(markup).iter()))
        return Drawing(
            printable(self.description), self.width, self.height, body, self.plot_area, self._table, self._squares
        )

    def to_figure(self) -> ChartFigure:
        """To stand alone, on white and with a margin."""
        self._find_fonts()
        self._fit(MARGIN)
        self._figure.set(frameon=True, facecolor=WHITE, linewidth=0, dpi=SCREEN_DPI)
        return self._figure

    def to_png(self) -> bytes:
        self._find_fonts()
        self._figure.set_frameon(True)
        return self._save(FigureCanvasAgg, PNG_DPI, format="png", facecolor=WHITE, metadata={"Software": None})

    def _find_fonts(self) -> None:
        for artist, size in self._texts:
            if not fonts.covers(artist.get_text()):
                artist.set_fontproperties(fonts.with_fallbacks(size))

    def _fit(self, margin: float = 0) -> None:
        width, height = self.width + 2 * margin, self.height + 2 * margin
        self._figure.set_size_inches(width / 72, height / 72)
        self._upright.clear().translate(margin, self.height + margin).scale(1 / width, 1 / height)

    def _patch(self, path: Path, **style: Any) -> None:
        self._add(PathPatch(path, snap=False, joinstyle="round", capstyle="butt", **style))

    def _add(self, artist: Text | PathPatch) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(1)  # drawn in the order added
        self._figure.add_artist(artist)

    def _save(self, backend: Any, dpi: float, **options: Any) -> bytes:
        self._fit()
        output = io.BytesIO()
        with SAVING, warnings.catch_warnings(), matplotlib.rc_context(_SETTINGS):
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            backend(self._figure).print_figure(output, dpi=dpi, **options)
        return output.getvalue()


def _compact(element: ElementTree.Element) -> str:
    """One element of matplotlib's SVG without ids, styles or spare digits, so that many charts can share a page."""
    tag = element.tag.rpartition("}")[2]
    if tag not in ("path", "text", "image"):
        return ""
    found = {name.rpartition("}")[2]: value for name, value in element.attrib.items() if name != "id"}
    found |= dict(re.findall(r"([\w-]+): ([^;]+)", found.pop("style", "")))
    for name in ("font-family", "stroke-linejoin", "stroke-dashoffset"):
        found.pop(name, None)
    if found.get("transform", "").startswith(("rotate(-0 ", "rotate(0 ")):
        del found["transform"]
    for name in found.keys() & {"d", "x", "y", "transform", "stroke-dasharray"}:
        short = re.sub(r"\d+\.\d{2,}", lambda number: f"{float(number[0]):.1f}", found[name])
        found[name] = re.sub(r"\s*([MLCQz])\s*", r"\1", short) if name == "d" else short
    attributes = "".join(f' {name}="{value}"' for name, value in found.items())
    return f"<{tag}{attributes}>{escape(element.text or '')}</{tag}>"
