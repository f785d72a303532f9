"""Whether a column named `answer` or `response` holds what the model said, or something that it was given."""

import re

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import setting
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import are_related, as_numbers, label_share, separation
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.spelling import label_keys, loose_key

MIN_ROWS_TO_DENY, MIN_ROWS_TO_TEST = 6, 50  # that scores follow a column; that it tells anything of the truth
CLOSELY = 0.94  # how well a score separates the answers that were made from it


def is_feature(roles: Roles, column: str, labels: list[str], options: ReadingOptions) -> bool:
    """It is one only beside scores that are a model by themselves, and that do not follow it."""
    truth = label_keys(labels)
    classes = set(truth) - {""}
    scores = _scores_of_classes(roles, classes, options)
    if squash(column) not in conventions.ANSWER_OR_FEATURE or not scores:
        return False
    values = as_numbers(roles.table, [item.column for item in scores])
    answers = [_named(key, classes) for key in label_keys(roles.table.sample(column))]
    if not _stand_alone(values, classes) or len(answers) < MIN_ROWS_TO_DENY or separation(values, answers) > CLOSELY:
        return False
    can_be_tested = roles.actual and len(truth) >= MIN_ROWS_TO_TEST and len(classes) > 1
    is_unrelated = _name_no_class(answers, classes) or (can_be_tested and not are_related(answers, truth))
    if is_unrelated or any(item.is_given for item in scores):
        return True
    if all(item.name.kind == Kind.SCORE and item.name.tag for item in scores):  # as `toxicity_score`
        return False
    raise roles.table.error(
        f"'{column}' could hold the model's answers, but '{scores[0].column}' does not follow it. If it does hold "
        f"them, pass {setting('--predicted', column)}. If it only describes the cases, name each column of scores, "
        f"as in {setting('--score', scores[0].column)}.",
        remedies=[{"score": [item.column for item in scores]}, {"predicted": [column], "no_scores": True}],
    )


def _scores_of_classes(roles: Roles, classes: set[str], options: ReadingOptions) -> list[Candidate]:
    if options.no_scores or options.score_means == "confidence" or roles.is_multi_label:
        return []
    scores = [
        item
        for item in roles.scores
        if (item.name.tag or item.name.kind not in conventions.OF_THE_ANSWER)
        and (item.is_given or not item.name.needs_a_class or loose_key(item.name.tag) in classes)
    ]
    return [item for item in scores if item.holds == "lists"][:1] or scores


def _named(key: str, classes: set[str]) -> str:
    """Return the one class among an answer's words, or else all of it."""
    named = classes.intersection(map(loose_key, re.findall(r"\w+", key)))
    return named.pop() if len(named) == 1 and key not in classes else key


def _name_no_class(answers: list[str], classes: set[str]) -> bool:
    """Return whether most answers are no class, and they are too varied to be the classes in another coding."""
    return len(set(answers) - {""}) > len(classes) + 1 and label_share(answers, classes) < 0.5


def _stand_alone(values: Floats, classes: set[str]) -> bool:
    """A lone score does not if it may be the confidence in an answer, or a mark of 1 for a right one."""
    known = values[~np.isnan(values)]
    may_be_confidence = any(((known >= whole / 2) & (known <= whole)).all() for whole in (1, 100))
    return len(values) > 1 or (len(classes) <= 2 and not may_be_confidence and not np.isin(known, (0, 1)).all())
