"""A chain of guesses as an ordered list of rules: the first that applies decides, and says why."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Clues = TypeVar("Clues")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Decision(Generic[Outcome]):
    outcome: Outcome
    reason: str  # completes "because ..."


def first_decision(
    rules: Iterable[Callable[[Clues], Decision[Outcome] | None]], clues: Clues
) -> Decision[Outcome] | None:
    return next(filter(None, (rule(clues) for rule in rules)), None)
