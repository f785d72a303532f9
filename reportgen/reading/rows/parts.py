"""Loading each file's columns and splitting them into parts: rows that share their order."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.formatting import printable, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns import layouts
from reportgen.reading.columns.layouts import ModelColumns, ScoreColumns
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.labels.classes import Classes, LabelColumn
from reportgen.reading.scores.lone import Scores, lone_score
from reportgen.reading.scores.per_class import check_order, list_order, per_class_scores
from reportgen.reading.tables.sources import MOST_MODELS, check_model_count
from reportgen.reading.tables.table import Table, Use
from reportgen.reading.tables.values import Column, as_text, encode, number_lists, numbers
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import Kind, squash
from reportgen.testset import pick


@dataclass
class Loaded:
    roles: Roles
    columns: dict[str, Column]
    labels: dict[str, LabelColumn]

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())).values)


@dataclass
class Answers:
    """One model's labels and scores as its file gives them."""

    name: str
    columns: ModelColumns
    labels: Codes | None
    scores: Scores | None
    has_unusable_score: bool = False


@dataclass
class Part:
    table: Table
    roles: Roles
    size: int
    rows: Codes | None  # of the table, where the part is one of several stacked models
    ids: Column | None
    actual: Codes | None
    extras: dict[str, Column]
    answers: list[Answers] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.table.origin.path}, {self.table.place(row if self.rows is None else int(self.rows[row]))}"

    @property
    def label(self) -> str:
        return self.table.origin.path + ("" if self.rows is None else f" (model {self.answers[0].name})")


def load(roles: Roles) -> Loaded:
    uses: dict[str, Use] = dict.fromkeys([*roles.extras.values(), *_model_like(roles)], "text")
    if roles.id is not None:
        uses[roles.id] = "ids"
    for item in roles.candidates:
        uses[item.column] = "text" if item.holds == "lists" else item.holds
    uses |= {column: "labels" for column in (roles.actual, roles.model) if column}
    if not uses:
        raise _no_predictions(roles.table)
    columns = _read(roles.table, uses)
    labels = {
        name: LabelColumn.of(columns[name]) for name, use in uses.items() if use == "labels" and name != roles.model
    }
    return Loaded(roles, columns, labels)


def _read(table: Table, uses: dict[str, Use]) -> dict[str, Column]:
    return {name: Column(table, name, values) for name, values in table.read(uses).items()}


def _model_like(roles: Roles) -> list[str]:
    return [] if roles.model else [column for column in roles.free if squash(column) in conventions.MODEL]


def truth_part(file: Loaded, classes: Classes) -> Part:
    return _part(file, None, _actual_codes(file, classes))


def model_parts(file: Loaded, model: str, classes: Classes, actual: str, options: ReadingOptions) -> list[Part]:
    roles = file.roles
    _refuse_stacking(file)
    has_scores = any(item.holds != "labels" and (item.is_given or not _is_vague(item)) for item in roles.candidates)
    if not (has_scores or options.no_scores or options.no_header):
        bare = layouts.named_after_classes(roles, classes, actual)
        roles.candidates += bare
        file.columns |= _read(roles.table, {item.column: "numbers" for item in bare}) if bare else {}
    models = layouts.find_models(roles, classes, actual, options.score_order)
    if not models:
        raise _no_predictions(roles.table)
    check_model_count(len(models))

    truth = _actual_codes(file, classes)
    stacks = dict(_stacks(file.columns[roles.model])) if roles.model else {"": None}
    parts = {stack: _part(file, rows, truth) for stack, rows in stacks.items()}
    for columns in models:
        labels = file.labels[columns.labels.column] if columns.labels else None
        values, codes = _score_values(file, columns.scores, classes, options) if columns.scores else (None, [])
        for stack, part in parts.items():
            own_labels = classes.answer_codes(labels.take(part.rows)) if labels else None
            own_values = values if part.rows is None else pick(values, part.rows)
            if roles.model and labels and own_values is not None and np.isnan(own_values).all():
                own_values = None  # this one of the stacked models gives no scores
            scores = None
            if columns.scores and own_values is not None:
                scores = _interpret(file, columns.scores, own_values, codes, own_labels, classes, options)
            name = f"{stack} {columns.name if len(models) > 1 else ''}".strip() or model
            part.answers.append(Answers(name, columns, own_labels, scores, own_values is not None and not scores))
    file.columns.clear()
    file.labels.clear()
    return list(parts.values())


def _is_vague(score: Candidate) -> bool:
    """Whether columns named after the classes come before this one, as they do before `credit_score`."""
    is_feature = score.name.needs_a_class or (score.name.kind == Kind.SCORE and bool(score.name.tag))
    return is_feature or score.name.kind == Kind.CONFIDENCE


def _interpret(
    file: Loaded,
    columns: ScoreColumns,
    values: Floats,
    codes: list[int | None],
    labels: Codes | None,
    classes: Classes,
    options: ReadingOptions,
) -> Scores | None:
    first = file.columns[columns.columns[0].column]
    if values.ndim == 1:
        return lone_score(first, values, columns.kind, next(iter(codes), None), labels, classes, options)
    if labels is not None and columns.columns[0].holds == "lists":
        check_order(first, values, labels)
    return per_class_scores(first, values, codes, columns.kind, classes, options)


def _actual_codes(file: Loaded, classes: Classes) -> Codes | None:
    return classes.truth_codes(file.labels[file.roles.actual]) if file.roles.actual else None


def _part(file: Loaded, rows: Codes | None, actual: Codes | None) -> Part:
    roles = file.roles
    ids = None if roles.id is None else file.columns[roles.id]
    extras = {key: file.columns[column] for key, column in roles.extras.items()}
    if rows is None:
        return Part(roles.table, roles, file.size, None, ids, actual, extras)
    return Part(roles.table, roles, len(rows), rows, ids, pick(actual, rows), extras)


def _score_values(
    file: Loaded, scores: ScoreColumns, classes: Classes, options: ReadingOptions
) -> tuple[Floats, list[int | None]]:
    """One value for each row; or a row of values for each class in order, and then for any others."""
    columns, codes = [file.columns[item.column] for item in scores.columns], scores.codes
    lists = number_lists(columns[0]) if scores.columns[0].holds == "lists" else None
    if lists is not None and len(lists) == 1:  # as Keras wraps its one output
        return lists[0], []
    if lists is not None:
        codes = list_order(columns[0], len(lists), classes, options.score_order)
    elif len(columns) == 1:
        return numbers(columns[0]), codes
    named = sorted({code for code in codes if code is not None})
    row_of = {code: row for row, code in enumerate(named)}
    others = itertools.count(len(named))
    values = np.zeros((len(named) + codes.count(None), file.size))
    for place, code in enumerate(codes):  # classes that --label-map has pooled add up
        values[next(others) if code is None else row_of[code]] += (
            numbers(columns[place]) if lists is None else lists[place]
        )
    return values, [*named, *[None] * codes.count(None)]


def _stacks(column: Column) -> Iterator[tuple[str, Codes]]:
    codes, distinct = encode(as_text(column))
    check_model_count(len(distinct))
    names = [printable(name) for name in distinct.to_pylist()]
    column.refuse_any(
        np.array([not name for name in [*names, ""]])[codes], ", but every row needs the name of its model."
    )
    return ((name, np.flatnonzero(codes == code)) for code, name in enumerate(names))


def _refuse_stacking(file: Loaded) -> None:
    for name in _model_like(file.roles):
        models, sizes = as_text(file.columns[name]).value_counts().flatten()
        # With ids, their repeats give stacking away; unless each row has its own, and then the equal sizes do.
        has_ids = file.roles.id is not None and file.roles.id_is_certain
        if 1 < len(models) <= MOST_MODELS and (not has_ids or len(sizes.unique()) == 1):
            raise file.columns[name].error(
                f"holds {quoted(map(str, models.to_pylist()), 4)}, so models may be stacked here. Compare them with "
                f"--model-column {name}. If it only describes the cases, say so with --by {name}."
            )


def _no_predictions(table: Table) -> Exception:
    return table.error(
        "no column is named like a prediction or a score. Name it with --predicted or --score, repeated for "
        f"several models. {table.listing}"
    )
