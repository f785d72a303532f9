"""95% confidence intervals for one model's metric.

A sample size may be fractional, since it may be an effective one: the number of independent, equal rows that some
rows are worth.
"""

import math

from msgspec import Struct
from scipy import special

from reportgen.statistics.evidence import Evidence, ExactMethod, PredictiveValue, Proportion, PseudoCounts
from reportgen.statistics.sampling_design import StandardError

Interval = tuple[float, float]

Z = 1.959963984540054  # the critical value of a two-sided 95% normal interval
MAX_TRAINING_MARGINS = 2  # by which training variance can take an interval past that of the cases


class Measurement(Struct, frozen=True):
    """A metric's value with its interval and standard error: what is kept of evidence once its influence is summed."""

    value: float
    interval: Interval
    standard_error: StandardError
    exact: ExactMethod | None
    cases: float
    pseudo_counts: PseudoCounts | None


def measurement_from(evidence: Evidence, standard_error: StandardError, limits: Interval, is_loss: bool) -> Measurement:
    """Return a metric's value with the 95% confidence interval that suits its evidence.

    `limits` are the least and the most that the metric can be.
    """
    value = evidence.value
    if isinstance(evidence.exact, Proportion):
        interval = wilson_interval(value, evidence.exact.denominator)
    elif isinstance(evidence.exact, PredictiveValue):
        interval = predictive_value_interval(evidence.exact, value)
    else:
        interval = _from_standard_error(evidence, standard_error, limits, is_loss) or scaled_wilson_interval(
            value, evidence.cases, limits
        )
    narrowest = scaled_wilson_interval(value, evidence.max_cases, limits) if evidence.max_cases else None
    for low, high in filter(None, (narrowest, evidence.min_interval)):
        interval = min(interval[0], max(low, limits[0])), max(interval[1], min(high, limits[1]))
    pseudo_counts = evidence.pseudo_counts() if evidence.pseudo_counts else None
    return Measurement(value, interval, standard_error, evidence.exact, evidence.cases, pseudo_counts)


def _from_standard_error(
    evidence: Evidence, standard_error: StandardError, limits: Interval, is_loss: bool
) -> Interval | None:
    """Return the interval on the evidence's scale, or None if the standard error is 0 or the value is at a limit."""
    value, (least, most) = evidence.value, limits
    # A threshold's error can be large beside the distance to a limit, where the logit would span nearly everything.
    scale = "wilson" if evidence.threshold_error and not is_loss else evidence.scale
    if scale == "logit" or not standard_error.error or not least < value < most:
        interval = t_interval(value, standard_error, limits, is_loss)
        return (
            _capped(interval, value, standard_error, limits, is_loss)
            if interval and standard_error.training_variance
            else interval
        )
    if scale == "plain":
        return max(value - margin_of_error(standard_error), least), min(value + margin_of_error(standard_error), most)
    cases = (value - least) * (most - value) / standard_error.error**2
    low, high = wilson_interval(
        (value - least) / (most - least), cases, margin_of_error(standard_error) / standard_error.error
    )
    return least + (most - least) * low, least + (most - least) * high


def _capped(
    interval: Interval, value: float, standard_error: StandardError, limits: Interval, is_loss: bool
) -> Interval:
    """Keep an interval that allows for training within reach of the one from the cases alone.

    Near a limit, the logit and log scales blow up a wide margin: two runs of 98.5% and 99.5% would reach below 15%.
    """
    low, high = t_interval(value, StandardError(standard_error.sampling_error, math.inf), limits, is_loss) or (
        value,
        value,
    )
    reach = MAX_TRAINING_MARGINS * margin_of_error(standard_error)
    return max(interval[0], low - reach), min(interval[1], high + reach)


def wilson_interval(share: float, n: float, z: float = Z) -> Interval:
    """Return the Wilson score interval for a proportion of `n` cases."""
    share = min(max(share, 0.0), 1.0)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return (0.0 if share == 0 else centre - half), (1.0 if share == 1 else centre + half)


def predictive_value_interval(odds: PredictiveValue, value: float) -> Interval:
    """Return a predictive value's interval by the log method for a likelihood ratio, stretched to a value of 0 or 1."""
    counts = (odds.true_positives, odds.size), (odds.false_positives, odds.other_size)
    error = math.sqrt(max(sum(1 / (part + 0.5) - 1 / (whole + 0.5) for part, whole in counts), 0))
    low, high = (float(special.expit(odds.logit + side * Z * error)) for side in (-1, 1))
    return min(low, value), max(high, value)


def margin_of_error(standard_error: StandardError) -> float:
    """Return the 95% margin of error: the standard error times the critical value of Student's t."""
    return float(special.stdtrit(standard_error.dof, 0.975)) * standard_error.error


def t_interval(value: float, standard_error: StandardError, limits: Interval, is_loss: bool) -> Interval | None:
    """Return the t interval, made on the log scale for losses and the logit scale otherwise.

    Return None where the rows show no variation, or the value is at one of its limits.
    """
    least, most = limits
    if not standard_error.error or not least < value < most:
        return None
    if is_loss:
        factor = math.exp(min(margin_of_error(standard_error) / value, 50))
        return value / factor, min(value * factor, most)
    share = (value - least) / (most - least)
    half = margin_of_error(standard_error) / (most - least) / (share * (1 - share))
    low, high = (float(special.expit(special.logit(share) + side * half)) for side in (-1, 1))
    return least + (most - least) * low, least + (most - least) * high


def scaled_wilson_interval(value: float, n: float, limits: Interval) -> Interval:
    """Return Wilson's interval scaled to the metric's range, for a score that no row moves, such as a perfect one."""
    least, most = limits
    if math.isinf(most):
        low, high = wilson_interval(math.exp(-value), n)  # log loss is -ln of a mean probability
        return max(-math.log(high), 0.0), -math.log(max(low, math.exp(-value) / 1000))
    low, high = wilson_interval((value - least) / (most - least), n)
    return least + (most - least) * low, least + (most - least) * high
