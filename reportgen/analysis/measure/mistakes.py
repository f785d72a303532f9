"""The rows that any model gets wrong, the most confident mistakes first."""

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.tasks import task_to_measure
from reportgen.tasks.task import Task
from reportgen.testset import Sample, TestSet

Column = tuple[Codes, list[str]] | Floats | Codes | list[str]  # the pair is codes and their texts


def _check_possible(test_set: TestSet) -> None:
    if len(test_set.samples) > 1:
        raise InputError("--errors lists rows, and separate count tables do not say which rows are the same.")
    if all(model.labels is None for model in test_set.runs):
        raise InputError("--errors needs predicted labels, and raw scores give none. Give a cut-off with --threshold.")


def mistakes(test_set: TestSet) -> list[tuple[str, Column]]:
    _check_possible(test_set)
    task, (sample,) = task_to_measure(test_set), test_set.samples
    answers = [model.labels for model in sample.runs if model.labels is not None]
    wrong = sum(task.wrong(sample.actual, labels).astype(np.int8) for labels in answers)
    rows = np.flatnonzero(wrong)
    picked = sample.take(rows)
    order = np.lexsort((-np.take(wrong, rows), -_surest_mistake(task, picked)))

    texts = test_set.classes + test_set.other_answers
    columns: list[tuple[str, Column]] = [sample.identify(rows[order])] if sample.identify else []
    columns += [("actual", (picked.actual[order], texts)), ("models_wrong", np.take(wrong, rows[order]))]
    columns += [
        (name, column[order])
        for name, column in (("count", picked.count), ("weight", picked.weight))
        if column is not None
    ]
    for model in picked.runs:
        if model.labels is not None:
            columns.append((f"{model.name}_predicted", (model.labels[order], texts)))
        if (scores := task.shown_score(model)) is not None:
            columns.append((f"{model.name}_score", scores[order]))
    return columns


def _surest_mistake(task: Task, sample: Sample) -> Floats:
    """For each row, how sure the surest wrong model was, from 0 to 1. Raw scores give their rank among these rows."""
    surest = np.full(len(sample.actual), -np.inf)
    for model in sample.runs:
        scores = task.shown_score(model)
        if scores is None or model.labels is None:
            continue
        if model.scores is not None and not model.is_probability:
            scores = np.searchsorted(np.sort(scores), scores) / max(len(scores), 1)
        sureness = task.sureness(scores, model.labels)
        surest = np.maximum(surest, np.where(task.wrong(sample.actual, model.labels), sureness, -np.inf))
    return surest
