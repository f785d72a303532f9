"""Facts, such as latency, size and price, as the headings, cells and legend of a main table."""

from collections.abc import Mapping, Sequence

from reportgen.formatting import listing
from reportgen.report.blocks import Cell
from reportgen.report.facts import MAX_FACTS_IN_TABLE, fact_metric, fact_subject
from reportgen.report.views.base import format_estimates
from reportgen.results.records import Estimate, Fact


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


def facts_legend(facts: Sequence[Fact]) -> str:
    """Say which way the facts point and where they come from, or return "" if there are none."""
    shown = facts[:MAX_FACTS_IN_TABLE]
    if not shown:
        return ""
    measured = [fact_subject(fact.name) for fact in shown if fact.is_measured]
    means = f"; {listing(measured)} {'are means' if measured[1:] else 'is a mean'} over the cases" if measured else ""
    return f"For {listing([fact_subject(fact.name) for fact in shown])}, less is better{means}."
