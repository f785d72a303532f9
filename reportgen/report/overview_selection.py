"""Which metrics, models and sets an overview shows where there is no room for all."""

import dataclasses

from reportgen.metrics.catalogue import Metric
from reportgen.report.selection import MOST_FEATURED
from reportgen.results.overviews import Member, Suite, Trend
from reportgen.results.periods import Quantity
from reportgen.results.records import Comparison, Results
from reportgen.tasks import metrics_of

MOST_MODELS = 6
MOST_SETS_IN_CHART = 20


def suite_metric(reports: list[Results], key: str) -> Metric:
    """One key may stand for F1 in one set and macro F1 in another. The plainer name then serves for both."""
    metrics = [metrics_of(report)[key] for report in reports]
    limits = min(own.range[0] for own in metrics), max(own.range[1] for own in metrics)
    return dataclasses.replace(min(metrics, key=lambda own: len(own.label)), range=limits)


def metrics_in(overview: Suite | Trend) -> dict[str, Metric]:
    """The deciding one first."""
    return {key: suite_metric(overview.reports, key) for key in overview.verdict.key_metrics}


def ranked(suite: Suite) -> list[str]:
    """The models that have a mean, best first."""
    metric = metrics_in(suite)[suite.verdict.metric]
    means = metric.best_first({model.name: model.metrics[metric.key].value for model in suite.models})
    return list(dict.fromkeys([suite.verdict.leader, *means]))


def suite_models(suite: Suite, most: int = MOST_MODELS) -> list[str]:
    """Return the baseline and the best models, in their own order."""
    chosen = list(dict.fromkeys([suite.reference, *ranked(suite), *suite.names]))[:most]
    return [name for name in suite.names if name in chosen]


def charted_sets(suite: Suite) -> list[Member]:
    """First those where the leader clearly loses, in their own order."""
    metric = metrics_in(suite)[suite.verdict.metric]
    losers = {member.name for member in suite.sets if clear_losses(member, suite.verdict.leader, metric)}
    kept = {member.name for member in sorted(suite.sets, key=lambda own: own.name not in losers)[:MOST_SETS_IN_CHART]}
    return [member for member in suite.sets if member.name in kept]


def clear_losses(member: Member, name: str, metric: Metric) -> list[Comparison]:
    """Of a model in one set, seen from its side."""
    gaps = (item.seen_from(name) for item in member.comparisons if name in (item.a, item.b))
    return [gap for gap in gaps if gap.real and metric.is_gain(-gap.difference)]


def trend_models(trend: Trend, most: int = MOST_FEATURED) -> list[str]:
    """The one that the verdict is about, those with a clear step of late, and the most recent; in their own order."""
    known = trend.names
    stepped = [step.model for step in trend.latest_steps if step.real]
    wanted = dict.fromkeys([trend.verdict.leader, *stepped, *trend.verdict.contenders, *known])
    chosen = [name for name in wanted if name in known][:most]
    return [name for name in known if name in chosen]


def charted_quantities(trend: Trend) -> list[Quantity]:
    """Return what a trend draws, beginning with what its headline is about."""
    watched = [trend.watch.lead, *(series.quantity for series in trend.watch.series)] if trend.watch else []
    return list(dict.fromkeys([*watched, *(Quantity("metric", key) for key in trend.verdict.key_metrics)]))


def history_name(quantity: Quantity) -> str:
    """Return the name of a trend's further chart."""
    return f"history/{quantity.name if quantity.kind == 'metric' else quantity.kind}"
