"""One report in several formats, with each chart drawn once."""

from collections.abc import Callable, Collection
from pathlib import Path

from msgspec.structs import replace

from reportgen.charts.backend import import_matplotlib
from reportgen.charts.drawing import Drawings
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import Presentation
from reportgen.pango import import_weasyprint
from reportgen.results import storage
from reportgen.results.records import Results

# Starts drawing, and returns the function that waits for the charts.
Draw = Callable[[Results], Callable[[], Drawings]]

LARGEST_LOGO = 1_000_000


def draw_here(results: Results) -> Callable[[], Drawings]:
    import_matplotlib()
    from reportgen.charts.gallery import draw_all

    return lambda: draw_all(results)


def render(
    results: Results, suffixes: Collection[str], templates: Path | None, draw: Draw = draw_here
) -> dict[str, bytes]:
    contents = {}
    wait = draw(results) if ".html" in suffixes or ".pdf" in suffixes else None
    if ".json" in suffixes:
        contents[".json"] = storage.encode(results)
    if ".md" in suffixes:
        from reportgen.rendering.markdown import to_markdown

        contents[".md"] = to_markdown(results, templates).encode()
    if wait:
        from reportgen.rendering.page import page
        from reportgen.rendering.pdf import check_logo, to_pdf

        if ".pdf" in suffixes:
            import_weasyprint()  # while the charts are being drawn
            if results.logo:
                check_logo(results.logo)
        drawings = wait()
        if ".html" in suffixes:
            contents[".html"] = page(results, drawings, templates, for_pdf=False).encode()
        if ".pdf" in suffixes:
            contents[".pdf"] = to_pdf(page(results, drawings, templates, for_pdf=True))
    return contents


def presenter(options: Presentation) -> Callable[[Results], Results]:
    """Checks the options now, and returns the function that applies them."""
    if options.templates and not options.templates.is_dir():
        raise InputError(f"--templates: there is no folder {options.templates}.")
    title, logo = options.title and printable(options.title), options.logo and _logo_url(options.logo)
    changes = {"title": title, "logo": logo, "paper": options.paper, "matrix_rows": options.rows}
    return lambda results: replace(results, **{name: value for name, value in changes.items() if value})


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
