"""Which models, classes and slices are shown where there is no room for all."""

import itertools
from collections.abc import Iterable
from typing import TypeVar

from reportgen.formatting import TIE
from reportgen.results.records import LabelMatrices, Model, Results, Slice
from reportgen.tasks import metrics_of, task_of

MOST_LABELLED_CLASSES = 20
MOST_MODELS_IN_CHART = 12
MAX_MODELS_UNDER_CAVEATS = 8
MOST_FEATURED = 4
MOST_SLICES = 16
LABELS_OF_MANY, MOST_LABEL_MATRICES = 6, 40
RARE = 0.2  # with no more positives than this, a ROC curve hides how many alarms are false
CORNERS = (0.05, 0.1, 0.2, 0.5)  # the sides of the square at the top left that a ROC chart can zoom in on
MOST_CLASSES_ON_PAGE_ONE = 10  # in a matrix; with more, it shows the commonest confusions
PAGE_ONE_PLOT = 112  # its height, in points
MOST_LABELS_ON_PAGE_ONE = 10
MAX_LISTED, MAX_LISTED_FOR_ONE = 20, 10  # hard classes or confusions: of all the models, and of one

Item = TypeVar("Item")


def page_one_curve(results: Results) -> str:
    task, totals = task_of(results), results.class_totals
    if results.decision_curves and results.verdict.metric.startswith("net_benefit@"):
        return "decision_curve"
    positives = task.positive_count(totals)
    is_rare = positives is not None and positives <= (RARE + TIE) * sum(totals)
    has_curves = any(model.curves for model in best(results, MOST_MODELS_IN_CHART))
    if is_rare and has_curves:
        return "precision_recall"
    return "roc_corner" if has_curves and roc_corner(results) < 1 else "roc"


def closes_with_curve(results: Results) -> bool:
    """Whether page one ends with its curve. Tables of checks or of cut-offs, or more models, take that place."""
    has_checks = bool(results.gate and results.gate.checks)
    return not (has_checks or results.cut_offs or len(results.models) > MOST_FEATURED)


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
    names = {model.name for model in best(results, MAX_MODELS_UNDER_CAVEATS if has_caveats else MOST_MODELS_IN_CHART)}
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


def best(results: Results, most: int = MOST_FEATURED) -> list[Model]:
    """The baseline, the subject and the best models, in the order given."""
    chosen = sorted(subject_first(results), key=lambda model: model.name != results.baseline)[:most]
    names = {model.name for model in chosen}
    return [model for model in results.models if model.name in names]


def with_matrix(results: Results) -> list[Model]:
    most = MOST_MODELS_IN_CHART if len(results.classes) <= 4 else MOST_FEATURED
    return [model for model in best(results, most) if model.matrix]


def with_label_matrix(results: Results) -> tuple[list[int], list[Model]]:
    """Every label, or of many those with the most mistakes; and as many of the best models as there is room for."""
    codes = list(range(len(results.classes)))
    if not (table := next((model.label_matrices for model in subject_first(results) if model.label_matrices), None)):
        return [], []
    if len(codes) > MOST_LABELLED_CLASSES:
        codes = most_mistaken(table, LABELS_OF_MANY)
    shown = [
        model for model in best(results, min(MOST_LABEL_MATRICES // len(codes), MOST_FEATURED)) if model.label_matrices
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
        kept = {item.value for item in notable[:MOST_SLICES]}
        shown[column] = [item for item in own if item.value in kept]
    return shown


def in_slices(results: Results) -> list[Model]:
    """The leader and the subject, any that regressed with the baseline, those that beat the leader, and the best."""
    regressed = {name for item in results.slices for name in item.regressed}
    first = {results.verdict.leader, results.subject, *([results.reference] if regressed else [])}
    ahead = {name for item in results.slices for name in item.leader_beaten_by}
    wanted = sorted(ranked(results), key=lambda model: [model.name not in own for own in (first, regressed, ahead)])
    names = {model.name for model in wanted[:MOST_FEATURED]}
    return [model for model in results.models if model.name in names]
