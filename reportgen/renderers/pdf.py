"""HTML to PDF with WeasyPrint, which may read no file and no URL."""

import base64
import logging
import os
import re
import subprocess
import sys
import threading
import weakref
from types import ModuleType
from typing import Any, NamedTuple

from reportgen.errors import InputError, OutputError
from reportgen.pango import import_weasyprint, search_variables

LOGO_KINDS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}
LOGO_DEADLINE = 20  # seconds
EMBEDDED_URL = re.compile(r'(?<=src=")data:image/svg\+xml,[^"&]*(?=")|(?<=url\(")data:font/\w+;base64,[\w+/=]*(?=")')


class _WarningCollector(logging.Handler):
    """A log handler that collects WeasyPrint's warnings from the thread that made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        """Keep the record's message, unless it comes from another thread."""
        if threading.get_ident() == self._thread:
            self.messages.append(record.getMessage())


def check_logo(url: str) -> None:
    """Refuse an SVG logo that takes too long to draw.

    A few kilobytes of SVG can take hours, in too many ways to look for. So a process of its own tries it.
    """
    if base64.b64decode(url.partition(",")[2]).startswith(tuple(LOGO_KINDS)):  # WeasyPrint too goes by the content
        return
    command = [sys.executable, "-P", "-m", "weasyprint", "--allowed-protocols", "data", "-", "-"]
    page, environment = f'<img src="{url}">'.encode(), os.environ | search_variables()
    try:
        subprocess.run(command, input=page, capture_output=True, timeout=LOGO_DEADLINE, env=environment)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"The logo takes over {LOGO_DEADLINE} seconds to draw in a PDF. Give a PNG or a simpler SVG with --logo."
        ) from None


def _with_short_urls(html: str, weasyprint: ModuleType) -> tuple[str, Any]:
    """Return the HTML with short placeholders for its embedded charts and fonts, and the fetcher that resolves them.

    That spares the slow parsers most of the page's bytes.
    """
    urls: dict[str, str] = {}

    def shortened(match: re.Match[str]) -> str:
        short = f"data:,embedded-{len(urls)}"
        urls[short] = match[0]
        return short

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[name-defined, misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            return super().fetch(urls.get(url, url), headers)

    # Nothing in a report, a logo or a template may make it read a file or a URL.
    return EMBEDDED_URL.sub(shortened, html), Fetcher(allowed_protocols={"data"})


class RenderedPdf(NamedTuple):
    """A PDF, and the letters in it that no installed font has."""

    content: bytes
    missing_letters: set[str]


def to_pdf(html: str) -> RenderedPdf:
    """Lay out a page as a PDF. It reads no file and no URL."""
    weasyprint = import_weasyprint()
    html, fetcher = _with_short_urls(html, weasyprint)
    logger, collector = logging.getLogger("weasyprint"), _WarningCollector()
    logger.addHandler(collector)
    # The fonts' temporary folder goes when they do. By a proxy, the layout's cycles of garbage cannot keep them.
    fonts = weasyprint.text.fonts.FontConfiguration()
    try:
        page = weasyprint.HTML(string=html, url_fetcher=fetcher)
        content: bytes = page.write_pdf(font_config=weakref.proxy(fonts), pdf_tags=True)
    except OSError as error:
        raise OutputError(
            f"Cannot write the temporary files of the PDF: {error.strerror}. Set TMPDIR to a folder that has room."
        ) from None
    finally:
        logger.removeHandler(collector)
        del fonts

    for message in collector.messages:
        if message.startswith("Failed to load"):
            raise InputError(
                f"The PDF may hold only what is embedded as a data: URL, and images must be valid. {message[:200]}"
            )
    missing_characters = {
        match[1] for message in collector.messages if (match := re.search(r'unsupported by fonts: "(.)', message))
    }
    return RenderedPdf(content, missing_characters)
