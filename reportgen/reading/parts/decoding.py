"""The stage that turns a file's columns into label codes and scores, with a part for each stacked model.

For multi-label data it ends by applying thresholds, which turn scores into sets of labels, and by giving each set one
code in all parts.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError, did_you_mean, option_with_value
from reportgen.formatting import exact, listing, printable, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.loading import LoadedFile
from reportgen.reading.columns.model_columns import FilePlan, ModelColumns, ScoreColumns
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.label_encoding import MISSING, EncodedLabels, answer_codes, truth_codes
from reportgen.reading.labels.label_sets import code_sets, distinct_sets, from_flags, sparse_rows
from reportgen.reading.labels.multilabel_cells import family_members
from reportgen.reading.parts.part import ModelOutput, Part, threshold_range_error
from reportgen.reading.scores.per_class import (
    check_not_ranks,
    check_score_order,
    list_order,
    per_class_scores,
    per_label_scores,
)
from reportgen.reading.scores.scale import Scores
from reportgen.reading.scores.single_score import SingleScore
from reportgen.reading.tables.values import Column, as_float_matrix, as_text, dictionary_encode, lists_as_matrix
from reportgen.reading.vocabulary.spelling import is_fraction, tidy_label

MAX_CHECKED_SCORES = 1_000_000  # scores, from evenly spread rows

ThresholdTarget = tuple[str | None, int | None]  # the model and the label of a threshold; None is every one


class _RawScores(Struct, frozen=True):
    """A model's scores as its file lists them: a row of values for each column, or for each place in a list."""

    columns: list[Column]
    values: Floats


def decode(plan: FilePlan, name: str, classes: Classes, options: ReadingOptions) -> list[Part]:
    """Return a file's rows as parts: one, or one for each value of --model-column.

    `name` is the model's name where the file holds only one.
    """
    file, roles = plan.file, plan.file.roles
    truth = truth_codes(file.truth, classes) if file.truth else None
    stacks: Mapping[str, Codes | None] = dict(_rows_by_model(file.columns[roles.model])) if roles.model else {"": None}
    answers: dict[str, list[ModelOutput]] = {stack: [] for stack in stacks}
    for model in plan.models:
        values = _read_raw_scores(file, model.scores) if model.scores else None
        for stack, rows in stacks.items():
            model_name = f"{stack} {model.name if len(plan.models) > 1 else ''}".strip() or name
            answers[stack].append(_decode_model(model_name, file, model, values, rows, classes, options))
    kept = [roles.id_column, *roles.descriptive_columns]
    columns = {column: file.columns[column] for column in kept if column is not None}
    return [
        Part(roles, file.size if rows is None else len(rows), rows, columns, truth and truth.take(rows), answers[stack])
        for stack, rows in stacks.items()
    ]


def _decode_model(
    name: str,
    file: LoadedFile,
    model: ModelColumns,
    given: _RawScores | None,
    rows: Codes | None,
    classes: Classes,
    options: ReadingOptions,
) -> ModelOutput:
    """Return one model's decoded labels and scores, for these rows or for all."""
    labels = answer_codes(file.labels[model.labels.column].take(rows), classes, options) if model.labels else None
    if given is None or model.scores is None:
        return ModelOutput(name, model, labels, None)
    if rows is not None:
        given = replace(given, values=given.values.take(rows, axis=1))
        if labels and np.isnan(given.values).all():  # this one of the stacked models gives no scores
            return ModelOutput(name, model, labels, None)
    if options.multi_label:
        per_label, is_partial = per_label_scores(given.columns[0], given.values, model.scores.kind, classes, options)
        return ModelOutput(name, model, labels, per_label, is_partial)
    has_blanks = np.isnan(given.values.max(axis=1)).tolist() if len(given.columns) > 1 else []
    with_blanks = [column.name for column, has in zip(given.columns, has_blanks, strict=False) if has]
    scores = _interpret_scores(given, model.scores, labels.codes if labels else None, classes, options)
    return ModelOutput(name, model, labels, scores, scores is None, with_blanks)


def _read_raw_scores(file: LoadedFile, scores: ScoreColumns) -> _RawScores:
    columns = [file.columns[item.column] for item in scores.columns]
    is_family = pa.types.is_struct(columns[0].values.type)
    if scores.are_lists and not is_family:
        return _RawScores(columns, lists_as_matrix(columns[0]))
    members, block = family_members(columns[0]) if is_family else columns, file.blocks.get(columns[0].name)
    view = block.view(members) if block else None
    return _RawScores(columns, as_float_matrix(members) if view is None else view)


def _interpret_scores(
    given: _RawScores, columns: ScoreColumns, labels: Codes | None, classes: Classes, options: ReadingOptions
) -> Scores | None:
    """Return the numbers as scores with a known meaning, or None if they are of no use."""
    first = given.columns[0]
    if len(given.values) == 1 and options.ordinal and labels is None:
        from reportgen.reading.labels.ordinal_classes import estimates_error

        raise estimates_error(first, next(filter(is_fraction, first.table.sample(first.name)), "0.5"))
    if len(given.values) == 1:  # also a network's one output, wrapped in a list
        named_class = None if columns.are_lists else next(iter(columns.codes), None)
        return SingleScore(first, given.values[0], columns.kind, named_class, labels, classes, options).interpret()
    sampled = slice(None, None, given.values.size // MAX_CHECKED_SCORES + 1)
    answers, known_order = None if labels is None else labels[sampled], first.table.known.score_orders.get(first.name)
    if not known_order and not (options.score_order and answers is None):
        check_not_ranks(first, given.values[:, sampled], answers, classes)
    codes = columns.codes
    if columns.are_lists:
        codes = list_order(first, len(given.values), classes, options.score_order or known_order or ())
    values, codes = _in_class_order(given.values, codes)
    if answers is not None and set(codes) >= set(range(len(classes.names))):
        check_score_order(first, values[:, sampled], answers, len(classes.names))
    return per_class_scores(first, values, codes, columns.kind, classes, options)


def _in_class_order(values: Floats, codes: list[int | None]) -> tuple[Floats, list[int | None]]:
    """Return the scores and their codes with a row for each class in order, and then for any others."""
    named = sorted({code for code in codes if code is not None})
    in_order = [*named, *[None] * codes.count(None)]
    if codes == in_order:
        return values, codes
    row_of, others = {code: row for row, code in enumerate(named)}, itertools.count(len(named))
    ordered = np.zeros((len(in_order), values.shape[1]))
    for code, class_scores in zip(codes, values, strict=True):  # classes that --label-map has pooled add up
        ordered[next(others) if code is None else row_of[code]] += class_scores
    return ordered, in_order


def _rows_by_model(column: Column) -> Iterator[tuple[str, Codes]]:
    """Return each model's name and rows, from the column of model names."""
    codes, distinct = dictionary_encode(as_text(column))
    check_model_count(len(distinct))
    names = [printable(name) for name in distinct.to_pylist()]
    column.refuse_any(
        np.array([not name for name in [*names, ""]])[codes], ", but every row needs the name of its model."
    )
    return ((name, np.flatnonzero(codes == code)) for code, name in enumerate(names))


def with_distinct_model_names(by_source: list[tuple[str, list[Part]]]) -> list[Part]:
    """Return all parts with distinct model names, or refuse.

    Models of one name from several sources get their source's name in front.
    """
    uses = Counter(model.name for _, parts in by_source for part in parts for model in part.outputs)
    check_model_count(uses.total())

    def renamed(model: ModelOutput, source: str) -> ModelOutput:
        return replace(model, name=f"{source} {model.name}") if uses[model.name] > 1 and model.name != source else model

    parts = [part.map_outputs(partial(renamed, source=source)) for source, of_source in by_source for part in of_source]
    for name, times in Counter(model.name for part in parts for model in part.outputs).items():
        if times > 1 or not name:
            raise InputError(
                f"Each model needs a name of its own, and '{name}' is not. Name them, as in old=a.csv new=b.csv."
            )
    return parts


def with_shared_label_sets(parts: list[Part], classes: Classes, options: ReadingOptions) -> list[Part]:
    """Return the parts with every model's answers, coded in one matrix of sets.

    Under --missing wrong the first sets are what a missing answer may count as: each label alone, and then none.
    """
    models = [model.name for part in parts for model in part.outputs]
    thresholds = {_threshold_target(name, models, classes): threshold for name, threshold in options.threshold}
    parts = [part.map_outputs(lambda model: _with_predicted_sets(model, thresholds, classes)) for part in parts]
    sides = [side for part in parts for side in (part.truth, *(model.labels for model in part.outputs)) if side]
    labels = len(classes.names)
    wrong_answer_sets = sparse_rows(np.append(np.ones(labels, np.intp), 0), np.arange(labels), labels)
    first = [wrong_answer_sets] if options.missing == "wrong" else []
    codes, sets = code_sets([*first, *(side.sets for side in sides)])
    tables, sets = dict(zip(map(id, sides), codes[len(first) :], strict=True)), sets.astype(np.int32)

    def shared(side: EncodedLabels | None) -> EncodedLabels | None:
        return side and replace(side, codes=np.append(tables[id(side)], np.int32(MISSING))[side.codes], sets=sets)

    parts = [part.map_outputs(lambda model: replace(model, labels=shared(model.labels))) for part in parts]
    return [replace(part, truth=shared(part.truth)) for part in parts]


def _threshold_target(name: str, models: list[str], classes: Classes) -> ThresholdTarget:
    """Return the model and label that a name in --threshold stands for, refusing an unknown or ambiguous one."""
    targets = list(dict.fromkeys(_possible_targets(name, models, classes))) if name else [(None, None)]
    if not targets:
        hint = did_you_mean(name.rpartition(":")[2], [*models, *classes.names])
        raise InputError(f"--threshold: '{name}' is no model, no label, and no MODEL:LABEL.{hint}")
    if len(targets) > 1:
        raise InputError(
            f"--threshold: '{name}' could name a model or a label. "
            f"Write {option_with_value('--threshold', f'{name}:=X')} for "
            f"the model, and {option_with_value('--threshold', f':{name}=X')} for the label."
        )
    return targets[0]


def _possible_targets(name: str, models: list[str], classes: Classes) -> Iterator[ThresholdTarget]:
    """Yield each way to read a name in --threshold as a model, a label, or MODEL:LABEL."""

    def label(text: str) -> int | None:
        code = classes.code_of(tidy_label(text))
        return classes.code_of(classes.vocabulary.rename_truth(tidy_label(text))) if code is None else code

    if name in models or (name.endswith(":") and name[:-1] in models):
        yield name if name in models else name[:-1], None
    if not name.endswith(":") and (code := label(name)) is not None:
        yield None, code
    for model in ["", *models]:
        if name.startswith(f"{model}:") and (code := label(name[len(model) + 1 :])) is not None:
            yield model or None, code


def _label_thresholds(model: str, given: dict[ThresholdTarget, float], classes: Classes) -> Floats:
    """Return each label's threshold, or NaN. The more specific one wins, and a label's is more so than a model's."""
    ranked = ([(model, label), (None, label), (model, None), (None, None)] for label in range(len(classes.names)))
    return np.array([next((given[target] for target in targets if target in given), np.nan) for targets in ranked])


def _with_predicted_sets(model: ModelOutput, thresholds: dict[ThresholdTarget, float], classes: Classes) -> ModelOutput:
    """Return a multi-label model with its predicted sets of labels.

    The file's predictions win over its scores, except where a label has a threshold.
    """
    by_label = _label_thresholds(model.name, thresholds, classes)
    scores, labels, is_set = model.scores, model.labels, ~np.isnan(by_label)
    if is_set.any():
        _check_thresholds(model, by_label, classes)
    if scores and (is_set.any() or (labels is None and scores.is_probability)):
        cutoffs = np.where(is_set, by_label, 0.5 if labels is None else np.inf)
        matrix, missing = from_flags(scores.values >= cutoffs[:, None]), np.logical_or.reduce(np.isnan(scores.values))
        if labels and not is_set.all():
            kept = labels.sets[labels.codes]
            kept.data &= ~is_set[kept.indices]
            matrix, missing = (matrix + kept).sorted_indices(), missing | (labels.codes == MISSING)
        codes, sets = distinct_sets(matrix, missing)
        layout = _describe_thresholds(by_label, classes, labels.layout if labels else "0.5")
        labels = EncodedLabels(codes, sets=sets, layout=layout)
    is_given = model.labels is not None or bool(is_set.any())
    if scores is None or model.has_unusable_score:
        if labels is None:
            raise InputError(f"{model.name} has raw scores for only some labels. Give a cut-off with --threshold.")
        return ModelOutput(model.name, model.columns, labels, None, labels_given=True)
    blank = [classes.names[code] for code in np.flatnonzero(np.isnan(scores.values.max(axis=1)))]
    return replace(
        model,
        labels=labels,
        with_blanks=blank if len(blank) < len(classes.names) else [],
        labels_given=is_given,
        threshold=float(by_label[0]) if (by_label == by_label[0]).all() else None,
    )


def _check_thresholds(model: ModelOutput, thresholds: Floats, classes: Classes) -> None:
    """Refuse thresholds without scores, outside 0 to 1 for probabilities, or lacking for some raw scores."""
    if model.scores is None:
        raise InputError(
            f"--threshold needs scores, and {model.name} has none. Name the models that have, as MODEL=X or "
            "MODEL:LABEL=X."
        )
    if model.scores.is_probability and ((thresholds < 0) | (thresholds > 1)).any():
        raise threshold_range_error(model)
    if not (model.scores.is_probability or model.labels) and np.isnan(thresholds).any():
        lacking = quoted(classes.names[code] for code in np.flatnonzero(np.isnan(thresholds)))
        raise InputError(
            f"--threshold: {model.name} has raw scores, so {lacking} must have one too. Add one for all labels."
        )


def _describe_thresholds(thresholds: Floats, classes: Classes, otherwise: str) -> str:
    is_set = ~np.isnan(thresholds)
    if is_set.all():
        values, times = np.unique(thresholds, return_counts=True)
        otherwise, is_set = exact(values[times.argmax()]), thresholds != values[times.argmax()]
    if not is_set.any():
        return f"each label with a score of {otherwise} or more"
    cuts = listing([f"{exact(thresholds[code])} for “{classes.names[code]}”" for code in np.flatnonzero(is_set)])
    return f"by a cut-off of {cuts}; otherwise {otherwise}"
