"""Facts, such as latency, size and price, as the headings, cells and legend of a main table."""

import itertools
from collections.abc import Mapping, Sequence

from reportgen.formatting import DASH, listing
from reportgen.report.blocks import Cell
from reportgen.report.facts import MAX_FACTS_IN_TABLE, fact_metric, fact_subject
from reportgen.report.views.base import format_estimates
from reportgen.results.overviews import Trend, TrendPoint
from reportgen.results.records import Estimate, Fact

MAX_MODELS_WITH_HISTORY = 3


def fact_columns(
    facts: Sequence[Fact], by_model: Mapping[str, Mapping[str, float]]
) -> list[tuple[Cell, dict[str, Cell]]]:
    """Return the heading of each fact that a table has room for, with each model's cell. The lowest is bold."""
    columns = []
    for fact in facts[:MAX_FACTS_IN_TABLE]:
        values = {model: model_facts.get(fact.name) for model, model_facts in by_model.items()}
        metric = fact_metric(fact.name, values.values())
        figures = format_estimates({model: Estimate(value, None, None) for model, value in values.items()}, metric)
        columns.append((Cell(metric.label), {model: figure.cell() for model, figure in figures.items()}))
    return columns


def _value_at(point: TrendPoint, model: str, fact: Fact) -> float | None:
    return next((each.facts.get(fact.name) for each in point.models if each.name == model), None)


def fact_changes(facts: Sequence[Fact], model: str, start: TrendPoint, end: TrendPoint) -> list[Cell]:
    """Return the change in each of a model's facts between two points of a trend."""
    cells = []
    for fact in facts[:MAX_FACTS_IN_TABLE]:
        before, after = _value_at(start, model, fact), _value_at(end, model, fact)
        style = fact_metric(fact.name, [before, after]).style
        cells.append(Cell(DASH if before is None or after is None else style.signed(after - before)))
    return cells


def first_fact_by_point(trend: Trend, models: Sequence[str]) -> list[tuple[Cell, list[Cell]]]:
    """Return a column for each of the first few models: a heading, and its first fact at every point."""
    columns = []
    for fact, model in itertools.product(trend.latest.facts[:1], models[:MAX_MODELS_WITH_HISTORY]):
        values = [_value_at(point, model, fact) for point in trend.points]
        metric = fact_metric(fact.name, values)
        heading = Cell(f"{metric.label} of {model}" if models[1:] else metric.label)
        columns.append((heading, [Cell(metric.style(value)) for value in values]))
    return columns


def facts_legend(facts: Sequence[Fact]) -> str:
    """Say which way the facts point and where they come from, or return "" if there are none."""
    shown = facts[:MAX_FACTS_IN_TABLE]
    if not shown:
        return ""
    measured = [fact_subject(fact.name) for fact in shown if fact.is_measured]
    means = f"; {listing(measured)} {'are means' if measured[1:] else 'is a mean'} over the cases" if measured else ""
    return f"For {listing([fact_subject(fact.name) for fact in shown])}, less is better{means}."
