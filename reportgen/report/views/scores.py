"""The sections that need scores: ROC and other curves, calibration, and thresholds."""

from reportgen.formatting import count, exact, percent
from reportgen.report import selection
from reportgen.report.blocks import (
    Block,
    Cell,
    Heading,
    Row,
    Section,
    Slider,
    SliderStop,
    Table,
    paragraph,
    text_heading,
)
from reportgen.report.views.base import CUT_OFF, metric_heading, metric_term
from reportgen.report.views.report_context import ReportContext
from reportgen.report.views.summary import curve_legend
from reportgen.results.records import CutOff, Model, Thresholds

GOALS = {"youden": "Youden’s J", "f1": "F1", "cost": "Cost"}
LEVEL_COUNTS = ("Correct events", "Correct non-events", "Incorrect events", "Incorrect non-events")
LEVEL_RATES = {
    "accuracy": "Percent correct",
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "false_discovery_rate": "False discovery",
    "false_omission_rate": "False omission",
}
SLIDER_METRICS = ("accuracy", "precision", "recall", "f1", "cost")
MIDDLE_LEVEL = 50  # the index of the middle one of a model's threshold levels


def curves_section(view: ReportContext) -> Section | None:
    """Return the section of the curves, without the one that the summary shows."""
    results = view.results
    if not any(model.curves for model in results.models):
        return None
    is_in_summary = view.closes_with_curve or not view.opening.mistakes
    featured = [model for model in selection.subject_first(results) if model in view.featured]
    by_class = [f"{family}_by_class/{model.name}" for family in ("roc", "precision_recall") for model in featured]
    by_label = ["auc_by_label", "average_precision_by_label"]
    if view.is_short:
        roc = "roc_corner" if view.page_one_curve == "roc_corner" and not is_in_summary else "roc"
        names = ["decision_curve", roc, "precision_recall", "gain", *by_class, *by_label]
    else:
        names = ["decision_curve", "roc", "precision_recall", "roc_corner", "gain", "lift", *by_class, *by_label]
    names = [name for name in names if not (is_in_summary and name == view.page_one_curve)]
    most = 3 if results.decision_curves and not is_in_summary else 2
    blocks = [
        view.charts(*names, limit=most if view.is_short else None),
        *paragraph(not view.closes_with_curve and curve_legend(view), role="legend"),
    ]
    return Section("curves", "Curves", blocks, view.finding("curves"))


def calibration_section(view: ReportContext) -> Section | None:
    """Return the section on calibration. A short report has it only where some model is clearly miscalibrated."""
    results = view.results
    if not any(model.calibration for model in results.models) or (view.is_short and not results.miscalibrated):
        return None
    legend = paragraph(
        f"Cases are grouped into ten bands of {view.task.bands_of}; upright lines are 95% intervals. Calibration error "
        "is the average gap between what was stated and what happened. With few cases, chance alone makes some gap.",
        view.has_runs and "Each band is averaged over the runs.",
        view.omitted_models_note(view.featured),
        role="legend",
    )
    blocks = [view.charts("reliability", "score_distribution"), *legend]
    return Section("calibration", "Calibration", blocks, view.finding("calibration"))


def thresholds_section(view: ReportContext) -> Section | None:
    """Return the section on other thresholds. A short report has it for stated costs, and for a single model."""
    results, blocks = view.results, list[Block]()
    tables = {model.name: model.thresholds for model in view.featured if model.thresholds}
    if not tables:
        return None
    if view.is_full:
        blocks += [view.charts("metrics_by_threshold", "goal_by_threshold"), *_slider(view)]
    if view.is_full or results.cost:
        blocks += _best_thresholds(view, tables)
    if view.is_full or len(results.models) == 1:
        blocks += _classification_tables(view, tables)
    return Section("thresholds", "Thresholds", blocks, view.finding("thresholds")) if blocks else None


def _best_thresholds(view: ReportContext, tables: dict[str, Thresholds]) -> list[Block]:
    """Return the table of the thresholds that are best on the test set, by Youden's J, F1 or cost."""
    results = view.results
    keys = ["recall", "specificity", "precision", "f1", *(["cost"] if results.cost else [])]
    metrics = [view.metrics[key] for key in keys]

    def row(name: str, goal: str, best: CutOff) -> Row:
        cut_off = Cell("never" if best.threshold is None else exact(best.threshold))
        figures = (Cell(metric.style(best.metrics[metric.key])) for metric in metrics)
        return Row([view.model_cell(name), Cell(GOALS[goal]), cut_off, *figures])

    rows = [
        row(name, goal, best)
        for name, table in tables.items()
        for goal, best in table.best.items()
        if view.is_full or goal == "cost"
    ]
    headings = [
        text_heading("Model"),
        text_heading("Best by"),
        Cell("Cut-off", term=CUT_OFF),
        *map(metric_heading, metrics),
    ]
    legend = paragraph(
        "A cut-off tuned on the test cases flatters the model, so the verdict never uses "
        f"{'these' if results.cut_offs else 'one'}. Confirm it on other cases.",
        view.is_full and "Youden’s J is recall plus specificity, minus 1.",
        view.finding("averages")
        and "One cut-off serves all the runs or folds, and the figures follow from their mean counts.",
        view.omitted_models_note(view.featured),
        role="legend",
    )
    return [Heading("Best cut-offs, tuned on this data"), Table(headings, rows, "best short"), *legend]


def _classification_tables(view: ReportContext, tables: dict[str, Thresholds]) -> list[Block]:
    """Return each model's classification table: its counts and rates at up to nine thresholds."""

    def row(level: CutOff) -> Row:
        counts = map(view.count_cell, (level.tp, level.tn, level.fp, level.fn))
        rates = (Cell(percent(level.metrics[key])) for key in LEVEL_RATES)
        return Row([Cell(exact(level.threshold or 0)), *counts, *rates])

    blocks: list[Block] = []
    for name, table in tables.items():
        headings = [
            Cell("Probability level" if table.probability else "Score level", term=CUT_OFF, is_text=True),
            *map(Cell, LEVEL_COUNTS),
            *(Cell(label, term=metric_term(view.metrics[key])) for key, label in LEVEL_RATES.items()),
        ]
        levels = {level.threshold: level for level in table.levels[10:100:10]}
        blocks += [Heading(f"Classification table: {name}"), Table(headings, [*map(row, levels.values())], "levels")]
    legend = (
        f"A case is called an event (“{view.results.positive}”) when its score is at least the level. Incorrect events "
        "are false positives; incorrect non-events are false negatives. A dash means that no case was given that "
        "answer."
    )
    return [*blocks, *paragraph(legend, role="legend")]


def _slider(view: ReportContext) -> list[Block]:
    """Return the slider, which opens on the counts that the matrices show."""
    results = view.results
    if not view.is_interactive:
        return []
    models = selection.best_models(results, selection.MAX_MODELS_IN_CHART)
    tables = {model.name: model.thresholds for model in models if model.thresholds}
    metrics = [view.metrics[key] for key in SLIDER_METRICS if key in view.metrics]
    by_actual = results.matrix_rows == "actual"

    def stop(level: CutOff, cut_off: str = "") -> SliderStop:
        cells = [level.tn, *((level.fp, level.fn) if by_actual else (level.fn, level.fp)), level.tp]
        texts = [
            cut_off or exact(level.threshold or 0),
            *map(count, cells if view.task.positive else reversed(cells)),
            *(metric.style(level.metrics[metric.key]) for metric in metrics),
        ]
        return SliderStop((level.fp / (level.fp + level.tn or 1), level.tp / (level.tp + level.fn or 1)), texts)

    answers = {name: _point_of_answers(view, results.model(name), table) for name, table in tables.items()}
    first = next(model.name for model in selection.subject_first(results) if model.name in tables)
    levels, wanted = [level.threshold or 0 for level in tables[first].levels], answers[first][0].threshold
    nearest = max(levels) if wanted is None else min(levels, key=lambda level: abs(level - wanted))
    scale_clause = "" if all(table.probability for table in tables.values()) else ", through each model’s own scores"
    slider = Slider(
        models=[view.model_cell(name) for name in tables],
        stops=[[*map(stop, table.levels), stop(*answers[name])] for name, table in tables.items()],
        start=levels.index(nearest),
        axes=("Actual", "Predicted") if by_actual else ("Predicted", "Actual"),
        classes=results.classes,
        metrics=list(map(metric_term, metrics)),
        chart=f"{view.chart_prefix}roc",
        note=f"A model says “{results.positive}” from the cut-off up. Rings follow the slider{scale_clause}.",
    )
    return [slider]


def _point_of_answers(view: ReportContext, model: Model, table: Thresholds) -> tuple[CutOff, str]:
    """Return the model's own confusion matrix as a point for the slider, and the text for its threshold.

    That threshold may lie between two of the slider's.
    """
    middle = table.levels[MIDDLE_LEVEL]
    if not (model.matrix and model.matrix.counts):
        return middle, ""
    yes, no, counts = view.task.positive, 1 - view.task.positive, model.matrix.counts
    cells = counts[yes][yes], counts[no][yes], counts[yes][no], counts[no][no]
    values = {key: estimate.value for key, estimate in model.metrics.items()}
    set_points = (
        point for set_points in view.results.cut_offs if set_points.sets_answers for point in set_points.points
    )
    ends = next((point.thresholds for point in set_points if point.model == model.name), None)
    if ends is None and model.threshold is not None:
        ends = model.threshold, model.threshold
    if ends:
        text = " to ".join(dict.fromkeys("none" if end is None else exact(end) for end in ends))
        return CutOff(ends[0], *cells, values), text
    is_middle = list(map(count, cells)) == list(map(count, (middle.tp, middle.fp, middle.fn, middle.tn)))
    return CutOff(middle.threshold, *cells, values), "" if is_middle else "its own answers"
