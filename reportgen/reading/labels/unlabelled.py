"""Marks such as -100 in the truth, which stand for a case with no label."""

import re
from collections import Counter
from collections.abc import Collection

from msgspec import Struct

from reportgen.reading.labels.checks import COMMON
from reportgen.reading.words import conventions, names
from reportgen.reading.words.numbers import as_number
from reportgen.reading.words.spelling import loose_key

HARDLY = 0.1  # of a label's share in the truth; a model that answers it less often is only abstaining
MOST_STRAY_WORDS = 2


class Scored(Struct, frozen=True):
    """What the files say of the classes that they score, before the classes are known."""

    names: Collection[str] = ()  # of columns, and of the places in lists
    widths: Collection[int] = ()  # of lists

    def covers(self, label: str, labels: Collection[str]) -> bool:
        """Another class must be named in the same way: beside `prob-0`, `prob-1` is not for -1."""
        pattern, scored = re.compile(rf"(|.*[^\d-]){re.escape(label)}([)\]]?)"), set(self.names)
        matches = filter(None, map(pattern.fullmatch, scored))
        return any(f"{own[1]}{other}{own[2]}" in scored for own in matches for other in labels if other != label)


def unlabelled_marks(truths: list[Counter[str]], answers: list[Counter[str]], scored: Scored) -> set[str]:
    """Those of the truth's labels that look like such a mark, and that no model scores or more than rarely answers."""
    labels = sum(truths, Counter[str]())
    # A word that only some files hold is a disagreement between them.
    suspects = set(filter(_looks_like_a_mark, labels)) | _words_among_numbers(labels).intersection(*truths)
    if not suspects:
        return set()
    unanswered = {
        label
        for label in suspects - {label for own in answers for label in _answered(suspects, labels, own)}
        if not scored.covers(label, labels)
    }
    rest = [label for label in labels if label not in unanswered and label != conventions.PADDING]
    numbers = [float(value) for value in map(as_number, rest) if value is not None]
    marks = {label for label in unanswered | (suspects & {conventions.PADDING}) if _stands_apart(label, numbers)}
    # Three scores for -1, 0 and 1 are one for each.
    has_own_place = len(labels) in scored.widths and max(numbers, default=0) + 1 < len(labels)
    return marks & {conventions.PADDING} if len(rest) < 2 or has_own_place else marks


def _looks_like_a_mark(label: str) -> bool:
    is_listed = label.casefold() in conventions.UNLABELLED or loose_key(label) in conventions.UNLABELLED
    return is_listed or bool(conventions.UNLABELLED_FORM.fullmatch(label))


def _words_among_numbers(labels: Counter[str]) -> set[str]:
    """None, or a word so common that a model would answer it. A label with a digit, as "5+", is one of the scale."""
    words = {label for label in labels if as_number(loose_key(label)) is None}
    if len(words) > MOST_STRAY_WORDS or len(words) >= len(labels) - len(words):
        return set()
    return {
        word
        for word in words
        if word.casefold() in conventions.MISSING_NUMBERS or (labels[word] >= COMMON and not re.search(r"\d", word))
        if not names.is_actual(word)  # a repeated header, which is refused as such
    }


def _answered(suspects: set[str], labels: Counter[str], answers: Counter[str]) -> set[str]:
    by_key = Counter[str]()
    for answer, times in answers.items():
        by_key[loose_key(answer)] += times
    scale = HARDLY * answers.total() / labels.total()
    return {label for label in suspects if by_key[loose_key(label)] > scale * labels[label]}


def _stands_apart(label: str, numbers: list[float]) -> bool:
    value = as_number(label)
    if value is None or not numbers:
        return True
    least, most = min(numbers), max(numbers)
    if value > 0:
        step = (most - least) / (len(numbers) - 1) if len(numbers) > 1 else most
        return value > min(2 * most, most + 10 * step)
    return least >= 0 or value < 10 * least
