"""Rules that a model must meet for CI to pass."""

import operator
import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.errors import InputError
from reportgen.formatting import TIE, exact
from reportgen.metrics.catalogue import Metric, key_for
from reportgen.options import VerdictOptions, number
from reportgen.results.records import Outcome
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.intervals import Interval
from reportgen.tasks.task import Task

RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
FLOAT_NOISE = 1e-6  # relative; covers scores that went through float32


@dataclass(frozen=True)
class Rule:
    key: str
    limit: float
    relation: str | None = None  # None for a limit on the drop from the baseline

    @property
    def option(self) -> str:
        return "--require" if self.relation else "--max-drop"


class Ground(Enum):
    WITHIN_LIMIT = auto()
    NO_CASE_WORSE = auto()
    PAST_LIMIT = auto()
    TOO_FEW_CASES = auto()


@dataclass(frozen=True)
class Level:
    """The figure that meets a limit on the value."""

    value: float
    interval: Interval


@dataclass(frozen=True)
class Change:
    """The figure that meets a limit on the drop. `worst` and `best` end its interval, with gains positive."""

    difference: Difference
    worst: float
    best: float
    ground: Ground


@dataclass(frozen=True)
class NoFigure:
    model: str
    reason: str


Found = Level | Change | NoFigure


@dataclass(frozen=True)
class Ruling:
    """One rule, applied to one model."""

    model: str
    rule: Rule
    metric: Metric
    outcome: Outcome
    found: Found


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


def judge(rules: list[Rule], baseline: str | None, measurements: Measurements) -> list[Ruling]:
    return [
        Ruling(name, rule, measurements.metrics[rule.key], *_apply(rule, name, baseline, measurements))
        for name in measurements.models
        if name != baseline
        for rule in rules
    ]


def _apply(rule: Rule, name: str, baseline: str | None, measurements: Measurements) -> tuple[Outcome, Found]:
    model = measurements.models[name]
    if missing := _no_figure(rule, model):
        return "inconclusive", missing
    if rule.relation:
        return _against_limit(rule, rule.relation, model)
    assert baseline
    if missing := _no_figure(rule, measurements.models[baseline]):
        return "inconclusive", missing
    return _against_baseline(rule, measurements, name, baseline)


def _no_figure(rule: Rule, model: Measured) -> NoFigure | None:
    figure = model.figures[rule.key]
    return NoFigure(model.name, figure.reason) if isinstance(figure, Undefined) else None


def _against_limit(rule: Rule, relation: str, model: Measured) -> tuple[Outcome, Level]:
    own = model.measurement(rule.key)
    value = rule.limit if abs(own.value - rule.limit) < TIE else own.value
    return "passed" if RELATIONS[relation](value, rule.limit) else "failed", Level(value, own.interval)


def _against_baseline(rule: Rule, measurements: Measurements, name: str, baseline: str) -> tuple[Outcome, Change]:
    metric, model, base = measurements.metrics[rule.key], measurements.models[name], measurements.models[baseline]
    difference = measurements.difference(rule.key, name, baseline)
    worst, best = sorted(metric.sign * limit for limit in difference.interval or (0, 0))
    if difference.is_measured and worst > -rule.limit:
        return "passed", Change(difference, worst, best, Ground.WITHIN_LIMIT)
    looks_within_limit = metric.sign * difference.value >= -rule.limit - FLOAT_NOISE
    if looks_within_limit and _no_case_got_worse(measurements.task, metric, model, base):
        return "passed", Change(difference, worst, best, Ground.NO_CASE_WORSE)
    if best < -rule.limit:
        return "failed", Change(difference, worst, best, Ground.PAST_LIMIT)
    return "inconclusive", Change(difference, worst, best, Ground.TOO_FEW_CASES)


def _no_case_got_worse(task: Task, metric: Metric, model: Measured, base: Measured) -> bool:
    if model.truth is not base.truth:
        return False
    if metric.is_of_labels:
        assert model.answers and base.answers
        return not base.answers.only_right(model.answers)
    new, old = model.prediction.scores, base.prediction.scores
    assert new is not None and old is not None
    if model.prediction.offset != base.prediction.offset:
        new, old = new + model.prediction.offset, old + base.prediction.offset
    return all(
        (np.where(model.truth.actual == code, after - before, before - after) >= -FLOAT_NOISE * np.abs(before)).all()
        for (code, after), (_, before) in zip(task.scores_by_class(new), task.scores_by_class(old), strict=True)
    )
