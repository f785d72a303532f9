"""Exact tests of rates. A size may be fractional: the number of independent, equal rows that some rows are worth.

95% intervals for one model's metric.
"""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.statistics.evidence import Evidence, Exact, Odds, Proportion, PseudoCounts
from reportgen.statistics.sampling_design import StandardError

Z = 1.959963984540054
MAX_STRETCH = 2  # margins, by which the luck of training can take an interval past that of the cases
Interval = tuple[float, float]

ROUNDING = 1e-6
TAIL_DEVIATIONS = 12  # further out, a tail's terms add nothing
MAX_REACHES = 10  # so many times further, the tail is too small for a float
MAX_EXACT_DEVIATION = 1000  # past this, the normal curve is good to 2% down to a p-value of 1e-6


class Measurement(Struct, frozen=True):
    """What is kept of evidence once its pulls are summed."""

    value: float
    interval: Interval
    spread: StandardError
    exact: Exact | None
    cases: float
    unseen: PseudoCounts | None


def measurement(evidence: Evidence, spread: StandardError, limits: Interval, is_loss: bool) -> Measurement:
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
    unseen = evidence.pseudo_counts() if evidence.pseudo_counts else None
    return Measurement(value, interval, spread, evidence.exact, evidence.cases, unseen)


def _from_spread(evidence: Evidence, spread: StandardError, limits: Interval, is_loss: bool) -> Interval | None:
    value, (least, most) = evidence.value, limits
    if evidence.scale == "logit" or not spread.error or not least < value < most:
        interval = t_interval(value, spread, limits, is_loss)
        return _capped(interval, value, spread, limits, is_loss) if interval and spread.of_training else interval
    if evidence.scale == "plain":
        return max(value - margin(spread), least), min(value + margin(spread), most)
    return wilson(value, value * (1 - value) / spread.error**2, margin(spread) / spread.error)


def _capped(interval: Interval, value: float, spread: StandardError, limits: Interval, is_loss: bool) -> Interval:
    """Keep an interval that allows for training within reach of the one from the cases alone.

    Near a limit, the logit and log scales blow up a wide margin: two runs of 98.5% and 99.5% would reach below 15%.
    """
    low, high = t_interval(value, StandardError(spread.of_cases, math.inf), limits, is_loss) or (value, value)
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


def margin(spread: StandardError) -> float:
    return float(special.stdtrit(spread.dof, 0.975)) * spread.error


def t_interval(value: float, spread: StandardError, limits: Interval, is_loss: bool) -> Interval | None:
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


def exceeds(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """The p-value of Fisher's one-sided test that the first rate is the higher. Rounding goes against that claim."""
    n, rest = round(size), round(other_size)
    hits, other_hits = min(math.floor(rate * n + ROUNDING), n), max(math.ceil(other_rate * rest - ROUNDING), 0)
    return 1.0 if hits * rest <= other_hits * n else _hypergeometric_tail(hits, hits + other_hits, n, rest)


def _hypergeometric_tail(hits: int, total: int, n: int, rest: int) -> float:
    """Return the chance that at least `hits` of `total` fall among `n` cases, and not among `rest` others.

    Its cost is bounded, whatever the counts. Each term comes from the one before, since the logarithms of huge
    factorials would lose every digit.
    """
    cases = n + rest
    excess = (hits * cases - total * n) / cases
    deviation = math.sqrt(total * (cases - total) * n * rest / (cases**2 * (cases - 1)))
    if deviation > MAX_EXACT_DEVIATION:
        return float(special.ndtr((0.5 - excess) / deviation))
    reach = 30 + math.ceil(TAIL_DEVIATIONS * deviation)
    if excess > MAX_REACHES * reach:
        return 0.0
    first, last = max(total * n // cases - reach, total - rest, 0), min(hits + reach, n, total)
    steps = np.arange(last - first, dtype=np.float64)
    ratios = (n - first - steps) * (total - first - steps) / ((first + 1 + steps) * (rest - total + first + 1 + steps))
    logarithms = np.concatenate([[0], np.cumsum(np.log(ratios))])
    chances = np.exp(logarithms - logarithms.max())
    return float(chances[hits - first :].sum() / chances.sum())


def departs(rate: float, size: float, stated: float) -> float:
    """The p-value of the two-sided binomial test that a rate is the stated one."""
    if rate < stated:
        rate, stated = 1 - rate, 1 - stated
    if rate - stated < ROUNDING**2:
        return 1.0
    hits = rate * size
    return min(2 * float(special.betainc(hits, max(size - hits, 0) + 1, min(max(stated, 0), 1))), 1.0)


def usual_departure(size: float, stated: float) -> float:
    """About how far, on average, a rate falls from the stated one by chance alone."""
    variance = max(stated * (1 - stated), 0)
    return min(math.sqrt(2 / math.pi * variance / size), 2 * variance)
