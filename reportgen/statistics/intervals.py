"""95% intervals for one model's metric."""

import math
from dataclasses import dataclass

from scipy import special

from reportgen.statistics.design import Spread
from reportgen.statistics.evidence import Evidence, Exact, Odds, Proportion, Unseen

Z = 1.959963984540054
MAX_STRETCH = 2  # margins, by which the luck of training can take an interval past that of the cases
Interval = tuple[float, float]


@dataclass(frozen=True)
class Measurement:
    """What is kept of evidence once its pulls are summed."""

    value: float
    interval: Interval
    spread: Spread
    exact: Exact | None
    cases: float
    unseen: Unseen | None


def measurement(evidence: Evidence, spread: Spread, limits: Interval, is_loss: bool) -> Measurement:
    """`limits` are the least and the most that the metric can be."""
    value = evidence.value
    if isinstance(evidence.exact, Proportion):
        interval = wilson(value, evidence.exact.whole)
    elif isinstance(evidence.exact, Odds):
        interval = odds_interval(evidence.exact, value)
    else:
        interval = _from_spread(evidence, spread, limits, is_loss) or guard_interval(value, evidence.cases, limits)
    guard = guard_interval(value, evidence.most_cases, limits) if evidence.most_cases else None
    for low, high in filter(None, (guard, evidence.least_interval)):
        interval = min(interval[0], max(low, limits[0])), max(interval[1], min(high, limits[1]))
    unseen = evidence.unseen() if evidence.unseen else None
    return Measurement(value, interval, spread, evidence.exact, evidence.cases, unseen)


def _from_spread(evidence: Evidence, spread: Spread, limits: Interval, is_loss: bool) -> Interval | None:
    value, (least, most) = evidence.value, limits
    if evidence.scale == "logit" or not spread.error or not least < value < most:
        interval = t_interval(value, spread, limits, is_loss)
        return _capped(interval, value, spread, limits, is_loss) if interval and spread.of_training else interval
    if evidence.scale == "plain":
        return max(value - margin(spread), least), min(value + margin(spread), most)
    return wilson(value, value * (1 - value) / spread.error**2, margin(spread) / spread.error)


def _capped(interval: Interval, value: float, spread: Spread, limits: Interval, is_loss: bool) -> Interval:
    """Keep an interval that allows for training within reach of the one from the cases alone.

    Near a limit, the logit and log scales blow up a wide margin: two runs of 98.5% and 99.5% would reach below 15%.
    """
    low, high = t_interval(value, Spread(spread.of_cases, math.inf), limits, is_loss) or (value, value)
    reach = MAX_STRETCH * margin(spread)
    return max(interval[0], low - reach), min(interval[1], high + reach)


def wilson(share: float, n: float, z: float = Z) -> Interval:
    share = min(max(share, 0.0), 1.0)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def odds_interval(odds: Odds, value: float) -> Interval:
    """The log method for a likelihood ratio, stretched to a value of 0 or 1."""
    counts = (odds.right, odds.size), (odds.wrong, odds.other_size)
    error = math.sqrt(max(sum(1 / (part + 0.5) - 1 / (whole + 0.5) for part, whole in counts), 0))
    low, high = (float(special.expit(odds.logit + side * Z * error)) for side in (-1, 1))
    return min(low, value), max(high, value)


def margin(spread: Spread) -> float:
    return float(special.stdtrit(spread.freedom, 0.975)) * spread.error


def t_interval(value: float, spread: Spread, limits: Interval, is_loss: bool) -> Interval | None:
    """On the log scale for losses and the logit scale otherwise; None where the rows show no variation."""
    least, most = limits
    if not spread.error or not least < value < most:
        return None
    if is_loss:
        factor = math.exp(min(margin(spread) / value, 50))
        return value / factor, min(value * factor, most)
    share = (value - least) / (most - least)
    half = margin(spread) / (most - least) / (share * (1 - share))
    low, high = (float(special.expit(special.logit(share) + side * half)) for side in (-1, 1))
    return least + (most - least) * low, least + (most - least) * high


def guard_interval(value: float, n: float, limits: Interval) -> Interval:
    """For a score that no row moves, such as a perfect one: Wilson's interval, stretched over the metric's range."""
    least, most = limits
    if math.isinf(most):
        low, high = wilson(math.exp(-value), n)  # log loss is -ln of a mean probability
        return max(-math.log(high), 0.0), -math.log(max(low, math.exp(-value) / 1000))
    low, high = wilson((value - least) / (most - least), n)
    return least + (most - least) * low, least + (most - least) * high
