"""Tests across reports, which hold figures and no rows: the mean over test sets, and a step in time."""

import math
from collections.abc import Mapping, Sequence

from scipy import special

from reportgen.formatting import TIE
from reportgen.results.records import Comparison
from reportgen.statistics.design import Spread
from reportgen.statistics.differences import Difference, newcombe, t_test
from reportgen.statistics.evidence import Proportion, Undefined
from reportgen.statistics.intervals import Interval, Measurement, Z, margin
from reportgen.statistics.retraining import mean

MUCH_FREEDOM = 200


def implied_by(interval: Interval) -> Spread:
    """An interval that was widened for few degrees of freedom gives a larger error, which allows for them."""
    return Spread(abs(interval[1] - interval[0]) / (2 * Z), math.inf)


def recorded(a: str, b: str, metric: str, difference: Difference, p_adjusted: float) -> Comparison:
    """With the standard error that a suite needs."""
    value, interval, spread = difference.value, difference.interval, difference.spread
    if not interval:
        return Comparison(a, b, metric, value, None, None, difference.p, p_adjusted)
    spread = spread if spread and spread.error else implied_by(interval)
    freedom = None if math.isinf(spread.freedom) else spread.freedom
    return Comparison(a, b, metric, value, *interval, difference.p, p_adjusted, error=spread.error, freedom=freedom)


def spread_of(comparison: Comparison) -> Spread:
    """Models that differ on no row add nothing to the mean's error, as such rows add nothing within a set."""
    if comparison.error is not None:
        return Spread(comparison.error, comparison.freedom or math.inf)
    return implied_by((comparison.low or 0, comparison.high or 0))


def few_freedoms(figures: Mapping[str, Measurement | Undefined]) -> dict[str, float]:
    """Of the intervals that rest on few degrees of freedom, for a trend."""
    made = {key: own for key, own in figures.items() if isinstance(own, Measurement)}
    spreads = {key: own.spread for key, own in made.items() if not isinstance(own.exact, Proportion)}
    return {key: own.freedom for key, own in spreads.items() if own.error and own.freedom < MUCH_FREEDOM}


def of_sum(spreads: Sequence[Spread]) -> Spread:
    """Of independent figures (Welch and Satterthwaite)."""
    error = math.hypot(*(spread.error for spread in spreads))
    weights = math.fsum((own.error / error) ** 4 / max(own.freedom, 1) for own in spreads) if error else 0
    return Spread(error, 1 / weights if weights else math.inf)


def on_average(values: Sequence[float], spreads: Sequence[Spread]) -> Difference:
    """The mean over just these test sets, each counting alike."""
    total = of_sum(spreads)
    return _tested(mean(values), Spread(total.error / len(values), total.freedom))


def on_sets_like_these(values: Sequence[float], spreads: Sequence[Spread]) -> Difference:
    """The same mean, with the sets taken as a sample. It is never surer than the mean over just these."""
    total, sets = of_sum(spreads), len(values)
    centre = mean(values)
    scatter = math.hypot(*(value - centre for value in values)) / math.sqrt(sets * (sets - 1))
    error = max(scatter, total.error / sets)
    return _tested(centre, Spread(error, min(sets - 1, total.freedom)))


def untested_mean(values: Sequence[float], _: Sequence[Spread]) -> Difference:
    """Return the same mean where some set, such as one of leave-one-out, gives no measure of its error."""
    return Difference(mean(values), None, 1.0, is_measured=False)


def _tested(value: float, spread: Spread) -> Difference:
    value = value if abs(value) > TIE / 1000 else 0.0
    return t_test(value, spread) if spread.error else Difference(value, None, 1.0, is_measured=False)


def step(after: float, limits: Interval, before: float, earlier: Interval, freedoms: Sequence[float]) -> Difference:
    """Unpaired, from the two intervals, whatever scale they were made on.

    An interval fixes only where p is 0.05. Corrections need far smaller ones, which few degrees of freedom make rarer.
    """
    sides = (after - limits[0], earlier[1] - before) if after > before else (limits[1] - after, before - earlier[0])
    facing = of_sum([Spread(side, freedom) for side, freedom in zip(sides, freedoms, strict=True)])
    if not facing.error or abs(after - before) <= TIE:
        return Difference(after - before, newcombe(0, _around(limits, after), 0, _around(earlier, before)).interval, 1)
    p = 2 * special.stdtr(facing.freedom, -abs(after - before) / facing.error * margin(Spread(1, facing.freedom)))
    return Difference(after - before, newcombe(after, limits, before, earlier).interval, float(p))


def _around(limits: Interval, value: float) -> Interval:
    return limits[0] - value, limits[1] - value
