"""95% intervals for one model's metric."""

import math
from dataclasses import dataclass

from scipy import special

from reportgen.statistics.design import Spread
from reportgen.statistics.evidence import Evidence, Exact, Proportion, Unseen

Z = 1.959963984540054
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
    else:
        interval = t_interval(value, spread, limits, is_loss) or guard_interval(value, evidence.cases, limits)
    if evidence.most_cases:
        low, high = guard_interval(value, evidence.most_cases, limits)
        interval = min(interval[0], low), max(interval[1], high)
    unseen = evidence.unseen() if evidence.unseen else None
    return Measurement(value, interval, spread, evidence.exact, evidence.cases, unseen)


def wilson(share: float, n: float) -> Interval:
    share = min(max(share, 0.0), 1.0)
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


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
