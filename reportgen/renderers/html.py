"""A document as one HTML page, for a browser or for WeasyPrint."""

import hashlib
import itertools
import re
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from markupsafe import Markup, escape
from msgspec.structs import replace

from reportgen.charts.drawing import Drawing, Drawings, Label, MatrixCell
from reportgen.formatting import MINUS, printable
from reportgen.renderers.templating import Templates, referenced_templates
from reportgen.renderers.theme import COLOURS, css_colour, dark_scheme
from reportgen.report.blocks import Block, Cell, Charts, Section, Slider, Table, Term, walk
from reportgen.report.views import SECTION_KEYS, EmbeddedReport, View
from reportgen.report.views.base import metric_term

MAX_UNBROKEN_LENGTH = 16  # letters; a longer name may wrap between its words
MAX_WORD_LENGTH = 24  # a longer run of letters is no word, and may wrap anywhere
BETWEEN_WORDS = re.compile(r"(?<=[_/])(?=[^_/])|(?<=[a-z]{2}[.:])(?=[A-Za-z]{2})|(?<=[a-z]{3})(?=[A-Z][a-z])")
DRAWN_MARKERS = {  # which the font lacks
    "■": '<i class="square"></i>',
    "◆": '<i class="diamond"></i>',
    "►": '<i class="pointer"></i>',
}
CHANGE_ARROWS = {0: "", 1: '<span class="passed mark"> ▲</span>', -1: '<span class="failed mark"> ▼</span>'}
FIRST_SHAPED_CHARACTER = "\u0590"  # from Hebrew on, a script may run leftwards or change its letters' shapes


def compile_templates(view: View, overrides: Path | None) -> None:
    """Compile the page's templates, which can be done while the charts are still being drawn."""
    Templates(overrides).compile_ahead([f"{view.template_family}.html", "builtin/blocks.html", "verdict.html"])


def to_html(view: View, drawings: Drawings, overrides: Path | None) -> str:
    """Return the view as an HTML page: for a browser if the view is interactive, and otherwise for the PDF."""
    name = f"{view.template_family}.html"
    if overrides and (overrides / name).is_file():
        styled = {"parts.css", "builtin/parts.css", "builtin/report.html", "builtin/overview.html"}
        if styled.isdisjoint(
            referenced_templates(overrides, [name])
        ):  # so it lacks the styles that matrices need as tables
            drawings = {key: replace(drawing, table=None) for key, drawing in drawings.items()}
    return HtmlPage(view, drawings, Templates(overrides), Glossary()).fill(name)


class Glossary:
    """The terms that a page links to, and which of them it has explained so far."""

    def __init__(self) -> None:
        self._linked: dict[str, Term] = {}
        self._explained: set[str] = set()

    def link(self, term: Term, html: str) -> Markup:
        """Return the HTML as a link to the term's meaning, and remember the term."""
        self._linked[key := _anchor(term)] = term
        return Markup(f'<a class="term" href="#{key}">{html}</a>')

    def explain(self, term: Term) -> str:
        """Record that the page explains this term, and return the id for the element that does."""
        self._explained.add(key := _anchor(term))
        return key

    def unexplained(self) -> dict[str, Term]:
        """Return the terms that are linked to but not yet explained, by id."""
        return {key: term for key, term in self._linked.items() if key not in self._explained}


def _anchor(term: Term) -> str:
    """Return a term's id. Its label may hold the name of a class, in any script."""
    digest = hashlib.sha256(term.label.encode(errors="replace")).hexdigest()[:6]
    return "-".join(["term", *re.findall(r"[a-z0-9]+", term.label.lower())[:4], digest])


class HtmlPage:
    """The renderer of one view's blocks as HTML. Templates see it as `page`."""

    def __init__(self, view: View, drawings: Drawings, templates: Templates, glossary: Glossary) -> None:
        self.view, self.drawings, self.templates, self.glossary = view, drawings, templates, glossary
        self.is_paged = not view.is_interactive

    def fill(self, name: str, **values: Any) -> Markup:
        """Render a template with these values and with the variables that every HTML template gets."""
        shared = {
            "page": self,
            "pdf": self.is_paged,
            "sections": self.view.sections,
            "chart": self.chart,
            "charts": self.family,
            "section_charts": self.section_charts,
            "listing": self.listing,
            "colour": {name: self.paint(colour) for name, colour in COLOURS.items()},
        }
        return Markup(self.templates.fill(name, self.view, **shared, **values))

    # Sections

    def show(self, blocks: list[Block]) -> Markup:
        """Return the blocks as HTML."""
        return self.fill("builtin/blocks.html", blocks=blocks) if blocks else Markup()

    def content(self, section: Section) -> Markup:
        """Return a section's blocks, or the user's template for them."""
        if isinstance(section, EmbeddedReport) and section.view is not self.view:
            return HtmlPage(section.view, self.drawings, self.templates, self.glossary).show(section.blocks)
        if section.key in SECTION_KEYS and self.templates.is_overridden(name := f"sections/{section.key}.html"):
            return self.fill(name)
        return self.show(section.blocks)

    def summary(self) -> Markup:
        """Return the summary's blocks, or the user's template for them."""
        return self.content(Section("summary", "", list(self.view.summary)))

    def built_in(self, key: str) -> Markup:
        """Return the blocks of the section with this key, if the view has one."""
        blocks = list(self.view.summary) if key == "summary" else getattr(self._section(key), "blocks", [])
        return self.show(blocks)

    def listing(self, key: str) -> Markup:
        """Return the folded table that ends the section with this key, if it has one."""
        section = self._section(key)
        return self.show([section.listing] if section and section.listing else [])

    def _section(self, key: str) -> Section | None:
        return next((part for part in [*self.view.summary, *self.view.sections] if part.key == key), None)

    def navigation(self) -> dict[str, str]:
        """Return the title of each place that the navigation leads to, by its id."""
        gate = {"gate": "Gate"} if self.view.document.gate else {}
        return {"top": "Summary", **gate, **{section.key: section.title for section in self.view.sections}}

    def dark_scheme(self) -> Markup:
        """Return the elements for the page's head that give it a dark mode."""
        return dark_scheme(self.drawings.values(), self.templates.overrides)

    def paint(self, colour: str) -> str:
        """Return a colour for CSS: fixed in the PDF, and following dark mode in a browser."""
        return colour if self.is_paged else css_colour(colour)

    # Charts

    def chart(self, name: str) -> Markup:
        """Return the view's chart of this name, or nothing where it does not apply."""
        return self.figure(self.view.chart_prefix + name)

    def family(self, family: str) -> Markup:
        """Return every chart of the view that is named `family/...`, such as each model's confusion matrix."""
        start = f"{self.view.chart_prefix}{family}/"
        return Markup().join(self.figure(name) for name in self.drawings if name.startswith(start))

    def section_charts(self, key: str) -> Markup:
        """Return the first block of charts in the section with this key."""
        blocks = walk(getattr(self._section(key), "blocks", []))
        charts = next((block for block in blocks if isinstance(block, Charts)), None)
        return Markup().join(map(self.figure, self.drawn(charts))) if charts else Markup()

    def drawn(self, charts: Charts) -> list[str]:
        """Return the names of those charts of a block that were drawn, up to the block's limit."""
        return [name for name in charts.names if name in self.drawings][: charts.limit]

    def is_empty(self, blocks: list[Block]) -> bool:
        """Return whether the blocks would show nothing, since they hold only charts that were not drawn."""
        return all(isinstance(block, Charts) and not self.drawn(block) for block in blocks)

    def figure(self, name: str, extra: str = "") -> Markup:
        """Return the chart with this full name as HTML, or nothing if it was not drawn.

        In the PDF it is an image. In a browser a matrix is a table, and any other chart is SVG that ends in `extra`.
        """
        if not (drawing := self.drawings.get(name)):
            return Markup()
        if self.is_paged:
            return _picture(drawing)
        if drawing.table:
            return self.fill("builtin/matrix.html", table=drawing.table, size=drawing.size)
        svg = drawing.svg(extra, f' role="img" aria-label="{escape(drawing.description)}"')
        attributes = " tabindex=0" if drawing.size == "full" else ""
        if drawing.squares:
            squares = msgspec.json.encode([drawing.plot_area, drawing.squares]).decode()
            attributes += f' data-squares="{escape(squares)}"'
            svg += (
                '<noscript><p class="note">Naming a square needs JavaScript. The tables work without it.</p></noscript>'
            )
        return Markup(f'<figure class="{drawing.size}"{attributes}>{svg}</figure>')

    def cell_name(self, cell: MatrixCell, line: str) -> Markup:
        """Return one line of a matrix cell's name. That of a mistake leads to the rate that its percentage is."""
        metric = self.view.metrics.get(cell.rate)
        return self.glossary.link(metric_term(metric), escape(line)) if metric else escape(line)

    def slider_data(self, slider: Slider) -> Markup:
        """Return the threshold slider's stops as JSON: each one's position on the ROC chart, and its texts.

        No text is a user's, so they are safe inside a script.
        """
        drawing = self.drawings.get(slider.chart)
        left, top, width, height = (drawing and drawing.plot_area) or (0, 0, 0, 0)
        stops = [
            [
                "|".join([f"{left + width * x:.1f}", f"{top + height * (1 - y):.1f}", *stop.texts])
                for stop in model_stops
                for x, y in [stop.roc_point]
            ]
            for model_stops in slider.stops
        ]
        return Markup(msgspec.json.encode(stops).decode())

    # Tables

    def cell(self, cell: Cell, is_linked: bool = True) -> Markup:
        """Return the content of a table's cell as HTML, with its link, marker, change arrow and detail."""
        # A spreadsheet takes a number that is copied with a true minus sign for text.
        html: str = breakable(cell.text if self.is_paged or cell.text[:1] != MINUS else f"-{cell.text[1:]}")
        if cell.link and not self.is_paged:
            html = f'<a href="#{cell.link}">{html}</a>'
        elif cell.term and is_linked and not self.is_paged:
            html = self.glossary.link(cell.term, html)
        if cell.is_strong:
            html = f'<b class="{cell.status}">{html}</b>' if cell.status else f"<b>{html}</b>"
        if cell.colour:
            html = f"{self.marker(cell.marker, cell.colour)}{html}"
        if cell.after:
            html = f"{html}{breakable(cell.after)}"
        detail = f'<span class="range"> {breakable(cell.detail)}</span>' if cell.detail else ""
        return Markup(f"{html}{CHANGE_ARROWS[cell.change]}{detail}")

    def marker(self, marker: str, colour: str) -> Markup:
        """Return a model's marker, to stand before its name."""
        shape = DRAWN_MARKERS.get(marker, marker)
        return Markup(f'<span class="dot" style="color:{self.paint(colour)}" aria-hidden="true">{shape}&nbsp;</span>')

    @staticmethod
    def groups(table: Table) -> list[tuple[Cell | None, int]]:
        """Return what stands over each run of columns, and their number; or nothing, if no column has a group."""
        runs = itertools.groupby(heading.group for heading in table.headings)
        groups = [(group, len(list(columns))) for group, columns in runs]
        return groups if any(group for group, _ in groups) else []

    @staticmethod
    def breakable(text: str) -> Markup:
        """Escape text, and let its long names wrap."""
        return breakable(text)


def breakable(text: str) -> Markup:
    """Escape text, and let its long names wrap. CSS can do that too, but WeasyPrint then squeezes every column."""
    text = printable(text)
    if len(text) <= MAX_UNBROKEN_LENGTH:
        return escape(text)

    def pieces(word: str) -> list[str]:
        if len(word) <= MAX_UNBROKEN_LENGTH or not re.search(r"[^\W\d]{2}", word):
            return [word]
        return [piece for part in BETWEEN_WORDS.split(word) for piece in _chopped(part)]

    return Markup(" ").join(Markup("<wbr>").join(pieces(word)) for word in text.split(" "))


def _chopped(part: str) -> list[str]:
    """Cut a run of characters that is too long to be a word into short pieces."""
    is_word = max(map(len, part.split("-"))) <= MAX_WORD_LENGTH
    return [part] if is_word else [part[start : start + 12] for start in range(0, len(part), 12)]


def _picture(drawing: Drawing) -> Markup:
    """Return a chart for WeasyPrint. As an image, its elements are spared the page's style rules.

    WeasyPrint sets the text of an SVG letter by letter, so labels in scripts that need more stand over it as HTML.
    """
    shaped = [label for label in drawing.labels if any(map(_needs_shaping, label.text))]
    svg = replace(drawing, labels=[label for label in drawing.labels if label not in shaped]).svg()
    source = quote(svg, safe=" /:=,.'()<>-")
    image = f'<img alt="{escape(drawing.description)}" src="data:image/svg+xml,{source}">'
    overlay = "".join(_label_overlay(label, drawing) for label in shaped)
    attributes = ' style="position:relative"' if overlay else ""
    return Markup(f'<figure class="{drawing.size}"{attributes}>{image}{overlay}</figure>')


def _needs_shaping(char: str) -> bool:
    """Return whether a character needs text shaping: it combines, or its script may join or run right to left."""
    if char < "\u0300":
        return False
    kind, is_wide = unicodedata.category(char), unicodedata.east_asian_width(char) in "WF"
    return kind[0] == "M" or (kind == "Lo" and char >= FIRST_SHAPED_CHARACTER and not is_wide)


def _label_overlay(label: Label, drawing: Drawing) -> str:
    """Return a chart's label as HTML that is positioned over the chart's image."""
    left = label.x / drawing.width - {"left": 0, "center": 0.5, "right": 1}[label.align]
    top = (label.y - 0.36 * label.size) / drawing.height
    style = (
        f"position:absolute;left:{left:.2%};top:{top:.2%};width:100%;text-align:{label.align};white-space:pre;"
        f"font:{700 if label.is_bold else 400} {label.size:.3g}pt/0 'Report Sans',sans-serif;color:{label.colour}"
    )
    return f'<div style="{style}">{escape(label.text)}</div>'
