"""The base class of all stored records, and the value types that several of them share."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Index = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Literal["recall", "false_positive_rate", "precision", "called_positive"]
Mistake = Literal["mistakes", "misses", "false_alarms", "steps", "labels"]
Outcome = Literal["passed", "failed", "inconclusive"]


class Record(Struct, frozen=True, omit_defaults=True):
    """An immutable value that is saved as JSON. Fields at their defaults are left out."""
