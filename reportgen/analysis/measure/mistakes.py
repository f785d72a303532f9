"""The rows that any model gets wrong, the most confident mistakes first."""

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.testset import Prediction, TestSet, top_choice

Column = tuple[Codes, list[str]] | Floats | Codes | list[str]  # the pair is codes and their texts


def _check_possible(test_set: TestSet) -> None:
    if len(test_set.samples) > 1:
        raise InputError("--errors lists rows, and separate count tables do not say which rows are the same.")
    if all(model.labels is None for model in test_set.models):
        raise InputError("--errors needs predicted labels, and raw scores give none. Give a cut-off with --threshold.")


def mistakes(test_set: TestSet) -> list[tuple[str, Column]]:
    _check_possible(test_set)
    (sample,) = test_set.samples
    wrong = sum((model.labels != sample.actual).astype(np.int8) for model in sample.models if model.labels is not None)
    rows = np.flatnonzero(wrong)
    picked = sample.take(rows)
    sureness = {model.name: _sureness(model, test_set.positive) for model in picked.models}
    surest = np.full(len(rows), -np.inf)
    for model in picked.models:
        if (own := sureness[model.name]) is not None:
            surest = np.maximum(surest, np.where(model.labels != picked.actual, own, -np.inf))
    order = np.lexsort((-np.take(wrong, rows), -surest))

    texts = test_set.classes + test_set.other_answers
    columns: list[tuple[str, Column]] = [sample.identify(rows[order])] if sample.identify else []
    columns += [("actual", (picked.actual[order], texts)), ("models_wrong", np.take(wrong, rows[order]))]
    columns += [
        (name, column[order])
        for name, column in (("count", picked.count), ("weight", picked.weight))
        if column is not None
    ]
    for model in picked.models:
        if model.labels is not None:
            columns.append((f"{model.name}_predicted", (model.labels[order], texts)))
        if (scores := _shown_scores(model)) is not None:
            columns.append((f"{model.name}_score", scores[order]))
    return columns


def _shown_scores(model: Prediction) -> Floats | None:
    """The score of the positive class, or among many classes the highest."""
    if model.scores is None:
        return model.confidence
    if model.scores.ndim > 1:
        return top_choice(model.scores)[1]
    return (model.scores + model.offset).round(15) if model.offset else model.scores


def _sureness(model: Prediction, positive: int | None) -> Floats | None:
    """How sure the model was of its own answer, from 0 to 1. Raw scores give their rank among the mistakes."""
    scores = _shown_scores(model)
    if scores is None or model.labels is None:
        return None
    if model.scores is not None and not model.is_probability:
        scores = np.searchsorted(np.sort(scores), scores) / max(len(scores), 1)
    return scores if positive is None else np.where(model.labels == positive, scores, 1 - scores)
