"""Exact tests of rates. A size may be fractional: the number of independent, equal rows that some rows are worth."""

import math

import numpy as np
from scipy import special

from reportgen.arrays import Floats

ROUNDING = 1e-6
TAIL_DEVIATIONS = 12  # further out, a tail's terms add nothing


def exceeds(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """The p-value of Fisher's one-sided test that the first rate is the higher. Rounding goes against that claim."""
    n, rest = round(size), round(other_size)
    hits, other_hits = math.floor(rate * n + ROUNDING), math.ceil(other_rate * rest - ROUNDING)
    if hits * rest <= other_hits * n:
        return 1.0
    total = hits + other_hits
    last = min(n, total, hits + 30 + math.ceil(TAIL_DEVIATIONS * math.sqrt(hits)))
    tail = np.arange(hits, last + 1, dtype=np.float64)
    chances = _log_choices(n, tail) + _log_choices(rest, total - tail) - _log_choices(n + rest, total)
    return min(float(np.exp(chances).sum()), 1.0)


def _log_choices(n: int, k: Floats | int) -> Floats:
    ways: Floats = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    return ways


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
