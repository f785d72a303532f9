"""Rendering one document in several formats, with each chart drawn once, and applying the presentation options."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.charts import import_matplotlib
from reportgen.charts.drawing import ChartRequest, Drawings
from reportgen.errors import InputError, warn_of_missing_letters
from reportgen.formatting import printable
from reportgen.options import Presentation
from reportgen.pango import import_weasyprint
from reportgen.renderers.context import context_adder
from reportgen.renderers.suffixes import CHARTLESS_WRITERS, PAGE_SUFFIXES
from reportgen.results.overviews import Document, Suite, Trend

if TYPE_CHECKING:
    from reportgen.renderers.pdf import RenderedPdf

MAX_LOGO_BYTES = 1_000_000

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
StartJob = Callable[[Job], Callable[[], Outcome]]  # starts a job, and returns the function that waits for its outcome


def load_chart_drawer() -> Callable[[ChartRequest], list[Drawings]]:
    """Import matplotlib and the charts, and return the function that draws them."""
    import_matplotlib()
    from reportgen.charts.gallery import draw

    return draw


def load_pdf_printer() -> Callable[[str], "RenderedPdf"]:
    """Import WeasyPrint, and return the function that makes a PDF."""
    from reportgen.renderers.pdf import to_pdf

    import_weasyprint()
    return to_pdf


def in_process(prepare: Callable[[], Callable[[Job], Outcome]]) -> StartJob[Job, Outcome]:
    """Return a worker that does its job in this process, when its outcome is asked for."""
    return lambda job: lambda: prepare()(job)


class Workers(Struct, frozen=True):
    """The runners of the two slow steps: drawing the charts and laying out the PDF.

    By default both run in this process. The command gives each a process of its own.
    """

    draw: StartJob[ChartRequest, list[Drawings]] = in_process(load_chart_drawer)
    print: StartJob[str, "RenderedPdf"] = in_process(load_pdf_printer)


IN_PROCESS = Workers()


def render(
    document: Document, suffixes: Collection[str], templates: Path | None, workers: Workers = IN_PROCESS
) -> dict[str, bytes]:
    """Return the document in the format of each suffix."""
    pages = [suffix for suffix in PAGE_SUFFIXES if suffix in suffixes]
    finish_pages = _start_pages(document, pages, templates, workers) if pages else dict
    contents = {suffix: write(document, templates) for suffix, write in CHARTLESS_WRITERS.items() if suffix in suffixes}
    return contents | finish_pages()


def _start_pages(
    document: Document, suffixes: list[str], templates: Path | None, workers: Workers
) -> Callable[[], dict[str, bytes]]:
    """Start the drawing of the charts, and return the function that makes the pages."""
    from reportgen.report.blocks import Charts, walk
    from reportgen.report.views import Extent, view_of

    extents = {".html": Extent.INTERACTIVE, ".pdf": Extent.FULL if document.full else Extent.SHORT}
    views = {suffix: view_of(document, extents[suffix]) for suffix in suffixes}
    blocks = (walk([*view.summary, *view.sections]) for view in views.values())
    charts = [[block for block in page if isinstance(block, Charts)] for page in blocks]
    wait = workers.draw(ChartRequest(document, charts, needs_all=templates is not None))

    def finish() -> dict[str, bytes]:
        from reportgen.renderers.html import compile_templates, to_html
        from reportgen.renderers.pdf import check_logo

        if ".pdf" in views and document.logo:
            check_logo(document.logo)
        compile_templates(views[suffixes[0]], templates)
        pages = {
            suffix: partial(to_html, views[suffix], drawings, templates)
            for suffix, drawings in zip(views, wait(), strict=True)
        }
        printing = workers.print(pages[".pdf"]()) if ".pdf" in pages else None
        contents = {".html": pages[".html"]().encode()} if ".html" in pages else {}
        if printing:
            contents[".pdf"], missing_letters = printing()
            warn_of_missing_letters(missing_letters, "the PDF shows")
        return contents

    return finish


def presenter(options: Presentation) -> Callable[[Document], Document]:
    """Check the presentation options now, and return the function that applies them to a document."""
    if options.templates and not options.templates.is_dir():
        raise InputError(f"--templates: there is no folder {options.templates}.")
    title, logo = options.title and printable(options.title), options.logo and _logo_url(options.logo)
    changes = {"title": title, "logo": logo, "paper": options.paper, "full": options.full}
    add_context = context_adder(options)
    return lambda document: _with_rows(
        replace(add_context(document), **{name: value for name, value in changes.items() if value}), options.rows
    )


def _with_rows(document: Document, rows: str | None) -> Document:
    """Return the document with its matrices' rows set to actual or predicted classes.

    The matrices of a suite or a trend are in its reports.
    """
    if not rows:
        return document
    if isinstance(document, Suite):
        return replace(
            document,
            sets=[replace(member, report=replace(member.report, matrix_rows=rows)) for member in document.sets],
        )
    if isinstance(document, Trend):
        return replace(document, latest=replace(document.latest, matrix_rows=rows))
    return replace(document, matrix_rows=rows)


def _logo_url(path: Path) -> str:
    """Read a logo as a data: URL, and refuse one that is too large or is no PNG, JPEG or SVG."""
    from reportgen.renderers.pdf import LOGO_KINDS
    from reportgen.renderers.templating import data_url

    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"--logo: {path} cannot be read: {error.strerror}.") from None
    kinds = [kind for start, kind in LOGO_KINDS.items() if content.startswith(start)]
    if b"<svg" in content[:4096]:
        kinds.append("svg+xml")
    if not kinds or len(content) > MAX_LOGO_BYTES:
        raise InputError(f"--logo: {path} should be a PNG, JPEG or SVG image of at most 1 MB.")
    return data_url(f"image/{kinds[0]}", content)
