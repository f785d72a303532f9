"""The stage that puts joined parts together as samples."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.actual import other_label_columns
from reportgen.reading.labels.classes import Classes
from reportgen.reading.rows import shared_columns
from reportgen.reading.rows.facing import Facing, choose_task, thresholds_by_model
from reportgen.reading.rows.gaps import Gaps
from reportgen.reading.rows.joining import Join, is_sorted
from reportgen.reading.rows.others import NO_ANSWER, Others
from reportgen.reading.rows.parts import Answers, Part
from reportgen.testset import Run, Sample

FEWEST_ROWS_TO_DOUBT = 30
UNCHECKED_ORDER = (
    "The files have no ids and are sorted by class, so it could not be checked that their rows are in the same "
    "order. The head-to-head figures assume that they are."
)


@dataclass(frozen=True)
class Assembled:
    joins: list[Join]
    samples: list[Sample]  # one for each join
    facing: Facing
    other_answers: list[str]
    has_other_answers: bool
    thresholds: dict[str, float]
    notes: list[str]


def assemble(joins: list[Join], classes: Classes, options: ReadingOptions) -> Assembled:
    answers = [model for joined in joins for part in joined.parts for model in part.answers]
    thresholds = thresholds_by_model([model.name for model in answers], options)
    bare = shared_columns.bare_samples(joins, options)
    facing = choose_task(classes, answers, _shared_class_sizes(joins, bare, classes), options)
    others, samples, notes = Others(answers, len(classes.names)), [], []
    has_other_answers = len(others.codes) > 1
    for joined, sample in zip(joins, bare, strict=True):
        models = []
        for index, part in enumerate(joined.parts):
            for model in part.answers:
                prediction = others.recoded(model, facing.prediction(model, thresholds.get(model.name)))
                models.append(prediction.rearranged(partial(joined.aligned, index)))
                _refuse_answers_as_truth(part, model, models[-1], sample.actual)
        settled = Gaps(replace(sample, runs=models), joined, options.missing).settle(others.codes[NO_ANSWER])
        has_other_answers |= settled.has_no_answers
        samples.append(settled.sample)
        notes += settled.notes
        if len(joined.parts) > 1 and not joined.on_id and is_sorted(sample.actual):
            notes.append(UNCHECKED_ORDER)
    return Assembled(joins, samples, facing, list(others.codes), has_other_answers, thresholds, notes)


def _shared_class_sizes(joins: list[Join], samples: list[Sample], classes: Classes) -> list[float]:
    sizes = [_class_sizes(sample, len(classes.names)) for sample in samples]
    for joined, own in zip(joins, sizes, strict=True):
        if own != sizes[0]:
            raise InputError(
                f"{joined.parts[0].label} does not count as many cases of each class as {joins[0].parts[0].label}, so "
                "they hold different test sets. Check that the actual and predicted columns are not swapped."
            )
    return sizes[0]


def _class_sizes(sample: Sample, classes: int) -> list[float]:
    if sample.count is None and classes == 2:  # several times faster than bincount
        return [float(np.count_nonzero(sample.actual == code)) for code in (0, 1)]
    counts = None if sample.count is None else np.nan_to_num(sample.count)
    return list(np.bincount(sample.actual.astype(np.intp) + 1, counts, classes + 1)[1:])


def _refuse_answers_as_truth(part: Part, model: Answers, prediction: Run, actual: Codes) -> None:
    """A column named `label` may be the truth or the answer. Taking it for the wrong one gives a perfect score."""
    column, roles = model.columns.labels, part.roles
    if not (model.scores and (column is None or column.may_be_truth) and np.all(prediction.labels == actual)):
        return
    if column and len(actual) >= FEWEST_ROWS_TO_DOUBT:
        raise part.table.error(
            f"'{column.column}' is right on every row, so it may be a copy of the truth. "
            f"If it holds the answers, pass --predicted {column.column}."
        )
    if not column and (rivals := other_label_columns(roles)):
        raise part.table.error(
            f"the scores match '{roles.actual}' on every row, so it may hold the answers and {quoted(rivals)} the "
            "truth. Name the truth with --actual."
        )
