"""The chart of the deciding metric against the first fact, such as accuracy against latency."""

from collections.abc import Mapping, Sequence

from reportgen.charts import fonts
from reportgen.charts.axes import Axis, Plot, draw_heading, draw_legend
from reportgen.charts.canvas import FONT_SIZE, Canvas
from reportgen.charts.drawing import HALF_WIDTH
from reportgen.charts.palette import Look, looks_by_name, model_looks
from reportgen.metrics.catalogue import Metric
from reportgen.report import selection
from reportgen.report.facts import fact_metric, fact_subject
from reportgen.results.overviews import Suite
from reportgen.results.records import Model, ModelEstimates, Results
from reportgen.tasks import metrics_of

MIN_MODELS = 3
PLOT_HEIGHT = 84


def report_trade_off(results: Results) -> Canvas | None:
    """Draw a report's deciding metric against its first fact, for the models of page one."""
    metric, models = metrics_of(results)[results.verdict.metric], selection.page_one_models(results)
    return _trade_off(metric, results.facts[0].name, models, model_looks(results))


def suite_trade_off(suite: Suite) -> Canvas | None:
    """Draw a suite's mean of the deciding metric against that of its first fact."""
    metric, shown = selection.overview_metrics(suite)[suite.verdict.metric], selection.suite_models(suite)
    models = [model for model in suite.models if model.name in shown]
    return _trade_off(metric, suite.facts[0].name, models, looks_by_name(suite.names))


def _trade_off(
    metric: Metric, fact: str, models: Sequence[Model | ModelEstimates], looks: Mapping[str, Look]
) -> Canvas | None:
    """Draw each model's estimate and confidence interval at its value of the fact; None if too few have both."""
    points = {
        model.name: (model.facts[fact], estimate.value, estimate)
        for model in models
        if fact in model.facts and (estimate := model.metrics[metric.key]).value is not None
    }
    if len(points) < MIN_MODELS:
        return None
    cost = fact_metric(fact, (x for x, _, _ in points.values()))
    title = f"{metric.label} against {fact_subject(fact)}"
    figures = "; ".join(f"{name} {metric.style(y)} at {cost.style(x)}" for name, (x, y, _) in points.items())
    canvas = Canvas(HALF_WIDTH, f"{title}: {figures}.")
    corner = "top" if metric.higher_is_better else "bottom"
    top = draw_heading(canvas, title, f"The {corner} left is best. Lines give the likely range.")
    ends = [end for _, y, estimate in points.values() for end in (y, estimate.low, estimate.high) if end is not None]
    x_axis = Axis.covering([0, *(x for x, _, _ in points.values())], _fitted(cost.label), percent=False)
    plot = Plot(canvas, top, x_axis, Axis.covering(ends, "", metric.style.percent), PLOT_HEIGHT)
    for name, (x, y, estimate) in points.items():
        if estimate.low is not None and estimate.high is not None:
            plot.line([x, x], [estimate.low, estimate.high], Look(looks[name].colour, width=1.1))
        canvas.markers(plot.to_points([x], [y]), looks[name], 6.5)
    by_cost = sorted(points, key=lambda name: points[name][0])
    draw_legend(canvas, [(looks[name], name, "") for name in by_cost], with_lines=False)
    return canvas


def _fitted(label: str) -> str:
    """Return as much of an axis's label as fits on one line."""
    return fonts.wrap(label, HALF_WIDTH * 0.8, FONT_SIZE)[0]
