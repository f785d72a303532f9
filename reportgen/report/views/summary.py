"""A report's first screen below the verdict: the mistakes, the main table, the thresholds, the gate and the terms."""

from msgspec import Struct
from msgspec.structs import replace

from reportgen.formatting import TIE_TOLERANCE, NumberStyle, count, exact, percent, stated_percent
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.report import selection
from reportgen.report.blocks import (
    Block,
    Cell,
    Columns,
    Definitions,
    Heading,
    Paragraph,
    Row,
    Section,
    Table,
    paragraph,
    text_heading,
)
from reportgen.report.views import matrix_tables
from reportgen.report.views.base import CUT_OFF, Extent, change_mark, metric_heading, metric_term
from reportgen.report.views.facts import fact_columns, facts_legend
from reportgen.report.views.report_context import ReportContext
from reportgen.results.records import CutOffTable, Model, OperatingPoint

MAX_ROOMY_ROWS = 4


class CutOffTexts(Struct, frozen=True):
    """A table of thresholds as plain text, as templates get it."""

    title: str
    headings: list[str]  # after that of the model
    rows: dict[str, list[str]]  # by model
    note: str


def summary_parts(view: ReportContext) -> list[Section]:
    """Return the parts of the summary. The first two are of bounded size, so page one always has them."""
    gate = view.results.gate
    return [
        Section("mistakes", "", _mistakes(view)),
        Section("figures", "", main_table(view)),
        Section("cut_offs", "", cut_off_blocks(view)),
        view.gate_part(gate.checks if gate else []),
        view.notes_part(),
        Section("terms", "", [] if view.is_text else _terms(view)),
    ]


def _is_crowded(view: ReportContext) -> bool:
    """Return whether many models or several caveats call for the compact forms of the first two parts."""
    return len(view.results.models) > MAX_ROOMY_ROWS or len(view.opening.obstacles) > 1


def _mistakes(view: ReportContext) -> list[Block]:
    """Return the sentences on the subject's mistakes, laid out with its confusion matrix and the chart of estimates."""
    sentences = view.opening.mistakes
    if view.is_text:
        matrix = replace(view.charts("mistakes"), as_text=matrix_tables.mistakes_table(view))
        return [*paragraph(*sentences, role="text"), matrix]
    estimates, heading = view.charts("trade_off", "estimates", limit=1), Heading("What the mistakes are")
    if not sentences:
        return [Columns([estimates], [view.charts(view.page_one_curve)])]
    if view.extent is Extent.SUMMARY:  # in one column, where the matrix must follow its sentences
        return [heading, *paragraph(*sentences, role="text"), view.charts("mistakes"), estimates]
    if _is_crowded(view):
        return [heading, *paragraph(*sentences, role="text"), Columns([view.charts("mistakes")], [estimates])]
    return [Columns([heading, *map(Paragraph, sentences), estimates], [view.charts("mistakes")])]


def main_table(view: ReportContext) -> list[Block]:
    """Return the table of the key metrics, best model first, with its legend."""
    results = view.results
    models = view.ranked if view.is_text else selection.page_one_models(results)
    # Without the charts, it is the table that must show the differences.
    shows_differences = view.is_text and len(models) > 1
    is_tight = _is_crowded(view) and len(models) > 2 and not view.is_text

    def cell(model: Model, metric: Metric) -> Cell:
        cell = view.figure(model, metric).cell()
        if shows_differences:
            pair = results.against_reference(metric.key).get(model.name)
            reference = view.figure(results.model(results.reference), metric)
            difference = _difference(pair.difference, cell, reference.value) if pair else ""
            return replace(cell, detail=difference, change=change_mark(pair, metric), is_strong=False)
        return replace(cell, detail="") if is_tight and metric is not view.deciding else cell

    def row(model: Model) -> Row:
        name = view.model_cell(model.name, " (baseline)" if model.name == results.baseline else "")
        figures = [cell(model, metric) for metric in view.key_metrics]
        return Row([name, *figures[:1], *(cells[model.name] for _, cells in facts), *figures[1:]])

    facts = fact_columns(results.facts, {model.name: model.facts for model in results.models})
    headings = [*map(metric_heading, view.key_metrics)]

    has_long_headings = any(has_parameter(metric.key) for metric in view.key_metrics)
    style = "key" + " tight" * is_tight + " even" * has_long_headings
    table = Table(
        [text_heading("Model"), *headings[:1], *(heading for heading, _ in facts), *headings[1:]],
        list(map(row, models)),
        style,
    )
    legend = _legend_of_differences(view) if shows_differences else _legend_of_ranges(view)
    return [
        table,
        *paragraph(
            *legend,
            not view.is_within_overview and facts_legend(results.facts),
            view.omitted_models_note(models),
            *view.why_undefined(view.key_metrics, models),
            role="legend",
        ),
        *paragraph(view.is_text and view.finding("training"), role="legend"),
    ]


def _difference(difference: float, cell: Cell, reference: str) -> str:
    """Write a difference in its figure's digits. Between figures that read alike, "+0.1" would look like a slip."""
    if not cell.number:
        return ""
    _, style = cell.number
    is_hidden = cell.text == reference and abs(difference) > TIE_TOLERANCE
    return NumberStyle(style.percent, style.digits + is_hidden).signed(difference)


def _legend_of_differences(view: ReportContext) -> list[str]:
    """Return the legend of a main table that shows differences from the reference model."""
    opening = f"In brackets: the difference from {view.results.reference}"
    if view.results.is_leave_one_out:
        return [f"{opening}, which is not tested."]
    return [f"{opening}. ▲ clearly better, ▼ clearly worse; the rest could be chance."]


def _legend_of_ranges(view: ReportContext) -> list[str]:
    """Return the legend of a main table that shows confidence intervals."""
    results = view.results
    if view.is_within_overview:  # whose own main table has said all this
        return []
    has_clear_gap = any(pair.is_significant for pair in results.against_reference(results.verdict.metric).values())
    return [
        "Bold marks the best figure, which need not be a real lead." if len(results.models) > 1 else "",
        f"{view.details_name} give the likely range: these cases are only a sample, and such a range holds the true "
        "figure 95 times in 100.",
        "Two ranges can overlap although the gap between them is real." if has_clear_gap else "",
    ]


def cut_off_blocks(view: ReportContext) -> list[Block]:
    """Return each table of thresholds with its title and note."""
    blocks: list[Block] = []
    for texts in cut_off_texts(view):
        headings = [text_heading("Model"), Cell(texts.headings[0], term=CUT_OFF), *map(Cell, texts.headings[1:])]
        rows = [Row([view.model_cell(name), *map(Cell, cells)]) for name, cells in texts.rows.items()]
        blocks += [Heading(texts.title), Table(headings, rows), Paragraph(texts.note, "note")]
    return blocks


def cut_off_texts(view: ReportContext) -> list[CutOffTexts]:
    """Return the report's tables of thresholds as text, for the models of page one."""
    tables = []
    for table in view.results.cut_offs:
        points, aimed_at = {point.model: point for point in table.points}, view.metrics.get(table.aimed_at or "")
        rows = {
            model.name: _point_texts(points[model.name], model, table, aimed_at)
            for model in selection.page_one_models(view.results)
            if model.name in points
        }
        if rows:
            headings, texts = list(next(iter(rows.values()))), {name: [*row.values()] for name, row in rows.items()}
            tables.append(CutOffTexts(table.title, headings, texts, table.note))
    return tables


def _point_texts(point: OperatingPoint, model: Model, table: CutOffTable, aimed_at: Metric | None) -> dict[str, str]:
    """Return one model's row in a table of thresholds, by heading. `aimed_at` is the metric that was tuned for."""
    low, high = ("none" if end is None else exact(end) for end in point.thresholds)
    cut_off = {"Cut-off": low if low == high else f"{low} to {high}"}
    counts = {"Found": count(point.tp), "Missed": count(point.fn), "False alarms": count(point.fp)}
    if not aimed_at:
        rates = {"Recall": point.recall, "Precision": point.precision, "False positive rate": point.false_positive_rate}
        return cut_off | counts | {heading: percent(rate) for heading, rate in rates.items()}
    estimate, style = model.metrics[aimed_at.key], aimed_at.style
    interval = style.interval(estimate.low, estimate.high)
    target = {} if table.target is None else {"Aimed at": stated_percent(table.target)}
    achieved = style(estimate.value) + (f" ({interval})" if interval else "")
    chosen_on = "On other folds" if table.chosen_on == "folds" else "On validation"
    return cut_off | target | {chosen_on: style(point.on_validation), "Achieved": achieved} | counts


def _terms(view: ReportContext) -> list[Block]:
    """Return the definitions of page one's metrics, beside its curve where the page ends with one."""
    if view.results.cut_offs and view.extent in (Extent.SHORT, Extent.FULL):
        return []  # page one is full, and the glossary has them
    gate = view.results.gate
    keys = [*view.results.verdict.key_metrics, *(check.metric for check in (gate.checks if gate else []))]
    terms = Definitions(
        [replace(metric_term(view.metrics[key]), also=()) for key in dict.fromkeys(keys) if key in view.metrics]
    )
    if not (view.closes_with_curve and view.opening.mistakes):
        return [terms]
    curve = view.charts(view.page_one_curve, "second_estimates", limit=1)
    return [Columns([curve], [terms, *paragraph(curve_legend(view), role="legend")])]


def curve_legend(view: ReportContext) -> str:
    """Say what a threshold is, and what the markers on the curves show; or return "" if there are no curves."""
    results = view.results
    if not any(model.curves for model in results.models):
        return ""
    marked = "the models’ own answers"
    if view.page_one_curve == "decision_curve":
        marked = "the risk that was named"
    elif any(model.threshold is not None for model in results.models) or results.has_moved_answers:
        marked = "the answers at the cut-offs"
    return f"A cut-off is {CUT_OFF.meaning}. Markers on the curves show {marked}."
