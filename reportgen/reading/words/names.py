"""What a column's name says about it."""

import functools
import re

from msgspec import Struct

from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import Kind, squash, words_in

_KINDS = {squash(word): kind for kind, words in conventions.WORDS.items() for word in words.split()}
_ROLE_WORDS = {"true", "truth", "actual", "gold", "gt", "ground", "y", "label", "labels", "class", "target"}
_SPELLINGS = sorted((word.strip("_") for words in conventions.WORDS.values() for word in words.split()), key=len)
_WORD = "(?P<word>(?i:{}))".format("|".join(word.replace("_", r"[\W_]?") for word in reversed(_SPELLINGS)))
# A word ends at a separator, a digit or a change to upper case. A minus before a digit belongs to the class.
_BREAK = r"(?:\s*[_.:(\[]\s*|\s|-(?!\d)|(?=-?\d)|(?<=[a-z])(?=[A-Z]))"
_PATTERNS = (
    re.compile(rf"[._]?{_WORD}{_BREAK}(?P<after>.+)"),
    re.compile(rf"(?P<before>.+?)[_.: -]{_WORD}(?:{_BREAK}(?P<after>.+))?"),
)


class Name(Struct, frozen=True):
    """A name such as `rf_proba_cat`: its word's kind, and the rest, which names a model, a class or both."""

    kind: Kind
    tag: str = ""
    needs_a_class: bool = False


@functools.lru_cache(maxsize=1 << 14)
def parse(column: str) -> Name | None:
    # The `a` of `prob_a` is a class, though the letters spell `proba`. So is the sign of `proba_+`.
    if squash(column) in _KINDS and not re.search(r"[^\W_](?:[\W_]+[^\W_]|_[^\w\s%]+)$", column):
        return Name(_KINDS[squash(column)], needs_a_class=squash(column) in conventions.NEEDS_A_CLASS)
    matches = [match for pattern in _PATTERNS if (match := pattern.fullmatch(column))]
    if not matches:
        return None
    match = max(matches, key=lambda match: len(match["word"]))
    word, parts = squash(match["word"]), match.groupdict()
    tag = "_".join(filter(None, (parts.get("before"), parts["after"])))
    if tag.count(")") + tag.count("]") > tag.count("(") + tag.count("["):
        tag = tag[:-1]
    return Name(_KINDS[word], tag, word in conventions.NEEDS_A_CLASS)


def is_actual(column: str) -> bool:
    key = squash(column)
    return key in conventions.ACTUAL or key in conventions.LIKELY_ACTUAL


def is_conventional(column: str) -> bool:
    """Whether this is surely a column's name. Some names, such as `true`, `Y`, `P1` and `id_7`, are values too."""
    key, name = squash(column), parse(column)
    is_plain = is_actual(column) or key in conventions.POSSIBLY_ACTUAL or key in conventions.ID
    is_id = key.endswith("id") and bool(conventions.LIKELY_ID.fullmatch(column))
    return (is_plain and key not in ("true", "y")) or is_id or bool(name and not name.needs_a_class)


def subject_of(column: str) -> tuple[str, ...]:
    """Return the words of a truth's name that say which task it is for: the `topic` of `gold_topic`."""
    return tuple(word for word in words_in(column) if word not in _ROLE_WORDS)


def is_about(tag: str, subject: tuple[str, ...]) -> bool:
    return bool(subject) and f" {' '.join(subject)} " in f" {' '.join(words_in(tag))} "
