"""Answers inside sentences."""

import re
from dataclasses import dataclass
from functools import cached_property

from reportgen.reading.labels.classes import Classes
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import tidy

_JOINS = r"(?:[^\W\u2e80-\uffff]|-)"  # what makes one word with its neighbour; Chinese and Japanese use no spaces
_DENIAL = re.compile(r"(?i)(?:\bnot|n['’]t|\bnon|\bneither|\bnor|\bthan)(?:\s+(?:an?|the|be|really|very))*[\s\"'*(]+$")


@dataclass(frozen=True)
class Mentions:
    classes: Classes

    def named(self, text: str) -> set[str]:
        """The classes that a text names and does not deny."""
        found = self._found(text)
        return {name for name, start in found if not _DENIAL.search(text, max(start - 40, 0), start)}

    def names_any(self, text: str) -> bool:
        return bool(self._found(text))

    def _found(self, text: str) -> list[tuple[str, int]]:
        if as_written(text) is not None:
            return []
        codes = ((self.classes.find(match[0]), match) for match in self._pattern.finditer(text))
        return [
            (self.classes.names[code], own.start()) for code, own in codes if code is not None and not _is_word(own)
        ]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """The longest name first, so that "very good" is not taken for "good". A single letter keeps its case."""
        names = sorted((name for name in self.classes.names if re.search(r"\w", name)), key=len, reverse=True)
        choices = "|".join(re.escape(name) if len(name) == 1 else f"(?i:{re.escape(name)})" for name in names)
        return re.compile(rf"(?<!{_JOINS})(?<!\d[.,])(?:{choices or '(?!)'})(?!{_JOINS}|[.,]\d|['’]\w)")


def _is_word(match: re.Match[str]) -> bool:
    """ "I think", "a cat" and a sentence that opens with "A" name no choice."""
    text, is_first = (
        match.string,
        not re.search(r"[^.!?\s]\s*$", match.string[max(match.start() - 4, 0) : match.start()]),
    )
    is_followed = bool(re.match(r" (?!is\b|or\b|and\b|because\b)[a-z]", text[match.end() : match.end() + 10]))
    return is_followed and (match[0] in ("I", "a") or (match[0] == "A" and is_first))


def extracted(text: str, how: str, mentions: Mentions) -> str | None:
    """The class that --extract takes from an answer."""
    classes = mentions.classes
    if how == "mention":
        named = mentions.named(tidy(text))
        return named.pop() if len(named) == 1 else None
    match = None if how == "none" else re.search(how, text)
    code = classes.find(next(filter(None, match.groups()), match[0])) if match else None
    return None if code is None else classes.names[code]
