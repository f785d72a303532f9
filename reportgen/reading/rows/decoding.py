"""The stage that turns a file's columns into codes and scores, with a part for each stacked model."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import ReadingOptions
from reportgen.reading.columns.loading import Loaded
from reportgen.reading.columns.planning import FilePlan, ModelColumns
from reportgen.reading.columns.score_sets import ScoreColumns
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.coding import answer_codes, truth_codes
from reportgen.reading.rows.parts import Answers, Part
from reportgen.reading.scores.lone import LoneScore
from reportgen.reading.scores.per_class import check_order, list_order, per_class_scores
from reportgen.reading.scores.scale import Scores
from reportgen.reading.tables.sources import check_model_count
from reportgen.reading.tables.values import Column, as_text, encode, number_lists, numbers


@dataclass(frozen=True)
class _Numbers:
    """One value for each row; or a row of values for each class in order, and then for any others."""

    first: Column
    values: Floats
    codes: list[int | None]


def decode(plan: FilePlan, name: str, classes: Classes, options: ReadingOptions) -> list[Part]:
    """`name` is for a file that holds one model."""
    file, roles = plan.file, plan.file.roles
    truth = truth_codes(file.truth, classes) if file.truth else None
    stacks = dict(_stacks(file.columns[roles.model])) if roles.model else {"": None}
    answers: dict[str, list[Answers]] = {stack: [] for stack in stacks}
    for model in plan.models:
        values = _numbers(file, model.scores, classes, options) if model.scores else None
        for stack, rows in stacks.items():
            own_name = f"{stack} {model.name if len(plan.models) > 1 else ''}".strip() or name
            answers[stack].append(_answers(own_name, file, model, values, rows, classes, options))
    kept = [roles.id_column, *roles.extras.columns, *roles.model_like]
    columns = {column: file.columns[column] for column in kept if column is not None}
    return [
        Part(roles, file.size if rows is None else len(rows), rows, columns, truth and truth.take(rows), answers[stack])
        for stack, rows in stacks.items()
    ]


def _answers(
    name: str,
    file: Loaded,
    model: ModelColumns,
    given: _Numbers | None,
    rows: Codes | None,
    classes: Classes,
    options: ReadingOptions,
) -> Answers:
    labels = answer_codes(file.labels[model.labels.column].take(rows), classes) if model.labels else None
    if given is None or model.scores is None:
        return Answers(name, model, labels, None)
    if rows is not None:
        given = replace(given, values=given.values[..., rows])
        if labels and np.isnan(given.values).all():  # this one of the stacked models gives no scores
            return Answers(name, model, labels, None)
    scores = _interpret(given, model.scores, labels.codes if labels else None, classes, options)
    return Answers(name, model, labels, scores, has_unusable_score=scores is None)


def _interpret(
    given: _Numbers, columns: ScoreColumns, labels: Codes | None, classes: Classes, options: ReadingOptions
) -> Scores | None:
    if given.values.ndim == 1:
        named_class = next(iter(given.codes), None)
        return LoneScore(given.first, given.values, columns.kind, named_class, labels, classes, options).interpret()
    if labels is not None and columns.are_lists:
        check_order(given.first, given.values, labels)
    return per_class_scores(given.first, given.values, given.codes, columns.kind, classes, options)


def _numbers(file: Loaded, scores: ScoreColumns, classes: Classes, options: ReadingOptions) -> _Numbers:
    first, *rest = columns = [file.columns[item.column] for item in scores.columns]
    if scores.are_lists:
        lists = number_lists(first)
        if len(lists) == 1:  # a network's one output, wrapped
            return _Numbers(first, lists[0], [])
        return _in_class_order(first, iter(lists), list_order(first, len(lists), classes, options.score_order))
    if not rest:
        return _Numbers(first, numbers(first), scores.codes)
    return _in_class_order(first, map(numbers, columns), scores.codes)


def _in_class_order(first: Column, columns: Iterator[Floats], codes: list[int | None]) -> _Numbers:
    named = sorted({code for code in codes if code is not None})
    row_of = {code: row for row, code in enumerate(named)}
    others = itertools.count(len(named))
    values = np.zeros((len(named) + codes.count(None), len(first.values)))
    for code, own in zip(codes, columns, strict=True):  # classes that --label-map has pooled add up
        values[next(others) if code is None else row_of[code]] += own
    return _Numbers(first, values, [*named, *[None] * codes.count(None)])


def _stacks(column: Column) -> Iterator[tuple[str, Codes]]:
    codes, distinct = encode(as_text(column))
    check_model_count(len(distinct))
    names = [printable(name) for name in distinct.to_pylist()]
    column.refuse_any(
        np.array([not name for name in [*names, ""]])[codes], ", but every row needs the name of its model."
    )
    return ((name, np.flatnonzero(codes == code)) for code, name in enumerate(names))


def named_apart(by_source: list[tuple[str, list[Part]]]) -> list[Part]:
    """Models of one name from several sources get their source's name in front."""
    uses = Counter(model.name for _, parts in by_source for part in parts for model in part.answers)
    check_model_count(uses.total())

    def renamed(model: Answers, source: str) -> Answers:
        return replace(model, name=f"{source} {model.name}") if uses[model.name] > 1 and model.name != source else model

    parts = [
        replace(part, answers=[renamed(model, source) for model in part.answers])
        for source, own in by_source
        for part in own
    ]
    for name, times in Counter(model.name for part in parts for model in part.answers).items():
        if times > 1 or not name:
            raise InputError(
                f"Each model needs a name of its own, and '{name}' is not. Name them, as in old=a.csv new=b.csv."
            )
    return parts
