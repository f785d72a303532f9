"""NumPy values as the plain ones that results hold."""

import math
from typing import SupportsFloat


def defined(value: SupportsFloat) -> float | None:
    return None if math.isnan(value) else float(value)


def cases(value: SupportsFloat) -> int | float:
    """A whole number of cases stays an integer in JSON."""
    number = float(value)
    return int(number) if number.is_integer() and number < 2**53 else number
