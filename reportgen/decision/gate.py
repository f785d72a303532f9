"""The gate: every rule on every model, overall, in slices, on each class, and again with the rows left out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.class_changes import CollapseTest
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.measure.slices import WITHHELD
from reportgen.analysis.measure.trials import Trial, WorstCases
from reportgen.analysis.regressions import can_show_a_drop, clear_drops, truth_allows
from reportgen.decision.findings import Applied, apply
from reportgen.metrics.catalogue import Metric
from reportgen.results.base import Outcome
from reportgen.results.decision import CheckResult, Drop, Finding, Rule

WORST_FIRST: tuple[Outcome, ...] = ("failed", "inconclusive", "passed")
Place = tuple[str, ...]  # a model, and in a slice also its column and value


class Gate(Struct, frozen=True):
    """Applies rules to the models of one report."""

    baseline: str | None
    each: Sequence[str]  # the columns in whose slices the limits must hold too
    shown: Trial
    worst_cases: WorstCases
    collapse_test: CollapseTest | None
    collapses: Mapping[str, list[Drop]]  # what that test found on the report's rows

    def check(self, rules: list[Rule]) -> list[CheckResult]:
        """Return the results, model by model. The baseline is held to the requirements, and to no other rule."""
        names = list(self.shown.measurements.models)
        candidates = [name for name in names if name != self.baseline]
        by_rule = [self._on(self.shown, rule, candidates if rule.needs_baseline else names) for rule in rules]
        return [
            check
            for name in names
            for by_model in by_rule
            if name in by_model
            for check in self._at_worst(by_model[name])
        ]

    def _at_worst(self, checks: list[CheckResult]) -> Iterator[CheckResult]:
        """For one model and rule, yield the worse of the outcomes without and with the rows that were left out."""
        name, rule = checks[0].model, checks[0].rule
        metric = self.shown.measurements.metrics[rule.key]
        # Cases that the baseline lacks are taken to be newer than it, so they count against nobody here.
        on_baselines_cases = rule.needs_baseline or name == self.baseline
        trial = (self.worst_cases.against_baseline if on_baselines_cases else self.worst_cases.alone)(metric, name)
        if trial is None:
            yield from checks
            return
        # The report's cases then include some that the baseline never saw.
        overrules = trial.rows < self.shown.rows
        for shown, worst in zip(checks, self._on(trial, rule, [name])[name], strict=True):
            is_worse = WORST_FIRST.index(worst.outcome) < WORST_FIRST.index(shown.outcome)
            passes_by_less = trial.counted_wrong and shown.outcome == "passed"
            if overrules or is_worse or passes_by_less:
                yield replace(worst, other_rows=trial.rows, counted_wrong=trial.counted_wrong)
            else:
                yield shown

    def _on(self, trial: Trial, rule: Rule, names: list[str]) -> dict[str, list[CheckResult]]:
        if rule.kind == "no_collapse":
            return {name: [self._on_classes(trial, rule, name)] for name in names}
        metric, is_test = trial.measurements.metrics[rule.key], rule.kind == "fail_if_worse"
        columns = list(trial.test_set.samples[0].attributes) if is_test else self.each
        candidates = len(self.shown.measurements.models) - 1
        settled = partial(_with_clear_drops, metric=metric, families=max(candidates // len(names), 1))
        overall = settled({(name,): apply(rule, name, self.baseline, trial.measurements) for name in names})
        slices = trial.in_slices(rule.key, columns, partial(self._in_slice, rule, names), not is_test)
        sliced = settled(
            {(name, part.column, part.value): by_model[name] for part, by_model in slices for name in by_model}
        )

        def in_column(name: str, column: str) -> CheckResult:
            values = [part.value for part, _ in slices if part.column == column]
            tested = {value: sliced[name, column, value] for value in values if (name, column, value) in sliced}
            worst_first = sorted(tested, key=lambda value: _margin(tested[value], rule, metric))
            findings = [_of_slice(tested[value], value) for value in worst_first]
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

    def _on_classes(self, trial: Trial, rule: Rule, name: str) -> CheckResult:
        assert self.collapse_test
        drops = self.collapses[name] if trial is self.shown else self.collapse_test.drops(trial, name)
        findings = [Finding("failed", "past_limit", drop.after, drop.before, where=drop.where) for drop in drops]
        return CheckResult(name, rule, "failed" if findings else "passed", findings)

    def _in_slice(self, rule: Rule, names: list[str], measurements: Measurements) -> dict[str, Applied]:
        is_test = rule.kind == "fail_if_worse"
        if not (can_show_a_drop if is_test else truth_allows)(measurements, rule.key):
            return {}
        by_model = {name: apply(rule, name, self.baseline, measurements) for name in names}
        if is_test:  # in a small slice, chance alone can leave a model without a precision
            return {name: applied for name, applied in by_model.items() if applied.finding.value is not None}
        return by_model


def _with_clear_drops(applied: dict[Place, Applied], metric: Metric, families: int) -> dict[Place, Finding]:
    """Settle the pending drops together, since whether one is clear depends on how many were looked at."""
    pending = {place: difference for place, (_, difference) in applied.items() if difference}
    clear = clear_drops(pending, metric, families)
    return {
        place: replace(finding, outcome="failed", reason="clear_drop", unseen_drop=None) if place in clear else finding
        for place, (finding, _) in applied.items()
    }


def _of_slice(finding: Finding, value: str) -> Finding:
    """Name the finding's slice. One that is too rare to show keeps no figure, which could give a case away."""
    if value == WITHHELD:
        return Finding(finding.outcome, finding.reason, why_undefined=finding.why_undefined, where=value)
    return replace(finding, where=value)


def _margin(finding: Finding, rule: Rule, metric: Metric) -> tuple[int, float]:
    """Return a key that sorts the worst finding first."""
    if rule.needs_baseline:
        return WORST_FIRST.index(finding.outcome), metric.sign * finding.difference
    return WORST_FIRST.index(finding.outcome), (finding.value or 0) * (1 if rule.is_floor else -1)
