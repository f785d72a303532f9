"""A surface to draw a chart on with matplotlib, in points from the top left.

It has no Axes: one with its ticks takes longer to make than any of these charts to draw.
"""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.image import BboxImage
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox
from msgspec.structs import replace
from PIL import Image

from reportgen.charts import fonts
from reportgen.charts.drawing import Align, Drawing, HeatmapSquares, Label, MatrixTable
from reportgen.charts.palette import INK, WHITE, Look
from reportgen.formatting import clip_name, count, printable

if TYPE_CHECKING:
    from reportgen.charts.figure import ChartFigure

Point = tuple[float, float]

FONT_SIZE = 7.2
LEADING = 1.2
MARGIN = 8  # points, around a chart that stands alone
SCREEN_DPI = 144
IMAGE_SIDE = 800  # pixels, about; a viewer would blur fewer

MARKER_SCALES = {"s": 0.86, "D": 0.86, "*": 1.45}  # so that all look equally large


class Canvas:
    """The shapes and labels of one chart, which can be turned into a drawing for a page, a figure, a PNG or an SVG.

    Set `height` once the content is placed.

    It reads none of matplotlib's global settings and changes none, so it is safe in any thread of a user's program.
    """

    def __init__(self, width: float, description: str) -> None:
        self.width, self.height, self.description = width, 0.0, description
        self.plot_area: tuple[float, float, float, float] | None = None
        self.labels: list[Label] = []
        self.note_labels: list[Label] = []  # those of the labels that stand under the title
        self._table: MatrixTable | None = None
        self._squares: HeatmapSquares | None = None
        self._pixels: Any = None  # of a heatmap, which fills the plot area
        self._shapes: list[tuple[Path, dict[str, Any]]] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Align = "left",
        size: float = FONT_SIZE,
        colour: str = INK,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """Write one line of text. `y` is its middle; for `upright` text, which is turned by 90 degrees, `x` is."""
        x, y = (x + 0.36 * size, y) if upright else (x, y + 0.36 * size)
        if text:
            self.labels.append(Label(x, y, printable(text), align, size, colour, bold, upright))

    def lines(
        self, x: float, y: float, lines: Sequence[str], align: Align = "left", size: float = FONT_SIZE, **style: Any
    ) -> None:
        """Write several lines of text, centred on `y`."""
        for index, line in enumerate(lines):
            self.text(x, y + (index - (len(lines) - 1) / 2) * size * LEADING, line, align, size, **style)

    def strokes(self, strokes: Iterable[Sequence[Point]], look: Look) -> None:
        """Draw a polyline through each sequence of points."""
        paths = [Path(np.asarray(stroke, dtype=float)) for stroke in strokes if len(stroke) > 1]
        if paths:
            dashes = (0, look.dashes) if look.dashes else "solid"
            self._add_shape(
                Path.make_compound_path(*paths),
                fill=False,
                edgecolor=look.colour,
                linewidth=look.width,
                linestyle=dashes,
            )

    def boxes(self, boxes: Iterable[tuple[float, float, float, float]], colour: str) -> None:
        """Draw filled rectangles, each given as left, top, width and height."""
        corners = np.array([[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes], dtype=float)
        if len(corners):
            self._add_shape(
                Path.make_compound_path_from_polys(corners), facecolor=colour, edgecolor="none", linewidth=0
            )

    def markers(self, points: Iterable[Point], look: Look, size: float = 5.2, hollow: bool = False) -> None:
        """Draw the look's marker, or else a circle, at each point."""
        style = MarkerStyle(look.marker or "o")
        shape = style.get_path().transformed(style.get_transform() + Affine2D().scale(size, -size))
        if look.marker in MARKER_SCALES:
            shape = shape.transformed(Affine2D().scale(MARKER_SCALES[look.marker]))
        paths = [Path(np.asarray(shape.vertices) + point, shape.codes) for point in points]
        if paths:
            fill, edge = (WHITE, look.colour) if hollow else (look.colour, WHITE)
            self._add_shape(
                Path.make_compound_path(*paths), facecolor=fill, edgecolor=edge, linewidth=1 if hollow else 0.5
            )

    def image(self, x: float, y: float, side: float, pixels: Any) -> None:
        """Show an array of RGB pixels as a square heatmap, which becomes the plot area."""
        self._pixels, self.plot_area = pixels, (x, y, side, side)

    def describe_squares(
        self, down: str, across: str, classes: list[str], block: int, cells: tuple[Any, Any, Any]
    ) -> None:
        """Record the classes and the count behind each square of the heatmap, for a page to show.

        Each square pools `block` classes a side. `cells` are arrays of rows, columns and cases.
        """
        blocks = [classes[start : start + block] for start in range(0, len(classes), block)]
        names = [printable(" to ".join(map(clip_name, dict.fromkeys([members[0], members[-1]])))) for members in blocks]
        sums = np.zeros((len(blocks), len(blocks)))
        np.add.at(sums, cells[:2], cells[2])
        sums = sums.round(9)
        texts = {cases: count(cases) if cases else "" for cases in np.unique(sums).tolist()}
        rows = ["|".join(map(texts.__getitem__, row)).rstrip("|") for row in sums.tolist()]
        self._squares = HeatmapSquares(down, across, names, rows)

    def attach_table(self, table: MatrixTable) -> None:
        """Attach the chart's cells, which an HTML page shows as a table in place of the picture."""
        self._table = table

    def take_note(self) -> str:
        """Remove the note under the title and return it, for a format that sets it as text."""
        self.labels = [label for label in self.labels if label not in self.note_labels]
        return " ".join(label.text for label in self.note_labels)

    def to_drawing(self) -> Drawing:
        """Return the chart for a page, whose viewer sets the labels."""
        markup = io.StringIO()
        renderer: Any = RendererSVG(self.width, self.height, markup)  # type: ignore[no-untyped-call]
        for patch in self._patches(Affine2D().scale(1, -1).translate(0, self.height)):
            patch.draw(renderer)
        renderer.finalize()
        shapes = "".join(map(_compact, ElementTree.fromstring(markup.getvalue()).iterfind(".//{*}path")))
        colours = {style.get(paint, "none") for _, style in self._shapes for paint in ("facecolor", "edgecolor")}
        return Drawing(
            printable(self.description),
            self.width,
            self.height,
            self._image_element(0) + shapes,
            self.labels,
            frozenset(colours - {"none"} | {label.colour for label in self.labels}),
            self.plot_area,
            self._table,
            self._squares,
        )

    def to_figure(self, margin: float = MARGIN, dpi: float = SCREEN_DPI) -> "ChartFigure":
        """Return the chart as a new figure that stands alone, on white."""
        figure = self._figure(margin)
        if self._pixels is not None and self.plot_area:
            x, y, side, _ = self.plot_area
            width, height = self.width + 2 * margin, self.height + 2 * margin
            box = Bbox.from_bounds((x + margin) / width, 1 - (y + margin + side) / height, side / width, side / height)
            image = BboxImage(TransformedBbox(box, figure.transFigure), interpolation="nearest", origin="upper")
            image.set_data(self._pixels)
            figure.add_artist(image)
        figure.set_dpi(dpi)
        return figure

    def to_png(self, dpi: float, margin: float = 0, software: str | None = None) -> bytes:
        """Return the chart as a PNG file, with `software` in its metadata."""
        output = io.BytesIO()
        backend: Any = FigureCanvasAgg(self.to_figure(margin, dpi))
        backend.print_png(output, metadata={"Software": software})
        return output.getvalue()

    def to_svg(self, creator: str) -> bytes:
        """Return the chart as an SVG file. Its text is outlines, which look the same on a machine without the font."""
        output = io.BytesIO()
        backend: Any = FigureCanvasSVG(self._figure(MARGIN, path_effects=[Normal()]))
        backend.print_svg(output, metadata={"Creator": creator, "Date": None})
        return output.getvalue().removesuffix(b"</svg>\n") + f"{self._image_element(MARGIN)}</svg>\n".encode()

    def _add_shape(self, path: Path, **style: Any) -> None:
        self._shapes.append((path, style))

    def _patches(self, transform: Transform) -> Iterator[PathPatch]:
        plain = {"snap": False, "joinstyle": "round", "capstyle": "butt", "path_effects": [], "sketch_params": None}
        return (PathPatch(path, transform=transform, **plain, **style) for path, style in self._shapes)

    def _figure(self, margin: float, **style: Any) -> "ChartFigure":
        """Return a figure with the shapes and the labels on it. Pages need none, and are spared its slow import."""
        from reportgen.charts.figure import ChartFigure

        width, height = self.width + 2 * margin, self.height + 2 * margin
        figure = ChartFigure((width / 72, height / 72), dpi=72, frameon=True, facecolor=WHITE, linewidth=0)
        figure.set_layout_engine("none")  # whatever the user's matplotlibrc says
        points = Affine2D().scale(1, -1).translate(margin, self.height + margin).scale(1 / width, 1 / height)
        transform = points + figure.transFigure
        for patch in self._patches(transform):
            figure.add_artist(patch)
        for label in map(_drawable, self.labels):
            text = Text(
                label.x,
                label.y,
                label.text,
                color=label.colour,
                verticalalignment="baseline",
                horizontalalignment=label.align,
                fontproperties=fonts.properties_for(label.text, label.size, label.is_bold),
                rotation=90 if label.is_rotated else 0,
                rotation_mode="anchor",
                usetex=False,
                parse_math=False,
                transform=transform,
                **style,
            )
            figure.add_artist(text)
        return figure

    def _image_element(self, margin: float) -> str:
        """Return the heatmap as SVG. matplotlib would write it to a file of its own under some users' settings."""
        if self._pixels is None or not self.plot_area:
            return ""
        (x, y, side, _), zoom, output = self.plot_area, max(IMAGE_SIDE // len(self._pixels), 1), io.BytesIO()
        pixels = (np.clip(self._pixels, 0, 1) * 255).astype(np.uint8).repeat(zoom, axis=1).repeat(zoom, axis=0)
        Image.fromarray(pixels).save(output, "png")  # matplotlib's `imsave` would import its slow Axes
        geometry = f'x="{x + margin:.1f}" y="{y + margin:.1f}" width="{side:.1f}" height="{side:.1f}"'
        return f'<image {geometry} href="data:image/png;base64,{base64.b64encode(output.getvalue()).decode()}"/>'


def _drawable(label: Label) -> Label:
    """Return the label with a box for each character that no font has, of which matplotlib would warn at each draw."""
    return replace(label, text=label.text.translate({ord(char): "□" for char in fonts.missing_glyphs(label.text)}))


def _compact(path: ElementTree.Element) -> str:
    """Return one path of matplotlib's SVG without ids, styles or spare digits, so that many charts can share a page."""
    attributes = {"d": path.get("d", "")} | dict(re.findall(r"([\w-]+): ([^;]+)", path.get("style", "")))
    for name in ("stroke-linejoin", "stroke-dashoffset"):
        attributes.pop(name, None)
    for name in attributes.keys() & {"d", "stroke-dasharray"}:
        short = re.sub(r"\d+\.\d{2,}", lambda number: f"{float(number[0]):.1f}", attributes[name])
        attributes[name] = re.sub(r"\s*([MLCQz])\s*", r"\1", short)
    return "<path" + "".join(f' {name}="{value}"' for name, value in attributes.items()) + "/>"
