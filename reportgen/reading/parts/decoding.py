"""The stage that turns a file's columns into codes and scores, with a part for each stacked model."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.formatting import printable
from reportgen.options import ReadingOptions
from reportgen.reading.columns.loading import Loaded
from reportgen.reading.columns.planning import FilePlan, ModelColumns
from reportgen.reading.columns.score_sets import ScoreColumns
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.labels.cells import members
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.coding import answer_codes, truth_codes
from reportgen.reading.parts.part import Answers, Part
from reportgen.reading.scores.lone import LoneScore
from reportgen.reading.scores.per_class import check_not_ranks, check_order, list_order, per_class_scores
from reportgen.reading.scores.per_label import per_label_scores
from reportgen.reading.scores.scale import Scores
from reportgen.reading.tables.values import Column, as_text, encode, number_lists, number_rows
from reportgen.reading.words.numbers import is_fraction

MOST_CHECKED = 1_000_000  # scores, from evenly spread rows


class _Numbers(Struct, frozen=True):
    """A model's scores as its file lists them: a row of values for each column, or for each place in a list."""

    columns: list[Column]
    values: Floats


def decode(plan: FilePlan, name: str, classes: Classes, options: ReadingOptions) -> list[Part]:
    """`name` is for a file that holds one model."""
    file, roles = plan.file, plan.file.roles
    truth = truth_codes(file.truth, classes) if file.truth else None
    stacks: Mapping[str, Codes | None] = dict(_stacks(file.columns[roles.model])) if roles.model else {"": None}
    answers: dict[str, list[Answers]] = {stack: [] for stack in stacks}
    for model in plan.models:
        values = _numbers(file, model.scores) if model.scores else None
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
        given = replace(given, values=given.values.take(rows, axis=1))
        if labels and np.isnan(given.values).all():  # this one of the stacked models gives no scores
            return Answers(name, model, labels, None)
    if options.multi_label:
        per_label, is_partial = per_label_scores(given.columns[0], given.values, model.scores.kind, classes, options)
        return Answers(name, model, labels, per_label, is_partial)
    has_blanks = np.isnan(given.values.max(axis=1)).tolist() if len(given.columns) > 1 else []
    with_blanks = [column.name for column, has in zip(given.columns, has_blanks, strict=False) if has]
    scores = _interpret(given, model.scores, labels.codes if labels else None, classes, options)
    return Answers(name, model, labels, scores, scores is None, with_blanks)


def _numbers(file: Loaded, scores: ScoreColumns) -> _Numbers:
    columns = [file.columns[item.column] for item in scores.columns]
    if pa.types.is_struct(columns[0].values.type):
        return _Numbers(columns, number_rows(members(columns[0])))
    if scores.are_lists:
        return _Numbers(columns, number_lists(columns[0]))
    if file.block and (view := file.block.view(columns)) is not None:
        return _Numbers(columns, view)
    return _Numbers(columns, number_rows(columns))


def _interpret(
    given: _Numbers, columns: ScoreColumns, labels: Codes | None, classes: Classes, options: ReadingOptions
) -> Scores | None:
    first = given.columns[0]
    if len(given.values) == 1 and options.ordinal and labels is None:
        from reportgen.reading.labels.ordering import refuse_estimates

        raise refuse_estimates(first, next(filter(is_fraction, first.table.sample(first.name)), "0.5"))
    if len(given.values) == 1:  # also a network's one output, wrapped in a list
        named_class = None if columns.are_lists else next(iter(columns.codes), None)
        return LoneScore(first, given.values[0], columns.kind, named_class, labels, classes, options).interpret()
    some = slice(None, None, given.values.size // MOST_CHECKED + 1)
    answers, known_order = None if labels is None else labels[some], first.table.known.score_orders.get(first.name)
    if not known_order and not (options.score_order and answers is None):
        check_not_ranks(first, given.values[:, some], answers, classes)
    codes = columns.codes
    if columns.are_lists:
        codes = list_order(first, len(given.values), classes, options.score_order or known_order or ())
    values, codes = _in_class_order(given.values, codes)
    if answers is not None and set(codes) >= set(range(len(classes.names))):
        check_order(first, values[:, some], answers, len(classes.names))
    return per_class_scores(first, values, codes, columns.kind, classes, options)


def _in_class_order(values: Floats, codes: list[int | None]) -> tuple[Floats, list[int | None]]:
    """A row for each class in order, and then for any others."""
    named = sorted({code for code in codes if code is not None})
    in_order = [*named, *[None] * codes.count(None)]
    if codes == in_order:
        return values, codes
    row_of, others = {code: row for row, code in enumerate(named)}, itertools.count(len(named))
    ordered = np.zeros((len(in_order), values.shape[1]))
    for code, own in zip(codes, values, strict=True):  # classes that --label-map has pooled add up
        ordered[next(others) if code is None else row_of[code]] += own
    return ordered, in_order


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
        part.with_answers(partial(renamed, source=source)) for source, of_source in by_source for part in of_source
    ]
    for name, times in Counter(model.name for part in parts for model in part.answers).items():
        if times > 1 or not name:
            raise InputError(
                f"Each model needs a name of its own, and '{name}' is not. Name them, as in old=a.csv new=b.csv."
            )
    return parts
