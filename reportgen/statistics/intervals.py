"""95% confidence intervals for one model's metric, and exact tests of proportions (Fisher's and the binomial).

A sample size may be fractional, since it may be an effective one: the number of independent, equal rows that some
rows are worth.
"""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.statistics.evidence import Evidence, Exact, Odds, Proportion, PseudoCounts
from reportgen.statistics.sampling_design import StandardError

Interval = tuple[float, float]

Z = 1.959963984540054  # the critical value of a two-sided 95% normal interval
MAX_STRETCH = 2  # by which training variance can take an interval past that of the cases

# For the exact tests.
ROUNDING = 1e-6
TAIL_DEVIATIONS = 12  # further out, a tail's terms add nothing
MAX_REACHES = 10  # so many times further, the tail is too small for a float
MAX_EXACT_DEVIATION = 1000  # past this, the normal curve is good to 2% down to a p-value of 1e-6


class Measurement(Struct, frozen=True):
    """A metric's value with its interval and standard error: what is kept of evidence once its influence is summed."""

    value: float
    interval: Interval
    spread: StandardError
    exact: Exact | None
    cases: float
    unseen: PseudoCounts | None


def measurement(evidence: Evidence, spread: StandardError, limits: Interval, is_loss: bool) -> Measurement:
    """Return a metric's value with the 95% confidence interval that suits its evidence.

    `limits` are the least and the most that the metric can be.
    """
    value = evidence.value
    if isinstance(evidence.exact, Proportion):
        interval = wilson(value, evidence.exact.whole)
    elif isinstance(evidence.exact, Odds):
        interval = odds_interval(evidence.exact, value)
    else:
        interval = _from_standard_error(evidence, spread, limits, is_loss) or guard_interval(
            value, evidence.cases, limits
        )
    narrowest = guard_interval(value, evidence.most_cases, limits) if evidence.most_cases else None
    for low, high in filter(None, (narrowest, evidence.least_interval)):
        interval = min(interval[0], max(low, limits[0])), max(interval[1], min(high, limits[1]))
    pseudo_counts = evidence.pseudo_counts() if evidence.pseudo_counts else None
    return Measurement(value, interval, spread, evidence.exact, evidence.cases, pseudo_counts)


def _from_standard_error(
    evidence: Evidence, standard_error: StandardError, limits: Interval, is_loss: bool
) -> Interval | None:
    """Return the interval on the evidence's scale, or None if the standard error is 0 or the value is at a limit."""
    value, (least, most) = evidence.value, limits
    if evidence.scale == "logit" or not standard_error.error or not least < value < most:
        interval = t_interval(value, standard_error, limits, is_loss)
        return (
            _capped(interval, value, standard_error, limits, is_loss)
            if interval and standard_error.of_training
            else interval
        )
    if evidence.scale == "plain":
        return max(value - margin(standard_error), least), min(value + margin(standard_error), most)
    return wilson(value, value * (1 - value) / standard_error.error**2, margin(standard_error) / standard_error.error)


def _capped(
    interval: Interval, value: float, standard_error: StandardError, limits: Interval, is_loss: bool
) -> Interval:
    """Keep an interval that allows for training within reach of the one from the cases alone.

    Near a limit, the logit and log scales blow up a wide margin: two runs of 98.5% and 99.5% would reach below 15%.
    """
    low, high = t_interval(value, StandardError(standard_error.of_cases, math.inf), limits, is_loss) or (value, value)
    reach = MAX_STRETCH * margin(standard_error)
    return max(interval[0], low - reach), min(interval[1], high + reach)


def wilson(share: float, n: float, z: float = Z) -> Interval:
    """Return the Wilson score interval for a proportion of `n` cases."""
    share = min(max(share, 0.0), 1.0)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def odds_interval(odds: Odds, value: float) -> Interval:
    """Return a predictive value's interval by the log method for a likelihood ratio, stretched to a value of 0 or 1."""
    counts = (odds.right, odds.size), (odds.wrong, odds.other_size)
    error = math.sqrt(max(sum(1 / (part + 0.5) - 1 / (whole + 0.5) for part, whole in counts), 0))
    low, high = (float(special.expit(odds.logit + side * Z * error)) for side in (-1, 1))
    return min(low, value), max(high, value)


def margin(spread: StandardError) -> float:
    """Return the 95% margin of error: the standard error times the critical value of Student's t."""
    return float(special.stdtrit(spread.dof, 0.975)) * spread.error


def t_interval(value: float, spread: StandardError, limits: Interval, is_loss: bool) -> Interval | None:
    """Return the t interval, made on the log scale for losses and the logit scale otherwise.

    Return None where the rows show no variation, or the value is at one of its limits.
    """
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
    """Return Wilson's interval scaled to the metric's range, for a score that no row moves, such as a perfect one."""
    least, most = limits
    if math.isinf(most):
        low, high = wilson(math.exp(-value), n)  # log loss is -ln of a mean probability
        return max(-math.log(high), 0.0), -math.log(max(low, math.exp(-value) / 1000))
    low, high = wilson((value - least) / (most - least), n)
    return least + (most - least) * low, least + (most - least) * high


def exceeds(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """Return the p-value of Fisher's exact one-sided test that the first rate is the higher.

    Rounding to whole counts goes against that claim.
    """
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
    """Return the p-value of the two-sided exact binomial test that a rate is the stated one."""
    if rate < stated:
        rate, stated = 1 - rate, 1 - stated
    if rate - stated < ROUNDING**2:
        return 1.0
    hits = rate * size
    return min(2 * float(special.betainc(hits, max(size - hits, 0) + 1, min(max(stated, 0), 1))), 1.0)


def usual_departure(size: float, stated: float) -> float:
    """Return about how far, on average, a binomial rate falls from the stated one by chance alone."""
    variance = max(stated * (1 - stated), 0)
    return min(math.sqrt(2 / math.pi * variance / size), 2 * variance)
