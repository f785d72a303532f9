"""NumPy values as the plain ones that results hold.

The base class of all stored records, and the value types that several of them share.
"""

import math
from typing import Annotated, Literal, SupportsFloat

from msgspec import Meta, Struct

Index = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Literal["recall", "false_positive_rate", "precision", "called_positive"]
Mistake = Literal["mistakes", "misses", "false_alarms", "steps", "labels"]
Outcome = Literal["passed", "failed", "inconclusive"]


class Record(Struct, frozen=True, omit_defaults=True):
    """An immutable value that is saved as JSON. Fields at their defaults are left out."""


def defined(value: SupportsFloat) -> float | None:
    return None if math.isnan(value) else float(value)


def cases(value: SupportsFloat) -> int | float:
    """A whole number of cases stays an integer in JSON."""
    number = float(value)
    return int(number) if number.is_integer() and number < 2**53 else number
