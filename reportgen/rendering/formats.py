"""One report in several formats, with each chart drawn once."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from reportgen.charts.backend import import_matplotlib
from reportgen.charts.drawing import Drawings
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import Presentation
from reportgen.pango import import_weasyprint
from reportgen.results import storage
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Results

# Starts drawing, and returns the function that waits for the charts.
Draw = Callable[[Document], Callable[[], Drawings]]

LARGEST_LOGO = 1_000_000


def draw_here(document: Document) -> Callable[[], Drawings]:
    import_matplotlib()
    if isinstance(document, Results):
        from reportgen.charts.gallery import draw_all

        return partial(draw_all, document)
    from reportgen.charts.overviews import gallery

    return partial(gallery.draw_all, document)


def render(
    results: Document, suffixes: Collection[str], templates: Path | None, draw: Draw = draw_here
) -> dict[str, bytes]:
    contents = {}
    wait = draw(results) if ".html" in suffixes or ".pdf" in suffixes else None
    if ".json" in suffixes:
        contents[".json"] = storage.encode(results)
    if ".md" in suffixes:
        from reportgen.rendering.markdown import to_markdown

        contents[".md"] = to_markdown(results, templates).encode()
    if ".xlsx" in suffixes:
        from reportgen.rendering.exports.workbook import to_workbook

        contents[".xlsx"] = to_workbook(results)
    if wait:
        from reportgen.rendering.page import page, prepare
        from reportgen.rendering.pdf import check_logo, to_pdf

        if ".pdf" in suffixes:
            import_weasyprint()  # while the charts are being drawn
            if results.logo:
                check_logo(results.logo)
        prepare(results, templates)
        drawings = wait()
        if ".html" in suffixes:
            contents[".html"] = page(results, drawings, templates, for_pdf=False).encode()
        if ".pdf" in suffixes:
            contents[".pdf"] = to_pdf(page(results, drawings, templates, for_pdf=True))
    return contents


def presenter(options: Presentation) -> Callable[[Document], Document]:
    """Checks the options now, and returns the function that applies them."""
    if options.templates and not options.templates.is_dir():
        raise InputError(f"--templates: there is no folder {options.templates}.")
    title, logo = options.title and printable(options.title), options.logo and _logo_url(options.logo)
    changes = {"title": title, "logo": logo, "paper": options.paper}
    return lambda document: _with_rows(
        replace(document, **{name: value for name, value in changes.items() if value}), options.rows
    )


def _with_rows(document: Document, rows: str | None) -> Document:
    """The matrices of a suite or a trend are in its reports."""
    if not rows:
        return document
    if isinstance(document, Suite):
        return replace(
            document, sets=[replace(own, report=replace(own.report, matrix_rows=rows)) for own in document.sets]
        )
    if isinstance(document, Trend):
        return replace(document, latest=replace(document.latest, matrix_rows=rows))
    return replace(document, matrix_rows=rows)


def _logo_url(path: Path) -> str:
    from reportgen.rendering.pdf import LOGO_KINDS
    from reportgen.rendering.templating import data_url

    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"--logo: {path} cannot be read: {error.strerror}.") from None
    kinds = [kind for start, kind in LOGO_KINDS.items() if content.startswith(start)]
    if b"<svg" in content[:4096]:
        kinds.append("svg+xml")
    if not kinds or len(content) > LARGEST_LOGO:
        raise InputError(f"--logo: {path} should be a PNG, JPEG or SVG image of at most 1 MB.")
    return data_url(f"image/{kinds[0]}", content)
