"""What a column's name says about it: a data split, a model's output, the truth, or an attribute of the cases."""

import functools
import re

from msgspec import Struct

from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name, words_in

TRAINING, VALIDATION, TEST = "train", "validation", "test"
_SPLITS = {
    **dict.fromkeys(["train", "training", "trn", "insample", "trainval"], TRAINING),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "devel", "calib", "calibration"], VALIDATION),
    **dict.fromkeys(["test", "testing", "tst", "holdout", "heldout", "eval", "oot", "outofsample"], TEST),
}
MAX_SPLIT_NAME_LENGTH = 30  # a longer value is text
# With numbers, they may be folds or training and test rows.
NUMBERED_SPLIT_COLUMNS = {"split", "splitid", "cv", "cvsplit", "datasplit"}
VAGUE_SPLIT_COLUMNS = {"phase", "stage", "role"}  # as often a feature, of which "training" is one value among several
SPLIT_COLUMNS = NUMBERED_SPLIT_COLUMNS | VAGUE_SPLIT_COLUMNS | {"set", "subset", "partition", "dataset"}
# These count only where every value names a split.
_AMBIGUOUS_SPLITS = {
    **dict.fromkeys(["tr", "fit", "analysis", "derivation", "development"], TRAINING),
    "va": VALIDATION,
    **dict.fromkeys(["te", "predict", "assessment", "external", "unseen", "ood"], TEST),
}
_FLAG = re.compile(r"(?:is|in)?(?P<split>.+?)(?:set|data|mask|flag|row|img|image|sample|split)?")

_KINDS = {normalize_name(word): kind for kind, words in conventions.OUTPUT_WORDS.items() for word in words.split()}
_ROLE_WORDS = {"true", "truth", "actual", "gold", "gt", "ground", "y", "label", "labels", "class", "target"}
_SPELLINGS = sorted((word.strip("_") for words in conventions.OUTPUT_WORDS.values() for word in words.split()), key=len)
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


def flag_of_test_rows(name: str) -> str | None:
    """Return the value that marks the test rows in a boolean column such as `is_train`; None for any other name."""
    key = normalize_name(name)
    if key == "partind":  # SAS marks the training rows
        return "0"
    match = _FLAG.fullmatch(key)
    split = _SPLITS.get(match["split"]) if match else None
    if split is None or (split == VALIDATION and not key.startswith("isval")):
        return None
    return "0" if split == TRAINING else "1"


def splits_of(values: list[str]) -> dict[str, str | None]:
    """Return the split that each value names, or None. Vague words such as `fit` count only if all name one."""
    splits = {value: split_of(value) or _AMBIGUOUS_SPLITS.get(normalize_name(value)) for value in values}
    return splits if all(splits.values()) else {value: split_of(value) for value in values}


def split_of(value: str) -> str | None:
    """Return the split that a value such as `val`, `cifar_train` or `Test set` names; None unless it names just one."""
    splits = splits_in_name(value) if len(value) < MAX_SPLIT_NAME_LENGTH else set()
    return _SPLITS.get(normalize_name(value)) or (splits.pop() if len(splits) == 1 else None)


def splits_in_name(name: str) -> set[str]:
    """Return the splits (train, validation, test) that the words of a name mention."""
    words = (re.sub(r"(?:set|data)?\d*$", "", word, count=1) for word in words_in(name))
    return {_SPLITS[word] for word in words if word in _SPLITS}


class ParsedName(Struct, frozen=True):
    """A parsed name such as `rf_proba_cat`: the kind of output, and a tag that names a model, a class or both."""

    kind: OutputKind
    tag: str = ""
    needs_a_class: bool = False


@functools.lru_cache(maxsize=1 << 14)
def parse(column: str) -> ParsedName | None:
    """Return what a column's name says about the model output in it, or None if it has no word for one."""
    # The `a` of `prob_a` is a class, though the letters spell `proba`. So is the sign of `proba_+`.
    if normalize_name(column) in _KINDS and not re.search(r"[^\W_](?:[\W_]+[^\W_]|_[^\w\s%]+)$", column):
        return ParsedName(
            _KINDS[normalize_name(column)], needs_a_class=normalize_name(column) in conventions.NEEDS_A_CLASS
        )
    matches = [match for pattern in _PATTERNS if (match := pattern.fullmatch(column))]
    if not matches:
        return None
    match = max(matches, key=lambda match: len(match["word"]))
    word, parts = normalize_name(match["word"]), match.groupdict()
    tag = "_".join(filter(None, (parts.get("before"), parts["after"])))
    if tag.count(")") + tag.count("]") > tag.count("(") + tag.count("["):
        tag = tag[:-1]
    return ParsedName(_KINDS[word], tag, word in conventions.NEEDS_A_CLASS)


def is_actual(column: str) -> bool:
    """Return whether a name is a sure or likely one for the ground truth, such as `y_true` or `label`."""
    key = normalize_name(column)
    return key in conventions.ACTUAL or key in conventions.LIKELY_ACTUAL


def is_conventional(column: str) -> bool:
    """Return whether a text is surely a column's name, unlike `true`, `Y`, `P1` and `id_7`, which are values too."""
    key, name = normalize_name(column), parse(column)
    is_plain = is_actual(column) or key in conventions.POSSIBLY_ACTUAL or key in conventions.ID
    is_id = key.endswith("id") and bool(conventions.LIKELY_ID.fullmatch(column))
    return (is_plain and key not in ("true", "y")) or is_id or bool(name and not name.needs_a_class)


def subject_of(column: str) -> tuple[str, ...]:
    """Return the words of a truth's name that say which task it is for: the `topic` of `gold_topic`."""
    return tuple(word for word in words_in(column) if word not in _ROLE_WORDS)


def is_about(tag: str, subject: tuple[str, ...]) -> bool:
    """Return whether a tag contains the words of a subject, in a row."""
    return bool(subject) and f" {' '.join(subject)} " in f" {' '.join(words_in(tag))} "


def suggests_personal_data(column: str) -> bool:
    """Return whether a name suggests personal data, such as a user, an email address or `reviewed_by`."""
    return bool(_OF_PEOPLE.fullmatch(normalize_name(column))) or words_in(column)[1:][-1:] == ["by"]


def suggests_derived_result(column: str) -> bool:
    """Return whether a name suggests a value derived from a model's predictions, such as `is_correct` or `loss`."""
    return bool(_ONLY_OF_RESULTS.fullmatch(normalize_name(column))) or any(map(_OF_RESULTS.fullmatch, words_in(column)))


def suggests_time(column: str) -> bool:
    """Return whether any word of a name speaks of a date or a time."""
    return not _OF_TIME.isdisjoint(words_in(column))


def suggests_date(column: str) -> bool:
    """Return whether a name's last word speaks of a date, and not only of a time."""
    return not _OF_DATES.isdisjoint(words_in(column)[-1:])
