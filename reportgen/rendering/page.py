"""The full report as one HTML page, for a browser or for WeasyPrint."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from markupsafe import Markup, escape

from reportgen.charts import selection
from reportgen.charts.drawing import Drawing, Drawings
from reportgen.rendering.screen import links
from reportgen.rendering.screen.dark import with_dark_scheme
from reportgen.rendering.screen.slider import slider
from reportgen.rendering.sections import SECTIONS
from reportgen.rendering.templating import compile_ahead, fill, part
from reportgen.results.overviews import Document
from reportgen.results.records import Results

OWN_STYLES = ".grid td"  # a rule of parts.css


def prepare(document: Document, templates: Path | None) -> None:
    """What can be done before the charts are there."""
    names = ["macros.html", "builtin/macros.html", "verdict.html", "sections/summary.html"]
    if isinstance(document, Results):
        names += ["report.html", *(f"sections/{section.key}.html" for section in SECTIONS if section.applies(document))]
    compile_ahead(names, templates)


def page(document: Document, drawings: Drawings, templates: Path | None, for_pdf: bool) -> str:
    if isinstance(document, Results):
        reports, control = [document], None if for_pdf else slider(document, drawings)
        html = _filled("report.html", document, drawings, templates, for_pdf, slider=control)
        if not for_pdf and OWN_STYLES not in html:
            return _filled(
                "report.html", document, _as_pictures(drawings), templates, for_pdf, slider=control, term=str
            )
    else:
        from reportgen.rendering.overviews import view_of

        reports, members = view_of(document).reports, []
        for place, report in enumerate(reports):
            own = {name.partition(":")[2]: item for name, item in drawings.items() if name.startswith(f"{place}:")}
            html = _filled("overview_member.html", report, own, templates, for_pdf, len(reports), slider=None)
            members.append({"title": report.title, "html": Markup(links.without_gate(html))})
        html = _filled("overview.html", document, drawings, templates, for_pdf, members=members)
    if for_pdf:
        return html
    return with_dark_scheme(links.with_navigation(links.with_terms_linked(html, reports)), templates)


def _as_pictures(drawings: Drawings) -> Drawings:
    """For a user's page that stands by itself, without the styles that a matrix needs as a table."""
    return {name: msgspec.structs.replace(drawing, table=None) for name, drawing in drawings.items()}


def _filled(
    template: str,
    document: Document,
    drawings: Drawings,
    templates: Path | None,
    for_pdf: bool,
    reports_on_page: int = 1,
    **more: object,
) -> str:
    def chart(name: str, extra: str = "") -> Markup:
        if name not in drawings:
            return Markup()
        return _picture(drawings[name]) if for_pdf else _figure(drawings[name], extra, templates)

    def charts(family: str) -> Markup:
        return Markup().join(chart(name) for name in drawings if name.startswith(family + "/"))

    def section_charts(key: str) -> Markup:
        names = next(section.charts for section in SECTIONS if section.key == key)
        shown = selection.page_one_curve(document) if isinstance(document, Results) else None
        return Markup().join(chart(name) + charts(name) for name in names if name != shown)

    def listing(key: str) -> Markup:
        if for_pdf or not isinstance(document, Results) or not _has_listing(document, key):
            return Markup()
        from reportgen.rendering.screen import listings

        found = listings.listing(document, key, reports_on_page)
        return part("builtin/listing.html", templates, listing=found) if found else Markup()

    sections = [section for section in SECTIONS if isinstance(document, Results) and section.applies(document)]
    shared: dict[str, Any] = {"chart": chart, "charts": charts, "section_charts": section_charts}
    shared |= {"listing": listing, "term": str if for_pdf else links.term, "term_id": links.term_id, **more}
    return fill(template, document, templates, sections=sections, pdf=for_pdf, **shared)


def _has_listing(results: Results, key: str) -> bool:
    """Whether the section may leave something out."""
    has_many_models = len(results.models) > selection.MOST_FEATURED
    if key == "matrices":
        return has_many_models and len(results.classes) > selection.MOST_LABELLED_CLASSES
    if key == "classes":
        return has_many_models or len(results.classes) > 2
    return key in ("labels", "slices")


def _picture(drawing: Drawing) -> Markup:
    """As an image, its elements are spared the page's style rules."""
    size, description = drawing.size, escape(drawing.description)
    source = quote(drawing.svg(), safe=" /:=,.'()<>-")
    return Markup(f'<figure class="{size}"><img alt="{description}" src="data:image/svg+xml,{source}"></figure>')


def _figure(drawing: Drawing, extra: str, templates: Path | None) -> Markup:
    if drawing.table:
        return part("builtin/grid.html", templates, table=drawing.table, size=drawing.size)
    svg = drawing.svg(extra, f' role="img" aria-label="{escape(drawing.description)}"')
    attributes = " tabindex=0" if drawing.size == "full" else ""
    if drawing.squares:
        squares = msgspec.json.encode([drawing.plot_area, drawing.squares]).decode()
        attributes += f' data-squares="{escape(squares)}"'
        svg += '<noscript><p class="note">Naming a square needs JavaScript. The tables work without it.</p></noscript>'
    return Markup(f'<figure class="{drawing.size}"{attributes}>{svg}</figure>')
