"""Confidence intervals and p-values for the difference between two models, and corrections for multiple comparisons.

The tests are McNemar's, DeLong's, Welch's and the paired t-test on jackknife influence values. Holm's method corrects
them, except for two planned claims on the deciding metric, which need a lighter adjustment than one over all pairs.
"""

import functools
import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.formatting import TIE_TOLERANCE
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.records import Comparison
from reportgen.statistics.evidence import DeLong, PredictiveValue, Proportion
from reportgen.statistics.intervals import Interval, Measurement, Z, margin_of_error, wilson_interval
from reportgen.statistics.sampling_design import StandardError

MAX_MISSED_ROWS = -math.log(0.025)  # a test set holds none of this many expected rows once in forty times
THRESHOLD_ERROR_CORRELATION = 0.5
POWER = 0.8
MAX_GROWTH = 1e6  # where the search for a size ends


class Difference(Struct, frozen=True):
    """An estimated difference, with its 95% confidence interval and two-sided p-value."""

    value: float
    interval: Interval | None
    p: float
    is_measured: bool = True  # False where no row moves it, so that the interval is only a stand-in
    standard_error: StandardError | None = None  # where the test rests on one


def difference_between(a: Measurement, b: Measurement, paired: StandardError | None) -> Difference:
    """Test `a` minus `b` by the method that suits their metric.

    `paired` is the standard error of that difference, where both were measured on the same rows.
    """
    value = a.value - b.value if abs(a.value - b.value) > TIE_TOLERANCE / 1000 else 0.0
    return _unpaired(value, a, b) if paired is None else _paired(value, a, b, paired)


def standard_error_between(a: Measurement, b: Measurement, paired: StandardError | None) -> StandardError:
    """Return the standard error of the difference; where no row moves it, the one that its interval implies."""
    if paired and paired.error:
        return paired
    if not paired and a.standard_error.error and b.standard_error.error:
        return welch_standard_error(a.standard_error, b.standard_error)
    low, high = difference_between(a, b, paired).interval or (0, 0)
    return StandardError((high - low) / (2 * Z), math.inf)


def _unpaired(value: float, a: Measurement, b: Measurement) -> Difference:
    """Test a difference between independent samples, by Welch's t-test or else by Newcombe's method."""
    if isinstance(a.exact, Proportion) or not (a.standard_error.error and b.standard_error.error):
        return newcombe_difference(a.value, a.interval, b.value, b.interval)
    return t_test(value, welch_standard_error(a.standard_error, b.standard_error))


def _paired(value: float, a: Measurement, b: Measurement, standard_error: StandardError) -> Difference:
    """Test a difference on the same rows: by its metric's special method, or by a t-test with pseudo-counts."""
    match a.exact, b.exact:
        case Proportion(whole, design, of_a), Proportion(part=of_b) if of_a is not None and of_b is not None:
            only_a, only_b = design.total_of(of_a & ~of_b), design.total_of(of_b & ~of_a)
            return replace(mcnemar_test(round(only_a), round(only_b), round(whole)), standard_error=standard_error)
        case DeLong(), DeLong() if standard_error.error:
            return z_test(value, standard_error.error)
        case PredictiveValue() as first, PredictiveValue() as second if (
            first.is_predicted != second.is_predicted
        ).any():
            return paired_likelihood_ratio_z_test(value, first, second)
    pseudo_variance = _pseudo_count_variance(a, b)
    if standard_error.error:
        # The training variance widens the standard error already, so pseudo-counts add only what exceeds it.
        return t_test(
            value,
            StandardError(
                math.sqrt(standard_error.error**2 + max(pseudo_variance - standard_error.training_variance, 0)),
                standard_error.dof,
            ),
        )
    if not value:
        return Difference(0.0, None, 1.0, is_measured=False)
    fallbacks = [
        newcombe_difference(a.value, a.interval, b.value, b.interval),
        *([z_test(value, pseudo_variance**0.5)] if pseudo_variance else []),
    ]
    return replace(max(fallbacks, key=lambda difference: difference.p), value=value, is_measured=False)


def _pseudo_count_shifts(a: Measurement, b: Measurement) -> list[float]:
    """Return how far each pseudo-count row would move the difference between two models."""
    moves = a.pseudo_counts.shifts_against(b.pseudo_counts) if a.pseudo_counts and b.pseudo_counts else []
    return [move for move in moves if not math.isnan(move)]  # a row can leave a metric undefined


def _pseudo_count_variance(a: Measurement, b: Measurement) -> float:
    """Return the variance that the pseudo-count rows add to a difference."""
    return math.fsum(move**2 for move in _pseudo_count_shifts(a, b)) / 2


def max_undetected_difference(a: Measurement, b: Measurement) -> float:
    """Return how far apart two models with identical predictions could be, through cases that were not tested."""
    if moves := _pseudo_count_shifts(a, b):
        return MAX_MISSED_ROWS * max(map(abs, moves))
    return wilson_interval(0, min(a.cases, b.cases))[1]


def mcnemar_test(only_a: int, only_b: int, n: int) -> Difference:
    """Test two paired proportions by the exact McNemar test, with Tango's continuity-corrected score interval.

    `only_a` and `only_b` are the discordant counts among `n` rows.
    """
    fewer, more = sorted((only_a, only_b))
    p = 1.0 if more - fewer < 2 else min(2 * float(special.betainc(more, fewer + 1, 0.5)), 1.0)
    interval = -_tango_upper(only_b, only_a, n), _tango_upper(only_a, only_b, n)
    return Difference((only_a - only_b) / n, interval, p)


def paired_likelihood_ratio_z_test(value: float, a: PredictiveValue, b: PredictiveValue) -> Difference:
    """Test two paired predictive values by a z-test on their log likelihood ratios.

    Its interval is carried to the values, about the middle of the two.
    """
    differs = a.is_predicted != b.is_predicted
    in_class, in_other_class = (a.design.total_of(differs & rows) + 1 for rows in (a.is_in_class, ~a.is_in_class))
    error = math.sqrt(
        in_class / ((a.true_positives + 0.5) * (b.true_positives + 0.5))
        + in_other_class / ((a.false_positives + 0.5) * (b.false_positives + 0.5))
    )
    gap, middle = a.logit - b.logit, (a.logit + b.logit) / 2
    ends = (gap - Z * error, gap + Z * error)
    low, high = (float(special.expit(middle + end / 2) - special.expit(middle - end / 2)) for end in ends)
    # The added half cases can turn the order of two models with hardly any such answers.
    return Difference(value, (min(low, value), max(high, value)), _two_sided_p(gap / error) if gap * value > 0 else 1.0)


@functools.lru_cache(maxsize=64)  # a metric and its mirror ask for the same limits
def _tango_upper(b: int, c: int, n: int) -> float:
    """Return the upper limit of Tango's score interval for (b - c) / n, found by bisection."""
    inside, outside = (b - c) / n, 1.0
    for _ in range(64):
        d = (inside + outside) / 2
        linear = -b - c + (2 * n - b + c) * d
        q = (math.sqrt(max(linear**2 + 8 * n * c * d * (1 - d), 0)) - linear) / (4 * n)
        if abs(b - c - n * d) - 1 <= Z * math.sqrt(max(n * (2 * q + d * (1 - d)), 0)):
            inside = d
        else:
            outside = d
    return inside


def t_test(value: float, standard_error: StandardError) -> Difference:
    """Test a difference against zero by Student's t."""
    p = 2 * float(special.stdtr(standard_error.dof, -abs(value) / standard_error.error))
    return Difference(
        value,
        (value - margin_of_error(standard_error), value + margin_of_error(standard_error)),
        p,
        standard_error=standard_error,
    )


def z_test(value: float, error: float) -> Difference:
    """Test a difference against zero by the normal distribution."""
    interval = value - Z * error, value + Z * error
    return Difference(value, interval, _two_sided_p(value / error), standard_error=StandardError(error, math.inf))


def with_threshold_error(
    standard_errors: dict[tuple[int, int], StandardError], threshold_errors: Sequence[float], rests_on_same_rows: bool
) -> dict[tuple[int, int], StandardError]:
    """Widen the standard errors by the sampling error of each model's threshold.

    That of two models is taken as independent, which errs on the wide side. Where the rows that set a threshold also
    influence the metric, the two errors may add up, so they are taken as correlated.
    """

    def widened(standard_error: StandardError, models: set[int]) -> StandardError:
        threshold_error = math.hypot(*(threshold_errors[model] for model in models))
        shared = 2 * THRESHOLD_ERROR_CORRELATION * standard_error.error * threshold_error if rests_on_same_rows else 0
        return (
            replace(standard_error, error=math.sqrt(standard_error.error**2 + threshold_error**2 + shared))
            if standard_error.error
            else standard_error
        )

    return (
        {pair: widened(standard_error, set(pair)) for pair, standard_error in standard_errors.items()}
        if any(threshold_errors)
        else standard_errors
    )


def welch_standard_error(a: StandardError, b: StandardError) -> StandardError:
    """Return the standard error of an unpaired difference, with Welch-Satterthwaite degrees of freedom."""
    variance = a.error**2 + b.error**2
    return StandardError(math.sqrt(variance), variance**2 / (a.error**4 / a.dof + b.error**4 / b.dof))


def newcombe_difference(a: float, a_limits: Interval, b: float, b_limits: Interval) -> Difference:
    """Test a difference by combining the two single intervals, as Newcombe does (the MOVER method).

    The p-value is under 0.05 just where the interval leaves out zero.
    """
    below = math.hypot(a - a_limits[0], b_limits[1] - b)
    above = math.hypot(a_limits[1] - a, b - b_limits[0])
    p = _two_sided_p(Z * (a - b) / (below if a > b else above)) if a != b else 1.0
    return Difference(a - b, (a - b - below, a - b + above), p)


def _two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values adjusted for multiple comparisons by the Holm-Bonferroni method, in the order given."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(p_values[index] * (len(p_values) - rank), 1.0))
        adjusted[index] = highest
    return adjusted


def sample_size_factor(differences: Sequence[tuple[float, StandardError]], dof_grows: bool) -> float:
    """Return how many times larger a test set must be for all these gaps to pass their t-tests, with 80% power.

    More rows, groups or runs also bring more degrees of freedom, whereas larger folds do not.
    """

    def power(growth: float) -> float:
        chance = 1.0
        for gap, standard_error in differences:
            dof = standard_error.dof * growth if dof_grows else standard_error.dof
            shift = abs(gap) * math.sqrt(growth) / standard_error.error
            chance *= float(special.stdtr(dof, shift - margin_of_error(StandardError(1, dof))))
        return chance

    too_small, enough = 1.0, MAX_GROWTH
    for _ in range(40):
        middle = math.sqrt(too_small * enough)
        too_small, enough = (middle, enough) if power(middle) < POWER else (too_small, middle)
    return enough


def with_planned_claims(pairs: list[Comparison], leader: str, baseline: str | None) -> list[Comparison]:
    """Return the pairs on the deciding metric, with the winner's claim and those against the baseline recorded.

    The leader wins if it beats each rival at an unadjusted 5%. That is rank verification: a two-sided test already
    pays for picking the leader after looking. A claim against the baseline allows for the number of candidates.
    """
    has_winner = all(pair.p < SIGNIFICANCE for pair in pairs if leader in (pair.a, pair.b))
    with_baseline = [pair for pair in pairs if baseline in (pair.a, pair.b)]
    adjusted = dict(zip(with_baseline, holm([pair.p for pair in with_baseline]), strict=True))
    return [
        replace(pair, rank_verified=has_winner and leader in (pair.a, pair.b), p_against_baseline=adjusted.get(pair))
        for pair in pairs
    ]
