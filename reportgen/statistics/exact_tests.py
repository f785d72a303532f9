"""Exact tests of proportions: Fisher's and the binomial. A sample size may be an effective one, and so fractional."""

import math

import numpy as np
from scipy import special

ROUNDING_TOLERANCE = 1e-6
TAIL_DEVIATIONS = 12  # further out, a tail's terms add nothing
MAX_TAIL_WIDTHS = 10  # so many times further, the tail is too small for a float
MAX_EXACT_DEVIATION = 1000  # past this, the normal curve is good to 2% down to a p-value of 1e-6


def fisher_exact_p(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """Return the p-value of Fisher's exact one-sided test that the first rate is the higher.

    Rounding to whole counts goes against that claim.
    """
    n, rest = round(size), round(other_size)
    hits = min(math.floor(rate * n + ROUNDING_TOLERANCE), n)
    other_hits = max(math.ceil(other_rate * rest - ROUNDING_TOLERANCE), 0)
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
    if excess > MAX_TAIL_WIDTHS * reach:
        return 0.0
    first, last = max(total * n // cases - reach, total - rest, 0), min(hits + reach, n, total)
    steps = np.arange(last - first, dtype=np.float64)
    ratios = (n - first - steps) * (total - first - steps) / ((first + 1 + steps) * (rest - total + first + 1 + steps))
    logarithms = np.concatenate([[0], np.cumsum(np.log(ratios))])
    chances = np.exp(logarithms - logarithms.max())
    return float(chances[hits - first :].sum() / chances.sum())


def binomial_test_p(rate: float, size: float, stated: float) -> float:
    """Return the p-value of the two-sided exact binomial test that a rate is the stated one."""
    if rate < stated:
        rate, stated = 1 - rate, 1 - stated
    if rate - stated < ROUNDING_TOLERANCE**2:
        return 1.0
    hits = rate * size
    return min(2 * float(special.betainc(hits, max(size - hits, 0) + 1, min(max(stated, 0), 1))), 1.0)


def expected_absolute_deviation(size: float, stated: float) -> float:
    """Return about how far, on average, a binomial rate falls from the stated one by chance alone."""
    variance = max(stated * (1 - stated), 0)
    return min(math.sqrt(2 / math.pi * variance / size), 2 * variance)
