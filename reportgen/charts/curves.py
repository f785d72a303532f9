"""ROC, precision-recall, decision, gain, lift, calibration and threshold curves.

Each chart function returns None where the results lack what it shows.
"""

import bisect
import itertools
import math
from collections.abc import Callable

from msgspec.structs import replace

from reportgen.charts.axes import GUIDE_LINE, MAX_AXIS_VALUE, Axis, LegendEntry, Plot, draw_heading, draw_legend
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import HALF_WIDTH
from reportgen.charts.palette import FAINT, INK, MUTED, Look, model_looks, tint
from reportgen.formatting import decimal, listing, percent
from reportgen.report import selection
from reportgen.results.records import NO_ESTIMATE, Curves, Line, Model, Results
from reportgen.tasks import metrics_of, task_of

FALSE_POSITIVE_RATE_LABEL, RECALL_LABEL = "False alarms (false positive rate)", "Cases found (recall)"
SECTION_HEIGHT = 88
TREAT_NONE = Look(FAINT, width=0.9)


def new_plot(
    title: str,
    note: str,
    x: Axis,
    y: Axis,
    entries: list[LegendEntry],
    height: float = SECTION_HEIGHT,
    width: float = HALF_WIDTH,
) -> Plot:
    """Return an empty plot on a new canvas, with its title, axes and legend drawn."""
    described = listing([f"{name} ({figure})" if figure else name for _, name, figure in entries], 12)
    canvas = Canvas(width, f"{title}, for {described}.")
    plot = Plot(canvas, draw_heading(canvas, title, note), x, y, height)
    draw_legend(canvas, entries)
    return plot


def _plot_height(results: Results, name: str) -> float:
    """Return the height of the named chart's plot, which differs if it is on page one."""
    is_on_page_one = selection.closes_with_curve(results) and selection.page_one_curve(results) == name
    return selection.PAGE_ONE_PLOT_HEIGHT if is_on_page_one else SECTION_HEIGHT


def _models_with(results: Results, has: Callable[[Model], object]) -> list[Model]:
    """Return those of page one's models that pass the test."""
    return [model for model in selection.page_one_models(results) if has(model)]


def _legend_entries(results: Results, models: list[Model], key: str = "", prefix: str = "") -> list[LegendEntry]:
    """Return the models' legend entries, each with its value of the metric `key` if one is given."""
    values = [model.metrics[key].value if key else None for model in models]
    style, look = decimal.distinguishing(values), model_looks(results)
    return [(look[m.name], m.name, "" if v is None else prefix + style(v)) for m, v in zip(models, values, strict=True)]


def _overlay(plot: Plot, results: Results, models: list[Model], line_of: Callable[[Curves], Line | None]) -> Canvas:
    """Draw one curve for each model that has it."""
    for model in models:
        if line := model.curves and line_of(model.curves):
            plot.line(line.x, line.y, model_looks(results)[model.name])
    return plot.canvas


def _mark_operating_points(plot: Plot, results: Results, models: list[Model], corner: float = 1) -> Canvas:
    for model in models:
        if (point := model.operating_point) and point[0] <= corner and point[1] >= 1 - corner:
            plot.canvas.markers(plot.to_points([point[0]], [point[1]]), model_looks(results)[model.name], 6.2)
    return plot.canvas


def roc(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw the models' ROC curves and operating points: recall against false positive rate."""
    task, models = task_of(results), _models_with(results, lambda model: model.curves or model.operating_point)
    if not any(model.curves or task.has_roc_point for model in models):
        return None
    title, note = "Cases found against false alarms", "Top left is best. The dashed diagonal is guessing."
    if any(model.curves for model in models):
        title = "ROC curves" if len(models) > 1 else "ROC curve"
        note = "Each cut-off is a point on the line. Top left is best; the diagonal is guessing."
    title += task.curves_suffix
    plot = new_plot(
        title,
        note,
        Axis(FALSE_POSITIVE_RATE_LABEL),
        Axis(RECALL_LABEL),
        _legend_entries(results, models, "auc", "AUC "),
        _plot_height(results, "roc"),
        width,
    )
    plot.line([0, 1], [0, 1], GUIDE_LINE)
    _overlay(plot, results, models, lambda curves: curves.roc)
    return _mark_operating_points(plot, results, models)


def corner_axes(corner: float) -> tuple[Axis, Axis]:
    """Return the axes of an ROC plot that is zoomed to a top-left corner of this size."""
    step = corner / (4 if corner == 0.2 else 5)
    return Axis(FALSE_POSITIVE_RATE_LABEL, 0, corner, step=step), Axis(RECALL_LABEL, 1 - corner, 1, step=step)


def clip_to_corner(line: Line, corner: float) -> Line:
    """Return the part of a rising curve that lies in the top-left corner, cut where it crosses the edges."""
    points = list(zip(line.x, line.y, strict=True))
    first, last = bisect.bisect_left(line.y, 1 - corner), bisect.bisect_right(line.x, corner)
    inside = points[first:last]
    if inside and first:
        (x0, y0), (x1, y1) = points[first - 1 : first + 1]
        inside.insert(0, (x0 + (x1 - x0) * (1 - corner - y0) / (y1 - y0), 1 - corner))
    if inside and last < len(points):
        (x0, y0), (x1, y1) = points[last - 1 : last + 1]
        inside.append((corner, y0 + (y1 - y0) * (corner - x0) / (x1 - x0)))
    return Line([x for x, _ in inside], [y for _, y in inside])


def roc_corner(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw the ROC curves zoomed to the top-left corner, if they are close enough to it."""
    if (corner := selection.page_one_roc_zoom(results)) == 1:
        return None
    models = _models_with(results, lambda model: model.curves or model.operating_point)
    title = f"ROC curve{'s' * (len(models) > 1)}{task_of(results).curves_suffix}, zoomed in"
    note = "Only the top-left corner, which is best. Each cut-off is a point on the line."
    entries = _legend_entries(results, models, "auc", "AUC ")
    plot = new_plot(title, note, *corner_axes(corner), entries, _plot_height(results, "roc_corner"), width)
    _overlay(plot, results, models, lambda curves: clip_to_corner(curves.roc, corner))
    return _mark_operating_points(plot, results, models, corner)


def precision_recall(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw the models' precision-recall curves. As page one's curve, it also shows the prevalence as chance level."""
    models = _models_with(results, lambda model: model.curves)
    if not models:
        return None
    title = "Precision against recall" + task_of(results).curves_suffix
    note, task = "Top right is best. In brackets: average precision.", task_of(results)
    is_on_page_one = selection.page_one_curve(results) == "precision_recall"
    if is_on_page_one:
        models = _models_with(results, lambda model: model.curves or model.matrix)
        note = "Top right is best; the flat line is guessing. In brackets: average precision."
    axes = Axis(RECALL_LABEL), Axis("True alarms (precision)" if is_on_page_one else "Precision")
    plot = new_plot(
        title,
        note,
        *axes,
        _legend_entries(results, models, "average_precision"),
        _plot_height(results, "precision_recall"),
        width,
    )
    if is_on_page_one:
        plot.line([0, 1], [results.class_totals[task.positive] / (sum(results.class_totals) or 1)] * 2, GUIDE_LINE)
    _overlay(plot, results, models, lambda curves: curves.precision_recall)
    for model in models if is_on_page_one or results.cut_offs else []:
        recall, precision = (model.metrics.get(key, NO_ESTIMATE).value for key in ("recall", "precision"))
        if recall is not None and precision is not None:
            plot.canvas.markers(plot.to_points([recall], [precision]), model_looks(results)[model.name], 6.2)
    return plot.canvas


def decision_curve(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw net benefit against threshold probability, for the models and for treating all or none."""
    curves, look = results.decision_curves, model_looks(results)
    models = _models_with(results, lambda model: curves and model.name in curves.models)
    if not (curves and models):
        return None
    highest = max(max(line.y) for line in (curves.everyone, *curves.models.values()))
    x = Axis.covering(curves.everyone.x, "Risk from which one acts", True)
    y = Axis.covering([0, highest], "Net benefit", False)
    y = replace(y, low=-y.step)
    entries = [*_legend_entries(results, models), (GUIDE_LINE, "Act on all", ""), (TREAT_NONE, "Act on none", "")]
    note = "Higher is better. A model helps where it is above both grey lines."
    plot = new_plot("Decision curve", note, x, y, entries, _plot_height(results, "decision_curve"), width)
    plot.line([x.low, x.high], [0, 0], TREAT_NONE)
    for line, style in [
        (curves.everyone, GUIDE_LINE),
        *((curves.models[model.name], look[model.name]) for model in models),
    ]:
        plot.canvas.strokes([plot.to_points(*zip(*run, strict=True)) for run in _stretches_above(line, y.low)], style)
    for model in models:
        line = curves.models[model.name]
        for risk, benefit in zip(line.x, line.y, strict=True):
            if risk in curves.risks and benefit >= y.low:
                plot.canvas.markers(plot.to_points([risk], [benefit]), look[model.name], 6.2)
    return plot.canvas


def _stretches_above(line: Line, floor: float) -> list[list[tuple[float, float]]]:
    """Return the stretches of a line that are not below `floor`. The rest would be drawn along the chart's edge."""
    stretches = itertools.groupby(zip(line.x, line.y, strict=True), lambda point: point[1] >= floor)
    return [list(points) for is_above, points in stretches if is_above]


def gain(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw the cumulative gain curves: the share of positives found against the share of cases checked."""
    models = _models_with(results, lambda model: model.curves and model.curves.gain)
    if not models:
        return None
    axes = Axis("Cases checked, highest score first"), Axis("Positive cases found")
    plot = new_plot(
        "Cumulative gain",
        "The dashed diagonal is checking cases at random.",
        *axes,
        _legend_entries(results, models),
        width=width,
    )
    plot.line([0, 1], [0, 1], GUIDE_LINE)
    return _overlay(plot, results, models, lambda curves: curves.gain)


def lift(results: Results, width: float = HALF_WIDTH) -> Canvas | None:
    """Draw the lift curves: how many times richer in positives the top-scored cases are than a random sample."""
    models = _models_with(results, lambda model: model.curves and model.curves.lift)
    heights = [y for model in models if model.curves and model.curves.lift for y in model.curves.lift.y]
    if not heights:
        return None
    axes = Axis("Cases checked, highest score first"), Axis.covering([0, *heights], "Times better than random", False)
    plot = new_plot(
        "Lift",
        "How much richer in positives the checked cases are.",
        *axes,
        _legend_entries(results, models),
        width=width,
    )
    plot.line([0, 1], [1, 1], GUIDE_LINE)
    return _overlay(plot, results, models, lambda curves: curves.lift)


def reliability(results: Results) -> Canvas | None:
    """Draw the reliability diagram (calibration curve): observed frequency against predicted probability, by bin."""
    calibrations = {model.name: model.calibration for model in selection.best_models(results) if model.calibration}
    if not calibrations:
        return None
    look = model_looks(results)
    style = percent.distinguishing(calibration.error for calibration in calibrations.values())
    entries = [(look[name], name, style.number(calibration.error)) for name, calibration in calibrations.items()]
    note = "The diagonal is perfect. In brackets: calibration error, in points."
    task = task_of(results)
    plot = new_plot("Reliability", note, Axis(task.stated_axis), Axis(task.observed_axis), entries)
    plot.line([0, 1], [0, 1], GUIDE_LINE)
    for name, calibration in calibrations.items():
        ranges = [
            plot.to_points([bin_.stated] * 2, [bin_.observed.low or 0, bin_.observed.high or 0])
            for bin_ in calibration.bins
        ]
        plot.canvas.strokes(ranges, Look(tint(look[name].colour, 0.4), width=0.7))
    for name, calibration in calibrations.items():
        points = plot.to_points(
            [bin_.stated for bin_ in calibration.bins], [bin_.observed.value or 0 for bin_ in calibration.bins]
        )
        plot.canvas.strokes([points], replace(look[name], width=1))
        plot.canvas.markers(points, look[name], 4.2)
    return plot.canvas


def score_distribution(results: Results) -> Canvas | None:
    """Draw a histogram of each model's predicted probabilities, in the bins of the reliability diagram."""
    calibrations = {model.name: model.calibration for model in selection.best_models(results) if model.calibration}
    if not calibrations:
        return None
    look = model_looks(results)
    shares = [bin_.share for calibration in calibrations.values() for bin_ in calibration.bins]
    axes = Axis(task_of(results).stated_axis), Axis.covering([0, *shares], "Share of cases", True)
    entries = [(replace(look[name], dashes=(), marker=None, width=5), name, "") for name in calibrations]
    plot = new_plot(
        "Score distribution", "How many cases lie behind each point of the reliability chart.", *axes, entries
    )
    width = (plot.x(0.1) - plot.x(0)) * 0.8 / len(calibrations)
    for index, (name, calibration) in enumerate(calibrations.items()):
        lefts = [(plot.x(bin_.index / 10 + 0.01) + index * width, plot.y(bin_.share)) for bin_ in calibration.bins]
        plot.canvas.boxes([(x, y, width * 0.9, plot.y(0) - y) for x, y in lefts], look[name].colour)
    return plot.canvas


def _by_threshold(model: Model, key: str) -> Line:
    """Return a model's metric against the threshold, without the points that are undefined or too large to plot."""
    levels = model.thresholds.levels if model.thresholds else []
    points = [(level.threshold, level.metrics.get(key)) for level in levels]
    known = [(x, y) for x, y in points if x is not None and y is not None and abs(x) < MAX_AXIS_VALUE]
    return Line([x for x, _ in known], [y for _, y in known])


def metrics_by_threshold(results: Results) -> Canvas | None:
    """Draw one model's recall, precision, specificity and F1 against the decision threshold."""
    model = next((model for model in selection.subject_first(results) if model.thresholds), None)
    if not (model and model.thresholds and _by_threshold(model, "recall").x):
        return None
    metrics, model_look = metrics_of(results), model_looks(results)[model.name]
    styles = {
        "recall": Look(INK, width=1),
        "precision": Look(INK, (4, 1.6), width=1),
        "specificity": Look(MUTED, (1, 1.4), width=1),
        "f1": Look(model_look.colour, width=1.7),
    }
    x = (
        Axis("Cut-off", percent=False)
        if model.thresholds.probability
        else Axis.covering(_by_threshold(model, "recall").x, "Cut-off", False)
    )
    entries = [(look, metrics[key].label, "") for key, look in styles.items()]
    plot = new_plot(
        f"Metrics by cut-off: {model.name}", "A higher cut-off calls fewer cases positive.", x, Axis("Result"), entries
    )
    for key, look in styles.items():
        line = _by_threshold(model, key)
        plot.line(line.x, line.y, look)
    return plot.canvas


def goal_by_threshold(results: Results) -> Canvas | None:
    """Draw cost, or else F1, against the decision threshold, for the models whose scores are probabilities."""
    metric = metrics_of(results).get("cost" if results.cost else "f1")
    models = _models_with(results, lambda model: model.thresholds and model.thresholds.probability)
    if not (metric and models) or (len(models) == 1 and not results.cost):
        return None
    lines = {model.name: _by_threshold(model, metric.key) for model in models}
    y = Axis.covering([0, *(y for line in lines.values() for y in line.y)], metric.label, metric.style.percent)
    note = "A marker shows each model's best cut-off on these cases."
    plot = new_plot(
        f"{metric.label} by cut-off", note, Axis("Cut-off", percent=False), y, _legend_entries(results, models)
    )
    for name, line in lines.items():
        plot.line(line.x, line.y, model_looks(results)[name])
    return _mark_best_cut_offs(plot, results, models, metric.key)


def _mark_best_cut_offs(plot: Plot, results: Results, models: list[Model], key: str) -> Canvas:
    for model in models:
        if best := model.thresholds and model.thresholds.best[key]:
            x = math.inf if best.threshold is None else best.threshold
            plot.canvas.markers(plot.to_points([x], [best.metrics[key] or 0]), model_looks(results)[model.name], 6.2)
    return plot.canvas
