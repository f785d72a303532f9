"""Rules that a model must meet for CI to pass."""

import operator
import re
from dataclasses import dataclass
from enum import Enum, auto

from reportgen.analysis.decide.sameness import FLOAT_NOISE, no_case_got_worse
from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.errors import InputError
from reportgen.formatting import TIE, exact
from reportgen.metrics.catalogue import Metric, key_for
from reportgen.options import VerdictOptions, number
from reportgen.results.records import Outcome
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.intervals import Interval

RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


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
    TOO_FEW_CASES_OR_RUNS = auto()


@dataclass(frozen=True)
class Level:
    """The figure that meets a limit on the value."""

    value: float
    interval: Interval
    runs: list[bool]  # whether each one meets the limit, where there are several


@dataclass(frozen=True)
class Change:
    """The figure that meets a limit on the drop. `worst` and `best` end its interval, with gains positive."""

    difference: Difference
    worst: float
    best: float
    ground: Ground
    unseen_drop: float | None = None  # past the limit, and still possible although no case got worse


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


def is_passed(rulings: list[Ruling]) -> bool:
    return all(ruling.outcome == "passed" for ruling in rulings)


def _apply(rule: Rule, name: str, baseline: str | None, measurements: Measurements) -> tuple[Outcome, Found]:
    model = measurements.models[name]
    if missing := _no_figure(rule, model):
        return "inconclusive", missing
    if rule.relation:
        return _against_limit(rule, rule.relation, model, measurements.run_counts[name])
    assert baseline
    if missing := _no_figure(rule, measurements.models[baseline]):
        return "inconclusive", missing
    return _against_baseline(rule, measurements, name, baseline)


def _no_figure(rule: Rule, model: Measured) -> NoFigure | None:
    figure = model.figures[rule.key]
    return NoFigure(model.name, figure.reason) if isinstance(figure, Undefined) else None


def _against_limit(rule: Rule, relation: str, model: Measured, runs: int) -> tuple[Outcome, Level]:
    def snapped(value: float) -> float:
        return rule.limit if abs(value - rule.limit) < TIE else value

    def meets(value: float) -> bool:
        return bool(RELATIONS[relation](snapped(value), rule.limit))

    own = model.measurement(rule.key)
    each = [meets(run.values[rule.key]) for run in model.runs] if runs > 1 else []
    return "passed" if meets(own.value) else "failed", Level(snapped(own.value), own.interval, each)


def _against_baseline(rule: Rule, measurements: Measurements, name: str, baseline: str) -> tuple[Outcome, Change]:
    metric, model, base = measurements.metrics[rule.key], measurements.models[name], measurements.models[baseline]
    difference = measurements.difference(rule.key, name, baseline)
    worst, best = sorted(metric.sign * limit for limit in difference.interval or (0, 0))
    if difference.is_measured and worst > -rule.limit:
        return "passed", Change(difference, worst, best, Ground.WITHIN_LIMIT)
    looks_within_limit = metric.sign * difference.value >= -rule.limit - FLOAT_NOISE
    if looks_within_limit and no_case_got_worse(measurements.task, metric, model, base):
        drop = -worst if difference.interval else measurements.hidden_gap(rule.key, name, baseline)
        unseen_drop = min(drop, metric.span) if drop and drop > rule.limit else None
        return "passed", Change(difference, worst, best, Ground.NO_CASE_WORSE, unseen_drop)
    if best < -rule.limit:
        return "failed", Change(difference, worst, best, Ground.PAST_LIMIT)
    ground = Ground.TOO_FEW_CASES_OR_RUNS if measurements.has_runs else Ground.TOO_FEW_CASES
    return "inconclusive", Change(difference, worst, best, ground)
