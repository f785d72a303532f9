"""A chain of guesses as an ordered list of rules: the first that applies decides, and says why."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from msgspec import Struct

Clues = TypeVar("Clues")
Outcome = TypeVar("Outcome")


class Decision(Struct, Generic[Outcome], frozen=True):
    outcome: Outcome
    reason: str  # completes "because ..."


def first_decision(
    rules: Iterable[Callable[[Clues], Decision[Outcome] | None]], clues: Clues
) -> Decision[Outcome] | None:
    return next(filter(None, (rule(clues) for rule in rules)), None)
