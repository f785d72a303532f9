"""Scores with one value for each class, or for each label of multi-label data.

Labels do not compete as classes do, so their scores need not add up to 1.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes, Floats
from reportgen.errors import comma_list
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.label_sets import label_codes, position_names
from reportgen.reading.scores.scale import NO_SCORES, Scores, ValueRange, as_probabilities, from_logits, from_percent
from reportgen.reading.scores.single_score import auc_against_answers
from reportgen.reading.tables.values import RULED_OUT_SCORE, Column
from reportgen.reading.vocabulary.conventions import MARGIN, OutputKind
from reportgen.testset import top_choice

MIN_ROWS_PER_CLASS, MIN_SORTED_ROWS = 3, 10  # rows
MAX_CHECKED_SCORES = 2_000_000  # scores, from evenly spread rows


def per_class_scores(
    column: Column, values: Floats, codes: list[int | None], kind: OutputKind, classes: Classes, options: ReadingOptions
) -> Scores:
    """Return a score for each class, as probabilities where the values allow it.

    `values` has a row for each of `codes`, with the classes in order and then any others.
    """
    size, named = len(classes.names), len(codes) - codes.count(None)
    is_one_set = kind >= OutputKind.LOGIT or column.values.type.num_fields
    if named == size < len(codes) and not (is_one_set or _add_up_to(values, 1) or _add_up_to(values, 100)):
        values = values[:size]  # the other columns only look like classes
    scores = Scores(values, False) if options.raw_scores else _scaled(values, kind, column.name)
    if named == size == 2 < len(values):  # its probability of the other class is not what the positive one leaves
        return Scores(scores.values, False, how="only ranked, as it has more classes than the two compared")
    return scores if named == size else _with_absent_classes(column, scores, codes, classes)


def _add_up_to(values: Floats, total: float) -> bool:
    # Scores that were rounded to two digits miss their total by a little.
    return not (np.abs(values.sum(axis=0) / total - 1) > min(0.011 + 0.005 * len(values), 0.1)).any()


def _scaled(values: Floats, kind: OutputKind, name: str) -> Scores:
    """Interpret per-class values as probabilities, percentages, votes, logits or margins."""
    value_range = ValueRange.of(values)
    if value_range.fits_probabilities and _add_up_to(values, 1):
        return as_probabilities(values, value_range)
    if value_range.fits_percentages and _add_up_to(values, 100):
        return from_percent(values)
    if value_range.low >= 0 and _are_votes(values):
        return Scores(values / values.sum(axis=0), True, how="as shares of their sum")
    if kind >= OutputKind.LOGIT or not (value_range.fits_probabilities or MARGIN.search(name)):
        return from_logits(values)
    if (
        len(values) == 2
        and not value_range.fits_probabilities
        and not np.allclose(values[0], -values[1], equal_nan=True)
    ):
        # Only the gap between two margins means anything, so each class gets its lead over the other.
        return Scores(values - values[::-1], False, how="taken as its lead over the other class")
    return Scores(values, False)


def _are_votes(values: Floats) -> bool:
    """Return whether the values are whole numbers with the same total for every case, as an ensemble's votes are."""
    totals = ValueRange.of(values.sum(axis=0))
    return bool(1 < totals.low == totals.high and values.shape[1] > 2 and not np.nan_to_num(values % 1).any())


def _with_absent_classes(column: Column, scores: Scores, codes: list[int | None], classes: Classes) -> Scores:
    """Give probability 0 to the classes that have no score, or refuse the scores where that would be a guess."""
    absent = [name for code, name in enumerate(classes.names) if code not in codes]
    if None in codes or not scores.is_probability:
        raise column.error(
            f"is one of the scores for each class, but none is for {quoted(absent)}. If the classes are named "
            "another way there, tie them together with --label-map or --score-order."
        )
    filled = np.zeros((len(classes.names), scores.values.shape[1]))
    filled[[code for code in codes if code is not None]] = scores.values
    return Scores(filled, True, how=f"with probability 0 for {quoted(absent)}")


def list_order(column: Column, width: int, classes: Classes, order: Sequence[str]) -> list[int | None]:
    """Return the class at each position of a list-valued score. Where the file names them, some may have none."""
    codes = [classes.find(label) for label in order or map(str, range(width))]
    is_known = order is column.table.known.score_orders.get(column.name)
    needed = {code for code, name in enumerate(classes.names) if name not in classes.added}
    if len(codes) != width or not (is_known or set(codes) >= needed):
        raise column.error(
            f"holds {width} scores in each row, and the classes are {quoted(classes.names)}. "
            "List the class of each position with --score-order.",
            # scikit-learn and Keras sort the classes.
            remedies=[{"score_order": comma_list(sorted(classes.names))}] if width == len(classes.names) else [],
        )
    return codes


def check_not_ranks(column: Column, values: Floats, answers: Codes | None, classes: Classes) -> None:
    """Refuse scores that are sorted in every row, as top-k output is: their positions are ranks, and not classes.

    `values` are some rows' scores in the file's own order.
    """
    is_complete = ~np.isnan(values).any(axis=0)
    values = values[:, is_complete]
    do_rise = bool((values[1:] >= values[:-1]).all())
    values = values[::-1] if do_rise else values
    first = values[0]
    if len(first) < MIN_SORTED_ROWS or (values[1:] > values[:-1]).any() or first.min() == first.max():
        return
    if answers is None:
        # A weak model also ranks the classes alike in every row, but is no surer of the first than it is common.
        commonest = classes.majority_share
        are_ranks = len(values) > 2 and not commonest - 0.15 < first.mean() < commonest + 0.15
    else:
        predicted = answers[is_complete]
        has_several = (np.unique(predicted[predicted >= 0], return_counts=True)[1] >= MIN_ROWS_PER_CLASS).sum() > 1
        are_ranks = has_several and (len(values) > 2 or 0 < auc_against_answers(first, predicted) < 1)
    if are_ranks:
        way_out = "" if answers is None else " Or use the answers alone, with --no-scores."
        raise column.error(
            f"and the scores after it {'rise' if do_rise else 'fall'} in every row, so they are listed by rank and "
            f"not by class. Save them in one order of classes, or with a list of their labels beside them.{way_out}",
            remedies=[] if answers is None else [NO_SCORES],
        )


def check_score_order(column: Column, values: Floats, answers: Codes, size: int) -> None:
    """Refuse scores whose order of classes contradicts the predicted labels.

    A position that often comes top, but never when the model answers its class, belongs to another class.
    """
    choices = top_choice(values)[0]
    answered = (answers >= 0) & (answers < size)
    tops, given, both = (
        np.bincount(codes, minlength=size)[:size] for codes in (choices, answers[answered], choices[choices == answers])
    )
    if ((np.minimum(tops, given) >= MIN_ROWS_PER_CLASS) & (both == 0)).any():
        raise column.error(
            "has its highest scores for other classes than the predicted labels imply. "
            "List the class of each position with --score-order, or use the answers alone with --no-scores.",
            remedies=[NO_SCORES],
        )


def per_label_scores(
    column: Column, values: Floats, kind: OutputKind, classes: Classes, options: ReadingOptions
) -> tuple[Scores, bool]:
    """Return the scores in the order of the labels, and whether rows list only some labels, ruling the others out."""
    if len(values) == 1 and not np.isnan(values).all() and column.name not in column.table.known.score_orders:
        raise column.error(
            "holds one score in each row, where each label needs one. For a column for each label, give --score what "
            "their headings share, as 'proba_*'."
        )
    if names := column.table.known.score_orders.get(column.name):
        codes = label_codes(
            column, [*names], "headings" if pa.types.is_struct(column.values.type) else "cells", classes
        )
    else:
        check_not_ranks(column, values[:, :: values.size // MAX_CHECKED_SCORES + 1], None, classes)
        codes = label_codes(column, position_names(column, len(values), options), "positions", classes)
    values = _in_label_order(values, codes, len(classes.names))
    value_range = ValueRange.of(values)
    if is_partial := bool(value_range.low <= RULED_OUT_SCORE):
        value_range = ValueRange.of(np.where(values <= RULED_OUT_SCORE, np.nan, values))
    return _scaled_per_label(column, values, value_range, kind, is_partial, options), is_partial


def _in_label_order(values: Floats, codes: list[int], labels: int) -> Floats:
    """Reorder scores to match the labels. Labels that --label-map has pooled get the highest of their scores."""
    if codes == list(range(labels)):
        return values
    ordered = np.full((labels, values.shape[1]), RULED_OUT_SCORE)
    for code, line in zip(codes, values, strict=True):
        if code >= 0:
            np.maximum(ordered[code], line, out=ordered[code])
    return ordered


def _scaled_per_label(
    column: Column, values: Floats, value_range: ValueRange, kind: OutputKind, is_partial: bool, options: ReadingOptions
) -> Scores:
    """Interpret per-label values as probabilities, log-probabilities, percentages, margins or logits."""
    if options.raw_scores:
        return Scores(values, False)
    if kind == OutputKind.LOG_PROBABILITY and value_range.high <= 0:
        return Scores(np.exp(values), True, how="read as logarithms")
    if kind < OutputKind.LOGIT and (value_range.fits_probabilities or np.isnan(value_range.high)):
        return Scores(values, True) if is_partial else as_probabilities(values, value_range)
    if kind in (OutputKind.PROBABILITY, OutputKind.CONFIDENCE):
        if value_range.fits_percentages and np.count_nonzero(values > 1) > np.count_nonzero(values > 0) / 10:
            return from_percent(values)
        row = int(((values > 1) | ((values < 0) & (values > RULED_OUT_SCORE))).any(axis=0).argmax())
        raise column.error(
            "holds a value outside 0 to 1, which is no probability. Correct it; or name the scores 'logits' if they "
            "are; or only rank by them, with --raw-scores.",
            row if values.shape[1] == len(column.values) else None,
        )
    if kind < OutputKind.LOGIT and (
        value_range.low >= 0 or MARGIN.search(column.name)
    ):  # most labels' logits would be negative
        return Scores(values, False)
    with np.errstate(over="ignore"):
        denominators = np.exp(-values)
    denominators += 1
    return Scores(np.reciprocal(denominators, out=denominators), True, how="turned into probabilities by the sigmoid")
