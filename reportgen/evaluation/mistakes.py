"""The rows that any model gets wrong: those that a candidate broke first, and then the largest and most confident."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError
from reportgen.tasks import task_to_measure
from reportgen.tasks.task import CodedText, Task
from reportgen.testset import ModelRuns, Run, Sample, TestSet

Column = CodedText | Floats | Codes | list[str]

CHANGES = ["broken", "fixed", "both wrong", "both right"]  # by code, which is also the order of the list
BROKEN, FIXED, BOTH_WRONG, BOTH_RIGHT = range(len(CHANGES))


class Contrast(Struct, frozen=True):
    """The model whose mistakes come first, and the baseline that it is set against, if any. Both predict labels."""

    candidate: str
    baseline: str | None

    @classmethod
    def of(cls, test_set: TestSet, by_priority: Sequence[str], baseline: str | None) -> "Contrast":
        """Set the first model that is not the baseline against it, passing over those that predict no labels."""
        labelled = {model.name for model in test_set.samples[0].models if model.labels}
        candidates = [name for name in by_priority if name in labelled and name != baseline]
        if not candidates:
            return cls(labelled.pop(), None)
        return cls(candidates[0], baseline if baseline in labelled else None)


def check_listable(test_set: TestSet, what: str) -> None:
    """Refuse a test set whose mistakes cannot be listed. `what` names the option or method that asks for them."""
    if len(test_set.samples) > 1:
        raise InputError(f"{what} lists rows, and separate count tables do not say which rows are the same.")
    if not any(model.labels for model in test_set.samples[0].models):
        raise InputError(f"{what} needs predicted labels, and raw scores give none. Give a cut-off with --threshold.")


def is_mostly_wrong(task: Task, model: ModelRuns, actual: Codes) -> Mask:
    """Return whether the model gets each row wrong: of several runs, more than half."""
    return 2 * _runs_wrong(task, model, actual) > len(model.runs)


def changes(task: Task, model: ModelRuns, baseline: ModelRuns, actual: Codes) -> Codes:
    """Return each row's code in `CHANGES`, which says how the model fares on it against the baseline."""
    is_wrong, was_wrong = (is_mostly_wrong(task, side, actual).view(np.int8) for side in (model, baseline))
    codes: Codes = np.array([BOTH_RIGHT, BROKEN, FIXED, BOTH_WRONG], np.int8)[is_wrong + 2 * was_wrong]
    return codes


def mistake_columns(test_set: TestSet, contrast: Contrast) -> tuple[Codes, list[tuple[str, Column]]]:
    """Return the rows that any model gets wrong, in the order of the list of mistakes, and that list's columns.

    The first column identifies the rows.
    """
    task, (sample,) = task_to_measure(test_set), test_set.samples
    wrong = sum((_runs_wrong(task, model, sample.actual) > 0).astype(np.int8) for model in sample.models)
    rows = np.flatnonzero(wrong)
    picked = sample.take(rows)
    changed = _changes_by_model(task, picked, contrast.baseline)
    severity = (-key for key in _severity_keys(task, picked))
    order = np.lexsort((-np.take(wrong, rows), *severity, *_change_keys(changed, contrast.candidate)))

    others = test_set.other_answers
    columns: list[tuple[str, Column]] = [sample.identify(rows[order])] if sample.identify else []
    columns += [("actual", task.as_text(picked.actual[order], others)), ("models_wrong", np.take(wrong, rows[order]))]
    columns += [
        (f"{name}_change" if len(changed) > 1 else "change", (codes[order], CHANGES)) for name, codes in changed.items()
    ]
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
                parts = {"predicted": task.as_text(run.labels[order], others)}
                parts |= task.mistake_columns(picked.actual[order], run.labels[order])
                if not task.has_equal_mistakes:
                    gaps = unanswered(sample, model.name, rows[order])[number - 1]
                    parts = {part: _blanked(column, gaps) for part, column in parts.items()}
                columns += [(f"{name}_{part}", column) for part, column in parts.items()]
            if (scores := task.shown_score(run)) is not None:
                columns.append((f"{name}_score", scores[order]))
    return rows[order], columns + _carried_columns(sample, rows[order], columns)


def unanswered(sample: Sample, name: str, rows: Codes) -> list[Mask]:
    """Return, for each run of a model, which of these rows it left out. A wrong label stands in for those."""
    whole = sample.all_rows.sample if sample.all_rows and not sample.all_rows.are_dropped else sample
    runs = [run for run in whole.runs if run.name == name]
    return [np.zeros(len(rows), np.bool_) if run.labels is None else run.labels[rows] < 0 for run in runs]


def _blanked(column: CodedText, is_blank: Mask) -> CodedText:
    codes, texts = column
    return np.where(is_blank, len(texts), codes.astype(np.int32)), [*texts, ""]


def _changes_by_model(task: Task, sample: Sample, baseline: str | None) -> dict[str, Codes]:
    """Return the changes from the baseline of each other model that predicts labels; none without a baseline."""
    models = {model.name: model for model in sample.models if model.labels}
    if baseline is None:
        return {}
    reference = models.pop(baseline)
    return {name: changes(task, model, reference, sample.actual) for name, model in models.items()}


def _change_keys(changed: dict[str, Codes], candidate: str) -> list[Codes]:
    """Return the keys that put first what the candidate broke, and next what any other did. The weightiest is last."""
    if not changed:
        return []
    return [changed[candidate], np.all([codes != BROKEN for codes in changed.values()], axis=0).astype(np.int8)]


def _carried_columns(sample: Sample, rows: Codes, present: list[tuple[str, Column]]) -> list[tuple[str, Column]]:
    """Return the columns that are copied from the input files, under headings that are not yet in use.

    They come last, so that the other columns keep their places.
    """
    headings, columns = {name for name, _ in present}, list[tuple[str, Column]]()
    carried = {
        name: [attribute.values[code] for code in attribute.codes[rows].tolist()]
        for name, attribute in sample.extra_columns.items()
    }
    if sample.quoted and sample.quoted.name not in carried:
        carried[sample.quoted.name] = sample.quoted.texts(rows)
    for name, texts in carried.items():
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
    """Return, for each row, the confidence of the most confident wrong run."""
    highest = np.full(len(sample.actual), -np.inf)
    for run in sample.runs:
        if run.labels is not None:
            is_wrong = task.is_wrong(sample.actual, run.labels)
            highest = np.fmax(highest, np.where(is_wrong, confidences(task, run), -np.inf))
    return highest


def confidences(task: Task, run: Run) -> Floats:
    """Return a run's confidence in each of its predicted labels, from 0 to 1, or NaN if it states none.

    Raw scores give their rank among these rows.
    """
    assert run.labels is not None
    if (scores := task.shown_score(run)) is None:
        return np.full(len(run.labels), np.nan)
    if run.scores is not None and not run.is_probability:
        scores = np.searchsorted(np.sort(scores), scores) / max(len(scores), 1)
    return task.confidence(scores, run.labels)
