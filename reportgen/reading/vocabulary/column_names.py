"""What the name of a column that describes the cases says about it.

What a column's name says about it.

What the parts of a data set are called.
"""

import functools
import re

from msgspec import Struct

from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import Kind, squash, words_in

TRAINING, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training", "trn", "insample", "trainval"], TRAINING),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "devel", "calib", "calibration"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "oot", "outofsample"], TEST),
}
LONGEST = 30  # a longer value is text
# With numbers, they may be folds or training and test rows.
NUMBERED = {"split", "splitid", "cv", "cvsplit", "datasplit"}
VAGUE = {"phase", "stage", "role"}  # as often a feature, of which "training" is one value among several
NAMES = NUMBERED | VAGUE | {"set", "subset", "partition", "dataset"}
# These count only where every value names a split.
_IN_COMPANY = {
    **dict.fromkeys(["tr", "fit", "analysis", "derivation", "development"], TRAINING),
    "va": VALIDATION,
    **dict.fromkeys(["te", "predict", "assessment", "external", "unseen", "ood"], TEST),
}
_FLAG = re.compile(r"(?:is|in)?(?P<split>.+?)(?:set|data|mask|flag|row|img|image|sample|split)?")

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

_PERSON = (
    "user|customer|client|patient|person|author|employee|member|student|speaker|participant|respondent|applicant|"
    "annotator|labell?er|reviewer|rater|doctor|physician|clinician|nurse|owner|sender|recipient|caller|contact|"
    "driver|assignee|account|cardholder|login"
)
_OF_PEOPLE = re.compile(
    rf"(?:{_PERSON})(?:name|no|nr|num|number|key|code|hash)?|name|names|ip|dob|ssn|mrn|iban|street"
    r"|.*(?:e?mail|phone|(?:phone|card|mobile)(?:no|number)|address|passport|surname|(?:first|last|full|nick)name)"
    r"|birth(?:day|date)|dateofbirth"
)
_OF_RESULTS = re.compile(
    r"(?:is|in)?correct(?:ness|ly)?|(?:is)?wrong|errors?|err|mistakes?|misclassified|loss|nll|logloss|brier|entropy|"
    r"confidence|conf|(?:un)?certainty|residuals?|perplexity|accuracy|acc|f1|(?:dis)?agree(?:s|ment)?|tp|fp|tn|fn"
)
_ONLY_OF_RESULTS = re.compile(r"(?:is|exact)?match(?:es|ed)?|em|(?:is)?(?:hit|miss|right)|margin")
OUTPUT = re.compile(r"(?:raw|model|llm)?(?:response|output|completion)")
_OF_DATES = {"date", "datum", "fecha", "day", "datetime", "created", "updated", "when"}
_OF_TIME = _OF_DATES | {"dt", "time", "ts", "timestamp", "at", "epoch"}


def test_flag(name: str) -> str | None:
    """For a column of true and false, such as `is_train`: the value of the test rows."""
    key = squash(name)
    if key == "partind":  # SAS marks the training rows
        return "0"
    match = _FLAG.fullmatch(key)
    split = _SPLITS.get(match["split"]) if match else None
    if split is None or (split == VALIDATION and not key.startswith("isval")):
        return None
    return "0" if split == TRAINING else "1"


def splits_of(values: list[str]) -> dict[str, str | None]:
    kinds = {value: split_of(value) or _IN_COMPANY.get(squash(value)) for value in values}
    return kinds if all(kinds.values()) else {value: split_of(value) for value in values}


def split_of(value: str) -> str | None:
    """Also for `cifar_train` and `Test set`."""
    found = splits_in_name(value) if len(value) < LONGEST else set()
    return _SPLITS.get(squash(value)) or (found.pop() if len(found) == 1 else None)


def splits_in_name(name: str) -> set[str]:
    words = (re.sub(r"(?:set|data)?\d*$", "", word, count=1) for word in words_in(name))
    return {_SPLITS[word] for word in words if word in _SPLITS}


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


def is_of_people(column: str) -> bool:
    return bool(_OF_PEOPLE.fullmatch(squash(column))) or words_in(column)[1:][-1:] == ["by"]


def is_of_results(column: str) -> bool:
    """Whether it is likely worked out from a model's answers."""
    return bool(_ONLY_OF_RESULTS.fullmatch(squash(column))) or any(map(_OF_RESULTS.fullmatch, words_in(column)))


def is_of_time(column: str) -> bool:
    return not _OF_TIME.isdisjoint(words_in(column))


def is_of_dates(column: str) -> bool:
    return not _OF_DATES.isdisjoint(words_in(column)[-1:])
