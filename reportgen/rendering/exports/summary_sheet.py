"""The first sheet: the verdict, the key figures, and what the other sheets hold."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.charts.palette import MUTED
from reportgen.charts.selection import ranked
from reportgen.rendering.exports.sheet import PLAIN, WRAPPED, Look, Sheet, heading, lines, width_for
from reportgen.rendering.exports.table_sheets import HEADINGS, Terms, look_of
from reportgen.rendering.overviews import view_of
from reportgen.rendering.view import View
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Model, Results, SliceModel

FILLS = {"won": "#e3f3ea", "hindered": "#fdf1dc", "open": "#e8eef6"}
FEWEST_COLUMNS = 7
WIDTH = 14
BOLD, QUIET = Look(bold=True), Look(ink=MUTED)


class _Page:
    """Fills a sheet from the top."""

    def __init__(self, sheet: Sheet, first_width: int, columns: int) -> None:
        self.sheet, self.row, self.widths = sheet, 0, [first_width, *[WIDTH] * (columns - 1)]
        sheet.cells.hide_gridlines(2)
        sheet.cells.set_portrait()
        for column, width in enumerate(self.widths):
            sheet.set_width(column, width)

    def paragraph(self, text: str, look: Look = PLAIN, start: int = 0) -> None:
        """A merged cell does not grow with its text, so the row is given its height."""
        look, scale = replace(look, wraps=True), look.size / PLAIN.size
        self.sheet.cells.merge_range(
            self.row, start, self.row, len(self.widths) - 1, "", self.sheet.book.format(look, True)
        )
        self.sheet.text(self.row, start, text, look)
        self.sheet.make_room(self.row, lines(text, sum(self.widths[start:]) / scale) * scale)
        self.row += 1

    def section(self, title: str) -> None:
        self.row += 1
        self.paragraph(title, Look(bold=True, size=13))


def write_summary(sheet: Sheet, document: Document, terms: Terms, contents: dict[str, str]) -> None:
    view = View(document) if isinstance(document, Results) else view_of(document)
    title, models = _key_models(document)
    keys = list(dict.fromkeys([document.verdict.metric, *document.verdict.key_metrics]))
    keys = [key for key in keys if any(key in model.metrics for model in models)]
    width = width_for([*contents, *(model.name for model in models)], 40)
    page = _Page(sheet, width, max(len(keys) + 3, FEWEST_COLUMNS))

    page.paragraph(document.title, Look(bold=True, size=18))
    page.paragraph(" · ".join([*view.scope, document.date]), QUIET)
    page.row += 1
    fill = FILLS.get(view.tone, FILLS["open"])
    page.paragraph(document.verdict.headline, Look(bold=True, size=14, fill=fill))
    opening = view.opening.for_readers()
    for line in opening.lead:
        page.paragraph(line, Look(fill=fill))
    for line in filter(None, [*opening.obstacles, view.gate_summary]):
        page.paragraph(line, replace(BOLD, fill=fill))
    for line in opening.details:
        page.paragraph(line, Look(fill=fill))
    if opening.mistakes:
        page.section("What the mistakes are")
        page.paragraph(" ".join(opening.mistakes))

    page.section(title)
    _key_figures(page, models, keys, terms)
    page.paragraph(
        "These cases are only a sample. Such a range from low to high holds the true figure 95 times in 100.", QUIET
    )
    if notes := [*_averaging(document), *view.notes]:
        page.section("Notes")
        for note in notes:
            page.paragraph(note)
    page.section("The other sheets")
    for name, about in contents.items():
        sheet.text(page.row, 0, name, BOLD)
        page.paragraph(about, start=1)
    page.paragraph("An empty cell means that there is no such figure. Cells hold more digits than they show.", QUIET)


def _key_models(document: Document) -> tuple[str, Sequence[Model | SliceModel]]:
    if isinstance(document, Suite):
        return "On average over the test sets", document.models
    if isinstance(document, Trend):
        return f"At {document.points[-1].tag}", document.points[-1].models
    return "Key figures", ranked(document)


def _averaging(document: Document) -> list[str]:
    """Why counts may be fractional."""
    return [document.findings["averages"]] if isinstance(document, Results) and "averages" in document.findings else []


def _key_figures(page: _Page, models: Sequence[Model | SliceModel], keys: list[str], terms: Terms) -> None:
    """The deciding metric comes first, with its range."""
    columns = [(key, part) for key in keys for part in (("value", "low", "high") if key == keys[0] else ("value",))]
    headings = [HEADINGS.get(part) or terms(None, key).label for key, part in columns]
    for column, text in enumerate(["Model", *headings]):
        page.sheet.text(page.row, column, text, heading("right" if column else "left"))
    for model in models:
        page.row += 1
        page.sheet.text(page.row, 0, model.name, WRAPPED)
        for column, (key, part) in enumerate(columns, 1):
            if (value := getattr(model.metrics.get(key), part, None)) is not None:
                look = look_of(value, terms(None, key).style)
                page.sheet.number(page.row, column, value, look if part == "value" else replace(look, ink=MUTED))
    page.row += 1
