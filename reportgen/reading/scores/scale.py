"""The `Scores` type, and the conversion of percentages and logits to probabilities."""

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.errors import Remedy

PROBABILITY_TOLERANCE = 1e-3  # a probability may overshoot: by rounding, or by the 0.00001 that fastText adds
MIN_TOP_PERCENT = 10  # a score that stays under this may as well be odds, or a rating
NO_SCORES: Remedy = {"no_scores": True}


class Scores(Struct, frozen=True):
    """A model's scores, with what they mean and how they were converted.

    `values` has one value for each case, or the shape (classes, cases). Rows past the last class are classes outside
    the truth.
    """

    values: Floats
    is_probability: bool
    stands_for: int | None = None  # the class of a lone score
    is_confidence: bool = False
    how: str = ""  # what was done to the values, for the account
    reason: str = ""  # why a lone score means what it does

    @property
    def is_per_class(self) -> bool:
        """Whether there is a score for each class, and not a single one for each case."""
        return self.values.ndim > 1


class ValueRange(Struct, frozen=True):
    """The lowest and highest of some values; NaN where there are none."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "ValueRange":
        """Return the range of the values, ignoring NaN."""
        return cls(np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None))

    @property
    def fits_probabilities(self) -> bool:
        """Whether the range lies within 0 to 1, give or take rounding."""
        return bool(self.low >= -PROBABILITY_TOLERANCE and self.high <= 1 + PROBABILITY_TOLERANCE)

    @property
    def fits_percentages(self) -> bool:
        """Whether the range lies within 0 to 100, and reaches high enough to suggest percentages."""
        return bool(
            self.low >= -PROBABILITY_TOLERANCE and MIN_TOP_PERCENT < self.high <= 100 * (1 + PROBABILITY_TOLERANCE)
        )


def as_probabilities(values: Floats, span: ValueRange) -> Scores:
    """Return values as probabilities, clipping any slight overshoot of 0 or 1."""
    return Scores(values if span.low >= 0 and span.high <= 1 else values.clip(0, 1), True)


def from_percent(values: Floats) -> Scores:
    """Convert percentages to probabilities."""
    return Scores((values / 100).round(15).clip(0, 1), True, how="read as percentages")


def from_logits(values: Floats) -> Scores:
    """Convert logits to probabilities by softmax, in place if the array is writeable.

    A copy would double the memory that a thousand classes need.
    """
    powers = np.subtract(values, values.max(axis=0), out=values if values.flags.writeable else None)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return Scores(powers, True, how="turned into probabilities by softmax")
