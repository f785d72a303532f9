"""The colour and the marker of each model, which it keeps in every chart and table.

Which metrics, models and sets an overview shows where there is no room for all.

Which models, classes and slices are shown where there is no room for all.
"""

import itertools
from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from reportgen.formatting import TIE
from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import Member, Quantity, Suite, Trend
from reportgen.results.records import Comparison, LabelMatrices, Model, Results, Slice
from reportgen.tasks import metrics_of, task_of

MAX_LABELLED_CLASSES = 20
MAX_MODELS_IN_CHART = 12
MAX_MODELS_UNDER_CAVEATS = 8
MAX_FEATURED = 4
MAX_SLICES = 16
LABELS_OF_MANY, MAX_LABEL_MATRICES = 6, 40
RARE = 0.2  # with no more positives than this, a ROC curve hides how many alarms are false
CORNERS = (0.05, 0.1, 0.2, 0.5)  # the sides of the square at the top left that a ROC chart can zoom in on
MAX_CLASSES_ON_PAGE_ONE = 10  # in a matrix; with more, it shows the commonest confusions
PAGE_ONE_PLOT = 112  # its height, in points
MAX_LABELS_ON_PAGE_ONE = 10
MAX_LISTED, MAX_LISTED_FOR_ONE = 20, 10  # hard classes or confusions: of all the models, and of one

Item = TypeVar("Item")

MAX_MODELS = 6
MAX_SETS_IN_CHART = 20

MODEL_COLOURS = (
    *("#2a62b8", "#d9730d", "#12876f", "#b8407e", "#6b4fbb", "#8a6d1b"),
    *("#2f9fd0", "#c23b2e", "#5d8a1e", "#3d4654", "#d57fb0", "#b59a00"),
)
MODEL_MARKERS = "●■◆▲▼+×"


def page_one_curve(results: Results) -> str:
    task, totals = task_of(results), results.class_totals
    if results.decision_curves and results.verdict.metric.startswith("net_benefit@"):
        return "decision_curve"
    positives = task.positive_count(totals)
    is_rare = positives is not None and positives <= (RARE + TIE) * sum(totals)
    has_curves = any(model.curves for model in best(results, MAX_MODELS_IN_CHART))
    if is_rare and has_curves:
        return "precision_recall"
    return "roc_corner" if has_curves and roc_corner(results) < 1 else "roc"


def closes_with_curve(results: Results) -> bool:
    """Whether page one ends with its curve. Tables of checks or of cut-offs, or more models, take that place."""
    has_checks = bool(results.gate and results.gate.checks)
    return not (has_checks or results.cut_offs or len(results.models) > MAX_FEATURED)


def corner_size(aucs: list[float], points: Iterable[tuple[float, float]] = ()) -> float:
    """The least zoom under which good curves are no right angle, and all the points show. 1 is the whole chart."""
    needed = max([4 * (1 - min(aucs, default=0)), *(max(x, 1 - y) for x, y in points)])
    return next((corner for corner in CORNERS if needed <= corner + TIE), 1)


def roc_corner(results: Results) -> float:
    models = on_page_one(results)
    aucs = [model.metrics["auc"].value or 0 for model in models if model.curves]
    with_points = corner_size(aucs, [model.operating_point for model in models if model.operating_point])
    return with_points if with_points < 1 else corner_size(aucs)


def subject(results: Results) -> Model:
    """Return the model whose mistakes page one shows."""
    return results.model(results.subject if results.decision else results.verdict.choice or results.subject)


def subject_first(results: Results) -> list[Model]:
    """Return the model that the report describes, and then the others, best first."""
    return sorted(ranked(results), key=lambda model: model.name != results.subject)


def on_page_one(results: Results) -> list[Model]:
    """Return the models of page one's charts and tables, best first. Caveats in the verdict leave room for fewer."""
    has_caveats = bool(results.verdict.outline and results.verdict.outline.obstacles)
    names = {model.name for model in best(results, MAX_MODELS_UNDER_CAVEATS if has_caveats else MAX_MODELS_IN_CHART)}
    return [model for model in ranked(results) if model.name in names]


def by_turns(lists: Iterable[Iterable[Item]]) -> list[Item]:
    """The first of each list, then the second of each, without repeats."""
    return [*dict.fromkeys(item for turn in itertools.zip_longest(*lists) for item in turn if item is not None)]


def listed_for_each(models: list[Model]) -> int:
    """Return how many hard classes, or confusions, are listed for each of these models."""
    return min(MAX_LISTED // len(models), MAX_LISTED_FOR_ONE)


def most_mistaken(table: LabelMatrices, most: int) -> list[int]:
    return sorted(range(len(table.fp)), key=lambda code: -table.fp[code] - table.fn[code])[:most]


def has_several_answers(results: Results) -> bool:
    """Whether some model answered each case more than once."""
    folds = results.cross_validation
    return any(model.runs for model in results.models) or (folds is not None and folds.repeats > 1)


def ranked(results: Results) -> list[Model]:
    """Best first, by the deciding metric; then those that it cannot judge."""
    metric, by_name = metrics_of(results)[results.verdict.metric], {model.name: model for model in results.models}
    judged = metric.best_first({model.name: model.metrics[metric.key].value for model in results.models})
    return [by_name[name] for name in dict.fromkeys([results.verdict.leader, *judged, *by_name])]


def best(results: Results, most: int = MAX_FEATURED) -> list[Model]:
    """The baseline, the subject and the best models, in the order given."""
    chosen = sorted(subject_first(results), key=lambda model: model.name != results.baseline)[:most]
    names = {model.name for model in chosen}
    return [model for model in results.models if model.name in names]


def with_matrix(results: Results) -> list[Model]:
    most = MAX_MODELS_IN_CHART if len(results.classes) <= 4 else MAX_FEATURED
    return [model for model in best(results, most) if model.matrix]


def with_label_matrix(results: Results) -> tuple[list[int], list[Model]]:
    """Every label, or of many those with the most mistakes; and as many of the best models as there is room for."""
    codes = list(range(len(results.classes)))
    if not (table := next((model.label_matrices for model in subject_first(results) if model.label_matrices), None)):
        return [], []
    if len(codes) > MAX_LABELLED_CLASSES:
        codes = most_mistaken(table, LABELS_OF_MANY)
    shown = [
        model for model in best(results, min(MAX_LABEL_MATRICES // len(codes), MAX_FEATURED)) if model.label_matrices
    ]
    return codes, shown


def notability(item: Slice) -> tuple[float, ...]:
    """Sorts the most notable first."""
    return not item.regressed, not item.leader_beaten_by, -item.rows


def slices_by_column(results: Results) -> dict[str, list[Slice]]:
    """Of each column, the slices that regressed or where the leader loses, then the largest; in their own order."""
    shown = {}
    for column in dict.fromkeys(item.column for item in results.slices):
        own = [item for item in results.slices if item.column == column]
        notable = sorted(own, key=notability)
        kept = {item.value for item in notable[:MAX_SLICES]}
        shown[column] = [item for item in own if item.value in kept]
    return shown


def in_slices(results: Results) -> list[Model]:
    """The leader and the subject, any that regressed with the baseline, those that beat the leader, and the best."""
    regressed = {name for item in results.slices for name in item.regressed}
    first = {results.verdict.leader, results.subject, *([results.reference] if regressed else [])}
    ahead = {name for item in results.slices for name in item.leader_beaten_by}
    wanted = sorted(ranked(results), key=lambda model: [model.name not in own for own in (first, regressed, ahead)])
    names = {model.name for model in wanted[:MAX_FEATURED]}
    return [model for model in results.models if model.name in names]


def suite_metric(reports: list[Results], key: str) -> Metric:
    """One key may stand for F1 in one set and macro F1 in another. The plainer name then serves for both."""
    metrics = [metrics_of(report)[key] for report in reports]
    limits = min(own.range[0] for own in metrics), max(own.range[1] for own in metrics)
    return replace(min(metrics, key=lambda own: len(own.label)), range=limits)


def metrics_in(overview: Suite | Trend) -> dict[str, Metric]:
    """The deciding one first."""
    return {key: suite_metric(overview.reports, key) for key in overview.verdict.key_metrics}


def ranked_in_overview(suite: Suite) -> list[str]:
    """The models that have a mean, best first."""
    metric = metrics_in(suite)[suite.verdict.metric]
    means = metric.best_first({model.name: model.metrics[metric.key].value for model in suite.models})
    return list(dict.fromkeys([suite.verdict.leader, *means]))


def suite_models(suite: Suite, most: int = MAX_MODELS) -> list[str]:
    """Return the baseline and the best models, in their own order."""
    chosen = list(dict.fromkeys([suite.reference, *ranked_in_overview(suite), *suite.names]))[:most]
    return [name for name in suite.names if name in chosen]


def charted_sets(suite: Suite) -> list[Member]:
    """First those where the leader clearly loses, in their own order."""
    metric = metrics_in(suite)[suite.verdict.metric]
    losers = {member.name for member in suite.sets if clear_losses(member, suite.verdict.leader, metric)}
    kept = {member.name for member in sorted(suite.sets, key=lambda own: own.name not in losers)[:MAX_SETS_IN_CHART]}
    return [member for member in suite.sets if member.name in kept]


def clear_losses(member: Member, name: str, metric: Metric) -> list[Comparison]:
    """Of a model in one set, seen from its side."""
    gaps = (item.seen_from(name) for item in member.comparisons if name in (item.a, item.b))
    return [gap for gap in gaps if gap.real and metric.is_gain(-gap.difference)]


def trend_models(trend: Trend, most: int = MAX_FEATURED) -> list[str]:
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


def model_colours(names: list[str]) -> dict[str, str]:
    """Return each model's colour, by its place among the names."""
    return {name: MODEL_COLOURS[place % len(MODEL_COLOURS)] for place, name in enumerate(names)}


def model_markers(names: list[str]) -> dict[str, str]:
    """Return each model's marker, by its place among the names."""
    return {name: MODEL_MARKERS[place % len(MODEL_MARKERS)] for place, name in enumerate(names)}
