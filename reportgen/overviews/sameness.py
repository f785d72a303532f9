"""Whether two reports are of the same test set, as far as they can tell."""

import itertools
import math
from collections.abc import Iterator

from reportgen.errors import InputError
from reportgen.formatting import TIE, listing
from reportgen.overviews.gathering import Given, twice
from reportgen.results.overviews import Break
from reportgen.results.records import Results
from reportgen.tasks import task_of

WEIGHT_NOISE = 1e-6  # relative; covers weights that went through float32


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
    if not could_be_one_set(before, after):
        return "test_set"
    old, new = task_of(before), task_of(after)
    if (old.has_positive_class, old.has_one_matrix) != (new.has_positive_class, new.has_one_matrix):
        return "task"
    if old.has_order and new.has_order and list(map(str.casefold, old.classes)) != list(map(str.casefold, new.classes)):
        return "order"
    return "positive_class" if (before.positive or "").casefold() != (after.positive or "").casefold() else None


def answers_set_by(results: Results) -> str | None:
    """The goal that moved the models' answers to a cut-off chosen on the test set, if one did."""
    return next((own.goal for own in results.cut_offs if own.sets_answers and own.chosen_on == "test"), None)


def refuse_shared_sets(given: list[Given]) -> list[str]:
    """A set that counted twice would make the mean look surer than it is. Returns a note on those that may be one."""
    alike: dict[str, None] = {}
    for first, second in itertools.combinations(given, 2):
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
    return [f"{listing(list(alike))} {doubt}. The verdict assumes that they share none."] if alike else []


def _are_one_report(a: Results, b: Results) -> bool:
    """Different sets can give the same figures, but hardly unless the models all do alike, as perfect ones do."""
    of_a, of_b = _values(a), _values(b)
    shared = of_a.keys() & of_b.keys()
    are_equal = bool(shared) and all(math.isclose(of_a[key], of_b[key], abs_tol=TIE) for key in shared)
    have_same_models = {name for name, _ in of_a} == {name for name, _ in of_b}
    return a == b or (are_equal and have_same_models and any(item.difference for item in a.comparisons))


def _values(results: Results) -> dict[tuple[str, str], float]:
    return {(model.name, key): own.value or 0 for model in results.models for key, own in model.metrics.items()}
