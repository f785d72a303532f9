"""HTML to PDF."""

import base64
import logging
import re
import subprocess
import sys
import warnings

from reportgen.errors import InputError
from reportgen.pango import import_weasyprint

LOGO_KINDS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}
LOGO_DEADLINE = 20  # seconds


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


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


def to_pdf(html: str) -> bytes:
    weasyprint = import_weasyprint()
    # Nothing in a report, a logo or a template may make it read a file or a URL.
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    logger, listener = logging.getLogger("weasyprint"), _Listener()
    logger.addHandler(listener)
    try:
        content: bytes = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf()
    finally:
        logger.removeHandler(listener)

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
