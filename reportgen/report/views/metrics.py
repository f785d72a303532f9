"""The sections of every metric, and of the differences between the models."""

from reportgen.formatting import DASH, NumberStyle, p_value
from reportgen.metrics.catalogue import Metric
from reportgen.report.blocks import Block, Cell, Row, Section, Table, paragraph, text_heading
from reportgen.report.views.base import ADJUSTED_P, INTERVAL, P_VALUE, change_mark, metric_term
from reportgen.report.views.report_context import ReportContext
from reportgen.results.records import Comparison, Model

MAX_MODELS_PER_TABLE = 4
MAX_MODELS_FOR_ALL_PAIRS = 5
P_LEGEND = (
    "p is how often equally good models would differ this much by luck. The adjusted p decides: under 0.05, a "
    "difference counts as real. It allows for the number of pairs, or against a baseline for the number of candidates; "
    "a model that beats every other needs no allowance."
)


def all_metrics_section(view: ReportContext) -> Section:
    """Return the section with every metric of every model."""
    results, models, styles = view.results, view.results.models, _even_styles(view)
    changes = {metric.key: results.against_reference(metric.key) for metric in view.defined_metrics}
    figures = {metric.key: view.figures(metric, styles[metric.style]) for metric in view.defined_metrics}

    def cell(model: Model, metric: Metric) -> Cell:
        return figures[metric.key][model.name].cell(change_mark(changes[metric.key].get(model.name), metric))

    def table(shown: list[Model]) -> Table:
        corner = view.wording.metrics_corner.format(positive=results.positive)
        rows = [
            Row([_metric_cell(metric), *(cell(model, metric) for model in shown)]) for metric in view.defined_metrics
        ]
        return Table([text_heading(corner), *(view.model_cell(model.name) for model in shown)], rows, "metrics")

    step = len(models) if view.is_text else MAX_MODELS_PER_TABLE
    allowing = ", allowing for the number of metrics" if view.is_adjusted_across_metrics else ""
    legend = paragraph(
        f"{view.details_name} are 95% intervals. ↓ Lower is better.",
        len(models) > 1 and f"Bold is best. ▲ Clearly better, ▼ clearly worse than {results.reference}{allowing}.",
        *view.why_undefined(list(view.metrics.values()), models),
        view.finding("log_loss"),
        role="legend",
    )
    tables = [table(models[start : start + step]) for start in range(0, len(models), step)]
    return Section("metrics", "All metrics", [*tables, *legend], "" if view.is_text else view.finding("metrics"))


def _metric_cell(metric: Metric) -> Cell:
    """Return the cell that names a metric, with an arrow if lower is better."""
    return Cell(metric.label, after="" if metric.higher_is_better else " ↓", term=metric_term(metric))


def _even_styles(view: ReportContext) -> dict[NumberStyle, NumberStyle]:
    """Map each metric's style to the one to use, so that a column of many metrics has one number of decimals.

    There are more decimals only where a significant difference would look like a tie.
    """
    styles = {metric.style: metric.style for metric in view.metrics.values()}
    for metric in view.metrics.values():
        styles[metric.style] = view.style_showing_differences(metric, styles[metric.style])
    return styles


def head_to_head_section(view: ReportContext) -> Section | None:
    """Return the section of the differences on the deciding metric, if there are models to compare."""
    results, style = view.results, view.deciding.style
    if not (pairs := _pairs(view)):
        return None

    def row(pair: Comparison) -> Row:
        difference = Cell(style.signed(pair.difference), style.change_interval(pair.low, pair.high))
        tests = (Cell(DASH if results.is_leave_one_out else p_value(p)) for p in (pair.p, pair.deciding_p))
        outcome = Cell(_test_outcome(view, pair), is_strong=pair.is_significant)
        return Row([view.model_cell(pair.a), Cell(pair.b), difference, *tests, outcome])

    headings = [
        text_heading("Model"),
        text_heading("Against"),
        Cell("Difference, in points" if style.percent else "Difference", term=INTERVAL),
        Cell("p", term=P_VALUE),
        Cell("Adjusted p", term=ADJUSTED_P),
        Cell("Reading"),
    ]
    blocks: list[Block] = [
        view.charts("differences", "fixes_and_breaks"),
        Table(headings, list(map(row, pairs)), "pairs"),
        *paragraph(f"{view.details_name} are 95% intervals, which are not adjusted.", P_LEGEND, role="legend"),
    ]
    if view.is_full:
        blocks.append(view.charts(*(f"change/{change.model}" for change in results.matrix_changes)))
    return Section("head_to_head", "Head to head", blocks, view.finding("head_to_head"))


def _pairs(view: ReportContext) -> list[Comparison]:
    """Return the comparison of each model with the reference; and among a few models, the other pairs too."""
    results, key = view.results, view.deciding.key
    with_reference = results.against_reference(key)
    pairs = [with_reference[model.name] for model in view.ranked if model.name in with_reference]
    if pairs and len(results.models) <= MAX_MODELS_FOR_ALL_PAIRS:
        others = (pair for pair in results.comparisons if results.reference not in (pair.a, pair.b))
        pairs += [pair for pair in others if pair.metric == key]
    return pairs


def _test_outcome(view: ReportContext, pair: Comparison) -> str:
    """Return the outcome of a comparison's significance test, in a few words."""
    if pair.low is None:
        return "not tested" if view.results.is_leave_one_out else "no observed difference"
    return {1: "clearly better", -1: "clearly worse", 0: "could be chance"}[change_mark(pair, view.deciding)]
