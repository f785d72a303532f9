"""The full report as one HTML page, for a browser or for WeasyPrint."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup, escape
from msgspec import Struct

from reportgen.charts import selection
from reportgen.charts.drawing import Drawing, Drawings
from reportgen.formatting import count, exact
from reportgen.rendering.sections import SECTIONS
from reportgen.rendering.templating import fill
from reportgen.results.overviews import Document
from reportgen.results.records import Model, Results

SLIDER_METRICS = ("accuracy", "precision", "recall", "f1", "cost")


def page(document: Document, drawings: Drawings, templates: Path | None, for_pdf: bool) -> str:
    if isinstance(document, Results):
        slider = None if for_pdf else _slider(document, drawings)
        return _filled("report.html", document, drawings, templates, for_pdf, slider=slider)
    from reportgen.rendering.overviews import view_of

    members = []
    for place, report in enumerate(view_of(document).reports):
        own = {name.partition(":")[2]: item for name, item in drawings.items() if name.startswith(f"{place}:")}
        html = Markup(_filled("overview_member.html", report, own, templates, for_pdf, slider=None))
        members.append({"title": report.title, "html": html})
    return _filled("overview.html", document, drawings, templates, for_pdf, members=members)


def _filled(
    template: str, document: Document, drawings: Drawings, templates: Path | None, for_pdf: bool, **more: object
) -> str:
    def chart(name: str, extra: str = "") -> Markup:
        return _figure(drawings[name], for_pdf, extra) if name in drawings else Markup()

    def charts(family: str) -> Markup:
        return Markup().join(chart(name) for name in drawings if name.startswith(family + "/"))

    def section_charts(key: str) -> Markup:
        names = next(section.charts for section in SECTIONS if section.key == key)
        shown = selection.page_one_curve(document) if isinstance(document, Results) else None
        return Markup().join(chart(name) + charts(name) for name in names if name != shown)

    sections = [section for section in SECTIONS if isinstance(document, Results) and section.applies(document)]
    shared: dict[str, Any] = {"chart": chart, "charts": charts, "section_charts": section_charts, **more}
    return fill(template, document, templates, sections=sections, pdf=for_pdf, **shared)


def _figure(drawing: Drawing, for_pdf: bool, extra: str) -> Markup:
    size, description = drawing.size, escape(drawing.description)
    if for_pdf:  # as an image, its elements are spared the page's style rules
        source = quote(drawing.svg(), safe=" /:=,.'()<>-")
        return Markup(f'<figure class="{size}"><img alt="{description}" src="data:image/svg+xml,{source}"></figure>')
    svg = drawing.svg(extra, f' role="img" aria-label="{description}"')
    focusable = " tabindex=0" if size == "full" else ""
    return Markup(f'<figure class="{size}"{focusable}>{svg}</figure>')


class Slider(Struct, frozen=True):
    models: list[Model]
    keys: list[str]
    is_probability: bool
    # For each model and position: the point on the ROC chart, then the text of every cell in page order.
    steps: list[list[list[str]]]

    @property
    def data(self) -> Markup:
        """Only digits and signs, so it is safe inside a script element."""
        return Markup(json.dumps([["|".join(step) for step in own] for own in self.steps], separators=(",", ":")))


def _slider(results: Results, drawings: Drawings) -> Slider | None:
    tables = {m.name: m.thresholds for m in selection.best(results, selection.MOST_MODELS_IN_CHART) if m.thresholds}
    if not (tables and "roc" in drawings and drawings["roc"].plot_area):
        return None
    metrics, (left, top, width, height) = selection.metrics_of(results), drawings["roc"].plot_area
    keys = [key for key in SLIDER_METRICS if key in metrics]
    steps = [
        [
            [
                f"{left + width * (level.metrics['false_positive_rate'] or 0):.1f}",
                f"{top + height * (1 - (level.metrics['recall'] or 0)):.1f}",
                exact(level.threshold or 0),
                *map(count, (level.tp, level.fn, level.fp, level.tn)),
                *(metrics[key].style(level.metrics[key]) for key in keys),
            ]
            for level in table.levels
        ]
        for table in tables.values()
    ]
    return Slider(list(map(results.model, tables)), keys, all(table.probability for table in tables.values()), steps)
