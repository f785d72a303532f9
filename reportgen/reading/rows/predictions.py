"""A model's answers turned to face the positive class, with thresholds applied."""

import numpy as np

from reportgen.errors import InputError, suggestion
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import MISSING, Classes
from reportgen.reading.rows.parts import Answers
from reportgen.reading.scores.lone import default_answers
from reportgen.testset import Prediction, cut_point


def choose_positive(
    classes: Classes, models: list[Answers], sizes: list[float], options: ReadingOptions
) -> tuple[int | None, str]:
    """The positive class and why it is."""
    if len(classes.names) > 2:
        if options.positive is not None:
            raise InputError(
                f"--positive needs two classes, and the truth has {len(classes.names):,}. Leave it out, or merge "
                "the classes into two with --label-map."
            )
        return None, ""
    if options.positive is not None:
        return classes.require(options.positive, "--positive"), "as you asked"
    if classes.conventional_positive is not None:
        return classes.conventional_positive, "by convention"
    scored = {model.scores.stands_for for model in models if model.scores} - {None}
    if len(scored) == 1:
        return scored.pop(), "since the score stands for it"
    return int(sizes[1] <= sizes[0]), "as the rarer class"


def thresholds_by_model(names: list[str], options: ReadingOptions) -> dict[str, float]:
    given = dict(options.threshold)
    for name in given.keys() - {"", *names}:
        raise InputError(f"--threshold: there is no model '{name}'.{suggestion(name, names)}")
    return {name: given[name if name in given else ""] for name in names if name in given or "" in given}


def to_prediction(model: Answers, classes: Classes, positive: int | None, threshold: float | None) -> Prediction:
    scores, labels, is_given = model.scores, model.labels, model.labels is not None or threshold is not None
    if threshold is not None and (scores is None or positive is None):
        cause = f"{model.name} has none" if positive is not None else f"the truth has {len(classes.names):,} classes"
        raise InputError(f"--threshold needs scores for one of two classes, and {cause}.")
    if scores is None:
        return Prediction(model.name, labels, labels_given=True)
    if not is_given:
        labels = default_answers(scores, classes)
    if positive is None:
        if scores.is_confidence:
            reason = "the file has only the confidence in each answer, not a score for each class"
            return Prediction(model.name, labels, confidence=scores.values, labels_given=True, no_scores_reason=reason)
        return Prediction(model.name, labels, scores.values, scores.is_probability, labels_given=is_given)

    values, offset = scores.values, 0.0
    if scores.is_confidence:
        assert labels is not None
        if (labels > 1).any() and threshold is None:
            reason = "the confidence in an answer outside the classes says nothing about either class"
            return Prediction(model.name, labels, labels_given=True, no_scores_reason=reason)
        values = np.where(labels == positive, values, np.where(labels == 1 - positive, (1 - values).round(15), np.nan))
    elif values.ndim == 2:
        values = values[positive].copy()
    elif scores.stands_for != positive:
        values, offset = 0.0 - values, float(scores.is_probability)
    if threshold is not None:
        if scores.is_probability and not 0 <= threshold <= 1:
            raise InputError(f"--threshold: the scores of {model.name} are probabilities, so give one from 0 to 1.")
        labels = ((values >= cut_point(threshold, offset)) == positive).astype(np.int8)
        labels[np.isnan(values)] = MISSING
    return Prediction(model.name, labels, values, scores.is_probability, offset, labels_given=is_given)
