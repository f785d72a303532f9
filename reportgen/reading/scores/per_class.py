"""Scores with one value for each class."""

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.scores.lone import SLACK, Scores, from_percent
from reportgen.reading.tables.values import Column
from reportgen.reading.words.conventions import Kind
from reportgen.testset import top_choice

FEWEST_TO_DOUBT = 3  # rows


def per_class_scores(
    column: Column, values: Floats, codes: list[int | None], kind: Kind, classes: Classes, options: ReadingOptions
) -> Scores:
    """`values` has a row for each of `codes`, with the classes in order and then any others."""
    size, named = len(classes.names), len(codes) - codes.count(None)
    least, most = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)

    def sums_to(total: float, rows: int) -> bool:
        # Scores that were rounded to two digits miss their total by a little.
        return not (np.abs(values[:rows].sum(axis=0) / total - 1) > min(0.011 + 0.005 * rows, 0.1)).any()

    if named == size < len(codes) and not (
        sums_to(1, len(codes)) or sums_to(100, len(codes)) or kind == Kind.LOGIT or column.values.type.num_fields
    ):
        values = values[:size]  # the other columns only look like classes
    scores = Scores(values, False)
    if options.raw_scores:
        pass
    elif least >= -SLACK and most <= 1 + SLACK and sums_to(1, len(values)):
        scores = Scores(values if least >= 0 and most <= 1 else values.clip(0, 1), True)
    elif least >= 0 and most <= 100 and sums_to(100, len(values)):
        scores = from_percent(values)
    elif (
        kind != Kind.LOGIT
        and len(values) == 2
        and (least < 0 or most > 1)
        and not np.allclose(values[0], -values[1], equal_nan=True)
    ):
        # Only the gap between two margins means anything, so each class gets its lead over the other.
        scores = Scores(values - values[::-1], False, how="taken as its lead over the other class")
    elif kind == Kind.LOGIT:
        powers = np.exp(values - values.max(axis=0))
        scores = Scores(powers / powers.sum(axis=0), True, how="turned into probabilities by softmax")
    if named == size:
        return scores
    absent = [name for code, name in enumerate(classes.names) if code not in codes]
    if named < len(codes) or not scores.is_probability:
        raise column.error(
            f"is one of the scores for each class, but none is for {quoted(absent)}. If the classes are named "
            "another way there, tie them together with --label-map or --score-order."
        )
    filled = np.zeros((size, values.shape[1]))
    filled[[code for code in codes if code is not None]] = scores.values
    return Scores(filled, True, how=f"with probability 0 for {quoted(absent)}")


def list_order(column: Column, width: int, classes: Classes, order: tuple[str, ...]) -> list[int | None]:
    """The class at each position of a list-valued score."""
    codes = [classes.find(label) for label in order or map(str, range(width))]
    if len(codes) != width or sorted(code for code in codes if code is not None) != list(range(len(classes.names))):
        raise column.error(
            f"holds {width} scores in each row, and the classes are {quoted(classes.names)}. "
            "List the class of each position with --score-order."
        )
    return codes


def check_order(column: Column, values: Floats, answers: Codes) -> None:
    """A position that often comes top, but never when the model answers its class, belongs to another class."""
    choices, size = top_choice(values)[0], len(values)
    answered = (answers >= 0) & (answers < size)
    tops, given, both = (
        np.bincount(own, minlength=size) for own in (choices, answers[answered], choices[choices == answers])
    )
    if ((np.minimum(tops, given) >= FEWEST_TO_DOUBT) & (both == 0)).any():
        raise column.error(
            "has its highest scores at other positions than the predicted labels imply. "
            "List the class of each position with --score-order."
        )
