"""The base class of all stored records, the value types that they share, and conversion from NumPy values."""

import math
from typing import Annotated, Literal, SupportsFloat

from msgspec import Meta, Struct

SIGNIFICANCE = 0.05

Index = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
RateName = Literal["recall", "false_positive_rate", "precision", "called_positive"]
MistakeKind = Literal["mistakes", "misses", "false_alarms", "steps", "labels"]
Outcome = Literal["passed", "failed", "inconclusive"]


class Record(Struct, frozen=True, omit_defaults=True):
    """An immutable value that is saved as JSON. Fields at their defaults are left out."""


def none_if_nan(value: SupportsFloat) -> float | None:
    """Return the value as a plain float, or None for NaN."""
    return None if math.isnan(value) else float(value)


def as_count(value: SupportsFloat) -> int | float:
    """Return a number of cases as an int if it is whole, so that it stays an integer in JSON, or else as a float."""
    number = float(value)
    return int(number) if number.is_integer() and number < 2**53 else number
