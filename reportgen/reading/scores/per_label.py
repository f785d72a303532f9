"""Scores with one value for each label of multi-label data. Labels do not compete, so nothing adds up to 1."""

import numpy as np
import pyarrow as pa

from reportgen.arrays import Floats
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.sets import label_codes, position_names
from reportgen.reading.scores.per_class import check_not_ranks
from reportgen.reading.scores.scale import Scores, Span, from_percent, probabilities
from reportgen.reading.tables.values import RULED_OUT, Column
from reportgen.reading.words.conventions import MARGIN, Kind

MAX_CHECKED = 2_000_000  # scores, from evenly spread rows


def per_label_scores(
    column: Column, values: Floats, kind: Kind, classes: Classes, options: ReadingOptions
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
        check_not_ranks(column, values[:, :: values.size // MAX_CHECKED + 1], None, classes)
        codes = label_codes(column, position_names(column, len(values), options), "positions", classes)
    values = _in_label_order(values, codes, len(classes.names))
    span = Span.of(values)
    if is_partial := bool(span.least <= RULED_OUT):
        span = Span.of(np.where(values <= RULED_OUT, np.nan, values))
    return _scaled(column, values, span, kind, is_partial, options), is_partial


def _in_label_order(values: Floats, codes: list[int], labels: int) -> Floats:
    """Labels that --label-map has pooled get the highest of their scores."""
    if codes == list(range(labels)):
        return values
    ordered = np.full((labels, values.shape[1]), RULED_OUT)
    for code, line in zip(codes, values, strict=True):
        if code >= 0:
            np.maximum(ordered[code], line, out=ordered[code])
    return ordered


def _scaled(
    column: Column, values: Floats, span: Span, kind: Kind, is_partial: bool, options: ReadingOptions
) -> Scores:
    if options.raw_scores:
        return Scores(values, False)
    if kind == Kind.LOG_PROBABILITY and span.most <= 0:
        return Scores(np.exp(values), True, how="read as logarithms")
    if kind < Kind.LOGIT and (span.fits_probabilities or np.isnan(span.most)):
        return Scores(values, True) if is_partial else probabilities(values, span)
    if kind in (Kind.PROBABILITY, Kind.CONFIDENCE):
        if span.fits_percentages and np.count_nonzero(values > 1) > np.count_nonzero(values > 0) / 10:
            return from_percent(values)
        row = int(((values > 1) | ((values < 0) & (values > RULED_OUT))).any(axis=0).argmax())
        raise column.error(
            "holds a value outside 0 to 1, which is no probability. Correct it; or name the scores 'logits' if they "
            "are; or only rank by them, with --raw-scores.",
            row if values.shape[1] == len(column.values) else None,
        )
    if kind < Kind.LOGIT and (span.least >= 0 or MARGIN.search(column.name)):  # most labels' logits would be negative
        return Scores(values, False)
    with np.errstate(over="ignore"):
        shares = np.exp(-values)
    shares += 1
    return Scores(np.reciprocal(shares, out=shares), True, how="turned into probabilities by the sigmoid")
