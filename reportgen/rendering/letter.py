"""Page one for mail clients: inline styles, tables and PNG charts."""

import base64
from pathlib import Path
from typing import Any

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.rendering.templating import fill
from reportgen.results.overviews import Document
from reportgen.results.records import Results

LARGEST_HTML = 90_000  # Gmail clips near 102 KB, and transfer encoding adds some


class Picture(Struct, frozen=True):
    name: str
    description: str
    content: bytes
    kind: str = "png"

    @property
    def cid(self) -> str:
        return f"{self.name}@reportgen.invalid"

    @property
    def filename(self) -> str:
        return f"{self.name}.{self.kind}"


class Letter(Struct, frozen=True):
    text: str
    html: str
    pictures: list[Picture]


def _pictures(document: Document) -> list[tuple[str, bytes]]:
    if isinstance(document, Results):
        from reportgen.charts.gallery import page_one_pictures

        return page_one_pictures(document)
    from reportgen.charts.overviews import gallery

    return gallery.page_one_pictures(document)


def letter(results: Document, message: str | None, templates: Path | None, has_attachment: bool) -> Letter:
    stem = "email" if isinstance(results, Results) else "overview_email"
    charts = [Picture(f"chart{number}", *picture) for number, picture in enumerate(_pictures(results), 1)]
    kind, _, encoded = (results.logo or "").removeprefix("data:image/").partition(";base64,")
    logos = (
        [Picture("logo", "Logo", base64.b64decode(encoded), kind)] if kind in ("png", "jpeg") else []
    )  # Gmail shows no SVG
    shared: dict[str, Any] = {"message": (message or "").splitlines(), "has_attachment": has_attachment}
    html = fill(f"{stem}.html", results, templates, charts=charts, logos=logos, **shared)
    if len(html.encode()) > LARGEST_HTML:
        raise InputError("The mail would be too long for Gmail to show whole. Shorten --message or the names.")
    return Letter(fill(f"{stem}.txt", results, templates, **shared), html, logos + charts)
