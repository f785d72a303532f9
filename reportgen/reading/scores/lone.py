"""What a model's scores mean. This is told from the model's own answers and never from the truth."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Codes, Floats, blocks
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import MISSING, Classes
from reportgen.reading.tables.values import Column
from reportgen.reading.words.conventions import Kind, squash
from reportgen.testset import top_choice

SLACK = 1e-6  # a probability may overshoot by rounding
CLEAR_LEAN = 0.9  # of the pairs of answers, the share that a score must put in order to stand for a class


@dataclass(frozen=True)
class Scores:
    """One value for each row, or classes by rows. Rows past the last class are classes outside the truth."""

    values: Floats
    is_probability: bool
    stands_for: int | None = None  # the class of a lone score
    is_confidence: bool = False
    how: str = ""  # what was done to the values, for the account


def lone_score(
    column: Column,
    values: Floats,
    kind: Kind,
    named_class: int | None,
    answers: Codes | None,
    classes: Classes,
    options: ReadingOptions,
) -> Scores | None:
    """None where the score cannot be used with so many classes."""
    scores = _scaled(column, values, kind, options)
    says_confidence = (options.score_means or "").lower() == "confidence" and classes.find("confidence") is None
    if says_confidence or len(classes.names) > 2:
        return _as_confidence(column, scores, kind, named_class, answers, classes, options, says_confidence)
    if options.score_means:
        return replace(scores, stands_for=classes.require(options.score_means, "--score-means"))
    if named_class is not None:
        return replace(scores, stands_for=named_class)

    presumed = classes.conventional_positive
    if presumed is None and options.positive is not None:
        presumed = classes.require(options.positive, "--positive")
    if answers is not None:
        if classes.are_pooled and max(lean := _lean(scores.values, answers), 1 - lean) < 1:
            return None  # most likely the confidence in one of the classes that were pooled
        return _told_by_answers(column, scores, kind, answers, presumed, options)
    truth_may_be_answer = any(squash(name) == "label" for name in column.table.columns) and len(values) >= 20
    if scores.is_probability and np.nanmin(scores.values) >= 0.5 and (kind == Kind.CONFIDENCE or truth_may_be_answer):
        raise column.error(
            "is never below 0.5, like the confidence in a predicted label, but no predicted labels were found. Name "
            "the columns with --actual and --predicted, or the score's class with --score-means."
        )
    if presumed is None:
        raise column.error(
            f"is a score for {quoted(classes.names, last='or')}, and nothing says which. "
            "Name that class with --positive, or with --score-means if it is not the positive one."
        )
    return replace(scores, stands_for=presumed)


def _scaled(column: Column, values: Floats, kind: Kind, options: ReadingOptions) -> Scores:
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(least):
        raise column.error("holds no numbers. Fill it in, or leave it out with --no-scores.")
    if options.raw_scores or kind == Kind.LOGIT:
        return Scores(values, False)
    if least >= -SLACK and most <= 1 + SLACK:
        return Scores(values if least >= 0 and most <= 1 else values.clip(0, 1), True)
    outside = (values < -SLACK) | (values > 1 + SLACK)
    is_promised = kind in (Kind.PROBABILITY, Kind.CONFIDENCE) or "%" in column.name
    if is_promised and least >= 0 and most <= 100 and outside.sum() > max(1, len(values) / 50):
        return from_percent(values)
    if is_promised:
        if len(values) == len(column.values):
            column.refuse_any(outside, ", which is no probability. Correct it, or pass --raw-scores if it is right.")
        raise column.error("holds values that are no probabilities. Correct them, or pass --raw-scores.")
    return Scores(values, False)


def from_percent(values: Floats) -> Scores:
    return Scores((values / 100).round(15), True, how="read as percentages")


def _as_confidence(
    column: Column,
    scores: Scores,
    kind: Kind,
    named_class: int | None,
    answers: Codes | None,
    classes: Classes,
    options: ReadingOptions,
    is_stated: bool,
) -> Scores | None:
    size = len(classes.names)
    if options.score_means and not is_stated:
        raise InputError(f"--score-means: with {size:,} classes, a lone score can only be 'confidence'.")
    if answers is None:
        if is_stated:
            raise column.error("is said to be a confidence, which needs predicted labels. Name them with --predicted.")
        raise column.error(
            f"is one score, but the truth has {size:,} classes ({quoted(classes.names, 4)}). Give a score for each "
            "class, or name the predicted labels with --predicted. If the target is a number, this is regression."
        )
    if is_stated and not scores.is_probability:
        raise column.error("is said to be a confidence, but does not lie between 0 and 1. Check --score-means.")
    fits = scores.is_probability and (kind == Kind.CONFIDENCE or np.nanmin(scores.values) >= 1 / size - 0.01)
    return (
        replace(scores, is_confidence=True)
        if is_stated or (fits and named_class is None and not classes.are_pooled)
        else None
    )


def _told_by_answers(
    column: Column, scores: Scores, kind: Kind, answers: Codes, presumed: int | None, options: ReadingOptions
) -> Scores:
    (low_0, high_0), (low_1, high_1) = _extents(scores.values, answers)
    least, most = min(low_0, low_1), max(high_0, high_1)
    is_divided = least < most and (high_0 <= low_1 or high_1 <= low_0)
    is_one_sided = low_0 > high_0 or low_1 > high_1
    if not (scores.is_probability or options.raw_scores or kind == Kind.LOGIT) and least >= 0 and most <= 100:
        divides_at_half = is_divided and not is_one_sided and min(high_0, high_1) <= 50 <= max(low_0, low_1)
        if (least >= 50 and not is_divided) or (divides_at_half and max(low_0, low_1) - min(high_0, high_1) < 5):
            return _told_by_answers(column, from_percent(scores.values), kind, answers, presumed, options)

    never_unsure = scores.is_probability and least >= 0.5
    if never_unsure and (kind == Kind.CONFIDENCE or not (is_divided or is_one_sided)):
        return replace(scores, is_confidence=True)
    if is_one_sided:
        # One answer throughout: a probability on one side of 0.5 still shows its class. So does a margin's sign.
        answered, middle = int(low_1 <= high_1), 0.5 * scores.is_probability
        if (least > middle or most < middle) and (scores.is_probability or presumed is None):
            return replace(scores, stands_for=answered if least > middle else 1 - answered)
        if presumed is not None:
            return replace(scores, stands_for=presumed)
    elif is_divided:
        by_chance = never_unsure and len(answers) < 12 and squash(column.name) == "score"
        if not by_chance:
            return replace(scores, stands_for=int(high_0 <= low_1))
    elif scores.is_probability and low_0 + low_1 >= 1 - SLACK:  # confidence, with a cut-off other than 0.5
        return replace(scores, is_confidence=True)
    else:
        lean = _lean(scores.values, answers)
        code = int(lean > 0.5)
        if max(lean, 1 - lean) >= CLEAR_LEAN or (options.positive is not None and code == presumed):
            return replace(scores, stands_for=code)
    raise column.error(
        "does not follow the predicted labels closely enough to tell what it is a score for. Name its class with "
        "--score-means (or --positive), say --score-means confidence, or leave it out with --no-scores."
    )


def _extents(values: Floats, answers: Codes) -> list[tuple[float, float]]:
    """The lowest and highest score given with each of the two answers."""
    extents = [(np.inf, -np.inf)] * 2
    for rows in blocks(len(values)):
        for code, (low, high) in enumerate(extents):
            own = values[rows].compress(answers[rows] == code)
            extents[code] = np.fmin.reduce(own, initial=low), np.fmax.reduce(own, initial=high)
    return extents


def _lean(values: Floats, answers: Codes) -> float:
    """How often a row answered with the second class outscores one answered with the first."""
    first, second = (np.sort(values[(answers == code) & ~np.isnan(values)]) for code in (0, 1))
    places = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
    return float(places.mean()) / 2 / len(first) if len(first) and len(second) else 0.5


def default_answers(scores: Scores, classes: Classes) -> Codes | None:
    """What a model answers where its file does not say. A lone raw score has no natural cut-off."""
    values = scores.values
    answers: Codes
    if values.ndim == 1:
        if not scores.is_probability:
            return None
        answers, is_missing = ((values >= 0.5) == scores.stands_for).astype(np.int8), np.isnan(values)
    else:
        answers, highest = top_choice(values)
        is_missing, size = np.isnan(highest), len(classes.names)
        if len(values) == 2 and classes.conventional_positive is not None and scores.is_probability:
            answers[values[0] == values[1]] = classes.conventional_positive  # as for a lone score of 0.5
        if len(values) > size:
            others = [
                classes.other_code(f"(class {place + 1} outside the truth)") for place in range(len(values) - size)
            ]
            answers = np.array([*range(size), *others], np.int32).take(answers)
    answers[is_missing] = MISSING
    return answers
