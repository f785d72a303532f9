"""The extraction of a class from a free-text answer, such as a language model's sentence."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from reportgen.reading.labels.classes import Classes
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import as_formatted_number, tidy_label

MAX_CLASSES_IN_PATTERN = 20  # classes
_LETTER = r"[^\W_\u2e80-\uffff]"  # what makes one word with its neighbour; Chinese and Japanese use no spaces
_BEFORE = rf"(?<!{_LETTER})(?<!{_LETTER}[-_])(?<!\d[.,])(?!(?<=-)\d)"
_AFTER = rf"(?![-_]?{_LETTER}|[.,]\d|['’]\w)"
_WORD_BREAK = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])|(?<=[a-z])(?=[A-Z])")
_SPACE = re.compile(r"\\[nrt]|[ĠĊ▁](?!\s)")  # as an escape or a tokenizer writes it
_DENIAL = re.compile(r"(?i)(?:\bnot|n['’]t|\bnon|\bneither|\bnor|\bthan)(?:\s+(?:an?|the|be|really|very))*[\s\"'*(]+$")
_OR = re.compile(r"(?i)[\W_]*(?:(?:or|and)\b(?: (?:an?|the|maybe|perhaps)\b)?|[/|])[\W_]*")
_SCALE = re.compile(r"(?i)(?:\d ?/ ?|\bout of )$")
# What may follow "A" or "no" as an answer, and not as an article.
_AFTER_AN_ANSWER = re.compile(
    r" (?:is|was|or|and|but|because|since|as|it|this|the|there|seems|appears|looks|fits|would|should|must)\b"
)
_IDIOM = re.compile(r"(?i)no (?:idea|clue|doubt|answer|comment|longer|one)\b")


class _Mention(Struct, frozen=True):
    """One occurrence of a class's name in a text."""

    name: str
    start: int
    end: int
    is_denied: bool
    is_sure: bool  # "A" and "no" may be ordinary words


class MentionFinder(Struct, frozen=True, dict=True):
    """A finder of class names in free text, which allows for negation and for names that are ordinary words."""

    classes: Classes
    old_names: Sequence[str] = ()  # that a map turns into classes

    def named_classes(self, text: str) -> set[str]:
        """Return the classes that a text surely names, and does not deny."""
        return {mention.name for mention in self._find_mentions(text) if mention.is_sure and not mention.is_denied}

    def names_any(self, text: str) -> bool:
        """Return whether a text mentions any class, even one that it denies or that may be an ordinary word."""
        return bool(self._find_mentions(text))

    def is_unclear(self, text: str) -> bool:
        """Return whether a text that names no single class may still mean one. "A cat or a dog" plainly means none."""
        mentions = [mention for mention in self._find_mentions(text) if not mention.is_denied]
        if len(mentions) < 2 or len({mention.name for mention in mentions}) < len(mentions):
            return bool(mentions)
        *gaps, last = (_spaced(text)[a.end : b.start] for a, b in itertools.pairwise(mentions))
        return bool(not _OR.fullmatch(last) or any(re.search(r"\w\w", gap) and not _OR.fullmatch(gap) for gap in gaps))

    @property
    def patterns(self) -> tuple[str, str]:
        """Two regular expressions to suggest for --extract: one takes the first class in a text, and one the last."""
        names = self._names
        choices = "|".join("[ _-]".join(map(re.escape, re.split("(?<=.)[ _-](?=.)", name))) for name in names)
        if len(names) > MAX_CLASSES_IN_PATTERN:
            return r"^\W*([\w-]+)", r"([\w-]+)\W*$"
        article = "(?!(?-i:[ai]) )" if {"A", "I"} & set(names) else ""
        start, end = rf"(?<!\w){article}", r"(?!\w)"
        first = f"(?is){start}({choices}){end}"
        return first, f"{first}(?!.*{start}(?:{choices}){end})"

    def _find_mentions(self, text: str) -> list[_Mention]:
        """Return the mentions in a text, in order. A text that is only a number has none."""
        if as_formatted_number(text) is not None:
            return []
        text, mentions = _spaced(text), []
        for match in self._pattern.finditer(text):
            code, (start, end) = self._code_of(match[0]), match.span()
            if code is not None and not _is_something_else(match):
                is_denied = bool(_DENIAL.search(text, max(start - 40, 0), start))
                mentions.append(_Mention(self.classes.names[code], start, end, is_denied, not _may_be_a_word(match)))
        return mentions

    def _code_of(self, words: str) -> int | None:
        code = self.classes.find(words)
        return self._by_letters.get(normalize_name(words)) if code is None else code

    @cached_property
    def _names(self) -> list[str]:
        """The names to search for, the longest first so that "very good" is not taken for "good"."""
        booleans = ("true", "false") if {*map(self.classes.find, ("true", "false"))} == {0, 1} else ()
        names = dict.fromkeys([*self.classes.names, *self.old_names, *booleans])
        return sorted((name for name in names if re.search(r"\w", name)), key=len, reverse=True)

    @cached_property
    def _by_letters(self) -> dict[str, int | None]:
        """The class of each name without its case and punctuation, where that is unambiguous."""
        uses = Counter(map(normalize_name, self._names))
        return {
            normalize_name(name): self.classes.find(name) for name in self._names if uses[normalize_name(name)] == 1
        }

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """The regular expression for any name, whose words may be joined in any way."""
        choices = "|".join("[ _-]?".join(map(re.escape, _WORD_BREAK.split(name))) for name in self._names)
        return re.compile(f"{_BEFORE}(?i:{choices or '(?!)'}){_AFTER}")


def _spaced(text: str) -> str:
    """Return a text with escaped whitespace and tokenizers' space marks as spaces, and its underscores unescaped."""
    return _SPACE.sub(" ", text.replace("\\_", "_"))


def _may_be_a_word(match: re.Match[str]) -> bool:
    """Return whether a match may be a plain word, as in "I think", "a cat", "no sign", or "A" opening a sentence."""
    text, (start, end) = match.string, match.span()
    is_first = not re.search(r"[^.!?\s]\s*$", text[max(start - 4, 0) : start])
    is_common = match[0] in ("I", "i", "a", "no", "No") or (match[0] == "A" and is_first)
    is_followed = re.match(r" [\"'*]*\w" if match[0] == "a" else " [a-z]", text[end : end + 5])
    return bool(is_common and is_followed and not _AFTER_AN_ANSWER.match(text, end))


def _is_something_else(match: re.Match[str]) -> bool:
    """Return whether a match is no class: the 5 of "3/5", a letter of "e.g." or "I'd", or plainly an ordinary word."""
    text, (start, end) = match.string, match.span()
    if match[0].isdecimal():
        return bool(_SCALE.search(text, max(start - 8, 0), start))
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    if len(match[0]) == 1 and (re.match(r"\.[a-z]\.", after) or re.search(r"(?:\b[a-z]\.|\w['’])$", before)):
        return True
    return _may_be_a_word(match) and (match[0] in ("I", "i", "a") or bool(_IDIOM.match(text, start)))


def extract_class(text: str, how: str, mentions: MentionFinder) -> str | None:
    """Return the class that --extract takes from an answer, or None. `how` is "mention", "none" or a pattern."""
    classes = mentions.classes
    if how == "mention":
        named = mentions.named_classes(tidy_label(text))
        return named.pop() if len(named) == 1 else None
    match = None if how == "none" else re.search(how, text)
    code = classes.find(next(filter(None, match.groups()), match[0])) if match else None
    return None if code is None else classes.names[code]
