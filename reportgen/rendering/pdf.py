"""HTML to PDF."""

import base64
import functools
import logging
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from reportgen.charts.drawing import FONT_STACK
from reportgen.errors import InputError
from reportgen.pango import import_weasyprint

LOGO_KINDS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}
LOGO_DEADLINE = 20  # seconds
EMBEDDED = re.compile(r'(?<=src=")data:image/svg\+xml,[^"&]*(?=")|(?<=url\(")data:font/\w+;base64,[\w+/=]*(?=")')


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


class _Unspelled(str):
    def __iter__(self) -> Iterator[str]:
        return iter([str(self)] if self else [])


@functools.cache
def _set_labels_whole() -> None:
    """WeasyPrint lays out an SVG's text letter by letter, in case each has a position of its own.

    That takes a sixth of its time, and loses kerning and the joins of scripts such as Arabic. No letter of our charts
    has a position, so each of their labels is handed over as one piece. Other SVGs are left alone, and so are ours
    under a WeasyPrint that holds its text in another way.
    """
    node = getattr(sys.modules.get("weasyprint.svg"), "Node", None)
    if node and isinstance(spelled := getattr(node, "text", None), property):

        def text(self: Any) -> Any:
            own = spelled.__get__(self)
            return _Unspelled(own) if own and self.get("font-family") == FONT_STACK else own

        node.text = property(text, spelled.fset)


def check_logo(url: str) -> None:
    """A few kilobytes of SVG can take hours to draw, in too many ways to look for. So a process of its own tries it."""
    if base64.b64decode(url.partition(",")[2]).startswith(tuple(LOGO_KINDS)):  # WeasyPrint too goes by the content
        return
    command = [sys.executable, "-P", "-m", "weasyprint", "--allowed-protocols", "data", "-", "-"]
    try:
        subprocess.run(command, input=f'<img src="{url}">'.encode(), capture_output=True, timeout=LOGO_DEADLINE)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"The logo takes over {LOGO_DEADLINE} seconds to draw in a PDF. Give a PNG or a simpler SVG with --logo."
        ) from None


def _with_short_urls(html: str, weasyprint: ModuleType) -> tuple[str, Any]:
    """Charts and fonts go straight to the fetcher, which spares the slow parsers most of the page's bytes."""
    urls: dict[str, str] = {}

    def shortened(match: re.Match[str]) -> str:
        short = f"data:,embedded-{len(urls)}"
        urls[short] = match[0]
        return short

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[name-defined, misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            return super().fetch(urls.get(url, url), headers)

    # Nothing in a report, a logo or a template may make it read a file or a URL.
    return EMBEDDED.sub(shortened, html), Fetcher(allowed_protocols={"data"})


def to_pdf(html: str) -> bytes:
    weasyprint = import_weasyprint()
    _set_labels_whole()
    html, fetcher = _with_short_urls(html, weasyprint)
    logger, listener = logging.getLogger("weasyprint"), _Listener()
    logger.addHandler(listener)
    fonts = weasyprint.text.fonts.FontConfiguration()
    try:
        content: bytes = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(font_config=fonts, pdf_tags=True)
    finally:
        logger.removeHandler(listener)
        fonts.__del__()  # removes its temporary folder, which would otherwise wait for a collection of garbage

    for message in listener.messages:
        if message.startswith("Failed to load"):
            raise InputError(
                f"The PDF may hold only what is embedded as a data: URL, and images must be valid. {message[:200]}"
            )
    letters = {
        match[1] for message in listener.messages if (match := re.search(r'unsupported by fonts: "(.)', message))
    }
    if letters:
        warnings.warn(
            f"No installed font has {' '.join(sorted(letters)[:8])}, so the PDF shows boxes there. Install one that "
            "does (on Debian, fonts-noto-cjk or fonts-noto-core) and run again.",
            stacklevel=2,
        )
    return content
