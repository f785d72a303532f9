"""The interface between metrics and statistics: a value, its rows' influence values, and any special method for it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from reportgen.arrays import Mask, RowValues

if TYPE_CHECKING:
    from reportgen.statistics.sampling_design import SamplingDesign


class Proportion(Struct, frozen=True):
    """Marks a value as a binomial proportion of independent, equal rows.

    Wilson's interval applies, and given `part`, McNemar's test.
    """

    denominator: float
    design: "SamplingDesign"
    part: Mask | None  # the rows that it counts, where the whole is the same rows for every model


class DeLong:
    """Marks influence values as DeLong's, of independent, equal rows: his z-test applies, as pROC makes it."""


class PredictiveValue(Struct, frozen=True):
    """Marks a value as a predictive value at a stated prevalence, so that the likelihood ratio's methods apply.

    The value is how often a prediction is right, given its class's prior.
    """

    prior: float
    true_positives: float  # the times that the answer is given, among its own class's cases
    size: float
    false_positives: float  # and among the other's
    other_size: float
    design: "SamplingDesign"
    is_in_class: Mask
    is_predicted: Mask

    @property
    def logit(self) -> float:
        """The log of the posterior odds, with half a case added to each count so that it is finite."""
        likelihoods = (
            (self.true_positives + 0.5) / (self.size + 0.5) / ((self.false_positives + 0.5) / (self.other_size + 0.5))
        )
        return math.log(likelihoods * self.prior / (1 - self.prior))


ExactMethod = Proportion | DeLong | PredictiveValue
Scale = Literal["logit", "wilson", "plain"]  # of an interval that is made from a standard error


class PseudoCounts(Struct, frozen=True):
    """The shifts in a value from adding rows that the test set might have held.

    The jackknife sees only the disagreements that occurred, so it is too sure where a few more would matter. Each row
    is added twice: once favouring this model, and once its rival.
    """

    if_favoured: tuple[float, ...]
    if_rival_favoured: tuple[float, ...]
    # Where given, a row counts only if both models have the same key for it. Otherwise they were seen to disagree.
    match_keys: tuple[float, ...] = ()

    def shifts_against(self, rival: "PseudoCounts") -> list[float]:
        """Return how far each added row moves the difference between this model and a rival."""
        pairs = zip(self.if_favoured + self.if_rival_favoured, rival.if_rival_favoured + rival.if_favoured, strict=True)
        alike = [a == b for a, b in zip(self.match_keys, rival.match_keys, strict=True)] or [True] * len(
            self.if_favoured
        )
        return [shift - rival_shift for (shift, rival_shift), applies in zip(pairs, alike * 2, strict=True) if applies]


class Evidence(Struct, frozen=True):
    """One model's value on one metric, with each row's influence value: all that intervals and tests need."""

    value: float
    design: "SamplingDesign"  # of the rows that the influence values belong to
    influence: Callable[[], RowValues]  # called one metric at a time, so that they never all stand in memory
    cases: float  # how many independent cases it rests on, which sets the interval if no row has influence
    exact: ExactMethod | None = None
    pseudo_counts: Callable[[], PseudoCounts] | None = None  # called only where there is a difference to test
    max_cases: float | None = None  # its interval is never narrower than that of a share of this many
    min_interval: tuple[float, float] | None = None  # nor than this
    scale: Scale = "logit"
    threshold_error: float = 0.0  # the standard error from choosing its threshold, where the influence values omit it


class Undefined(Struct, frozen=True):
    """The result of a metric that has no value on these rows, with the reason."""

    reason: str  # completes "because ..."
