"""How far two test sets share cases, from the sketches in their reports.

Tests across reports, which hold figures and no rows: the mean over test sets, and a step in time.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from reportgen.formatting import TIE
from reportgen.results.records import SKETCH_DIGITS, Comparison, Sketch
from reportgen.statistics.differences import Difference, newcombe, t_test
from reportgen.statistics.evidence import Proportion, Undefined
from reportgen.statistics.intervals import Interval, Measurement, Z, margin
from reportgen.statistics.retraining import mean
from reportgen.statistics.sampling_design import StandardError

MUCH_FREEDOM = 200

MIN_CORRELATION = 0.1  # of two sets' errors; with less, their mean is hardly surer than it should be
MOSTLY = 0.8  # of the smaller set


def implied_by(interval: Interval) -> StandardError:
    """An interval that was widened for few degrees of freedom gives a larger error, which allows for them."""
    return StandardError(abs(interval[1] - interval[0]) / (2 * Z), math.inf)


def recorded(a: str, b: str, metric: str, difference: Difference, p_adjusted: float) -> Comparison:
    """With the standard error that a suite needs."""
    value, interval, spread = difference.value, difference.interval, difference.spread
    if not interval:
        return Comparison(a, b, metric, value, None, None, difference.p, p_adjusted)
    spread = spread if spread and spread.error else implied_by(interval)
    freedom = None if math.isinf(spread.dof) else spread.dof
    return Comparison(a, b, metric, value, *interval, difference.p, p_adjusted, error=spread.error, freedom=freedom)


def spread_of(comparison: Comparison) -> StandardError:
    """Models that differ on no row add nothing to the mean's error, as such rows add nothing within a set."""
    if comparison.error is not None:
        return StandardError(comparison.error, comparison.freedom or math.inf)
    return implied_by((comparison.low or 0, comparison.high or 0))


def few_freedoms(figures: Mapping[str, Measurement | Undefined]) -> dict[str, float]:
    """Of the intervals that rest on few degrees of freedom, for a trend."""
    made = {key: own for key, own in figures.items() if isinstance(own, Measurement)}
    spreads = {key: own.spread for key, own in made.items() if not isinstance(own.exact, Proportion)}
    return {key: own.dof for key, own in spreads.items() if own.error and own.dof < MUCH_FREEDOM}


def of_sum(spreads: Sequence[StandardError]) -> StandardError:
    """Of independent figures (Welch and Satterthwaite)."""
    error = math.hypot(*(spread.error for spread in spreads))
    weights = math.fsum((own.error / error) ** 4 / max(own.dof, 1) for own in spreads) if error else 0
    return StandardError(error, 1 / weights if weights else math.inf)


def on_average(values: Sequence[float], spreads: Sequence[StandardError]) -> Difference:
    """The mean over just these test sets, each counting alike."""
    total = of_sum(spreads)
    return _tested(mean(values), StandardError(total.error / len(values), total.dof))


def on_sets_like_these(values: Sequence[float], spreads: Sequence[StandardError]) -> Difference:
    """The same mean, with the sets taken as a sample. It is never surer than the mean over just these."""
    total, sets = of_sum(spreads), len(values)
    centre = mean(values)
    scatter = math.hypot(*(value - centre for value in values)) / math.sqrt(sets * (sets - 1))
    error = max(scatter, total.error / sets)
    return _tested(centre, StandardError(error, min(sets - 1, total.dof)))


def untested_mean(values: Sequence[float], _: Sequence[StandardError]) -> Difference:
    """Return the same mean where some set, such as one of leave-one-out, gives no measure of its error."""
    return Difference(mean(values), None, 1.0, is_measured=False)


def _tested(value: float, spread: StandardError) -> Difference:
    value = value if abs(value) > TIE / 1000 else 0.0
    return t_test(value, spread) if spread.error else Difference(value, None, 1.0, is_measured=False)


def step(after: float, limits: Interval, before: float, earlier: Interval, freedoms: Sequence[float]) -> Difference:
    """Unpaired, from the two intervals, whatever scale they were made on.

    An interval fixes only where p is 0.05. Corrections need far smaller ones, which few degrees of freedom make rarer.
    """
    sides = (after - limits[0], earlier[1] - before) if after > before else (limits[1] - after, before - earlier[0])
    facing = of_sum([StandardError(side, freedom) for side, freedom in zip(sides, freedoms, strict=True)])
    if not facing.error or abs(after - before) <= TIE:
        return Difference(after - before, newcombe(0, _around(limits, after), 0, _around(earlier, before)).interval, 1)
    p = 2 * special.stdtr(facing.dof, -abs(after - before) / facing.error * margin(StandardError(1, facing.dof)))
    return Difference(after - before, newcombe(after, limits, before, earlier).interval, float(p))


def _around(limits: Interval, value: float) -> Interval:
    return limits[0] - value, limits[1] - value


def correlation(a: Sketch, b: Sketch) -> float:
    """Estimate the number of shared cases, over the geometric mean of the two sets' sizes."""
    cells = math.gcd(len(a.sums), len(b.sums))
    first, second = (
        np.array([SKETCH_DIGITS.index(digit) - len(SKETCH_DIGITS) // 2 for digit in sketch.sums], np.int64)
        .reshape(-1, cells)
        .sum(axis=0)
        for sketch in (a, b)
    )
    norms = math.sqrt(int(first @ first) * int(second @ second))
    return int(first @ second) / norms if norms else 0.0


def clearly_agree(a: Sketch, b: Sketch, level: float, beyond: float = 0) -> bool:
    """Whether the correlation exceeds `beyond` by more than chance, at this one-sided level, and by enough to matter.

    Two sets that both number their rows also share some labels by chance, and that adds to the sketches' own noise.
    """
    dof = 1 / (1 / math.gcd(len(a.sums), len(b.sums)) + 1 / max(a.cases, b.cases))
    critical = -float(special.stdtrit(dof, level))
    return correlation(a, b) - beyond > max(critical / math.sqrt(dof + critical**2), MIN_CORRELATION)


def share_cases(a: Sketch, b: Sketch, level: float) -> bool:
    """Whether the sketches agree by more than the order of the labels explains, since sorted ones match in any sets.

    A set with gaps in its numbers that lies within the other counts too, however its labels are ordered.
    """
    smaller, larger = sorted((a, b), key=lambda sketch: sketch.cases)
    is_within = smaller.has_gaps and correlation(a, b) > MOSTLY * math.sqrt(smaller.cases / larger.cases)
    return clearly_agree(a, b, level, beyond=0 if is_within else math.sqrt(a.regularity * b.regularity))
