"""The stage that turns a file's columns into codes and scores, with a part for each stacked model."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import ReadingOptions
from reportgen.reading.columns.loading import Loaded
from reportgen.reading.columns.planning import FilePlan, ModelColumns
from reportgen.reading.columns.score_sets import ScoreColumns
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.coding import answer_codes, truth_codes
from reportgen.reading.parts.part import Answers, Part
from reportgen.reading.scores.lone import LoneScore
from reportgen.reading.scores.per_class import check_not_ranks, check_order, list_order, per_class_scores
from reportgen.reading.scores.scale import Scores
from reportgen.reading.tables.values import Column, as_text, encode, number_lists, numbers

MOST_CHECKED = 1_000_000  # scores, from evenly spread rows


@dataclass(frozen=True)
class _Numbers:
    """One value for each row; or a row of values for each class in order, and then for any others."""

    first: Column
    values: Floats
    codes: list[int | None]
    as_listed: list[int] = field(default_factory=list)  # the row of values for each place in the file
    with_blanks: list[str] = field(default_factory=list)  # columns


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
    kept = [roles.id_column, *roles.described]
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
    labels = answer_codes(file.labels[model.labels.column].take(rows), classes, options) if model.labels else None
    if given is None or model.scores is None:
        return Answers(name, model, labels, None)
    if rows is not None:
        given = replace(given, values=given.values[..., rows])
        if labels and np.isnan(given.values).all():  # this one of the stacked models gives no scores
            return Answers(name, model, labels, None)
    scores = _interpret(given, model.scores, labels.codes if labels else None, classes, options)
    return Answers(name, model, labels, scores, has_unusable_score=scores is None, with_blanks=given.with_blanks)


def _interpret(
    given: _Numbers, columns: ScoreColumns, labels: Codes | None, classes: Classes, options: ReadingOptions
) -> Scores | None:
    if given.values.ndim == 1:
        named_class = next(iter(given.codes), None)
        return LoneScore(given.first, given.values, columns.kind, named_class, labels, classes, options).interpret()
    some = slice(None, None, given.values.size // MOST_CHECKED + 1)
    values, answers = given.values[:, some], None if labels is None else labels[some]
    is_stated = options.score_order or given.first.name in given.first.table.known.score_orders
    if not is_stated and len(given.as_listed) == len(values):
        check_not_ranks(given.first, values[given.as_listed], answers, classes)
    if answers is not None and set(given.codes) >= set(range(len(classes.names))):
        check_order(given.first, values, answers, len(classes.names))
    return per_class_scores(given.first, given.values, given.codes, columns.kind, classes, options)


def _numbers(file: Loaded, scores: ScoreColumns, classes: Classes, options: ReadingOptions) -> _Numbers:
    first, *rest = columns = [file.columns[item.column] for item in scores.columns]
    if scores.are_lists:
        lists = number_lists(first)
        if len(lists) == 1:  # a network's one output, wrapped
            return _Numbers(first, lists[0], [])
        order = options.score_order or first.table.known.score_orders.get(first.name, ())
        return _in_class_order([first] * len(lists), iter(lists), list_order(first, len(lists), classes, order))
    if not rest:
        return _Numbers(first, numbers(first), scores.codes)
    return _in_class_order(columns, map(numbers, columns), scores.codes)


def _in_class_order(columns: list[Column], scores: Iterator[Floats], codes: list[int | None]) -> _Numbers:
    named = sorted({code for code in codes if code is not None})
    row_of, others = {code: row for row, code in enumerate(named)}, itertools.count(len(named))
    rows = [next(others) if code is None else row_of[code] for code in codes]
    values, with_blanks = np.zeros((max(rows) + 1, len(columns[0].values))), {}
    for row, column, own in zip(rows, columns, scores, strict=True):
        values[row] += own  # classes that --label-map has pooled add up
        if np.isnan(own.sum()):
            with_blanks[column.name] = True
    return _Numbers(columns[0], values, [*named, *[None] * codes.count(None)], rows, list(with_blanks))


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
