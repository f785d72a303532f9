"""Recognises columns with no usual name, such as `BERT` or `label_value`, by what their first rows hold.

They are read as such where that is plain, and otherwise only proposed in a refusal.
"""

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.columns.contents import (
    are_related,
    are_scores,
    auc_separation,
    chance_bound,
    cohen_kappa,
    label_share,
    sample_numbers,
)
from reportgen.reading.columns.roles import Candidate, Roles, first_and_last_columns
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_names import ParsedName, suggests_derived_result, suggests_personal_data
from reportgen.reading.vocabulary.conventions import OutputKind, words_in
from reportgen.reading.vocabulary.spelling import as_number, label_keys

FIT_OF_A_NAME = 0.5  # the fit that a telling name stands for, where values cannot be compared
MAX_COMPARED = 20  # scores, classes or models


def _label_columns(roles: Roles) -> dict[str, list[str]]:
    """Return the first labels of each free column whose values repeat."""
    free = [
        column for column in roles.free if column and not suggests_derived_result(column) and not roles.name_of(column)
    ]
    samples = {column: roles.table.sample(column) for column in first_and_last_columns(free)}
    repeating = {column: sample for column, sample in samples.items() if len(set(sample)) < len(sample)}
    return {column: label_keys(sample) for column, sample in repeating.items() if not are_scores(sample[:20])}


def _truth_rank(column: str) -> int:
    """Return 2 for a name such as `human_label`, 1 for `category`, -1 for `gpt_label`, and 0 for any other."""
    words = words_in(column)
    if any(map(conventions.MODEL_NAME.fullmatch, words)):
        return -1
    return 2 if conventions.TRUTH_WORDS.intersection(words) else int(not conventions.CLASS_WORDS.isdisjoint(words))


def likely_truths(roles: Roles) -> list[str]:
    """Return the one or two columns that the models' answers or scores follow best."""
    table, columns = roles.table, _label_columns(roles)
    of_models = (column for column in table.columns if roles.name_of(column) or _truth_rank(column) < 0)
    scores = [column for column in of_models if are_scores(table.sample(column))]
    answers = [label_keys(table.sample(column)) for column in roles.named_answers]
    headings = set(label_keys(table.columns))
    values = sample_numbers(table, scores[:MAX_COMPARED]) if scores else None

    def rank(column: str) -> int:
        # `Survived` beside `P_Survived1`; or a column whose labels each head a column of scores
        is_namesake = len(column) > 2 and any(column in score for score in scores)
        is_namesake |= not answers and len(labels := set(columns[column])) > 1 and labels <= headings
        return 2 if is_namesake else _truth_rank(column)

    def fit(column: str) -> float:
        keys = columns[column]
        if answers and rank(column) > 0:  # which may be in another coding
            return max(max(cohen_kappa(keys, answer), FIT_OF_A_NAME * are_related(keys, answer)) for answer in answers)
        if answers:
            return max(cohen_kappa(keys, answer) for answer in answers)
        if values is not None:
            return auc_separation(values, keys) if len(set(keys)) <= MAX_COMPARED else 0
        # Only names can tell the truth among columns that agree.
        models = [name for name in columns if name != column and _truth_rank(name) < 0][:MAX_COMPARED]
        return FIT_OF_A_NAME if rank(column) else max((cohen_kappa(keys, columns[name]) for name in models), default=0)

    fits = {column: fit(column) for column in columns if rank(column) >= 0}
    # A perfect fit is a copy of the answers, unless the name says otherwise.
    fitting = [name for name in fits if chance_bound(len(columns[name])) < fits[name] < 1 + rank(name)]
    best, *others = sorted(fitting, key=lambda name: (rank(name), fits[name]), reverse=True) or [""]
    rivals = [name for name in others[:1] if rank(name) == rank(best) and fits[name] >= 0.8 * fits[best]]
    return [best, *rivals] if best else []


def is_plainly_the_truth(roles: Roles, column: str) -> bool:
    """Return whether a column is named for a class and nothing else, and holds the labels that the models answer."""
    keys = {key for name in roles.named_answers for key in label_keys(roles.table.sample(name))}
    is_generic = set(words_in(column)) <= conventions.CLASS_WORDS | {"value", "name", "code"}
    return is_generic and _truth_rank(column) > 0 and label_share(roles.table.sample(column), keys) > 0.9


def likely_answers(roles: Roles, labels: list[str]) -> list[str]:
    """Return the columns that hold the classes. Since any feature may hold 0 and 1, those must follow the truth too."""
    classes, truth, columns = set(label_keys(labels)), label_keys(roles.first_labels), _label_columns(roles)
    has_tasks = any(column_names.is_about(column, column_names.subject_of(roles.actual or "")) for column in columns)
    is_telling = not roles.actual or (_are_distinctive(labels) and not has_tasks)
    return [
        column
        for column, keys in columns.items()
        if label_share(keys, classes) >= 0.5 and _truth_rank(column) < 2 and keys != truth
        if is_telling
        or (_truth_rank(column) < 0 and not has_tasks)
        or cohen_kappa(keys, truth) > chance_bound(len(truth))
    ]


def plain_answers(roles: Roles, labels: list[str]) -> list[str]:
    """Return the columns that are plainly models: they hold the classes' own words, and no other column holds any."""
    scored = {item.name.tag for item in roles.scores if not item.name.needs_a_class}
    if not (_are_distinctive(labels) and scored <= set(roles.free)) or any(item.is_given for item in roles.candidates):
        return []
    classes = set(label_keys(labels))
    by_class = [column for column, key in zip(roles.free, label_keys(roles.free), strict=True) if key in classes]
    if by_class and auc_separation(sample_numbers(roles.table, by_class), label_keys(labels)) > chance_bound(
        len(labels)
    ):
        return []  # the model is there as a score for each class
    holders = [column for column, keys in _label_columns(roles).items() if label_share(keys, classes) > 0.05]
    are_models = all(
        _truth_rank(column) <= 0 and not suggests_personal_data(column.rstrip("_0123456789")) for column in holders
    )
    return holders if are_models and scored <= set(holders) and holders == likely_answers(roles, labels) else []


def with_arrays_as_models(roles: Roles, truth: Roles) -> Roles:
    """Return the roles with each array of a dict as a model, if they all hold answers or all hold probabilities.

    A dict's arrays are matched by position, so series must have the truth's index.
    """
    table, classes, columns = roles.table, set(label_keys(truth.first_labels)) - {""}, list(roles.free)
    if table.form != "arrays" or roles.candidates or roles.is_multi_label or classes.intersection(label_keys(columns)):
        return roles
    if table.indexes and not (truth.table.indexes and table.indexes[0].equals(truth.table.indexes[0])):
        return roles
    are_answers = likely_answers(roles, truth.first_labels) == columns
    if not (are_answers or _likely_scores(roles) == columns):
        return roles
    kind = OutputKind.PREDICTION if are_answers else OutputKind.SCORE
    contents = {column: roles.contents_of(column, are_answers, truth.first_labels) for column in columns}
    candidates = (Candidate(column, ParsedName(kind, column), holds) for column, holds in contents.items() if holds)
    return replace(roles, candidates=tuple(candidates)) if all(contents.values()) else roles


def _are_distinctive(labels: list[str]) -> bool:
    """Return whether the labels are words that a feature would not hold, as it may hold numbers, or yes and no."""
    keys = set(label_keys(labels)) - {""}
    common = {word for pair in conventions.CONVENTIONAL_PAIRS for word in pair if len(word) < 4}
    return len(keys) > 1 and not keys <= common and all(as_number(key) is None for key in keys)


def no_predictions_error(roles: Roles, classes: list[str]) -> InputError:
    """Return the error for a file with no column named like a prediction or score, proposing likely ones."""
    table, opening = roles.table, "no column is named like a prediction or a score."
    if answers := likely_answers(roles, classes):
        guess = f"The values of {quoted(answers)} look like answers. Name each model's column with --predicted."
        return table.error(f"{opening} {guess}", remedies=[{"predicted": answers}])
    if len(classes) == 2 and (scores := _likely_scores(roles)):
        guess = f"The values of {quoted(scores)} look like probabilities. Name each model's column with --score."
        return table.error(f"{opening} {guess}", remedies=[{"score": scores}])
    return table.error(
        f"{opening} Name it with --predicted or --score, repeated for several models. {table.column_listing}"
    )


def _likely_scores(roles: Roles) -> list[str]:
    """Return the free columns of values from 0 to 1 that separate the truth better than chance, if it is there."""
    table, truth = roles.table, label_keys(roles.first_labels)
    scores = [name for name in first_and_last_columns(roles.free) if are_scores(table.sample(name))]
    numbers = {name: sample_numbers(table, [name]) for name in scores}
    probabilities = {name: values for name, values in numbers.items() if not ((values < 0) | (values > 1)).any()}
    return [
        name
        for name, values in probabilities.items()
        if not truth or auc_separation(values, truth) > chance_bound(len(truth))
    ]
