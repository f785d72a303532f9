"""Metrics that are a mean of one value for each row."""

import numpy as np

from reportgen.arrays import Codes, Floats, Mask, RowValues, blocks

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def binary_truth_probability(scores: Floats, offset: float, is_positive: Mask) -> RowValues:
    def probability(rows: slice) -> Floats:
        # For a negative row this is 1 - (score + offset), arranged so that a tiny probability keeps its digits.
        found: Floats = is_positive[rows].astype(np.float64)
        found += offset - 1
        found += scores[rows]
        return np.abs(found, out=found)

    return probability


def truth_scores(scores: Floats, actual: Codes) -> Floats:
    """Each row's score for its own class."""
    return np.concatenate([scores[actual[rows], np.arange(rows.start, rows.stop)] for rows in blocks(len(actual))])


def binary_brier(truth_probability: RowValues) -> RowValues:
    return lambda rows: np.square(1 - truth_probability(rows))


def multiclass_brier(scores: Floats, own: Floats) -> Floats:
    errors: Floats = np.maximum(np.einsum("ki,ki->i", scores, scores) - 2 * own + 1, 0)
    return errors


def log_loss(truth_probability: RowValues) -> RowValues:
    return lambda rows: _surprise(np.clip(truth_probability(rows), SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _surprise(probabilities: Floats) -> Floats:
    """Minus their logarithm, in place."""
    return np.negative(np.log(probabilities, out=probabilities), out=probabilities)


def binary_mistake_loss(scores: Floats, offset: float) -> RowValues:
    """The log loss of each row, had its less likely class been the true one."""

    def loss(rows: slice) -> Floats:
        # With an offset the scores are negatives of the other class's probability, which serves as well.
        stated = -scores[rows] if offset else scores[rows]
        least: Floats = np.minimum(stated, 1 - stated)
        return _surprise(np.clip(least, SMALLEST_PROBABILITY, 1, out=least))

    return loss


def truth_places(scores: Floats, own: Floats) -> Codes:
    """Where each row's own class comes among the model's choices. A tie takes the last of the tied places."""
    return np.concatenate([(scores[:, rows] >= own[rows]).sum(axis=0, dtype=np.int32) for rows in blocks(len(own))])
