"""The quality gate: every rule on every model, overall, in slices and on each class.

Where a model left rows unanswered, each rule is applied again with those rows at their worst.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reportgen.evaluation.class_changes import CollapseTest
from reportgen.evaluation.comparison_spec import meets_requirement
from reportgen.evaluation.comparisons import (
    FLOAT_NOISE,
    can_show_a_drop,
    clear_drops,
    has_classes_for,
    no_case_got_worse,
)
from reportgen.evaluation.evaluation import Evaluation, WorstCases
from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.evaluation.slices.partition import WITHHELD
from reportgen.formatting import TIE_TOLERANCE
from reportgen.metrics.catalogue import Metric
from reportgen.results.base import Outcome
from reportgen.results.decision import CheckReason, CheckResult, Drop, Finding, Rule
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined

WORST_FIRST: tuple[Outcome, ...] = ("failed", "inconclusive", "passed")
CheckKey = tuple[str, ...]  # a model, and in a slice also its column and value


class ProvisionalFinding(NamedTuple):
    """A finding, with the difference behind it where a drop still awaits the correction for multiple testing."""

    finding: Finding
    pending: Difference | None = None


def apply_rule(rule: Rule, name: str, baseline: str | None, measurements: Measurements) -> ProvisionalFinding:
    """Apply one rule to one model on one set of rows: to its value, or to its change from the baseline."""
    model = measurements.models[name]
    if isinstance(figure := model.figures[rule.key], Undefined):
        return ProvisionalFinding(Finding("inconclusive", "undefined", why_undefined=figure.reason))
    if not rule.needs_baseline:
        return ProvisionalFinding(_against_limit(rule, model, measurements.run_counts[name]))
    assert baseline
    if isinstance(figure := measurements.models[baseline].figures[rule.key], Undefined):
        return ProvisionalFinding(Finding("inconclusive", "baseline_undefined", why_undefined=figure.reason))
    return _against_baseline(rule, measurements, model, measurements.models[baseline])


def requirement_finding(rule: Rule, value: float, interval: tuple[float, float] | None) -> Finding:
    """Hold a value, or the end of its interval that the rule names, to a requirement."""
    if (held := rule.held(value, interval)) is None:
        return Finding("inconclusive", "undefined")
    if meets_requirement(rule, held):
        return Finding("passed", "meets_limit", value, interval=interval)
    return Finding("failed", "misses_limit", value, interval=interval)


def _against_limit(rule: Rule, model: MeasuredModel, runs: int) -> Finding:
    """Hold a model's value or one end of its interval to a requirement, and count the runs whose value misses it."""
    measurement = model.measurement(rule.key)
    if rule.end:  # the interval is that of all the runs, so no single one meets or misses it
        return requirement_finding(rule, measurement.value, measurement.interval)
    value = rule.limit if abs(measurement.value - rule.limit) < TIE_TOLERANCE else measurement.value
    return replace(
        requirement_finding(rule, value, measurement.interval),
        runs=runs if runs > 1 else 0,
        missed_runs=sum(not meets_requirement(rule, run.values[rule.key]) for run in model.runs) if runs > 1 else 0,
    )


def _against_baseline(
    rule: Rule, measurements: Measurements, model: MeasuredModel, baseline: MeasuredModel
) -> ProvisionalFinding:
    """Test a change from the baseline: for non-inferiority (--max-drop), or for any drop (--fail-if-worse)."""
    metric = measurements.metrics[rule.key]
    difference = measurements.difference(rule.key, model.name, baseline.name)
    worst, best = sorted(metric.sign * limit for limit in difference.interval or (0, 0))
    drop = -worst if difference.interval else measurements.hidden_gap(rule.key, model.name, baseline.name)

    def finding(outcome: Outcome, reason: CheckReason) -> Finding:
        unseen_drop = min(drop, metric.span) if outcome == "passed" and drop and drop > rule.limit else None
        values = model.measurement(rule.key).value, baseline.measurement(rule.key).value
        return Finding(outcome, reason, *values, difference.interval, unseen_drop)

    is_untested_drop = measurements.is_leave_one_out and metric.is_gain(-difference.value)
    if rule.kind == "fail_if_worse" and not is_untested_drop:
        return ProvisionalFinding(finding("passed", "no_clear_drop"), difference)
    if difference.is_measured and worst > -rule.limit:
        return ProvisionalFinding(finding("passed", "within_limit"))
    looks_within_limit = metric.sign * difference.value >= -rule.limit - FLOAT_NOISE
    if looks_within_limit and no_case_got_worse(measurements.task, metric, model, baseline):
        return ProvisionalFinding(finding("passed", "no_case_worse"))
    if measurements.is_leave_one_out:
        return ProvisionalFinding(finding("inconclusive", "folds_too_small"))
    if best < -rule.limit:
        return ProvisionalFinding(finding("failed", "past_limit"))
    return ProvisionalFinding(
        finding("inconclusive", "too_few_cases_or_runs" if measurements.has_runs else "too_few_cases")
    )


class Gate(Struct, frozen=True):
    """Applies rules to the models of one report."""

    baseline: str | None
    slice_columns: Sequence[str]  # the columns in whose slices the limits must hold too
    reported: Evaluation
    worst_cases: WorstCases
    collapse_test: CollapseTest | None
    collapses: Mapping[str, list[Drop]]  # what that test found on the report's rows

    def check(self, rules: list[Rule]) -> list[CheckResult]:
        """Return the results, model by model. The baseline is held to the requirements, and to no other rule."""
        names = list(self.reported.measurements.models)
        candidates = [name for name in names if name != self.baseline]
        by_rule = [
            self._check_rule(self.reported, rule, candidates if rule.needs_baseline else names) for rule in rules
        ]
        return [
            check
            for name in names
            for by_model in by_rule
            if name in by_model
            for check in self._at_worst(by_model[name])
        ]

    def _at_worst(self, checks: list[CheckResult]) -> Iterator[CheckResult]:
        """Yield the worse of one model's outcomes on a rule, without and with the rows that were left out."""
        name, rule = checks[0].model, checks[0].rule
        metric = self.reported.measurements.metrics[rule.key]
        # Cases that the baseline lacks are taken to be newer than it, so they count against nobody here.
        on_baselines_cases = rule.needs_baseline or name == self.baseline
        evaluation = (self.worst_cases.against_baseline if on_baselines_cases else self.worst_cases.alone)(metric, name)
        if evaluation is None:
            yield from checks
            return
        # The report's cases then include some that the baseline never saw.
        overrules = evaluation.rows < self.reported.rows
        for shown, worst in zip(checks, self._check_rule(evaluation, rule, [name])[name], strict=True):
            is_worse = WORST_FIRST.index(worst.outcome) < WORST_FIRST.index(shown.outcome)
            passes_by_less = evaluation.counted_wrong and shown.outcome == "passed"
            if overrules or is_worse or passes_by_less:
                yield replace(worst, other_rows=evaluation.rows, counted_wrong=evaluation.counted_wrong)
            else:
                yield shown

    def _check_rule(self, evaluation: Evaluation, rule: Rule, names: list[str]) -> dict[str, list[CheckResult]]:
        """Return each model's checks of one rule on these rows: the overall one, then one for each column."""
        if rule.kind == "no_collapse":
            return {name: [self._check_classes(evaluation, rule, name)] for name in names}
        metric, is_test = evaluation.measurements.metrics[rule.key], rule.kind == "fail_if_worse"
        columns = list(evaluation.test_set.samples[0].attributes) if is_test else self.slice_columns
        candidates = len(self.reported.measurements.models) - 1
        settled = partial(_with_clear_drops, metric=metric, families=max(candidates // len(names), 1))
        overall = settled({(name,): apply_rule(rule, name, self.baseline, evaluation.measurements) for name in names})
        slices = evaluation.in_slices(rule.key, columns, partial(self._apply_in_slice, rule, names), not is_test)
        sliced = settled(
            {(name, part.column, part.value): by_model[name] for part, by_model in slices for name in by_model}
        )

        def in_column(name: str, column: str) -> CheckResult:
            values = [part.value for part, _ in slices if part.column == column]
            tested = {value: sliced[name, column, value] for value in values if (name, column, value) in sliced}
            worst_first = sorted(tested, key=lambda value: _severity_key(tested[value], rule, metric))
            findings = [_named_for_slice(tested[value], value) for value in worst_first]
            # A test for regressions has still been made overall; a limit for each slice has not been held at all.
            untested: Outcome = "passed" if is_test else "inconclusive"
            outcome = findings[0].outcome if findings else untested
            return CheckResult(name, rule, outcome, findings, column, len(values) - len(tested))

        return {
            name: [
                CheckResult(name, rule, overall[name,].outcome, [overall[name,]]),
                *(in_column(name, column) for column in columns),
            ]
            for name in names
        }

    def _check_classes(self, evaluation: Evaluation, rule: Rule, name: str) -> CheckResult:
        """Check that no class has collapsed against the baseline."""
        assert self.collapse_test
        drops = self.collapses[name] if evaluation is self.reported else self.collapse_test.drops(evaluation, name)
        findings = [Finding("failed", "past_limit", drop.after, drop.before, where=drop.where) for drop in drops]
        return CheckResult(name, rule, "failed" if findings else "passed", findings)

    def _apply_in_slice(
        self, rule: Rule, names: list[str], measurements: Measurements
    ) -> dict[str, ProvisionalFinding]:
        """Apply a rule to each model in one slice; to none, if the slice holds too little for the metric."""
        is_test = rule.kind == "fail_if_worse"
        if not (can_show_a_drop if is_test else has_classes_for)(measurements, rule.key):
            return {}
        by_model = {name: apply_rule(rule, name, self.baseline, measurements) for name in names}
        if is_test:  # in a small slice, chance alone can leave a model without a precision
            return {
                name: provisional for name, provisional in by_model.items() if provisional.finding.value is not None
            }
        return by_model


def _with_clear_drops(
    provisional: dict[CheckKey, ProvisionalFinding], metric: Metric, families: int
) -> dict[CheckKey, Finding]:
    """Fail the pending drops that are significant after Holm's correction over all of them."""
    pending = {place: difference for place, (_, difference) in provisional.items() if difference}
    clear = clear_drops(pending, metric, families)
    return {
        place: replace(finding, outcome="failed", reason="clear_drop", unseen_drop=None) if place in clear else finding
        for place, (finding, _) in provisional.items()
    }


def _named_for_slice(finding: Finding, value: str) -> Finding:
    """Name the finding's slice. One that is too rare to show keeps no figure, which could give a case away."""
    if value == WITHHELD:
        return Finding(finding.outcome, finding.reason, why_undefined=finding.why_undefined, where=value)
    return replace(finding, where=value)


def _severity_key(finding: Finding, rule: Rule, metric: Metric) -> tuple[int, float]:
    """Return a key that sorts the worst finding first."""
    if rule.needs_baseline:
        return WORST_FIRST.index(finding.outcome), metric.sign * finding.difference
    held = rule.held(finding.value, finding.interval)
    return WORST_FIRST.index(finding.outcome), (held or 0) * (1 if rule.is_floor else -1)
