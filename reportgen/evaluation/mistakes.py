"""The rows that any model gets wrong, the largest and the most confident mistakes first."""

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.tasks import task_to_measure
from reportgen.tasks.task import CodedText, Task
from reportgen.testset import ModelRuns, Sample, TestSet

Column = CodedText | Floats | Codes | list[str]


def _check_possible(test_set: TestSet) -> None:
    if len(test_set.samples) > 1:
        raise InputError("--errors lists rows, and separate count tables do not say which rows are the same.")
    if all(run.labels is None for run in test_set.runs):
        raise InputError("--errors needs predicted labels, and raw scores give none. Give a cut-off with --threshold.")


def mistake_columns(test_set: TestSet) -> list[tuple[str, Column]]:
    """Return the named columns of the --errors table: a row for each case that any model gets wrong."""
    _check_possible(test_set)
    task, (sample,) = task_to_measure(test_set), test_set.samples
    wrong = sum((_runs_wrong(task, model, sample.actual) > 0).astype(np.int8) for model in sample.models)
    rows = np.flatnonzero(wrong)
    picked = sample.take(rows)
    order = np.lexsort((-np.take(wrong, rows), *(-key for key in _severity_keys(task, picked))))

    others = test_set.other_answers
    columns: list[tuple[str, Column]] = [sample.identify(rows[order])] if sample.identify else []
    columns += [("actual", task.as_text(picked.actual[order], others)), ("models_wrong", np.take(wrong, rows[order]))]
    columns += [
        (name, column[order])
        for name, column in (("count", picked.count), ("weight", picked.weight))
        if column is not None
    ]
    noun = "run" if sample.folds is None else "repeat"
    for model in picked.models:
        if len(model.runs) > 1 and model.labels:
            columns.append((f"{model.name}_{noun}s_wrong", _runs_wrong(task, model, picked.actual)[order]))
        for number, run in enumerate(model.runs, 1):
            name = f"{model.name}_{noun}{number}" if len(model.runs) > 1 else model.name
            if run.labels is not None:
                columns.append((f"{name}_predicted", task.as_text(run.labels[order], others)))
                parts = task.mistake_columns(picked.actual[order], run.labels[order])
                columns += [(f"{name}_{part}", column) for part, column in parts.items()]
            if (scores := task.shown_score(run)) is not None:
                columns.append((f"{name}_score", scores[order]))
    return columns + _carried_columns(sample, rows[order], columns)


def _carried_columns(sample: Sample, rows: Codes, present: list[tuple[str, Column]]) -> list[tuple[str, Column]]:
    """Return the columns that are copied from the input files, under headings that are not yet in use.

    They come last, so that the other columns keep their places.
    """
    headings, columns = {name for name, _ in present}, list[tuple[str, Column]]()
    for name, attribute in sample.extra_columns.items():
        texts = [attribute.values[code] for code in attribute.codes[rows].tolist()]
        if name == present[0][0] and texts == present[0][1]:  # the id
            continue
        while name in headings:
            name += "_in_file"
        headings.add(name)
        columns.append((name, texts))
    return columns


def _runs_wrong(task: Task, model: ModelRuns, actual: Codes) -> Codes:
    """Count, for each row, the model's runs that get it wrong."""
    counts = np.zeros(len(actual), np.int32)
    for run in model.runs:
        if run.labels is not None:
            counts += task.is_wrong(actual, run.labels)
    return counts


def _severity_keys(task: Task, sample: Sample) -> list[Floats]:
    """Return the keys that sort mistakes by how serious they are, the weightiest key last.

    A mistake that most of a model's runs make outranks any one run's.
    """
    shares = [_runs_wrong(task, model, sample.actual) / len(model.runs) for model in sample.models]
    highest = _highest_wrong_confidence(task, sample)
    keys = [highest] if len(shares) == len(sample.runs) else [highest, np.sum(shares, axis=0)]
    if not task.has_equal_mistakes:
        sizes = [task.size_of_mistakes(sample.actual, run.labels) for run in sample.runs if run.labels is not None]
        keys.append(np.sum(sizes, axis=0, dtype=np.float64))
    return keys


def _highest_wrong_confidence(task: Task, sample: Sample) -> Floats:
    """Return, for each row, the confidence of the most confident wrong run, from 0 to 1.

    Raw scores give their rank among these rows.
    """
    highest = np.full(len(sample.actual), -np.inf)
    for run in sample.runs:
        scores = task.shown_score(run)
        if scores is None or run.labels is None:
            continue
        if run.scores is not None and not run.is_probability:
            scores = np.searchsorted(np.sort(scores), scores) / max(len(scores), 1)
        confidence = task.confidence(scores, run.labels)
        highest = np.maximum(highest, np.where(task.is_wrong(sample.actual, run.labels), confidence, -np.inf))
    return highest
