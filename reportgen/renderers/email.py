"""A document's first screen for mail clients: inline styles, tables and PNG charts, and the same as plain text."""

import base64
from pathlib import Path

from msgspec import Struct

from reportgen.charts import import_matplotlib
from reportgen.errors import InputError
from reportgen.renderers.templating import Templates
from reportgen.renderers.theme import COLOURS
from reportgen.report.blocks import Charts, walk
from reportgen.report.views import Extent, View, view_of
from reportgen.results.overviews import Document

MAX_HTML_BYTES = 90_000  # Gmail clips near 102 KB, and transfer encoding adds some
DPI = 192
TEMPLATE_NAMES = {"report": "email", "overview": "overview_email"}


class InlineImage(Struct, frozen=True):
    """An image that the HTML shows inline."""

    name: str
    description: str
    content: bytes
    kind: str = "png"
    note: str = ""  # how to read a chart, which would be too small on a phone as a part of the picture

    @property
    def cid(self) -> str:
        """The Content-ID by which the HTML refers to the image."""
        return f"{self.name}@reportgen.invalid"

    @property
    def filename(self) -> str:
        """The name of the image as an attachment."""
        return f"{self.name}.{self.kind}"


class EmailBody(Struct, frozen=True):
    """The body of a mail: plain text, HTML, and the images that the HTML shows."""

    text: str
    html: str
    pictures: list[InlineImage]


def email_body(document: Document, message: str | None, templates: Path | None, has_attachment: bool) -> EmailBody:
    """Return the body of a mail, with the sender's message at its top."""
    import_matplotlib()
    from reportgen.renderers.narrow_tables import is_too_wide, narrow_tables

    view = view_of(document, Extent.SUMMARY)
    pictures, logos, stem = _pictures(view), _logos(document), TEMPLATE_NAMES[view.template_family]
    values = {
        "message": (message or "").splitlines(),
        "has_attachment": has_attachment,
        "pictures": pictures,
        "charts": list(pictures.values()),
        "logos": logos,
        "colour": COLOURS,
        "narrow_tables": narrow_tables,
        "is_too_wide": is_too_wide,
    }
    html, text = (Templates(templates).fill(f"{stem}.{suffix}", view, **values) for suffix in ("html", "txt"))
    if len(html.encode()) > MAX_HTML_BYTES:
        raise InputError("The mail would be too long for Gmail to show whole. Shorten --message or the names.")
    return EmailBody(text, html, [*logos, *pictures.values()])


def _pictures(view: View) -> dict[str, InlineImage]:
    """Return the charts of the summary by name. Mail is often read on a phone, so they are the narrow ones."""
    from reportgen.charts.canvas import Canvas
    from reportgen.charts.gallery import Gallery

    gallery, canvases = Gallery(view.document), dict[str, Canvas]()
    for block in walk(view.summary):
        if isinstance(block, Charts):
            canvases |= gallery.applicable(block.narrow or block.names, block.limit)
    notes = {name: canvas.take_note() for name, canvas in canvases.items()}
    return {
        name: InlineImage(f"chart{number}", canvas.description, canvas.to_png(DPI), note=notes[name])
        for number, (name, canvas) in enumerate(canvases.items(), 1)
    }


def _logos(document: Document) -> list[InlineImage]:
    """Return the logo, unless it is an SVG, which Gmail does not show."""
    kind, _, encoded = (document.logo or "").removeprefix("data:image/").partition(";base64,")
    return [InlineImage("logo", "Logo", base64.b64decode(encoded), kind)] if kind in ("png", "jpeg") else []
