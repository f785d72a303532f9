"""Whether two reports are of the same test set, as far as they can tell."""

import itertools
import math
from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import TIE, listing
from reportgen.overviews.gathering import Given, twice
from reportgen.results.overviews import Break
from reportgen.results.records import Estimate, Results
from reportgen.statistics import overlap
from reportgen.tasks import task_of

WEIGHT_NOISE = 1e-6  # relative; covers weights that went through float32
# What each metric is called once the other class is the positive one.
MIRRORS = {"recall": "specificity", "specificity": "recall", "precision": "npv", "npv": "precision"} | {
    key: key for key in ("auc", "accuracy", "error_rate", "balanced_accuracy", "mcc")
}
FALSE_OVERLAPS = 1e-4  # the share of suites of separate sets that may be refused


def could_be_one_set(a: Results, b: Results) -> bool:
    """A report without a fingerprint, or one without ids, is compared by what both have."""
    if a.rows != b.rows:
        return False
    digests = zip(*((own.fingerprint.split("-") if own.fingerprint else []) for own in (a, b)), strict=False)
    of_a, of_b = _totals(a), _totals(b)
    return (
        all(own == other for own, other in digests)
        and of_a.keys() == of_b.keys()
        and all(math.isclose(of_a[name], of_b[name], rel_tol=WEIGHT_NOISE) for name in of_a)
    )


def _totals(results: Results) -> dict[str, float]:
    return {name.casefold(): total for name, total in zip(results.classes, results.class_totals, strict=True) if total}


def breaks(reports: list[Results]) -> Iterator[Break | None]:
    """For each report, what keeps it from being compared with those before."""
    fullest = reports[0]  # of the line so far: a report without ids must not join two sets that differ in theirs
    for report in reports:
        found = _break_between(fullest, report)
        if found or len(report.fingerprint or "") >= len(fullest.fingerprint or ""):
            fullest = report
        yield found


def _break_between(before: Results, after: Results) -> Break | None:
    return change_of_task(before, after) if could_be_one_set(before, after) else "test_set"


def change_of_task(before: Results, after: Results) -> Break | None:
    """Return what makes two reports' figures mean different things, whatever their cases."""
    old, new = task_of(before), task_of(after)
    if (old.has_positive_class, old.has_one_matrix) != (new.has_positive_class, new.has_one_matrix):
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
        return {MIRRORS[key]: estimate for key, estimate in metrics.items() if key in MIRRORS}

    models = [replace(model, metrics=mirrored(model.metrics)) for model in report.models]
    slices = [
        replace(part, models=[replace(model, metrics=mirrored(model.metrics)) for model in part.models])
        for part in report.slices
    ]
    return replace(report, positive=latest.positive, models=models, slices=slices)


def answers_set_by(results: Results) -> str | None:
    """The goal that moved the models' answers to a cut-off chosen on the test set, if one did."""
    return next((own.goal for own in results.cut_offs if own.sets_answers and own.chosen_on == "test"), None)


def refuse_shared_sets(given: list[Given]) -> list[str]:
    """Refuse sets that share cases, which would make the mean look surer than it is. Return notes on those that may."""
    alike: dict[str, None] = {}
    pairs = list(itertools.combinations(given, 2))
    for first, second in pairs:
        a, b = first.results, second.results
        could_be = could_be_one_set(a, b)
        if could_be and _are_one_report(a, b):
            raise twice(first, second)
        if a.landmark and a.landmark == b.landmark:
            raise InputError(
                f"{second.where} is of the same test set as {first.where}, and the sets of a suite must not share "
                "cases. Keep one, or follow them over time with `reportgen trend`. For versions of the same cases, "
                "such as translations, compare them in one file with --group and --by."
            )
        if could_be:
            alike |= dict.fromkeys([first.name, second.name])
    doubt = "have matching class totals, and no ids that tell their cases apart"
    notes = [f"{listing(list(alike))} {doubt}. The verdict assumes that they share none."] if alike else []
    if unsure := [name for name in _refuse_overlaps(pairs) if name not in alike]:
        notes.append(
            f"{listing(unsure)} may share cases with another set: their ids match, but so do those of any sets that "
            "number their rows in the order of the labels. The verdict assumes that they share none."
        )
    return notes


def _refuse_overlaps(pairs: list[tuple[Given, Given]]) -> list[str]:
    """Refuse the sets whose sketches show shared cases, and return the names of those that only seem to."""
    shared: list[str] = []
    unsure: dict[str, None] = {}
    level = FALSE_OVERLAPS / len(pairs)
    for first, second in pairs:
        a, b = first.results.sketch, second.results.sketch
        if a and b and overlap.clearly_agree(a, b, level):
            if overlap.share_cases(a, b, level):
                shared.append(f"{second.where} shares cases with {first.where}")
            else:
                unsure |= dict.fromkeys([first.name, second.name])
    if shared:
        raise InputError(
            f"{listing(shared)}. The sets of a suite must not, since those cases would count twice. Keep sets that "
            "do not overlap, or see the parts of one set with `reportgen compare --by`. If they are different cases "
            "that happen to have the same ids, compare one of the sets again with --no-id."
        )
    return list(unsure)


def _are_one_report(a: Results, b: Results) -> bool:
    """Different sets can give the same figures, but hardly unless the models all do alike, as perfect ones do."""
    of_a, of_b = _values(a), _values(b)
    shared = of_a.keys() & of_b.keys()
    are_equal = bool(shared) and all(math.isclose(of_a[key], of_b[key], abs_tol=TIE) for key in shared)
    have_same_models = {name for name, _ in of_a} == {name for name, _ in of_b}
    return a == b or (are_equal and have_same_models and any(item.difference for item in a.comparisons))


def _values(results: Results) -> dict[tuple[str, str], float]:
    return {(model.name, key): own.value or 0 for model in results.models for key, own in model.metrics.items()}
