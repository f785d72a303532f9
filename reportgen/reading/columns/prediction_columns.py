"""Infers which columns may hold a model's predictions or scores.

Throughout, `labels` is a sample of the actual labels.
"""

import re
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.errors import option_with_value
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import (
    Contents,
    add_up_to_one,
    are_recoded,
    are_related,
    auc_separation,
    first_numbers,
    holds_lists,
    label_share,
    sample_numbers,
)
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.columns.unconventional_names import plain_answers
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_families import BARE_PATTERN
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name, words_in
from reportgen.reading.vocabulary.spelling import label_keys, loose_key, tidy_label

MIN_ROWS_TO_DENY, MIN_ROWS_TO_TEST = 6, 50  # that scores follow a column; that it tells anything of the truth
CLOSE_SEPARATION = 0.94  # how well a score separates the answers that were made from it

MIN_ROWS_TO_TRUST_SUMS = 20


def with_candidates(roles: Roles, truth: Roles, options: ReadingOptions) -> Roles:
    """Return the roles with every column that may be a model's. `truth` has the file that holds the actual labels."""
    labels = truth.first_labels
    otherwise: Contents = "lists" if roles.is_multi_label else "numbers"
    given = [
        replace(item, holds=roles.contents_of(item.column, item.holds == "labels", labels) or otherwise)
        for item in roles.candidates
    ]
    named = _without_auxiliary_columns(roles, [*_candidates_by_name(roles, labels)], labels)
    kept = _of_this_task(named, roles if roles.actual else truth)
    of_others = tuple(item.column for item in named if item.holds == "labels" and item not in kept)
    roles = _with_whole_numbers_as_scores(replace(roles, candidates=(*given, *kept), of_other_tasks=of_others), labels)
    if not roles.answers:
        roles = replace(roles, candidates=(*roles.candidates, *_unnamed_answers(roles, labels, options)))
    return replace(roles, candidates=tuple(roles.answers)) if options.no_scores else roles


def _candidates_by_name(roles: Roles, labels: list[str]) -> Iterator[Candidate]:
    """Yield the columns that are named like predictions or scores, and whose first values fit."""
    classes = set(label_keys(labels))
    for column in dict.fromkeys(replace(roles, candidates=()).unclaimed):
        name = roles.name_of(column)
        if not name or (name.tag.lower() == "id" and label_share(roles.table.sample(column), classes) < 0.5):
            continue  # `pred_id` is the id of a prediction, unless it holds the classes
        is_answer = name.kind == OutputKind.PREDICTION
        is_about_the_answer = is_answer and set(words_in(name.tag)[-1:]) & (
            conventions.PREDICTION_METADATA_WORDS - classes
        )
        if not is_about_the_answer and (holds := roles.contents_of(column, is_answer, labels)):
            yield Candidate(column, name, holds)


def _of_this_task(named: list[Candidate], truth: Roles) -> list[Candidate]:
    """Return the candidates without those that are named for another truth, as `pred_tone` is beside `true_tone`."""
    task = column_names.subject_of(truth.actual or "")
    namesakes = [item for item in named if column_names.is_about(item.name.tag, task)]
    others = set(_other_tasks(truth, bool(namesakes))) - {task}
    shared_words = {word for item in namesakes for word in words_in(item.name.tag)}
    # Where the truth's name has a role and a task, as `gold.topic` has, so have the names of its answers.
    is_qualified = task != tuple(words_in(truth.actual or "")) and any(item.holds == "labels" for item in namesakes)

    def is_of_another(item: Candidate) -> bool:
        if column_names.is_about(item.name.tag, task):
            return any(len(other) > len(task) and column_names.is_about(item.name.tag, other) for other in others)
        if not item.name.tag:
            return () in others
        words = set(words_in(item.name.tag)) - shared_words
        is_answer = item.name.kind == OutputKind.PREDICTION and item.holds != "numbers"
        is_named_for_a_task = is_qualified and is_answer and not any(map(conventions.MODEL_NAME.fullmatch, words))
        return is_named_for_a_task or any(column_names.is_about(item.name.tag, other) for other in others)

    return [item for item in named if not is_of_another(item)]


def _other_tasks(truth: Roles, has_namesakes: bool) -> Iterator[tuple[str, ...]]:
    """Yield the task of each other truth. A name with no role in it is one only if answers are named after truths."""
    labels = truth.first_labels
    free = [column for column in truth.unclaimed if not truth.name_of(column) and column not in truth.rivals]
    subjects = {column: column_names.subject_of(column) for column in free}
    if set(label_keys(labels)) & set(label_keys(" ".join(subject) for subject in subjects.values() if subject)):
        return  # such columns are for classes, as `true_cat` is
    for column, subject in subjects.items():
        if subject and (has_namesakes or subject != tuple(words_in(column))):
            yield subject
        elif has_namesakes and column_names.is_actual(column) and not are_recoded(labels, truth.table.sample(column)):
            yield ()


def _without_auxiliary_columns(roles: Roles, named: list[Candidate], labels: list[str]) -> list[Candidate]:
    """Return the candidates without what stands beside a model's answers: lists, or the same answers in other words."""
    table, classes = roles.table, set(label_keys(labels))
    answers = [item for item in named if item.holds == "labels" and not roles.is_multi_label]
    fitting = [item for item in answers if label_share(table.sample(item.column), classes) >= 0.5]

    def is_auxiliary(item: Candidate) -> bool:
        is_rival = not item.name.tag and any(not other.name.tag for other in fitting)
        is_recoded = any(are_recoded(table.sample(item.column), table.sample(other.column)) for other in fitting)
        return is_rival or is_recoded or holds_lists(table, item.column)

    return [item for item in named if not (fitting and item in answers and item not in fitting and is_auxiliary(item))]


def _with_whole_numbers_as_scores(roles: Roles, labels: list[str]) -> Roles:
    """Return the roles with tagged columns such as `pred_cat` taken as scores, if they sum to 1.

    A tree may give a class no probability but 0 and 1, and its column then looks like labels.
    """
    tagged = [c for c in roles.candidates if c.name.kind == OutputKind.PREDICTION and c.name.tag and not c.is_given]
    if len(tagged) < 2 or all(item.holds != "labels" for item in tagged):
        return roles
    numbers = first_numbers(roles.table, [item.column for item in tagged])
    are_classes = {tidy_label(item.name.tag) for item in tagged} >= set(map(tidy_label, labels)) - {""}
    is_telling = are_classes or (numbers % 1).any() or (len(tagged) > 2 and numbers.shape[1] >= MIN_ROWS_TO_TRUST_SUMS)
    if not (is_telling and add_up_to_one(numbers)):
        return roles
    return replace(roles, candidates=tuple(replace(c, holds="numbers") if c in tagged else c for c in roles.candidates))


def _unnamed_answers(roles: Roles, labels: list[str], options: ReadingOptions) -> list[Candidate]:
    """Return the answers in a column that is named as the truth may be, or failing that under the models' own names."""
    like_the_truth = [
        _prediction_candidate(roles, column, labels, may_be_truth=True)
        for column in roles.free
        if normalize_name(column) in conventions.ANSWER_BESIDE_TRUTH
        and roles.contents_of(column, True, labels) == "labels"
        if not (roles.actual and are_recoded(labels, roles.table.sample(column)))
        if not is_feature(roles, column, labels, options)
    ]
    if BARE_PATTERN.title in roles.free:
        like_the_truth.append(_prediction_candidate(roles, BARE_PATTERN.title, labels, may_be_truth=True))
    plain = [] if like_the_truth or not roles.actual else plain_answers(roles, labels)
    return like_the_truth or [
        Candidate(column, ParsedName(OutputKind.PREDICTION, column), "labels") for column in plain
    ]


def with_submission(roles: Roles, truth: Roles) -> Roles:
    """Return the roles with predictions in the column that is named like the truth, if they lack any.

    A competition's submission names its predictions as the solution names the labels.
    """
    same = roles.table.find(truth.actual or "") if roles.table.has_header else None
    likely = [column for column in roles.free if normalize_name(column) in conventions.LIKELY_ACTUAL]
    column = same if same in roles.free else likely[0] if len(likely) == 1 else None
    if column is None:
        return roles
    answers = _prediction_candidate(roles, column, truth.first_labels, may_be_truth=True)
    is_needed = not roles.candidates or (answers.holds == "labels" and not roles.answers)
    return replace(roles, candidates=(*roles.candidates, answers)) if is_needed else roles


def with_only_column(roles: Roles, labels: list[str]) -> Roles:
    """Return the roles with the one remaining column as the predictions, if a file beside a truth file has none."""
    free = [column for column in roles.free if normalize_name(column) not in conventions.INDEX]
    if roles.candidates or len(free) != 1:
        return roles
    return replace(roles, candidates=(_prediction_candidate(roles, free[0], labels),))


def _prediction_candidate(roles: Roles, column: str, labels: list[str], may_be_truth: bool = False) -> Candidate:
    """Return a column as a candidate for the predictions of an unnamed model."""
    holds = roles.contents_of(column, True, labels) or "labels"
    return Candidate(column, ParsedName(OutputKind.PREDICTION), holds, may_be_truth=may_be_truth)


def is_feature(roles: Roles, column: str, labels: list[str], options: ReadingOptions) -> bool:
    """Return whether a column named like `answer` or `response` is an input of the model, and not its prediction.

    It is one only beside scores that are a model by themselves, and that do not follow it. A doubtful case is refused.
    """
    truth = label_keys(labels)
    classes = set(truth) - {""}
    scores = _scores_of_classes(roles, classes, options)
    if normalize_name(column) not in conventions.ANSWER_OR_FEATURE or not scores:
        return False
    values = sample_numbers(roles.table, [item.column for item in scores])
    answers = [_class_named(key, classes) for key in label_keys(roles.table.sample(column))]
    if (
        not _are_a_model_alone(values, classes)
        or len(answers) < MIN_ROWS_TO_DENY
        or auc_separation(values, answers) > CLOSE_SEPARATION
    ):
        return False
    can_be_tested = roles.actual and len(truth) >= MIN_ROWS_TO_TEST and len(classes) > 1
    is_unrelated = _name_no_class(answers, classes) or (can_be_tested and not are_related(answers, truth))
    if is_unrelated or any(item.is_given for item in scores):
        return True
    if all(item.name.kind == OutputKind.SCORE and item.name.tag for item in scores):  # as `toxicity_score`
        return False
    raise roles.table.error(
        f"'{column}' could hold the model's answers, but '{scores[0].column}' does not follow it. If it does hold "
        f"them, pass {option_with_value('--predicted', column)}. "
        "If it only describes the cases, name each column of scores, "
        f"as in {option_with_value('--score', scores[0].column)}.",
        remedies=[{"score": [item.column for item in scores]}, {"predicted": [column], "no_scores": True}],
    )


def _scores_of_classes(roles: Roles, classes: set[str], options: ReadingOptions) -> list[Candidate]:
    """Return the candidates that score a class, and not the confidence in an answer. A column of lists wins."""
    if options.no_scores or options.score_means == "confidence" or roles.is_multi_label:
        return []
    scores = [
        item
        for item in roles.scores
        if (item.name.tag or item.name.kind not in conventions.CONFIDENCE_KINDS)
        and (item.is_given or not item.name.needs_a_class or loose_key(item.name.tag) in classes)
    ]
    return [item for item in scores if item.holds == "lists"][:1] or scores


def _class_named(key: str, classes: set[str]) -> str:
    """Return the one class among an answer's words, or else all of it."""
    named = classes.intersection(map(loose_key, re.findall(r"\w+", key)))
    return named.pop() if len(named) == 1 and key not in classes else key


def _name_no_class(answers: list[str], classes: set[str]) -> bool:
    """Return whether most answers are no class, and they are too varied to be the classes in another coding."""
    return len(set(answers) - {""}) > len(classes) + 1 and label_share(answers, classes) < 0.5


def _are_a_model_alone(values: Floats, classes: set[str]) -> bool:
    """Return whether the scores make a model without a column of predictions.

    A lone score does not if it may be the confidence in an answer, or a mark of 1 for a right one.
    """
    known = values[~np.isnan(values)]
    may_be_confidence = any(((known >= maximum / 2) & (known <= maximum)).all() for maximum in (1, 100))
    return len(values) > 1 or (len(classes) <= 2 and not may_be_confidence and not np.isin(known, (0, 1)).all())
