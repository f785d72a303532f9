"""95% intervals for one model's metric."""

import math

from scipy import special

from reportgen.metrics.catalogue import Metric
from reportgen.statistics.design import Spread

Z = 1.959963984540054
Interval = tuple[float, float]


def wilson(share: float, n: float) -> Interval:
    share = min(max(share, 0.0), 1.0)
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def margin(spread: Spread) -> float:
    return float(special.stdtrit(spread.freedom, 0.975)) * spread.error


def t_interval(metric: Metric, value: float, spread: Spread) -> Interval | None:
    """On the log scale for losses and the logit scale otherwise; None where the rows show no variation."""
    least, most = metric.range
    if not spread.error or not least < value < most:
        return None
    if metric.is_loss:
        factor = math.exp(min(margin(spread) / value, 50))
        return value / factor, min(value * factor, most)
    share = (value - least) / (most - least)
    half = margin(spread) / (most - least) / (share * (1 - share))
    low, high = (float(special.expit(special.logit(share) + side * half)) for side in (-1, 1))
    return least + (most - least) * low, least + (most - least) * high


def guard_interval(metric: Metric, value: float, n: float) -> Interval:
    """For a score that no row moves, such as a perfect one: Wilson's interval, stretched over the metric's range."""
    least, most = metric.range
    if math.isinf(most):
        low, high = wilson(math.exp(-value), n)  # log loss is -ln of a mean probability
        return max(-math.log(high), 0.0), -math.log(max(low, math.exp(-value) / 1000))
    low, high = wilson((value - least) / (most - least), n)
    return least + (most - least) * low, least + (most - least) * high
