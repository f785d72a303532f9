"""Rules that a model must meet for CI to pass."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.errors import InputError
from reportgen.formatting import DASH, TIE, exact
from reportgen.metrics.catalogue import Metric, key_for
from reportgen.options import VerdictOptions, number
from reportgen.results.records import Check, Gate, Outcome

RELATIONS: dict[str, tuple[str, Callable[[float, float], bool]]] = {
    ">=": ("at least", operator.ge),
    "<=": ("at most", operator.le),
    ">": ("above", operator.gt),
    "<": ("below", operator.lt),
}
FLOAT_NOISE = 1e-6  # relative; covers scores that went through float32


@dataclass(frozen=True)
class Rule:
    key: str
    limit: float
    relation: str | None = None  # None for a limit on the drop from the baseline

    @property
    def option(self) -> str:
        return "--require" if self.relation else "--max-drop"


def parse_rules(options: VerdictOptions) -> list[Rule]:
    if options.max_drop and not options.baseline:
        raise InputError("--max-drop measures from a baseline. Name that model with --baseline.")
    drops = [Rule(key_for(name, "--max-drop"), margin) for name, margin in options.max_drop]
    return [*map(_requirement, options.require), *drops]


def _requirement(text: str) -> Rule:
    match = re.fullmatch(r"([^<>=]+)([<>]=?)([^<>=]+)", text)
    if not match:
        raise InputError(f"--require: '{text}' should look like \"recall>=0.9\", in quotes so that the shell keeps it.")
    key = key_for(match[1].strip(), "--require")
    try:
        return Rule(key, number(match[3]), match[2])
    except ValueError as error:
        raise InputError(f"--require: {error}.") from None


def check_limit(rule: Rule, metric: Metric) -> None:
    """A limit outside the metric's range always passes or always fails, and is most likely a percentage."""
    least, most = metric.range
    if not metric.is_loss and not (least <= rule.limit <= most if rule.relation else rule.limit < most - least):
        raise InputError(
            f"{rule.option}: {rule.key} runs from {exact(least)} to {exact(most)}, so {exact(rule.limit)} cannot be "
            f"its limit. For a percentage, write {exact(rule.limit)}%."
        )


def judge(rules: list[Rule], baseline: str | None, measurements: Measurements) -> Gate | None:
    checks = list(_checks(rules, baseline, measurements))
    return Gate(all(check.outcome == "passed" for check in checks), checks) if rules else None


def _checks(rules: list[Rule], baseline: str | None, measurements: Measurements) -> Iterator[Check]:
    for name, model in measurements.models.items():
        for rule in rules if name != baseline else []:
            metric = measurements.metrics[rule.key]
            limit = f"{rule.limit * (100 if metric.style.percent else 1):.10g}"
            if rule.relation:
                text = f"{metric.label} {RELATIONS[rule.relation][0]} {limit}{'%' * metric.style.percent}"
                yield Check(name, rule.key, text, *_against_limit(rule, rule.relation, metric, model))
            elif baseline:
                unit = (" point" if limit == "1" else " points") * metric.style.percent
                text = f"{metric.label} at most {limit}{unit} worse than {baseline}"
                yield Check(name, rule.key, text, *_against_baseline(rule, measurements, name, baseline))


def _against_limit(rule: Rule, relation: str, metric: Metric, model: Measured) -> tuple[str, Outcome, str]:
    estimate = model.estimates[rule.key]
    if estimate.value is None:
        return DASH, "inconclusive", f"undefined: {estimate.reason}"
    value = rule.limit if abs(estimate.value - rule.limit) < TIE else estimate.value
    style = metric.style.telling_apart([value, rule.limit])
    figure = f"{style(value)} ({style.interval(estimate.low, estimate.high)})"
    return figure, "passed" if RELATIONS[relation][1](value, rule.limit) else "failed", ""


def _against_baseline(rule: Rule, measurements: Measurements, name: str, baseline: str) -> tuple[str, Outcome, str]:
    metric, model, base = measurements.metrics[rule.key], measurements.models[name], measurements.models[baseline]
    for side in (model, base):
        if side.estimates[rule.key].value is None:
            return DASH, "inconclusive", f"undefined for {side.name}: {side.estimates[rule.key].reason}"
    difference = measurements.difference(rule.key, name, baseline)
    worst, best = sorted(metric.sign * limit for limit in difference.interval or (0, 0))
    style = metric.style.telling_apart([worst, -rule.limit]).telling_apart([best, -rule.limit])
    figure = style.change(difference.value)
    if difference.interval:
        figure += f" ({style.change_interval(*difference.interval)})"
    if difference.is_measured and worst > -rule.limit:
        return figure, "passed", "any drop is within the limit"
    if metric.sign * difference.value >= -rule.limit - FLOAT_NOISE and _no_case_got_worse(metric, model, base):
        return figure, "passed", "no case got worse"
    if best < -rule.limit:
        return figure, "failed", "the drop is clearly past the limit"
    return figure, "inconclusive", "too few cases to rule out a larger drop"


def _no_case_got_worse(metric: Metric, model: Measured, base: Measured) -> bool:
    if model.sample is not base.sample:
        return False
    if metric.needs == "labels":
        return not model.cells.only_right(base.name, model.name)
    new, old, actual = model.model.scores, base.model.scores, model.sample.actual
    if new is None or old is None or new.shape != old.shape:
        return False
    if model.model.offset != base.model.offset:
        new, old = new + model.model.offset, old + base.model.offset
    codes = [model.cells.positive] if new.ndim == 1 else range(len(new))
    return all(
        (np.where(actual == code, after - before, before - after) >= -FLOAT_NOISE * np.abs(before)).all()
        for code, after, before in zip(codes, np.atleast_2d(new), np.atleast_2d(old), strict=True)
    )
