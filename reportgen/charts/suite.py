"""A suite's dot-and-interval charts: each model on each test set, and the leader's difference in each set."""

from reportgen.charts.axes import draw_heading, draw_legend
from reportgen.charts.canvas import Canvas
from reportgen.charts.drawing import HALF_WIDTH, PAGE_ONE_HEIGHT
from reportgen.charts.intervals import RANGE_NOTE, DotRow, difference_row, dot_chart
from reportgen.charts.palette import INK, Look, looks_by_name
from reportgen.report import selection
from reportgen.report.selection import MAX_FEATURED
from reportgen.results.overviews import Suite, comparison_between
from reportgen.results.records import NO_ESTIMATE, Comparison

AVERAGE = "Average"


def _row_height(suite: Suite) -> float:
    """Return the height of a row, which is the same in both charts so that a set's rows stand side by side."""
    rows = len(selection.charted_sets(suite)) + 1
    return max(PAGE_ONE_HEIGHT * 0.8 / rows, 8 + 5 * len(selection.suite_models(suite, MAX_FEATURED)))


def _subset_suffix(suite: Suite) -> str:
    """Return the end of a title that says how many of the sets are shown, or nothing if all are."""
    shown = len(selection.charted_sets(suite))
    return f", {shown} of {len(suite.sets)} sets" if shown < len(suite.sets) else ""


def by_set(suite: Suite) -> Canvas:
    """Draw the models' deciding metric on each test set and on average, with confidence intervals."""
    key, look = suite.verdict.metric, looks_by_name(suite.names)
    metric, names = selection.overview_metrics(suite)[key], selection.suite_models(suite, MAX_FEATURED)
    means = {model.name: model.metrics[key] for model in suite.models}
    rows = [
        DotRow(member.name, [(member.estimate(name, key) or NO_ESTIMATE, look[name], False) for name in names])
        for member in selection.charted_sets(suite)
    ]
    rows.append(DotRow(AVERAGE, [(means.get(name, NO_ESTIMATE), look[name], False) for name in names]))
    canvas = Canvas(HALF_WIDTH, f"{metric.label} of each model on each test set. A table below holds the figures.")
    top = draw_heading(canvas, f"{metric.label} by test set{_subset_suffix(suite)}", RANGE_NOTE)
    label = "Higher is better" if metric.higher_is_better else "Lower is better"
    dot_chart(canvas, top, rows, label, metric, _row_height(suite), ruled=True)
    draw_legend(canvas, [(look[name], name, "") for name in names], with_lines=False)
    return canvas


def differences_by_set(suite: Suite) -> Canvas | None:
    """Draw the difference between two models on each test set and on average; None if there is only one model.

    It is the best candidate minus the baseline, or else the leader minus the runner-up.
    """
    leader, *rivals = sorted(selection.ranked_suite_models(suite), key=lambda name: name == suite.baseline)
    if not rivals:
        return None
    rival = suite.baseline or rivals[0]
    metric = selection.overview_metrics(suite)[suite.verdict.metric]

    def row(name: str, comparisons: list[Comparison], look: Look) -> DotRow:
        comparison = comparison_between(comparisons, leader, rival)
        return difference_row(name, comparison, look, metric) if comparison else DotRow(name, [])

    rows = [
        row(member.name, member.comparisons, looks_by_name(suite.names)[leader])
        for member in selection.charted_sets(suite)
    ]
    rows.append(row(AVERAGE, suite.comparisons, Look(INK, marker="D")))
    title = f"{leader} minus {rival}{_subset_suffix(suite)}"
    canvas = Canvas(
        HALF_WIDTH, f"{metric.label}, {title}: {'; '.join(f'{item.name} {item.value_text}' for item in rows)}."
    )
    top = draw_heading(canvas, title, "A filled dot is a real difference; a hollow one could be chance.")
    label = "Difference in percentage points" if metric.style.percent else "Difference"
    return dot_chart(canvas, top, rows, label, metric, _row_height(suite), signed=True, ruled=True)
