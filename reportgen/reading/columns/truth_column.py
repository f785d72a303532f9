"""Infers which column holds the actual labels (the ground truth)."""

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns import unconventional_names
from reportgen.reading.columns.contents import (
    are_flags,
    are_recoded,
    holds_lists,
    is_unique,
    label_share,
    looks_like_data,
)
from reportgen.reading.columns.id_column import id_rank
from reportgen.reading.columns.roles import Roles, first_and_last_columns
from reportgen.reading.rule_chain import Decision
from reportgen.reading.tables.table import Table
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name, words_in
from reportgen.reading.vocabulary.spelling import as_number, label_keys

Choice = Decision[list[str]]


def named_like_the_truth(roles: Roles) -> Choice | None:
    """Return the columns whose names most surely mark the actual labels, with the reason, or None."""
    free = roles.unclaimed
    tags = [
        name.tag for name in map(column_names.parse, free) if name and name.kind == OutputKind.PREDICTION and name.tag
    ]
    in_part = [
        column for column in free if conventions.ACTUAL_AFFIX.fullmatch(column) and not column_names.parse(column)
    ]
    possible = [column for column in free if normalize_name(column) in conventions.POSSIBLY_ACTUAL]
    by_reason = {
        "the file's layout says so": [column for column in free if column == roles.table.known.actual],
        "its name says so": [column for column in free if normalize_name(column) in conventions.ACTUAL],
        "it has a usual name, and no column has a surer one": [*filter(column_names.is_actual, free)],
        "part of its name says so": in_part,
        "the answers are named after it": [column for column in free if tags == [column]],  # as `predicted_species` is
        "its name may mean that, and no column has a surer one": possible,
    }
    return next((Decision(columns, reason) for reason, columns in by_reason.items() if columns), None)


def find_truth_in_prediction_file(roles: Roles, has_truth_file: bool) -> Roles:
    """Return a prediction file's roles with its column of actual labels, if a name shows one."""
    named = None if roles.actual else named_like_the_truth(roles)
    if named is None:
        return roles
    columns = named.outcome
    if roles.named_answers:
        return _with_best_truth(roles, named, roles)
    if has_truth_file:  # such a column holds the answers, unless its name is sure and there are scores
        has_scores = any(map(column_names.parse, roles.table.columns)) or bool(roles.candidates)
        columns = [column for column in columns if normalize_name(column) in conventions.ACTUAL and has_scores]
    else:
        columns = [
            column for column in columns if normalize_name(column) not in conventions.ANSWER_BESIDE_TRUTH
        ] or columns
    return _with_best_truth(roles, Decision(columns, named.reason), roles) if columns else roles


def require_truth_in_some_file(files: list[Roles]) -> list[Roles]:
    """Return the files' roles, of which at least one has the truth: by a usual name, or else by a plain one."""
    if any(roles.actual for roles in files):
        return files
    likely = unconventional_names.likely_truths(files[0])
    if len(likely) != 1 or not unconventional_names.is_plainly_the_truth(files[0], likely[0]):
        raise _no_truth_error(files[0], likely, is_truth_file=False)
    reason = "it is named for a class, and no other column holds the models' labels"
    return [replace(roles, actual=roles.table.find(likely[0]), actual_reason=reason) for roles in files]


def find_truth_in_truth_file(truth: Roles, files: list[Roles], options: ReadingOptions) -> Roles:
    """Return the truth file's roles with its column of actual labels, or refuse if none can be told."""
    if truth.actual:
        return truth
    others = [column for column in truth.free if id_rank(column) is None]
    if len(others) > 1 and not options.id and len(others) == len(truth.free) and is_unique(truth.table, others[0]):
        others = others[1:]  # an id of unknown name comes first
    table, fitting = truth.table, _columns_with_predicted_labels(truth.table, others, files[0])
    rules = {
        "the file has no other column that could": others,
        # With no header, a column's name is only its place.
        "every file has a column of this name": [
            column for column in others if table.has_header and all(roles.table.find(column) for roles in files)
        ],
        "its values are the models' answers": [] if table.has_header else fitting,
    }
    choices = (Decision(columns, reason) for reason, columns in rules.items() if len(columns) == 1)
    if (choice := named_like_the_truth(truth) or next(choices, None)) is None:
        raise _no_truth_error(truth, fitting if len(fitting) == 1 else [], is_truth_file=True)
    return _with_best_truth(truth, choice, files[0])


def _columns_with_predicted_labels(truth: Table, columns: list[str], model: Roles) -> list[str]:
    """Return the truth file's columns whose values are mostly labels that the model predicts."""
    answers = model.named_answers or first_and_last_columns(model.table.columns)
    keys = {key for column in answers for key in label_keys(model.table.sample(column))}
    repeating = (column for column in first_and_last_columns(columns) if not is_unique(truth, column))
    return [column for column in repeating if label_share(truth.sample(column), keys) > 0.5]


def _with_best_truth(roles: Roles, choice: Choice, model: Roles) -> Roles:
    """Return the roles with the chosen column that fits the model best as the truth.

    A file may hold the truth twice, for instance as a code and as a name.
    """
    table, columns = roles.table, choice.outcome
    if not table.known.actual:
        words = conventions.CLASS_WORDS | conventions.POSSIBLY_ACTUAL
        twins = (
            name for name in roles.unclaimed if words.intersection(words_in(name)) and not column_names.parse(name)
        )
        recoded = (name for name in twins if are_recoded(table.sample(columns[0]), table.sample(name)))
        columns = list(dict.fromkeys([*columns, *recoded]))
    if len(columns) > 1:
        columns = _ranked_by_model_fit(roles, columns, choice.outcome, model)
    first = table.sample(columns[0])
    rivals = [column for column in columns[1:] if not are_recoded(first, table.sample(column))]
    if any(label_keys(table.sample(column)) != label_keys(first) for column in rivals):
        raise roles.ambiguity_error("the actual labels", "actual", [columns[0], *rivals])
    return replace(roles, actual=columns[0], rivals=tuple(rivals), actual_reason=choice.reason)


def _ranked_by_model_fit(roles: Roles, columns: list[str], surest: list[str], model: Roles) -> list[str]:
    """Return the columns that the model's columns are named after, or whose labels they use; the best fit first."""
    answers = _answers_beside(model, columns if model is roles else [])
    named = [name for name in map(model.name_of, [*answers, *model.free, *(c.column for c in model.scores)]) if name]
    columns = [
        c for c in columns if any(column_names.is_about(name.tag, column_names.subject_of(c)) for name in named)
    ] or columns
    keys = {key for column in answers for key in label_keys(model.table.sample(column))}
    tags = set(label_keys([*(name.tag for name in named), *model.free]))

    def fit(column: str) -> tuple[bool, ...]:
        sample = roles.table.sample(column)
        # Without answers or names to go by, codes say what the positions of a list of scores stand for.
        are_codes = all(as_number(text) is not None for text in set(sample) - {""})
        is_answered, is_scored = (label_share(sample, labels) >= 0.5 for labels in (keys, tags))
        return is_answered, is_scored, column in surest, are_codes != bool(answers)

    fits = {column: fit(column) for column in columns}
    return sorted([column for column in columns if fits[column][0]] or columns, key=fits.__getitem__, reverse=True)


def _answers_beside(model: Roles, truths: list[str]) -> list[str]:
    """Return the model's columns of predictions: those named so, or else those such as `label` that are no truth."""
    beside = (name for name in model.free if normalize_name(name) in conventions.ANSWER_BESIDE_TRUTH)
    return model.named_answers or [name for name in beside if name not in truths]


def _no_truth_error(roles: Roles, likely: list[str], is_truth_file: bool) -> InputError:
    """Return the error for a file in which no column is named like the actual labels."""
    table, free, opening = roles.table, first_and_last_columns(roles.free), "no column is named like the actual labels."
    are_numbers = table.has_header and bool(table.repeated) and None not in map(as_number, table.headings)
    if are_numbers or any(looks_like_data(table, column) for column in free):
        advice = "Its first line looks like data: if so, pass --no-header, and name columns by number with --actual."
        return table.error(f"{opening} {advice} {table.column_listing}", remedies=[{"no_header": True}])
    advice = (
        "Name it with --actual." if is_truth_file else "Name it with --actual, or give a file of them with --truth."
    )
    if likely:
        guess = f"The likeliest is {quoted(likely, last='or')}."
        return table.error(f"{opening} {guess} {advice}", remedies=[{"actual": column} for column in likely])
    flags = sum(are_flags(table.sample(name)) for name in free)
    if 2 * flags <= max(len(free), 2) and not any(holds_lists(table, name) for name in free):
        return table.error(f"{opening} {advice} {table.column_listing}")
    return table.error(
        f"{opening} {advice} {table.column_listing} For several labels in a case, "
        "use --multi-label, under which --actual "
        "also takes what their headings share.",
        remedies=[{"multi_label": True}] if is_truth_file else [],  # which holds little but labels
    )


def other_label_columns(roles: Roles) -> list[str]:
    """Return the free columns with the same classes as the truth, if the truth's column may really hold predictions."""
    if not roles.actual or roles.actual_is_given or normalize_name(roles.actual) not in conventions.ANSWER_BESIDE_TRUTH:
        return []
    truth = label_keys(roles.first_labels)
    samples = {column: label_keys(roles.table.sample(column)) for column in roles.free}
    return [column for column, keys in samples.items() if set(keys) == set(truth) and keys != truth]
