"""Columns with no usual name, such as `BERT` or `label_value`, whose first rows show what they hold.

They are read as such where that is plain, and otherwise only proposed in a refusal.
"""

import itertools

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.columns.contents import (
    agreement,
    are_scores,
    as_numbers,
    by_chance,
    label_keys,
    label_share,
    separation,
)
from reportgen.reading.columns.roles import Roles
from reportgen.reading.words import conventions
from reportgen.reading.words.columns import is_of_people, is_of_results
from reportgen.reading.words.conventions import words_in
from reportgen.reading.words.numbers import as_number

MAX_COLUMNS = 200  # to look at, from both ends; a file may hold thousands of features
MAX_CLASSES_BY_SCORE = 20


def _label_columns(roles: Roles) -> dict[str, list[str]]:
    """Return the first labels of each free column whose values repeat."""
    free = [column for column in roles.free if column and not is_of_results(column) and not roles.name_of(column)]
    ends = dict.fromkeys([*free[: MAX_COLUMNS // 2], *free[-MAX_COLUMNS // 2 :]])
    samples = {column: roles.table.sample(column) for column in ends}
    return {column: label_keys(sample) for column, sample in samples.items() if len(set(sample)) < len(sample)}


def _truth_rank(column: str) -> int:
    """Return 2 for a name such as `human_label`, 1 for `category`, -1 for `gpt_label`, and 0 for any other."""
    words = words_in(column)
    if any(map(conventions.MODEL_NAME.fullmatch, words)):
        return -1
    return 2 if conventions.TRUTH_WORDS.intersection(words) else int(not conventions.CLASS_WORDS.isdisjoint(words))


def likely_truths(roles: Roles) -> list[str]:
    """Return the one or two columns that the models' answers or scores follow best, or that are named for it."""
    table, columns = roles.table, _label_columns(roles)
    scores = [column for column in table.columns if roles.name_of(column) and are_scores(table.sample(column))]
    if answers := [label_keys(table.sample(column)) for column in roles.named_answers]:
        fits = {column: max(agreement(keys, answer) for answer in answers) for column, keys in columns.items()}
    elif scores:
        values = as_numbers(table, scores[:MAX_CLASSES_BY_SCORE])
        fits = {
            name: separation(values, keys) for name, keys in columns.items() if len(set(keys)) <= MAX_CLASSES_BY_SCORE
        }
    else:
        fits = _among_themselves(columns)
    chance = by_chance(len(next(iter(columns.values()), [])))
    # A perfect fit is a copy of the answers, unless the name says otherwise.
    fitting = [
        name for name, fit in fits.items() if (chance < fit < 1 or _truth_rank(name) > 0) and _truth_rank(name) >= 0
    ]
    ranked = sorted(fitting, key=lambda name: (fits[name] > chance, _truth_rank(name), fits[name]), reverse=True)
    return [
        name
        for name in ranked[:2]
        if _truth_rank(name) == _truth_rank(ranked[0]) and fits[name] >= 0.8 * fits[ranked[0]]
    ]


def _among_themselves(columns: dict[str, list[str]]) -> dict[str, float]:
    """Return how well each column agrees with some other. Only names can tell the truth among columns that agree."""
    ranks = {column: _truth_rank(column) for column in columns}
    fits = dict.fromkeys((column for column in columns if ranks[column] > 0), 0.0)
    for column, other in itertools.product(columns, [name for name in columns if ranks[name]][:MAX_CLASSES_BY_SCORE]):
        if column != other and (ranks[column] > 0 or ranks[other] < 0):
            fits[column] = max(fits.get(column, 0), min(agreement(columns[column], columns[other]), 0.99))
    return fits


def is_plainly_the_truth(roles: Roles, column: str) -> bool:
    """Return whether a column is named for a class and nothing else, and holds the labels that the models answer."""
    keys = {key for name in roles.named_answers for key in label_keys(roles.table.sample(name))}
    is_generic = set(words_in(column)) <= conventions.CLASS_WORDS | {"value", "name", "code"}
    return is_generic and _truth_rank(column) > 0 and label_share(roles.table.sample(column), keys) > 0.9


def likely_answers(roles: Roles, labels: list[str]) -> list[str]:
    """Return the columns that hold the classes. Since any feature may hold 0 and 1, those must follow the truth too."""
    classes, is_telling = set(label_keys(labels)), _are_distinctive(labels) or not roles.actual
    truth = label_keys(roles.table.sample(roles.actual)) if roles.actual else []
    return [
        column
        for column, keys in _label_columns(roles).items()
        if label_share(keys, classes) >= 0.5 and _truth_rank(column) < 2 and keys != truth
        if is_telling or _truth_rank(column) < 0 or agreement(keys, truth) > by_chance(len(truth))
    ]


def plain_answers(roles: Roles, labels: list[str]) -> list[str]:
    """Return the columns that are plainly models: they hold the classes' own words, and no other column holds any."""
    if not _are_distinctive(labels) or any(item.is_given for item in roles.candidates):
        return []
    classes, columns = set(label_keys(labels)), _label_columns(roles)
    holders = [column for column, keys in columns.items() if label_share(keys, classes) > 0.05]
    are_models = all(_truth_rank(column) <= 0 and not is_of_people(column.rstrip("_0123456789")) for column in holders)
    have_the_scores = all(item.name.tag in holders for item in roles.scores if not item.name.needs_a_class)
    return holders if are_models and have_the_scores and holders == likely_answers(roles, labels) else []


def _are_distinctive(labels: list[str]) -> bool:
    """Return whether the labels are words that a feature would not hold, as it may hold numbers, or yes and no."""
    keys = set(label_keys(labels)) - {""}
    common = {word for pair in conventions.CONVENTIONAL_PAIRS for word in pair if len(word) < 4}
    return len(keys) > 1 and not keys <= common and all(as_number(key) is None for key in keys)


def no_predictions(roles: Roles, classes: list[str]) -> InputError:
    table, opening = roles.table, "no column is named like a prediction or a score."
    if answers := likely_answers(roles, classes):
        guess = f"The values of {quoted(answers)} look like answers. Name each model's column with --predicted."
        return table.error(f"{opening} {guess}", remedies=[{"predicted": answers}])
    if len(classes) == 2 and (scores := _likely_scores(roles)):
        guess = f"The values of {quoted(scores)} look like probabilities. Name each model's column with --score."
        return table.error(f"{opening} {guess}", remedies=[{"score": scores}])
    return table.error(f"{opening} Name it with --predicted or --score, repeated for several models. {table.listing}")


def _likely_scores(roles: Roles) -> list[str]:
    table = roles.table
    truth = label_keys(table.sample(roles.actual)) if roles.actual else []
    numbers = {name: as_numbers(table, [name]) for name in roles.free[-MAX_COLUMNS:] if are_scores(table.sample(name))}
    shares = {name: values for name, values in numbers.items() if not ((values < 0) | (values > 1)).any()}
    return [name for name, values in shares.items() if not truth or separation(values, truth) > by_chance(len(truth))]
