"""Whether a column named `answer` or `response` holds what the model said, or something that it was given."""

import math
import re
from collections import Counter

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import setting
from reportgen.options import ReadingOptions
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.tables.values import Column, number_lists, text_array
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.numbers import as_written
from reportgen.reading.words.spelling import loose_key, tidy

FEWEST_ROWS = 50  # to say that a column tells nothing of the truth
FEWEST_ALIKE = 3
CLOSELY = 0.97  # the AUC of a score for the answers that were made from it
BEYOND_CHANCE = 2.3  # added to the root of the degrees of freedom, for a level of about 1 in 1,000


def is_feature(roles: Roles, column: str, labels: list[str], options: ReadingOptions) -> bool:
    """It is one only beside scores that are a model by themselves, and that do not follow it."""
    truth = [loose_key(tidy(label)) for label in labels]
    classes = set(truth) - {""}
    scores = _scores_of_classes(roles, classes, options)
    if squash(column) not in conventions.ANSWER_OR_FEATURE or not scores or roles.is_multi_label:
        return False
    values, answers = _first_scores(roles, scores), [_named(text, classes) for text in roles.table.sample(column)]
    if not _stand_alone(values, classes) or _follow(values, answers):
        return False
    if any(item.is_given for item in scores) or _name_no_class(answers, classes):
        return True
    if roles.actual and _tells_nothing(answers, truth):
        return True
    if all(item.name.kind == Kind.SCORE and item.name.tag for item in scores):  # as `toxicity_score`
        return False
    raise roles.table.error(
        f"'{column}' could hold the model's answers, but '{scores[0].column}' does not follow it. If it does hold "
        f"them, pass {setting('--predicted', column)}. If it only describes the cases, name each column of scores, "
        f"as in {setting('--score', scores[0].column)}."
    )


def _scores_of_classes(roles: Roles, classes: set[str], options: ReadingOptions) -> list[Candidate]:
    if options.no_scores or options.score_means == "confidence":
        return []
    return [
        item
        for item in roles.scores
        if (item.name.tag or item.name.kind not in conventions.OF_THE_ANSWER)
        and (item.is_given or not item.name.needs_a_class or loose_key(item.name.tag) in classes)
    ]


def _named(text: str, classes: set[str]) -> str:
    """The one class among an answer's words, or else all of it."""
    key = loose_key(tidy(text))
    found = classes.intersection(map(loose_key, re.findall(r"\w+", key)))
    return found.pop() if len(found) == 1 and key not in classes else key


def _name_no_class(answers: list[str], classes: set[str]) -> bool:
    """Nor could they be the classes in another coding."""
    are_too_many = len(set(answers) - {""}) > len(classes) + 1
    return are_too_many and 2 * sum(own in classes for own in answers) < sum(map(bool, answers))


def _first_scores(roles: Roles, scores: list[Candidate]) -> Floats:
    """A row for each column, or for each place in a list."""
    table = roles.table
    if lists := next((item.column for item in scores if item.holds == "lists"), None):
        return number_lists(Column(table, lists, text_array(table.sample(lists))))
    return np.array([[*map(as_written, table.sample(item.column))] for item in scores], float)


def _stand_alone(values: Floats, classes: set[str]) -> bool:
    """A lone score does not if it may be the confidence in an answer, or a mark of 1 for a right one."""
    if len(values) > 1:
        return True
    known = values[~np.isnan(values)]
    may_be_confidence = any(((known >= whole / 2) & (known <= whole)).all() for whole in (1, 100))
    return len(classes) <= 2 and not may_be_confidence and not np.isin(known, (0, 1)).all()


def _follow(values: Floats, answers: list[str]) -> bool:
    """Whether some score sets the commonest answer apart from the others. With few of either, nothing denies it."""
    rows = np.flatnonzero(~np.isnan(values[:, : len(answers)]).any(axis=0))
    times = Counter(answers[row] for row in rows)
    commonest = max(times, key=times.__getitem__, default="")
    if times[commonest] < FEWEST_ALIKE:
        return len(rows) < 2 * FEWEST_ALIKE
    is_commonest, known = np.array([answers[row] == commonest for row in rows]), values[:, rows]
    if is_commonest.all():
        return False
    leads = [*known, *(known - known.max(axis=0))]
    signs = (np.sign(own[is_commonest, None] - own[~is_commonest]).mean() for own in leads)
    return any(abs(sign) > 2 * CLOSELY - 1 for sign in signs)


def _tells_nothing(answers: list[str], truth: list[str]) -> bool:
    """By Pearson's test, which holds in any coding."""
    pairs = list(zip(answers, truth, strict=False))
    said, true = Counter(own for own, _ in pairs), Counter(own for _, own in pairs)
    statistic = len(pairs) * (sum(n * n / (said[a] * true[b]) for (a, b), n in Counter(pairs).items()) - 1)
    freedom = (len(said) - 1) * (len(true) - 1)
    is_enough = len(pairs) >= FEWEST_ROWS and len(true) > 1
    return is_enough and statistic <= (math.sqrt(freedom) + BEYOND_CHANCE) ** 2
