"""Sheets as parts, in which each set of labels is one code."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError
from reportgen.formatting import exact, listing, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.planning import ModelColumns
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.coding import MISSING, Coded
from reportgen.reading.multilabel import labelling, scoring, sets
from reportgen.reading.multilabel.cells import BESIDE
from reportgen.reading.multilabel.fit import refuse_ranks
from reportgen.reading.multilabel.loading import Sheets
from reportgen.reading.multilabel.sheets import Grid, Marks, from_dense
from reportgen.reading.parts.decoding import model_name, named_apart, stacks_of
from reportgen.reading.parts.facing import ManyLabels
from reportgen.reading.parts.part import Answers, Part
from reportgen.reading.scores.scale import Scores


class _Side(Struct, frozen=True):
    """The truth, or one model's answers."""

    matrix: Any  # sparse, rows by labels
    missing: Mask

    def take(self, rows: Codes | None) -> "_Side":
        return self if rows is None else _Side(self.matrix[rows], self.missing[rows])

    def coded(self, codes: Codes) -> Coded:
        return Coded(np.where(self.missing, np.int32(MISSING), codes), are_sets=True)


class _Model(Struct, frozen=True):
    """One model's rows, before any threshold."""

    answers: _Side | None
    scores: Scores | None
    is_partial: bool
    of_answers: str  # for the account
    of_scores: str


class _Draft(Struct, frozen=True):
    """A part whose labels are not yet codes."""

    part: Part
    truth: _Side | None
    models: list[_Model]

    @property
    def sides(self) -> list[_Side]:
        return [side for side in (self.truth, *(model.answers for model in self.models)) if side]

    def coded(self, codes: Iterator[Codes]) -> Part:
        """Takes one array for each of its sides."""
        truth = self.truth.coded(next(codes)) if self.truth else None
        answers = [
            replace(own, labels=model.answers.coded(next(codes))) if model.answers else own
            for own, model in zip(self.part.answers, self.models, strict=True)
        ]
        return replace(self.part, truth=truth, answers=answers)


def decode(files: list[tuple[str, Sheets]], reason: str, options: ReadingOptions) -> tuple[list[Part], ManyLabels]:
    """Each file with its model's name. A truth file comes first."""
    first = next(own.truth for _, own in files if own.truth)
    files = [(name, _with_places_named(own, first, options)) for name, own in files]
    truths = [own.truth for _, own in files if own.truth]
    answers = [sheet for _, own in files for sheet in own.of_models]
    classes = labelling.settle_labels(truths if options.truth is None else truths[:1], answers, options)
    commonest = np.bincount(first.matrix.indices, minlength=1).max() / len(first.missing)
    for grid in (grid for _, own in files for grid in own.grids.values()):
        refuse_ranks(grid, commonest)
    drafts = _with_answers([(name, [*_drafts(own, name, classes, options)]) for name, own in files], classes, options)
    return _coded(drafts, classes, _told(truths[0]), reason, options)


def _with_answers(by_file: list[tuple[str, list[_Draft]]], classes: Classes, options: ReadingOptions) -> list[_Draft]:
    """Under the models' final names, which the thresholds use."""
    parts = named_apart([(name, [draft.part for draft in own]) for name, own in by_file])
    thresholds = scoring.Thresholds.of([model.name for part in parts for model in part.answers], classes, options)
    drafts = []
    for part, draft in zip(parts, (draft for _, own in by_file for draft in own), strict=True):
        pairs = zip(part.answers, draft.models, strict=True)
        found = [_answered(own, model, thresholds.for_model(own.name), classes) for own, model in pairs]
        models = [replace(model, answers=side) for model, (_, side) in zip(draft.models, found, strict=True)]
        drafts.append(_Draft(replace(part, answers=[own for own, _ in found]), draft.truth, models))
    return drafts


def _coded(
    drafts: list[_Draft], classes: Classes, of_truth: str, reason: str, options: ReadingOptions
) -> tuple[list[Part], ManyLabels]:
    spare = [sets.stand_ins(len(classes.names))] if options.missing == "wrong" else []
    codes, label_sets = sets.code_sets([*(side.matrix for draft in drafts for side in draft.sides), *spare])
    wrong, in_turn = codes[-1][sets.first_lacking(label_sets)] if spare else None, iter(codes)
    return [draft.coded(in_turn) for draft in drafts], ManyLabels(classes, label_sets, wrong, of_truth, reason)


def _with_places_named(file: Sheets, truth: Marks, options: ReadingOptions) -> Sheets:
    marks = {title: labelling.with_places_named(own, truth, options) for title, own in file.marks.items()}
    grids = {title: labelling.with_places_named(own, truth, options) for title, own in file.grids.items()}
    return replace(file, marks=marks, grids=grids)


def _told(sheet: Marks | Grid) -> str:
    shown = listing([f"“{name}”" for name in sheet.names], 4)
    if sheet.named_by == "headings":
        return sheet.how if sheet.title == "*" else f"“{sheet.title}”, {sheet.how}"
    return f"“{sheet.title}”, {sheet.how}" + (f" in the order {shown}" if sheet.named_by == "places" else "")


def _drafts(file: Sheets, name: str, classes: Classes, options: ReadingOptions) -> Iterator[_Draft]:
    roles = file.roles
    sides = {
        title: _Side(labelling.marks_by_label(own, classes, title == roles.actual), own.missing)
        for title, own in file.marks.items()
    }
    grids = {title: labelling.scores_by_label(own, classes) for title, own in file.grids.items()}
    size = len(next(iter(sides.values())).missing) if sides else next(iter(grids.values())).values.shape[1]
    for stack, rows in stacks_of(roles, file.columns).items():
        models = [_model(own, file, sides, grids, rows, options) for own in file.models]
        answers = [Answers(model_name(stack, own, file.models, name), own, None, None) for own in file.models]
        part = Part(roles, size if rows is None else len(rows), rows, file.columns, None, answers)
        yield _Draft(part, sides[roles.actual].take(rows) if roles.actual else None, models)


def _model(
    own: ModelColumns,
    file: Sheets,
    sides: dict[str, _Side],
    grids: dict[str, Grid],
    rows: Codes | None,
    options: ReadingOptions,
) -> _Model:
    answers = sides[own.labels.column].take(rows) if own.labels else None
    of_answers = _told(file.marks[own.labels.column]) if own.labels else ""
    if own.scores is None:
        return _Model(answers, None, False, of_answers, "")
    grid = grids[own.scores.columns[0].column]
    values = grid.values if rows is None else grid.values.take(rows, axis=1)
    if answers and rows is not None and np.isnan(values).all():  # this one of the stacked models gives no scores
        return _Model(answers, None, False, of_answers, "")
    if grid.how == BESIDE and not grid.is_partial:  # the list names every label, so it is no answer
        answers = None
    scores = scoring.interpret(grid, values, own.scores.kind, options)
    return _Model(answers, scores, grid.is_partial, of_answers, _told(grid))


def _answered(own: Answers, model: _Model, levels: Floats, classes: Classes) -> tuple[Answers, _Side | None]:
    """The file's answers win over its scores, except for the labels that have a threshold."""
    scores, side, is_set = model.scores, model.answers, ~np.isnan(levels)
    _check_thresholds(own.name, model, levels, classes)
    told = model.of_answers
    if scores and (is_set.any() or (side is None and scores.is_probability)):
        cuts = np.where(is_set, levels, 0.5 if side is None else np.inf)
        matrix, missing = from_dense(scores.values >= cuts[:, None]), np.logical_or.reduce(np.isnan(scores.values))
        told = _told_cuts(levels, classes, told if side else "0.5")
        if side and not is_set.all():
            kept = side.matrix.copy()
            kept.data &= ~is_set[kept.indices]
            matrix, missing = (matrix + kept).sorted_indices(), missing | side.missing
        side = _Side(matrix, missing)
    told = f"Answers: {told}. " if side else "No answers. "
    if scores is None:
        return replace(own, told=f"{told}No scores.", has_own_cut=True), side
    if model.is_partial:
        if side is None:
            raise InputError(f"{own.name} has raw scores for only some labels. Give a cut-off with --threshold.")
        told += f"Scores: {model.of_scores}; not ranked, as some labels have none."
        return replace(own, told=told, has_own_cut=True), side
    meaning = ", ".join(
        filter(None, [model.of_scores, scores.how or ("probabilities" if scores.is_probability else "raw")])
    )
    is_given = model.answers is not None or bool(is_set.any())
    blank = [classes.names[code] for code in np.flatnonzero(np.isnan(scores.values.sum(axis=1)))]
    own = replace(own, with_blanks=blank if len(blank) < len(classes.names) else [])
    own = replace(own, threshold=float(levels[0]) if (levels == levels[0]).all() else None)
    return replace(own, scores=scores, told=f"{told}Scores: {meaning}.", has_own_cut=is_given), side


def _check_thresholds(name: str, model: _Model, levels: Floats, classes: Classes) -> None:
    is_set = ~np.isnan(levels)
    if not is_set.any():
        return
    if model.scores is None:
        raise InputError(
            f"--threshold needs scores, and {name} has none. Name the models that have, as MODEL=X or MODEL:LABEL=X."
        )
    if model.scores.is_probability and ((levels < 0) | (levels > 1)).any():
        raise InputError(f"--threshold: the scores of {name} are probabilities, so give one from 0 to 1.")
    if not (model.scores.is_probability or model.answers or is_set.all()):
        lacking = quoted(classes.names[code] for code in np.flatnonzero(~is_set))
        raise InputError(f"--threshold: {name} has raw scores, so {lacking} must have one too. Add one for all labels.")


def _told_cuts(levels: Floats, classes: Classes, otherwise: str) -> str:
    is_set = ~np.isnan(levels)
    if not is_set.any():
        return "each label with a probability of 0.5 or more"
    usual = otherwise
    if is_set.all():
        values, times = np.unique(levels, return_counts=True)
        usual, is_set = exact(values[times.argmax()]), levels != values[times.argmax()]
    if not is_set.any():
        return f"each label with a score of {usual} or more"
    own = listing([f"{exact(levels[code])} for “{classes.names[code]}”" for code in np.flatnonzero(is_set)])
    return f"by a cut-off of {own}; otherwise {usual}"
