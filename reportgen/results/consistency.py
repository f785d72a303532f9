"""Checks that the names and indexes in a saved report, suite or trend point at things that exist.

The types of the records cannot say that. The reports within a suite or a trend must be checked before it is.
"""

import itertools
from collections.abc import Iterator

from reportgen.metrics.catalogue import metrics_for
from reportgen.metrics.keys import MAX_METRICS, metrics_among
from reportgen.results.decision import Rule
from reportgen.results.overviews import MAX_FOLLOWED_METRICS, Monitoring, Suite, Trend
from reportgen.results.records import (
    ClassChange,
    Comparison,
    LabelMatrices,
    Matrix,
    MatrixChange,
    Model,
    Results,
    Slice,
)
from reportgen.tasks import TASKS, task_of
from reportgen.tasks.ordinal import as_ordinal

# What format 1 holds. Not shared with analysis: if that adds to it, saved reports must still open.
THRESHOLD_LEVELS = 101
CUT_OFF_METRICS = {
    *("accuracy", "precision", "recall", "specificity", "f1"),
    *("false_positive_rate", "false_discovery_rate", "false_omission_rate"),
}


def first_inconsistency(results: Results) -> str | None:
    """Return the name of the first part of a report that does not fit the rest, or None."""
    return next((part for part, fits in _checks(results) if not fits), None)


def _checks(report: Results) -> Iterator[tuple[str, bool]]:
    """Yield the name of each part of a report, and whether it fits. Each check may rely on those before it."""
    yield from _report_checks(report)
    for model in report.models:
        yield from _model_checks(model, report)
    yield from _cut_off_checks(report)
    yield from _decision_checks(report)
    for change in report.matrix_changes:
        yield "matrix changes", _change_fits(change, report)
    for item in report.slices:
        yield "slices", _slice_fits(item, report)
    names, columns = _names(report), {item.column for item in report.slices}
    yield "examples", report.examples is None or report.examples.fits(names, report.baseline)
    yield "gaps", all(gap.model in names and gap.column in columns for gap in report.gaps)
    found_slices = report.search.found if report.search else []
    yield "found slices", all({item.model, item.against or item.model} <= names for item in found_slices)


def _report_checks(report: Results) -> Iterator[tuple[str, bool]]:
    names, size, keys = _names(report), len(report.classes), report.models[0].metrics.keys()
    of_classes = keys - metrics_for(report.task, size, report.cost).keys()
    yield "metrics", {"auc", "average_precision"} <= keys and len(of_classes) <= MAX_METRICS
    yield "metrics", of_classes == metrics_among(of_classes, report.task, report.classes).keys()
    yield "classes", len(report.class_totals) == size and all(code < size for code in report.worst_classes)
    yield "classes", TASKS[report.task].allows(report.classes, report.positive)
    yield "selection", report.selection is None or report.selection.kept <= report.selection.total
    yield "models", len(names) == len(report.models) and {report.verdict.leader, report.reference} <= names
    yield "models", report.verdict.choice is None or report.verdict.choice in names
    yield "verdict's metrics", {report.verdict.metric, *report.verdict.key_metrics} <= keys
    yield "pooled metrics", report.cross_validation is None or set(report.cross_validation.pooled) <= keys
    yield "comparisons", all({c.a, c.b} <= names and c.metric in keys for c in report.comparisons)
    yield "class changes", all(_class_change_fits(change, report) for change in report.class_changes)
    facts = {fact.name for fact in report.facts}
    yield "facts", len(facts) == len(report.facts) and all(model.facts.keys() <= facts for model in report.models)
    ruled = keys | {check.rule.key for check in (report.decision.checks if report.decision else [])}
    yield "gate's checks", all(check.metric in ruled for check in (report.gate.checks if report.gate else []))


def _model_checks(model: Model, report: Results) -> Iterator[tuple[str, bool]]:
    size = len(report.classes)
    yield "metrics", model.metrics.keys() == report.models[0].metrics.keys()
    yield "per-class metrics", all(len(column) == size for column in model.per_class.values())
    yield "matrices", (model.label_matrices if TASKS[report.task].has_one_matrix else model.matrix) is None
    yield "matrices", model.matrix is None or _matrix_fits(model.matrix, size)
    yield (
        "matrices",
        model.label_matrices is None or (_label_matrices_fit(model.label_matrices, size) and "f1" in model.per_class),
    )
    yield "curves", _curves_fit(model, size)
    yield "thresholds", _thresholds_fit(model, report)
    yield "runs and folds", all(part.keys() <= model.metrics.keys() for part in (*model.runs, *model.folds))


def _cut_off_checks(report: Results) -> Iterator[tuple[str, bool]]:
    for table in report.cut_offs:
        is_known = table.aimed_at is None or table.aimed_at in report.models[0].metrics
        yield (
            "cut-offs",
            task_of(report).has_cut_offs and is_known and {point.model for point in table.points} <= _names(report),
        )
    if curves := report.decision_curves:
        yield "decision curves", curves.models.keys() <= _names(report)
        for line in (curves.everyone, *curves.models.values()):
            yield (
                "decision curves",
                len(line.x) == len(line.y) > 1 and 0 <= min(line.x) < max(line.x) < 1 >= max(line.y),
            )


def _decision_checks(report: Results) -> Iterator[tuple[str, bool]]:
    """Check what pages show of the decision, and all that a suite or a trend makes its own decision from."""
    names, task = _names(report), task_of(report)
    yield "class totals", sum(report.class_totals) > 0 or not task.has_one_matrix
    yield "collapses", all(drop.metric in task.class_metrics() for model in report.models for drop in model.collapses)
    if grades := report.better_as_grades:
        yield "grades", grades.metric in (as_ordinal(task) or task).metrics(None)
    yield (
        "unsteady models",
        all(item.model in names and item.metric in report.models[0].metrics for item in report.unsteady_training),
    )
    if decision := report.decision:
        yield "decision's models", {decision.subject, decision.model or decision.subject} <= names
        for check in decision.checks:
            rule = check.rule
            is_whole = _has_known_key(rule, report) and bool(rule.relation) != rule.needs_baseline
            is_whole &= not (rule.end and rule.needs_baseline)
            has_findings = len(check.findings) == 1 if check.is_overall else check.findings or check.outcome != "failed"
            is_of_classes = rule.kind != "no_collapse" or rule.key == task.class_key
            yield "decision's checks", check.model in names and is_whole and bool(has_findings) and is_of_classes


def _has_known_key(rule: Rule, report: Results) -> bool:
    """Return whether a rule is on one of the report's metrics, or is a plain limit on a fact."""
    if rule.is_of_fact:
        return bool(rule.key) and not (rule.needs_baseline or rule.end)
    return rule.key in report.models[0].metrics


def _names(report: Results) -> set[str]:
    return {model.name for model in report.models}


def _change_fits(change: MatrixChange, report: Results) -> bool:
    shown, codes = len(change.classes), [*change.classes, *(code for code, _ in change.recall_changes)]
    return (
        change.model in _names(report)
        and all(code < len(report.classes) for code in codes)
        and len(change.counts) == shown > 0
        and {*map(len, change.counts)} in ({shown}, {shown + 1})
        and all("recall" in report.model(name).per_class for name in (change.model, report.reference))
    )


def _class_change_fits(change: ClassChange, report: Results) -> bool:
    names, key = {change.model, report.reference}, TASKS[report.task].class_key
    return (
        names <= _names(report)
        and change.code < len(report.classes)
        and all(key in report.model(name).per_class for name in names)
    )


def _label_matrices_fit(table: LabelMatrices, size: int) -> bool:
    in_range = all(missed < size and added < size for missed, added, _ in table.top_swaps)
    return in_range and all(len(column) == size for column in (table.tp, table.fp, table.fn, table.tn))


def _slice_fits(item: Slice, report: Results) -> bool:
    has_every_model = (
        {model.name for model in item.models} == _names(report) >= {*item.leader_beaten_by, *item.regressed}
    )
    return has_every_model and all(model.metrics.keys() == report.models[0].metrics.keys() for model in item.models)


def _matrix_fits(matrix: Matrix, size: int) -> bool:
    width = len(matrix.predicted_totals)
    is_full = matrix.cells is not None if matrix.counts is None else [*map(len, matrix.counts)] == [width] * size
    in_range = all(a < size and p < width for a, p, _ in [*matrix.occupied(), *matrix.top_confusions])
    return len(matrix.actual_totals) == size and width - size in (0, 1) and is_full and in_range


def _curves_fit(model: Model, size: int) -> bool:
    if not (curves := model.curves):
        return True
    by_class = {"auc": curves.roc_by_class, "average_precision": curves.precision_recall_by_class}
    lines = [curves.roc, curves.precision_recall, curves.gain, curves.lift, *itertools.chain(*by_class.values())]
    has_each_class = all(
        len(class_lines) == size and key in model.per_class for key, class_lines in by_class.items() if class_lines
    )
    return has_each_class and all(len(line.x) == len(line.y) > 0 for line in lines if line)


def _thresholds_fit(model: Model, report: Results) -> bool:
    if not (table := model.thresholds):
        return True
    needed = CUT_OFF_METRICS | ({"cost"} if report.cost else set())
    goals = {"youden", "f1"} | ({"cost"} if report.cost else set())
    is_complete = all(cut_off.metrics.keys() >= needed for cut_off in [*table.levels, *table.best.values()])
    has_levels = len(table.levels) == THRESHOLD_LEVELS and all(level.threshold is not None for level in table.levels)
    return (
        task_of(report).has_cut_offs
        and has_levels
        and table.best.keys() == goals
        and is_complete
        and needed <= model.metrics.keys()
    )


def first_overview_inconsistency(overview: Suite | Trend) -> str | None:
    """Return the name of the first part of a suite or a trend that does not fit the rest, or None."""
    checks = _suite_checks(overview) if isinstance(overview, Suite) else _trend_checks(overview)
    return next((part for part, fits in checks if not fits), None)


def _suite_checks(suite: Suite) -> Iterator[tuple[str, bool]]:
    key, names = suite.verdict.metric, {model.name for model in suite.models}
    yield "sets", len({member.name for member in suite.sets}) == len(suite.sets)
    yield "verdict's metrics", suite.verdict.key_metrics == [key]
    yield "metrics", all(key in report.models[0].metrics for report in suite.reports)
    yield "models", len(names) == len(suite.models) and suite.verdict.leader in names
    yield "means", all(model.metrics.keys() == {key} for model in suite.models)
    yield "comparisons", _are_among(suite.comparisons, names, key) and _are_among(suite.beyond, names, key)
    for member in suite.sets:
        names_in_set = {model.name for model in member.report.models}
        yield "sets", names <= names_in_set and _are_among(member.comparisons, names_in_set, key)


def _are_among(comparisons: list[Comparison], names: set[str], key: str) -> bool:
    """Return whether the comparisons are all on this metric, and each of a different pair of these models."""
    pairs = {frozenset((item.a, item.b)) for item in comparisons}
    are_known = all(len(pair) == 2 and pair <= names for pair in pairs)
    return are_known and len(pairs) == len(comparisons) and all(item.metric == key for item in comparisons)


def _trend_checks(trend: Trend) -> Iterator[tuple[str, bool]]:
    keys, names = trend.verdict.key_metrics, set(trend.names)
    yield "verdict's metrics", keys[:1] == [trend.verdict.metric] and len(set(keys)) == len(keys)
    yield "metrics", len(keys) <= MAX_FOLLOWED_METRICS and set(keys) <= trend.latest.models[0].metrics.keys()
    yield "models", trend.verdict.leader in names
    for step in (*trend.steps, *trend.latest_steps, *trend.drifts):
        yield "steps", step.model in names and step.metric in keys and step.start < step.end < len(trend.points)
    if trend.watch:
        yield from _watch_checks(trend, trend.watch)


def _watch_checks(trend: Trend, watch: Monitoring) -> Iterator[tuple[str, bool]]:
    points, shifts = len(trend.points), [*watch.shifts, *watch.current]
    quantities = [watch.lead, *(shift.quantity for shift in shifts), *(series.quantity for series in watch.series)]
    metrics = {quantity.name for quantity in quantities if quantity.kind == "metric"}
    yield "watched metrics", metrics <= trend.latest.models[0].metrics.keys()
    yield "shifts", max([watch.latest_place, *(shift.place for shift in shifts)]) < points
    yield "series", all(len(series.values) == points and series.model in trend.names for series in watch.series)
