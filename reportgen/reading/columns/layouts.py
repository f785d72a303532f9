"""Which columns belong to which model, once the classes are known."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats
from reportgen.formatting import quoted
from reportgen.reading.columns.guessing import overlapping
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.labels.classes import Classes
from reportgen.reading.tables.table import Table
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name
from reportgen.reading.words.spelling import as_number

ClassOf = Callable[[str], int | None]


@dataclass(frozen=True)
class ScoreColumns:
    """One column, or one for each class. `codes` holds each column's class; None is a class outside the truth."""

    columns: list[Candidate]
    codes: list[int | None] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return self.columns[0].name.kind

    @property
    def preference(self) -> tuple[int, Kind]:
        is_per_class = len(self.columns) > 1 or self.columns[0].holds == "lists"
        return 0 if is_per_class else 2 if self.codes else 1, self.kind


@dataclass(frozen=True)
class ModelColumns:
    name: str  # within its file
    labels: Candidate | None
    scores: ScoreColumns | None

    @property
    def columns(self) -> list[str]:
        return [item.column for item in [*filter(None, [self.labels]), *(self.scores.columns if self.scores else [])]]


def named_after_classes(roles: Roles, classes: Classes, actual: str) -> list[Candidate]:
    """caret, H2O and Kaggle give each class's probability a column with the class's own name."""
    found = {column: classes.find_in_header(column, actual) for column in roles.free}
    columns = [column for column, code in found.items() if code is not None]
    if len(set(found.values()) - {None}) != len(classes.names) or len(columns) != len(classes.names):
        return []
    return [Candidate(column, Name(Kind.PROBABILITY, column), "numbers") for column in columns]


def find_models(roles: Roles, classes: Classes, actual: str, score_order: tuple[str, ...]) -> list[ModelColumns]:
    def class_of(tag: str) -> int | None:
        is_position = tag.isdecimal() and int(tag) < len(score_order)
        return classes.find(score_order[int(tag)]) if is_position else classes.find_in_header(tag, actual)

    answers = [item for item in roles.candidates if item.holds == "labels"]
    scores = [item for item in roles.candidates if item.holds != "labels"]
    labels = _label_columns(roles, answers, classes)
    if given := [item for item in scores if item.is_given]:
        return _pair_given(roles, labels, given, class_of, score_order)
    by_model = _scores_by_model(
        roles.table, scores, {item.name.tag for item in labels if item.name.tag}, class_of, classes
    )
    if not labels:
        return [ModelColumns(tag, None, _best(roles, by_model[tag])) for tag in ([""] if "" in by_model else by_model)]

    # A plain score belongs to the plain answer, or to the only answer in the file.
    plain = [item for item in answers if not item.name.tag and item.name.kind == Kind.PREDICTION and not item.is_given]
    general = by_model.get("", []) if len(labels) == 1 and not (plain and labels[0].is_given) else []
    if len(answers) == 1 and not general:  # `prob_fraud` beside answers of 0 and 1
        general = [own for found in by_model.values() for own in found if own.kind == Kind.PROBABILITY]
    models = []
    for item in labels:
        own = by_model.pop(item.name.tag, None) if item.name.tag else None
        models.append(ModelColumns(item.column if item.is_given else item.name.tag, item, _best(roles, own or general)))
    if all(item.name.tag and not item.is_given for item in labels):  # `pred_nn` of fractions beside `pred_rf`
        for tag, found in by_model.items():
            if tag and found[0].kind == Kind.PREDICTION:
                models.append(ModelColumns(tag, None, _best(roles, found)))
    return models


def _label_columns(roles: Roles, answers: list[Candidate], classes: Classes) -> list[Candidate]:
    if given := [item for item in answers if item.is_given]:
        return given
    if not answers:
        return []
    plain = [item for item in answers if not item.name.tag]
    if len(plain) > 1:
        fitting = overlapping(roles.table, [item.column for item in plain], classes.names)
        plain = [item for item in plain if item.column in fitting]
        if len({tuple(roles.table.sample(item.column)) for item in plain}) > 1:
            raise roles.table.error(
                f"{quoted(fitting)} could each hold the predicted labels. Name one with --predicted, or repeat it "
                "to compare them."
            )
    return plain[:1] or answers


def _pair_given(
    roles: Roles, labels: list[Candidate], given: list[Candidate], class_of: ClassOf, score_order: tuple[str, ...]
) -> list[ModelColumns]:
    codes = [class_of(item.name.tag or item.column) if item.holds == "numbers" else None for item in given]
    if len(given) == len(score_order) > 1:
        codes = [class_of(str(place)) for place in range(len(given))]
    elif not roles.table.has_header:  # a column's name is only its place
        codes = [None] * len(given)
    is_named = None not in codes and len(set(codes)) == len(codes) and not _are_rivals(roles.table, given)
    if len(labels) < 2 and (is_named or _add_up_to_one(roles.table, given)):
        sets = [ScoreColumns(given, codes)]
    else:
        sets = [ScoreColumns([item]) for item in given]
    if any(item.is_given for item in labels):
        if len(labels) == len(sets):
            return [ModelColumns(item.column, item, own) for item, own in zip(labels, sets, strict=True)]
        if any(item.name.kind != Kind.PREDICTION for item in given):
            raise roles.table.error("give --predicted and --score equally often, so that they pair up in order.")
        return [ModelColumns(item.column, item, None) for item in labels] + [
            ModelColumns(own.columns[0].column, None, own) for own in sets
        ]
    by_tag = {item.name.tag: item for item in labels}
    models = []
    for own in sets:
        first = own.columns[0]
        match = by_tag.get(first.name.tag) if first.name.tag else None
        models.append(ModelColumns(first.column, match or (labels[0] if len(sets) == len(labels) == 1 else None), own))
    return models


def _scores_by_model(
    table: Table, scores: list[Candidate], known_models: set[str], class_of: ClassOf, classes: Classes
) -> dict[str, list[ScoreColumns]]:
    """The sets of scores for each model's tag; the tag "" is for those that name no model."""
    found: dict[str, list[ScoreColumns]] = defaultdict(list)
    families: dict[tuple[str, Kind], list[tuple[Candidate, int | None]]] = defaultdict(list)
    for item in scores:
        tag = item.name.tag
        if not tag or tag in known_models or item.holds == "lists":
            if not item.name.needs_a_class:
                found[tag].append(ScoreColumns([item]))
        else:
            model, code = next(_readings(tag, class_of), ("", None))
            families[model, item.name.kind].append((item, code))

    for (model, _), members in families.items():
        named = {code for _, code in members if code is not None}
        members = [
            (item, code)
            for item, code in members
            if code is not None or not item.name.needs_a_class or item.name.tag.isdecimal()
        ]
        columns, codes = [item for item, _ in members], [code for _, code in members]
        is_whole = len(named) == len(classes.names)
        is_part = named and None not in codes and (not model or model in known_models)
        # Scores that add up to 1 are for classes, even where their names fit none; reading them then says so.
        is_named = (is_whole or is_part) and len(named) == len(codes) - codes.count(None)
        if (is_named and not _are_rivals(table, columns)) or _add_up_to_one(table, columns):
            found[model].append(ScoreColumns(columns, codes))
        else:
            for item in columns:
                if not item.name.needs_a_class or item.name.tag.isdecimal():
                    found[item.name.tag].append(ScoreColumns([item]))
    return found


def _first_numbers(table: Table, columns: list[Candidate]) -> Floats:
    """Columns by rows, for the first rows that have all their numbers."""
    rows = zip(*(table.sample(item.column)[:30] for item in columns), strict=False)
    parsed = ([as_number(text.replace(",", ".").replace("%", "e-2")) for text in row] for row in rows)
    return np.array([row for row in parsed if None not in row], float).reshape(-1, len(columns)).T


def _add_up_to_one(table: Table, columns: list[Candidate]) -> bool:
    if len(columns) < 2:
        return False
    totals = _first_numbers(table, columns).sum(axis=0)
    return len(totals) > 1 and bool((abs(totals - 1) < 0.02).all())


def _are_rivals(table: Table, columns: list[Candidate]) -> bool:
    """`pred_0` and `pred_1` that rise and fall together are two models' probabilities, not two classes'."""
    if len(columns) != 2:
        return False
    first, second = numbers = _first_numbers(table, columns)
    are_probabilities = len(first) > 2 and numbers.min() >= 0 and numbers.max() <= 1
    return bool(are_probabilities and ((first - first.mean()) * (second - second.mean())).sum() > 0)


def _readings(tag: str, class_of: ClassOf) -> Iterator[tuple[str, int]]:
    """The ways to read a tag as a model and a class."""
    splits = [(tag[: cut.start()], tag[cut.end() :]) for cut in re.finditer(r"[_.: ]", tag)]
    for model, label in [("", tag), *splits, *((model, label) for label, model in reversed(splits))]:
        if (code := class_of(label)) is not None:
            yield model, code


def _best(roles: Roles, sets: list[ScoreColumns]) -> ScoreColumns | None:
    if not sets:
        return None
    best = [own for own in sets if own.preference == min(own.preference for own in sets)]
    if len(best) > 1:
        raise roles.table.error(
            f"{quoted(own.columns[0].column for own in best)} could each hold the score. Name one with --score. If "
            "they are scores for each class, tie their names to the classes with --label-map or --score-order."
        )
    return best[0]
