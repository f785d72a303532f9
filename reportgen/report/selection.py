"""Which models, metrics, classes, slices and sets are shown where not all fit.

Views and charts both choose here, so that they agree.
"""

import itertools
from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from reportgen.formatting import TIE_TOLERANCE
from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import Quantity, Suite, SuiteMember, Trend
from reportgen.results.records import Comparison, LabelMatrices, Model, Results, Slice
from reportgen.tasks import metrics_of, task_of

MAX_LABELLED_CLASSES = 20
MAX_MODELS_IN_CHART = 12
MAX_MODELS_UNDER_CAVEATS = 8
MAX_FEATURED = 4
MAX_SLICES = 16
MAX_MISTAKEN_LABELS, MAX_LABEL_MATRICES = 6, 40
MAX_RARE_PREVALENCE = 0.2  # at this prevalence or less, a ROC curve hides how many alarms are false
ROC_ZOOM_SIZES = (0.05, 0.1, 0.2, 0.5)  # the sides of the square at the top left that a ROC chart can zoom in on
MAX_CLASSES_ON_PAGE_ONE = 10  # in a matrix; with more, it shows the commonest confusions
PAGE_ONE_PLOT_HEIGHT = 112  # the height of a plot on page one, in points
MAX_LABELS_ON_PAGE_ONE = 10
MAX_LISTED, MAX_LISTED_FOR_ONE = 20, 10  # hard classes or confusions: of all the models, and of one

MAX_OVERVIEW_MODELS = 6  # in a suite or a trend
MAX_SETS_IN_CHART = 20

Item = TypeVar("Item")


# A report's models


def ranked_models(results: Results) -> list[Model]:
    """Return the models, best first by the deciding metric, and then those for which it is undefined."""
    metric, by_name = metrics_of(results)[results.verdict.metric], {model.name: model for model in results.models}
    judged = metric.best_first({model.name: model.metrics[metric.key].value for model in results.models})
    return [by_name[name] for name in dict.fromkeys([results.verdict.leader, *judged, *by_name])]


def subject_model(results: Results) -> Model:
    """Return the model whose mistakes page one shows."""
    return results.model(results.subject if results.decision else results.verdict.choice or results.subject)


def subject_first(results: Results) -> list[Model]:
    """Return the model that the report describes, and then the others, best first."""
    return sorted(ranked_models(results), key=lambda model: model.name != results.subject)


def best_models(results: Results, limit: int = MAX_FEATURED) -> list[Model]:
    """Return up to `limit` models in the report's order: the baseline, the subject and the best of the rest."""
    chosen = sorted(subject_first(results), key=lambda model: model.name != results.baseline)[:limit]
    names = {model.name for model in chosen}
    return [model for model in results.models if model.name in names]


def page_one_models(results: Results) -> list[Model]:
    """Return the models of page one's charts and tables, best first. Caveats in the verdict leave room for fewer."""
    has_caveats = bool(results.verdict.outline and results.verdict.outline.obstacles)
    names = {
        model.name for model in best_models(results, MAX_MODELS_UNDER_CAVEATS if has_caveats else MAX_MODELS_IN_CHART)
    }
    return [model for model in ranked_models(results) if model.name in names]


def has_repeated_predictions(results: Results) -> bool:
    """Return whether some model predicted each case more than once, in several runs or repeated cross-validation."""
    folds = results.cross_validation
    return any(model.runs for model in results.models) or (folds is not None and folds.repeats > 1)


# The curve on page one


def page_one_curve(results: Results) -> str:
    """Return the name of the curve that page one shows.

    It is the decision curve if net benefit decides, precision-recall if positives are rare, and otherwise the ROC
    curve, zoomed in where the models are good.
    """
    task, totals = task_of(results), results.class_totals
    if results.decision_curves and results.verdict.metric.startswith("net_benefit@"):
        return "decision_curve"
    positives = task.positive_count(totals)
    is_rare = positives is not None and positives <= (MAX_RARE_PREVALENCE + TIE_TOLERANCE) * sum(totals)
    has_curves = any(model.curves for model in best_models(results, MAX_MODELS_IN_CHART))
    if is_rare and has_curves:
        return "precision_recall"
    return "roc_corner" if has_curves and page_one_roc_zoom(results) < 1 else "roc"


def closes_with_curve(results: Results) -> bool:
    """Return whether page one ends with its curve. Tables of checks or thresholds, or more models, take that place."""
    has_checks = bool(results.gate and results.gate.checks)
    return not (has_checks or results.cut_offs or len(results.models) > MAX_FEATURED)


def roc_zoom_size(aucs: list[float], points: Iterable[tuple[float, float]] = ()) -> float:
    """Return the side of the top-left square to which a ROC chart zooms in. 1 is the whole chart.

    It is the smallest that suits the lowest AUC and shows all the points, so that good curves are no right angle.
    """
    needed = max([4 * (1 - min(aucs, default=0)), *(max(x, 1 - y) for x, y in points)])
    return next((corner for corner in ROC_ZOOM_SIZES if needed <= corner + TIE_TOLERANCE), 1)


def page_one_roc_zoom(results: Results) -> float:
    """Return the side of the zoomed ROC chart for page one's models, including their operating points if they fit."""
    models = page_one_models(results)
    aucs = [model.metrics["auc"].value or 0 for model in models if model.curves]
    with_points = roc_zoom_size(aucs, [model.operating_point for model in models if model.operating_point])
    return with_points if with_points < 1 else roc_zoom_size(aucs)


# Confusion matrices and classes


def models_with_matrix(results: Results) -> list[Model]:
    """Return the models whose confusion matrices are shown. With many classes, fewer fit."""
    most = MAX_MODELS_IN_CHART if len(results.classes) <= 4 else MAX_FEATURED
    return [model for model in best_models(results, most) if model.matrix]


def label_matrices_to_show(results: Results) -> tuple[list[int], list[Model]]:
    """Return the codes of the labels, and the models, whose per-label confusion matrices are shown.

    That is every label, or of many those with the most mistakes; and as many of the best models as there is room for.
    """
    codes = list(range(len(results.classes)))
    if not (table := next((model.label_matrices for model in subject_first(results) if model.label_matrices), None)):
        return [], []
    if len(codes) > MAX_LABELLED_CLASSES:
        codes = most_mistaken_labels(table, MAX_MISTAKEN_LABELS)
    shown = [
        model
        for model in best_models(results, min(MAX_LABEL_MATRICES // len(codes), MAX_FEATURED))
        if model.label_matrices
    ]
    return codes, shown


def most_mistaken_labels(table: LabelMatrices, limit: int) -> list[int]:
    """Return the codes of the labels with the most false positives and false negatives together, the worst first."""
    return sorted(range(len(table.fp)), key=lambda code: -table.fp[code] - table.fn[code])[:limit]


def max_listed_per_model(models: list[Model]) -> int:
    """Return how many hard classes, or confusions, are listed for each of these models."""
    return min(MAX_LISTED // len(models), MAX_LISTED_FOR_ONE)


def interleave(lists: Iterable[Iterable[Item]]) -> list[Item]:
    """Interleave lists, without repeats: the first item of each, then the second of each, and so on."""
    return [*dict.fromkeys(item for items in itertools.zip_longest(*lists) for item in items if item is not None)]


# Slices


def slice_sort_key(item: Slice) -> tuple[float, ...]:
    """Return a sort key that puts first the slices with a regression, then those the leader loses, then the largest."""
    return not item.regressed, not item.leader_beaten_by, -item.rows


def slices_by_column(results: Results) -> dict[str, list[Slice]]:
    """Return the slices to show for each column: the most notable, in their original order."""
    shown = {}
    for column in dict.fromkeys(part.column for part in results.slices):
        in_column = [part for part in results.slices if part.column == column]
        notable = sorted(in_column, key=slice_sort_key)
        kept = {part.value for part in notable[:MAX_SLICES]}
        shown[column] = [part for part in in_column if part.value in kept]
    return shown


def models_in_slices(results: Results) -> list[Model]:
    """Return the models that the tables and charts of slices show, in the report's order.

    The leader and the subject are chosen first, with the baseline if any model regressed; then those that regressed,
    those that beat the leader, and the best.
    """
    regressed = {name for part in results.slices for name in part.regressed}
    first = {results.verdict.leader, results.subject, *([results.reference] if regressed else [])}
    ahead = {name for part in results.slices for name in part.leader_beaten_by}
    wanted = sorted(
        ranked_models(results), key=lambda model: [model.name not in group for group in (first, regressed, ahead)]
    )
    names = {model.name for model in wanted[:MAX_FEATURED]}
    return [model for model in results.models if model.name in names]


# Suites and trends


def suite_metric(reports: list[Results], key: str) -> Metric:
    """Return one metric that stands for a key in all these reports, with a range that covers each of theirs.

    One key may stand for F1 in one set and macro F1 in another. The plainer name then serves for both.
    """
    metrics = [metrics_of(report)[key] for report in reports]
    limits = min(metric.range[0] for metric in metrics), max(metric.range[1] for metric in metrics)
    return replace(min(metrics, key=lambda metric: len(metric.label)), range=limits)


def overview_metrics(overview: Suite | Trend) -> dict[str, Metric]:
    """Return the key metrics of a suite or a trend by key, the deciding one first."""
    return {key: suite_metric(overview.reports, key) for key in overview.verdict.key_metrics}


def ranked_suite_models(suite: Suite) -> list[str]:
    """Return the names of a suite's models that have a mean, best first."""
    metric = overview_metrics(suite)[suite.verdict.metric]
    means = metric.best_first({model.name: model.metrics[metric.key].value for model in suite.models})
    return list(dict.fromkeys([suite.verdict.leader, *means]))


def suite_models(suite: Suite, limit: int = MAX_OVERVIEW_MODELS) -> list[str]:
    """Return the names of the models that a suite shows: the reference and the best, in their original order."""
    chosen = list(dict.fromkeys([suite.reference, *ranked_suite_models(suite), *suite.names]))[:limit]
    return [name for name in suite.names if name in chosen]


def charted_sets(suite: Suite) -> list[SuiteMember]:
    """Return the test sets to chart, in their original order. Those that the leader clearly loses are kept first."""
    metric = overview_metrics(suite)[suite.verdict.metric]
    losers = {member.name for member in suite.sets if clear_losses(member, suite.verdict.leader, metric)}
    kept = {
        member.name for member in sorted(suite.sets, key=lambda member: member.name not in losers)[:MAX_SETS_IN_CHART]
    }
    return [member for member in suite.sets if member.name in kept]


def clear_losses(member: SuiteMember, name: str, metric: Metric) -> list[Comparison]:
    """Return the comparisons that a model significantly loses in one test set, seen from its side."""
    gaps = (pair.seen_from(name) for pair in member.comparisons if name in (pair.a, pair.b))
    return [gap for gap in gaps if gap.is_significant and metric.is_gain(-gap.difference)]


def trend_models(trend: Trend, limit: int = MAX_FEATURED) -> list[str]:
    """Return the names of the models that a trend shows, in their original order.

    The one that the verdict is about is chosen first, then those with a clear step of late, then the most recent.
    """
    known = trend.names
    stepped = [step.model for step in trend.latest_steps if step.is_significant]
    wanted = dict.fromkeys([trend.verdict.leader, *stepped, *trend.verdict.contenders, *known])
    chosen = [name for name in wanted if name in known][:limit]
    return [name for name in known if name in chosen]


def charted_quantities(trend: Trend) -> list[Quantity]:
    """Return what a trend draws, beginning with what its headline is about."""
    watched = [trend.watch.lead, *(series.quantity for series in trend.watch.series)] if trend.watch else []
    return list(dict.fromkeys([*watched, *(Quantity("metric", key) for key in trend.verdict.key_metrics)]))


def history_chart_name(quantity: Quantity) -> str:
    """Return the name of the chart that follows one of a trend's further quantities over time."""
    return f"history/{quantity.name if quantity.kind == 'metric' else quantity.kind}"
