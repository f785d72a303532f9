"""Whether saved reports can be compared: the same test set, shared cases, the same task and thresholds."""

import math
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from reportgen.formatting import TIE_TOLERANCE
from reportgen.results.overviews import ComparabilityBreak, TrendPoint
from reportgen.results.records import Estimate, Results
from reportgen.statistics import across_reports
from reportgen.tasks import metrics_of, task_of

WEIGHT_NOISE = 1e-6  # relative; covers weights that went through float32
# What each metric is called once the other class is the positive one.
KEYS_WITH_CLASSES_SWAPPED = {
    "recall": "specificity",
    "specificity": "recall",
    "precision": "npv",
    "npv": "precision",
} | {key: key for key in ("auc", "accuracy", "error_rate", "balanced_accuracy", "mcc")}
OVERLAP_SIGNIFICANCE = 1e-4  # the share of suites of separate sets that may be refused


def could_be_one_set(a: Results, b: Results) -> bool:
    """Return whether two reports agree in their number of rows, class totals and fingerprints.

    A report without a fingerprint, or one without ids, is compared by what both have.
    """
    if a.rows != b.rows:
        return False
    digests = zip(*((report.fingerprint.split("-") if report.fingerprint else []) for report in (a, b)), strict=False)
    of_a, of_b = _totals(a), _totals(b)
    return (
        all(of_first == of_second for of_first, of_second in digests)
        and of_a.keys() == of_b.keys()
        and all(math.isclose(of_a[name], of_b[name], rel_tol=WEIGHT_NOISE) for name in of_a)
    )


def _totals(results: Results) -> dict[str, float]:
    return {name.casefold(): total for name, total in zip(results.classes, results.class_totals, strict=True) if total}


def case_overlap(a: Results, b: Results, pairs: int) -> Literal["certain", "possible"] | None:
    """Return whether two reports' sketches show shared cases, allowing for the number of `pairs` that are tested."""
    level = OVERLAP_SIGNIFICANCE / pairs
    if not (a.sketch and b.sketch and across_reports.are_significantly_correlated(a.sketch, b.sketch, level)):
        return None
    return "certain" if across_reports.share_cases(a.sketch, b.sketch, level) else "possible"


def are_one_report(a: Results, b: Results) -> bool:
    """Return whether two reports are copies of one another, judging by their models and figures.

    Different sets can give the same figures, but hardly unless the models all do alike, as perfect ones do.
    """
    of_a, of_b = _values(a), _values(b)
    shared = of_a.keys() & of_b.keys()
    are_equal = bool(shared) and all(math.isclose(of_a[key], of_b[key], abs_tol=TIE_TOLERANCE) for key in shared)
    have_same_models = {name for name, _ in of_a} == {name for name, _ in of_b}
    return a == b or (are_equal and have_same_models and any(item.difference for item in a.comparisons))


def _values(results: Results) -> dict[tuple[str, str], float]:
    return {
        (model.name, key): estimate.value or 0 for model in results.models for key, estimate in model.metrics.items()
    }


def comparability_breaks(reports: list[Results]) -> Iterator[ComparabilityBreak | None]:
    """Yield, for each report, what keeps it from being compared with those before, or None."""
    fullest = reports[0]  # of the line so far: a report without ids must not join two sets that differ in theirs
    for report in reports:
        change = _break_between(fullest, report)
        if change or len(report.fingerprint or "") >= len(fullest.fingerprint or ""):
            fullest = report
        yield change


def _break_between(before: Results, after: Results) -> ComparabilityBreak | None:
    return change_of_task(before, after) if could_be_one_set(before, after) else "test_set"


def has_new_cases(points: list[TrendPoint]) -> bool:
    """Return whether most reports are of other cases than the one before. A fixed test set is seldom replaced."""
    return 2 * sum(point.changed == "test_set" for point in points) > len(points) - 1


def change_of_task(before: Results, after: Results) -> ComparabilityBreak | None:
    """Return what makes two reports' figures mean different things, whatever their cases."""
    old, new = task_of(before), task_of(after)
    if old.family != new.family:
        return "task"
    if old.has_order and new.has_order and list(map(str.casefold, old.classes)) != list(map(str.casefold, new.classes)):
        return "order"
    return "positive_class" if (before.positive or "").casefold() != (after.positive or "").casefold() else None


def with_positive_of(report: Results, latest: Results) -> Results:
    """Return a report of the same two classes as seen from the latest one's positive class.

    Where the classes are about even, the rarer one, which is the positive by default, changes from week to week.
    """
    if change_of_task(report, latest) != "positive_class" or set(report.classes) != set(latest.classes):
        return report

    def mirrored(metrics: dict[str, Estimate]) -> dict[str, Estimate]:
        return {
            KEYS_WITH_CLASSES_SWAPPED[key]: estimate
            for key, estimate in metrics.items()
            if key in KEYS_WITH_CLASSES_SWAPPED
        }

    models = [replace(model, metrics=mirrored(model.metrics)) for model in report.models]
    slices = [
        replace(part, models=[replace(model, metrics=mirrored(model.metrics)) for model in part.models])
        for part in report.slices
    ]
    return replace(report, positive=latest.positive, models=models, slices=slices)


def threshold_goal(results: Results) -> str | None:
    """Return the goal that moved the models' labels to a threshold chosen on the test set, if one did."""
    return next((table.goal for table in results.cut_offs if table.sets_answers and table.chosen_on == "test"), None)


def have_mixed_cut_offs(reports: list[Results]) -> bool:
    """Return whether the reports' labels were made at thresholds that different goals set."""
    return len(set(map(threshold_goal, reports))) > 1


def comparable_keys(keys: list[str], report: Results, latest: Results) -> list[str]:
    """Return those of the metrics that mean the same in a report as in the latest one.

    At other prices, cost is another metric; and so is any of labels, at a cut-off that another goal has set.
    """
    unlike = set() if report.cost == latest.cost else {"cost"}
    if threshold_goal(report) != threshold_goal(latest):
        unlike |= {key for key, metric in metrics_of(latest).items() if metric.is_of_labels}
    return [key for key in keys if key not in unlike]
