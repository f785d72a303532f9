"""One rule of the gate, applied to one model on one set of rows."""

import operator
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from reportgen.analysis.decide.rules import FAIL_IF_WORSE, Rule
from reportgen.analysis.decide.sameness import FLOAT_NOISE, no_case_got_worse
from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.formatting import TIE
from reportgen.results.records import Outcome
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.intervals import Interval

RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


class Ground(Enum):
    WITHIN_LIMIT = auto()
    NO_CASE_WORSE = auto()
    PAST_LIMIT = auto()
    TOO_FEW_CASES = auto()
    TOO_FEW_CASES_OR_RUNS = auto()
    NO_CLEAR_DROP = auto()
    CLEAR_DROP = auto()


class Level(Struct, frozen=True):
    """The figure that meets a limit on the value."""

    value: float
    interval: Interval
    runs: list[bool]  # whether each one meets the limit, where there are several


class Change(Struct, frozen=True):
    """The figure that meets a limit on the drop. `worst` and `best` end its interval, with gains positive."""

    difference: Difference
    worst: float
    best: float
    ground: Ground
    unseen_drop: float | None = None  # past the limit, and still possible although the rule is met


class NoFigure(Struct, frozen=True):
    model: str
    reason: str


Found = Level | Change | NoFigure


class Finding(NamedTuple):
    outcome: Outcome
    found: Found


def apply(rule: Rule, name: str, baseline: str | None, measurements: Measurements) -> Finding:
    """No drop is clear as yet: that depends on how many the gate looks at."""
    model = measurements.models[name]
    if missing := _no_figure(rule, model):
        return Finding("inconclusive", missing)
    if not rule.needs_baseline:
        return Finding(*_against_limit(rule, model, measurements.run_counts[name]))
    assert baseline
    if missing := _no_figure(rule, measurements.models[baseline]):
        return Finding("inconclusive", missing)
    return Finding(*_against_baseline(rule, measurements, name, baseline))


def _no_figure(rule: Rule, model: Measured) -> NoFigure | None:
    figure = model.figures[rule.key]
    return NoFigure(model.name, figure.reason) if isinstance(figure, Undefined) else None


def _against_limit(rule: Rule, model: Measured, runs: int) -> tuple[Outcome, Level]:
    def snapped(value: float) -> float:
        return rule.limit if abs(value - rule.limit) < TIE else value

    def meets(value: float) -> bool:
        return bool(RELATIONS[rule.relation](snapped(value), rule.limit))

    own = model.measurement(rule.key)
    each = [meets(run.values[rule.key]) for run in model.runs] if runs > 1 else []
    return "passed" if meets(own.value) else "failed", Level(snapped(own.value), own.interval, each)


def _against_baseline(rule: Rule, measurements: Measurements, name: str, baseline: str) -> tuple[Outcome, Change]:
    metric, model, base = measurements.metrics[rule.key], measurements.models[name], measurements.models[baseline]
    difference = measurements.difference(rule.key, name, baseline)
    worst, best = sorted(metric.sign * limit for limit in difference.interval or (0, 0))
    drop = -worst if difference.interval else measurements.hidden_gap(rule.key, name, baseline)
    unseen_drop = min(drop, metric.span) if drop and drop > rule.limit else None
    if rule.option == FAIL_IF_WORSE:
        return "passed", Change(difference, worst, best, Ground.NO_CLEAR_DROP, unseen_drop)
    if difference.is_measured and worst > -rule.limit:
        return "passed", Change(difference, worst, best, Ground.WITHIN_LIMIT)
    looks_within_limit = metric.sign * difference.value >= -rule.limit - FLOAT_NOISE
    if looks_within_limit and no_case_got_worse(measurements.task, metric, model, base):
        return "passed", Change(difference, worst, best, Ground.NO_CASE_WORSE, unseen_drop)
    if best < -rule.limit:
        return "failed", Change(difference, worst, best, Ground.PAST_LIMIT)
    ground = Ground.TOO_FEW_CASES_OR_RUNS if measurements.has_runs else Ground.TOO_FEW_CASES
    return "inconclusive", Change(difference, worst, best, ground)
