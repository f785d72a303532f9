"""The requirements of a trend, which its latest report must meet."""

from collections.abc import Sequence

from reportgen.analysis.rules import meets
from reportgen.results.decision import CheckResult, Finding, Rule
from reportgen.results.records import Estimate, Model, SliceModel


def requirement_checks(rules: list[Rule], models: Sequence[Model | SliceModel]) -> list[CheckResult]:
    """Hold every model to the requirements. Here a baseline is a model in use like any other."""
    findings = ((model.name, rule, _finding(rule, model.metrics[rule.key])) for model in models for rule in rules)
    return [CheckResult(name, rule, finding.outcome, [finding]) for name, rule, finding in findings]


def _finding(rule: Rule, estimate: Estimate) -> Finding:
    if estimate.value is None:
        return Finding("inconclusive", "undefined", why_undefined=estimate.reason)
    interval = None if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)
    if meets(rule, estimate.value):
        return Finding("passed", "meets_limit", estimate.value, interval=interval)
    return Finding("failed", "misses_limit", estimate.value, interval=interval)
