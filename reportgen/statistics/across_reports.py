"""Statistics across saved reports, which hold figures and no rows.

They are the mean difference over test sets (a meta-analysis with equal weights), the change between two reports, and
the overlap of two test sets, which is estimated from the count sketches in their reports.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from reportgen.formatting import TIE_TOLERANCE
from reportgen.results.records import SKETCH_DIGITS, Comparison, Sketch
from reportgen.statistics.differences import Difference, newcombe_difference, t_test
from reportgen.statistics.evidence import Proportion, Undefined
from reportgen.statistics.intervals import Interval, Measurement, Z, margin_of_error
from reportgen.statistics.retraining import mean
from reportgen.statistics.sampling_design import StandardError

MAX_RECORDED_DOF = 200  # with more degrees of freedom, t is as good as normal
MIN_CORRELATION = 0.1  # of two sets' errors; with less, their mean is hardly surer than it should be
MIN_CONTAINED_SHARE = 0.8  # of the smaller set, for it to count as lying within the larger


def implied_standard_error(interval: Interval) -> StandardError:
    """Return the standard error that a 95% normal interval of this width implies.

    An interval that was widened for few degrees of freedom gives a larger error, which allows for them.
    """
    return StandardError(abs(interval[1] - interval[0]) / (2 * Z), math.inf)


def comparison_record(a: str, b: str, metric: str, difference: Difference, p_adjusted: float) -> Comparison:
    """Return the stored record of a difference between two models, with the standard error that a suite needs."""
    value, interval, standard_error = difference.value, difference.interval, difference.standard_error
    if not interval:
        return Comparison(a, b, metric, value, None, None, difference.p, p_adjusted)
    standard_error = standard_error if standard_error and standard_error.error else implied_standard_error(interval)
    dof = None if math.isinf(standard_error.dof) else standard_error.dof
    return Comparison(a, b, metric, value, *interval, difference.p, p_adjusted, error=standard_error.error, freedom=dof)


def standard_error_of(comparison: Comparison) -> StandardError:
    """Return the standard error of a stored comparison: the recorded one, or else the one that its interval implies.

    Models that differ on no row add nothing to the mean's error, as such rows add nothing within a set.
    """
    if comparison.error is not None:
        return StandardError(comparison.error, comparison.freedom or math.inf)
    return implied_standard_error((comparison.low or 0, comparison.high or 0))


def small_dofs(figures: Mapping[str, Measurement | Undefined]) -> dict[str, float]:
    """Return, by metric key, the degrees of freedom of the intervals that rest on few of them. A trend needs these."""
    measured = {key: figure for key, figure in figures.items() if isinstance(figure, Measurement)}
    standard_errors = {
        key: figure.standard_error for key, figure in measured.items() if not isinstance(figure.exact, Proportion)
    }
    return {key: error.dof for key, error in standard_errors.items() if error.error and error.dof < MAX_RECORDED_DOF}


def standard_error_of_sum(standard_errors: Sequence[StandardError]) -> StandardError:
    """Return the standard error of a sum of independent estimates, with Welch-Satterthwaite degrees of freedom."""
    error = math.hypot(*(standard_error.error for standard_error in standard_errors))
    weights = math.fsum((part.error / error) ** 4 / max(part.dof, 1) for part in standard_errors) if error else 0
    return StandardError(error, 1 / weights if weights else math.inf)


def fixed_effects_mean(values: Sequence[float], standard_errors: Sequence[StandardError]) -> Difference:
    """Test the mean difference over just these test sets, each counting alike (fixed effects)."""
    total = standard_error_of_sum(standard_errors)
    return _t_test_or_untested(mean(values), StandardError(total.error / len(values), total.dof))


def random_effects_mean(values: Sequence[float], standard_errors: Sequence[StandardError]) -> Difference:
    """Test the mean difference with the test sets taken as a sample of such sets (random effects).

    It is never surer than the mean over just these.
    """
    total, sets = standard_error_of_sum(standard_errors), len(values)
    centre = mean(values)
    between_sets = math.hypot(*(value - centre for value in values)) / math.sqrt(sets * (sets - 1))
    error = max(between_sets, total.error / sets)
    return _t_test_or_untested(centre, StandardError(error, min(sets - 1, total.dof)))


def untested_mean(values: Sequence[float], _: Sequence[StandardError]) -> Difference:
    """Return the mean difference untested, for when some set, such as one of leave-one-out, has no standard error."""
    return Difference(mean(values), None, 1.0, is_measured=False)


def _t_test_or_untested(value: float, standard_error: StandardError) -> Difference:
    """Return the t-test of a value, or the value untested if its standard error is 0."""
    value = value if abs(value) > TIE_TOLERANCE / 1000 else 0.0
    return t_test(value, standard_error) if standard_error.error else Difference(value, None, 1.0, is_measured=False)


def unpaired_change(
    after: float, after_interval: Interval, before: float, before_interval: Interval, dofs: Sequence[float]
) -> Difference:
    """Test the change between two independent estimates from their 95% intervals, whatever scale those were made on.

    The interval is Newcombe's. An interval fixes only where p is 0.05. Corrections for multiple comparisons need far
    smaller p-values, which few degrees of freedom make rarer, so p comes from Student's t.
    """
    margins = (
        (after - after_interval[0], before_interval[1] - before)
        if after > before
        else (after_interval[1] - after, before - before_interval[0])
    )
    combined = standard_error_of_sum(
        [StandardError(inner_margin, dof) for inner_margin, dof in zip(margins, dofs, strict=True)]
    )
    if not combined.error or abs(after - before) <= TIE_TOLERANCE:
        return Difference(
            after - before,
            newcombe_difference(
                0, _relative_to(after_interval, after), 0, _relative_to(before_interval, before)
            ).interval,
            1,
        )
    p = 2 * special.stdtr(
        combined.dof, -abs(after - before) / combined.error * margin_of_error(StandardError(1, combined.dof))
    )
    return Difference(
        after - before, newcombe_difference(after, after_interval, before, before_interval).interval, float(p)
    )


def _relative_to(limits: Interval, value: float) -> Interval:
    """Return an interval's ends as offsets from the value."""
    return limits[0] - value, limits[1] - value


def sketch_correlation(a: Sketch, b: Sketch) -> float:
    """Estimate the number of shared cases, over the geometric mean of the two sets' sizes."""
    cells = math.gcd(len(a.sums), len(b.sums))
    first, second = (
        np.array([SKETCH_DIGITS.index(digit) - len(SKETCH_DIGITS) // 2 for digit in sketch.sums], np.int64)
        .reshape(-1, cells)
        .sum(axis=0)
        for sketch in (a, b)
    )
    norms = math.sqrt(int(first @ first) * int(second @ second))
    return int(first @ second) / norms if norms else 0.0


def are_significantly_correlated(a: Sketch, b: Sketch, level: float, beyond: float = 0) -> bool:
    """Return whether two sketches' correlation exceeds `beyond` at this one-sided level, and by enough to matter.

    Two sets that both number their rows also share some labels by chance, and that adds to the sketches' own noise.
    """
    dof = 1 / (1 / math.gcd(len(a.sums), len(b.sums)) + 1 / max(a.cases, b.cases))
    critical = -float(special.stdtrit(dof, level))
    return sketch_correlation(a, b) - beyond > max(critical / math.sqrt(dof + critical**2), MIN_CORRELATION)


def share_cases(a: Sketch, b: Sketch, level: float) -> bool:
    """Return whether two test sets overlap: whether their sketches agree by more than the order of the labels explains.

    Sorted labels match in any sets. A set with gaps in its numbers that lies within the other counts too, however its
    labels are ordered.
    """
    smaller, larger = sorted((a, b), key=lambda sketch: sketch.cases)
    is_within = smaller.has_gaps and sketch_correlation(a, b) > MIN_CONTAINED_SHARE * math.sqrt(
        smaller.cases / larger.cases
    )
    return are_significantly_correlated(a, b, level, beyond=0 if is_within else math.sqrt(a.regularity * b.regularity))
