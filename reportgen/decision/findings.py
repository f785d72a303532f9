"""One rule of the gate, applied to one model on one set of rows."""

from typing import NamedTuple

from reportgen.analysis.identical_predictions import FLOAT_NOISE, no_case_got_worse
from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.analysis.rules import meets
from reportgen.formatting import TIE
from reportgen.results.base import Outcome
from reportgen.results.decision import CheckReason, Finding, Rule
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined


class Applied(NamedTuple):
    """A finding, with the test behind it where a drop is still to be judged among all those that the gate looks at."""

    finding: Finding
    pending: Difference | None = None


def apply(rule: Rule, name: str, baseline: str | None, measurements: Measurements) -> Applied:
    """Apply a rule on a value or on the change from the baseline."""
    model = measurements.models[name]
    if isinstance(figure := model.figures[rule.key], Undefined):
        return Applied(Finding("inconclusive", "undefined", why_undefined=figure.reason))
    if not rule.needs_baseline:
        return Applied(_against_limit(rule, model, measurements.run_counts[name]))
    assert baseline
    if isinstance(figure := measurements.models[baseline].figures[rule.key], Undefined):
        return Applied(Finding("inconclusive", "baseline_undefined", why_undefined=figure.reason))
    return _against_baseline(rule, measurements, model, measurements.models[baseline])


def _against_limit(rule: Rule, model: Measured, runs: int) -> Finding:
    measurement = model.measurement(rule.key)
    value = rule.limit if abs(measurement.value - rule.limit) < TIE else measurement.value
    is_met = bool(meets(rule, value))
    return Finding(
        "passed" if is_met else "failed",
        "meets_limit" if is_met else "misses_limit",
        value,
        interval=measurement.interval,
        runs=runs if runs > 1 else 0,
        missed_runs=sum(not meets(rule, run.values[rule.key]) for run in model.runs) if runs > 1 else 0,
    )


def _against_baseline(rule: Rule, measurements: Measurements, model: Measured, baseline: Measured) -> Applied:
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
        return Applied(finding("passed", "no_clear_drop"), difference)
    if difference.is_measured and worst > -rule.limit:
        return Applied(finding("passed", "within_limit"))
    looks_within_limit = metric.sign * difference.value >= -rule.limit - FLOAT_NOISE
    if looks_within_limit and no_case_got_worse(measurements.task, metric, model, baseline):
        return Applied(finding("passed", "no_case_worse"))
    if measurements.is_leave_one_out:
        return Applied(finding("inconclusive", "folds_too_small"))
    if best < -rule.limit:
        return Applied(finding("failed", "past_limit"))
    return Applied(finding("inconclusive", "too_few_cases_or_runs" if measurements.has_runs else "too_few_cases"))
