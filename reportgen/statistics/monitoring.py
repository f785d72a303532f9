"""Tests for monitoring: a period of new cases against the periods before it, and a linear drift over periods.

Periods differ by more than their cases explain (overdispersion), and the tests allow for that. All are on the logit
scale, with half a case added to each side. docs/methods.md has the formulas.
"""

import math
import statistics
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.arrays import Floats
from reportgen.statistics.intervals import Interval, Z

MAX_REFERENCE_PERIODS = 12  # periods
MIN_PERIODS_FOR_VARIANCE = 6
LARGE_CHANGE = 0.15  # which a period must show while the variation is unknown
TYPICAL_VARIATION = 0.2  # a standard deviation between periods: about 4 points at 75%
PRIOR_PERIODS = 3  # what that is worth beside the periods that were seen
MIN_RELATIVE_SIZE = 0.1  # of the median period, for one to count towards the usual
MIN_DRIFT_PERIODS, MAX_DRIFT_PERIODS = 8, 26
MIN_DRIFT = 0.1
MAX_SIZE = 1e12


class ObservedRate(Struct, frozen=True):
    """A figure between 0 and 1 with its effective sample size: how many independent, equal cases it is worth."""

    value: float
    size: float

    @classmethod
    def from_interval(cls, value: float, low: float, high: float) -> "ObservedRate":
        """Return the share whose Wilson interval this would be."""
        excess = (value**2 + (1 - value) ** 2) / (low * high + (1 - low) * (1 - high) or 1e-300) - 1
        return cls(value, Z**2 / max(excess, Z**2 / MAX_SIZE))

    @property
    def logit(self) -> float:
        """The empirical logit, with half a case added to each side."""
        return math.log((self.value * self.size + 0.5) / ((1 - self.value) * self.size + 0.5))

    @property
    def variance(self) -> float:
        """The sampling variance of the empirical logit."""
        return 1 / (self.value * self.size + 0.5) + 1 / ((1 - self.value) * self.size + 0.5)

    @property
    def complement(self) -> "ObservedRate":
        """The complementary proportion, on the same cases."""
        return ObservedRate(1 - self.value, self.size)


class PeriodTest(Struct, frozen=True):
    """A period's comparison with the usual level: that level, its prediction interval, and two one-sided p-values."""

    usual: float  # the median of the earlier figures, and one of them, so that a reader can find it
    usual_range: Interval  # of 95 periods in 100
    p_below: float
    p_above: float


def compare_with_earlier(current: ObservedRate, earlier: Sequence[ObservedRate]) -> PeriodTest:
    """Test a period against at least one earlier one, allowing for the variance between periods (random effects)."""
    earlier = earlier[-MAX_REFERENCE_PERIODS:]
    # The noise of one stray period would hide a change in all that follow.
    min_size = MIN_RELATIVE_SIZE * statistics.median(share.size for share in earlier)
    earlier = [share for share in earlier if share.size >= min_size]
    periods, logits = len(earlier), [share.logit for share in earlier]
    centre, sampling = math.fsum(logits) / periods, math.fsum(share.variance for share in earlier) / periods
    is_variation_known = periods >= MIN_PERIODS_FOR_VARIANCE
    residuals = np.array(logits) - centre
    total_variance, between_dof = float(residuals @ residuals) / max(periods - 1, 1), periods - 1 + PRIOR_PERIODS
    # Periods that each resemble the last have shown only part of their range.
    observed_between = max(total_variance - sampling, 0) / (1 - max(_autocorrelation(residuals), 0))
    # A few periods are often alike by luck, so their calm is only partly trusted.
    between = max(
        observed_between, (PRIOR_PERIODS * TYPICAL_VARIATION**2 + (periods - 1) * observed_between) / between_dof
    ) * (1 + 1 / periods)
    level_variance = between + sampling / periods

    def dof(variance: float) -> float:
        return between_dof * variance / between if is_variation_known else math.inf

    # Earlier periods cannot show a variation that their own sampling error hides, so a larger one gets no credit.
    variance = level_variance + max(current.variance, sampling)
    t, level = (current.logit - centre) / math.sqrt(variance), float(special.expit(centre))
    usual = statistics.median_low(share.value for share in earlier)
    p_below, p_above = (float(special.stdtr(dof(variance), side * t)) for side in (1, -1))
    if current.value in (0, 1):
        p_all_or_none = _p_of_all_or_none(current, centre, level_variance, dof(level_variance))
        p_below, p_above = (
            (min(p_below, p_all_or_none), p_above) if current.value == 0 else (p_below, min(p_above, p_all_or_none))
        )
    # The half case can move a small period's logit to the wrong side of a usual share that is near 0 or 1.
    p_below = p_below if current.value < min(level, usual) else 1.0
    p_above = p_above if current.value >= level and current.value > usual else 1.0
    typical = level_variance + max(ObservedRate(level, current.size).variance, sampling)
    margin = float(special.stdtrit(dof(typical), 0.975)) * math.sqrt(typical)
    low, high = float(special.expit(centre - margin)), float(special.expit(centre + margin))
    if not is_variation_known:
        low, high = min(low, *(share.value for share in earlier)), max(high, *(share.value for share in earlier))
        is_large = abs(current.value - level) > LARGE_CHANGE or not level / 2 <= current.value <= level * 2
        p_below, p_above = (p_below, p_above) if is_large else (1.0, 1.0)
    return PeriodTest(usual, (low, high), p_below, p_above)


def _autocorrelation(residuals: Floats) -> float:
    """Return the autocorrelation at lag 1."""
    squares = float(residuals @ residuals)
    return float(residuals[1:] @ residuals[:-1]) / squares if squares else 0


def _p_of_all_or_none(current: ObservedRate, centre: float, variance: float, dof: float) -> float:
    """Return the chance of no hit at all, or of no miss. The logit's own variance is far too large there."""
    quantiles = special.stdtrit(dof, special.expit(np.linspace(-14, 14, 113)))
    weights = np.diff(special.expit(np.linspace(-14.125, 14.125, 114)))
    towards = 1 if current.value else -1
    chances = special.expit(towards * (centre + quantiles * math.sqrt(variance))) ** current.size
    return float(weights @ chances)


class Drift(Struct, frozen=True):
    """A straight line through the latest periods: its two ends, and the one-sided p-value of its slope."""

    periods: int
    start: float
    end: float
    p: float


def fit_drift(shares: Sequence[ObservedRate]) -> Drift | None:
    """Fit a line through the latest periods. Return None if they are too few, or if it moves by little."""
    shares = shares[-MAX_DRIFT_PERIODS:]
    if (periods := len(shares)) < MIN_DRIFT_PERIODS:
        return None
    logits, times = np.array([share.logit for share in shares]), np.arange(periods) - (periods - 1) / 2
    slope = float(times @ logits / (times @ times))
    start, end = special.expit(logits.mean() + slope * times[[0, -1]]).tolist()
    if abs(end - start) < MIN_DRIFT:
        return None
    residuals = logits - logits.mean() - slope * times
    variance = max(
        float(residuals @ residuals) / (periods - 2), math.fsum(share.variance for share in shares) / periods
    )
    # Periods that follow each other are often alike. A short series understates that, by about this much.
    observed = _autocorrelation(residuals)
    correlation = min(max(observed + (2 + 4 * observed) / periods, 0), 0.9)
    inflation = (1 + correlation) / (1 - correlation)
    error = math.sqrt(variance * inflation / float(times @ times))
    return Drift(periods, start, end, float(special.stdtr(max(periods / inflation - 2, 2), -abs(slope) / error)))
