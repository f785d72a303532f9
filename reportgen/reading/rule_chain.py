"""Heuristics as an ordered list of rules: the first that applies decides, and says why."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from msgspec import Struct

Clues = TypeVar("Clues")
Outcome = TypeVar("Outcome")


class Decision(Struct, Generic[Outcome], frozen=True):
    """The outcome of a rule, with the reason to show the user."""

    outcome: Outcome
    reason: str  # completes "because ..."


def first_decision(
    rules: Iterable[Callable[[Clues], Decision[Outcome] | None]], clues: Clues
) -> Decision[Outcome] | None:
    """Return the decision of the first rule that applies to the clues, or None if none does."""
    return next(filter(None, (rule(clues) for rule in rules)), None)
