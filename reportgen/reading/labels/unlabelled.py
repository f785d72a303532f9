"""Marks such as -100 in the truth, which stand for a case with no label."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from reportgen.reading.words import conventions
from reportgen.reading.words.numbers import as_number
from reportgen.reading.words.spelling import loose_key


@dataclass(frozen=True)
class Scored:
    """What the files say of the classes that they score, before the classes are known."""

    names: Collection[str] = ()  # of columns, and of the places in lists
    widths: Collection[int] = ()  # of lists

    def covers(self, label: str) -> bool:
        ending = re.compile(rf"(?:^|[^\d-]){re.escape(label)}[)\]]?$")
        return any(ending.search(name) for name in self.names)


def unlabelled_marks(labels: Collection[str], answers: Collection[str], scored: Scored) -> set[str]:
    """Those of the truth's labels that look like such a mark, and that no model ever answers or scores."""
    suspects = {label for label in labels if label.casefold() in conventions.UNLABELLED}
    if not suspects:
        return set()
    answered = set(map(loose_key, answers))
    unanswered = {label for label in suspects if loose_key(label) not in answered and not scored.covers(label)}
    rest = [label for label in labels if label not in unanswered and label != conventions.PADDING]
    numbers = [float(value) for value in map(as_number, rest) if value is not None]
    marks = {label for label in unanswered | (suspects & {conventions.PADDING}) if _stands_apart(label, numbers)}
    # Three scores for -1, 0 and 1 are one for each.
    has_own_place = len(labels) in scored.widths and max(numbers, default=0) + 1 < len(labels)
    return marks & {conventions.PADDING} if len(rest) < 2 or has_own_place else marks


def _stands_apart(label: str, numbers: list[float]) -> bool:
    value = as_number(label)
    if value is None or not numbers:
        return True
    if value > 0:
        return value > 2 * max(numbers)
    return min(numbers) >= 0 or value < 10 * min(numbers)
