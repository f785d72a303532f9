"""What the name of a column that describes the cases says about it."""

import re

from reportgen.reading.words.conventions import squash, words_in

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


def is_of_people(column: str) -> bool:
    return bool(_OF_PEOPLE.fullmatch(squash(column))) or words_in(column)[1:][-1:] == ["by"]


def is_of_results(column: str) -> bool:
    """Whether it is likely worked out from a model's answers."""
    return bool(_ONLY_OF_RESULTS.fullmatch(squash(column))) or any(map(_OF_RESULTS.fullmatch, words_in(column)))


def is_of_time(column: str) -> bool:
    return not _OF_TIME.isdisjoint(words_in(column))


def is_of_dates(column: str) -> bool:
    return not _OF_DATES.isdisjoint(words_in(column)[-1:])
