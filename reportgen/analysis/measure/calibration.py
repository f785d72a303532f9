"""Whether stated probabilities come true."""

import numpy as np

from reportgen.arrays import Codes, Floats, Mask, blocks, sums_by
from reportgen.results.records import Bin, Calibration, Estimate
from reportgen.statistics.design import Design
from reportgen.statistics.intervals import wilson
from reportgen.testset import Prediction, top_choice

BINS = 10


def calibrate(model: Prediction, actual: Codes, positive: int | None, design: Design) -> Calibration | None:
    if model.confidence is not None and model.labels is not None:
        return _reliability(model.confidence, 0, model.labels == actual, design, top_label=True)
    if model.scores is None or not model.is_probability:
        return None
    if positive is not None:
        return _reliability(model.scores, model.offset, actual == positive, design, top_label=False)
    choice, confidence = top_choice(model.scores)
    return _reliability(confidence, 0, choice == actual, design, top_label=True)


def _reliability(scores: Floats, offset: float, came_true: Mask, design: Design, top_label: bool) -> Calibration:
    codes = np.empty(design.size, np.int8)
    outcomes, stated = np.zeros(2 * BINS), np.zeros(BINS)
    for rows in blocks(design.size):
        probability = scores[rows] + offset
        mass = None if design.mass is None else design.mass[rows]
        # Bins hold their upper edge, as scikit-learn's do.
        codes[rows] = bins = (probability * BINS - 1e-9).astype(np.intp)
        outcomes += sums_by(2 * bins + came_true[rows], mass, 2 * BINS)
        stated += sums_by(bins, probability if mass is None else probability * mass, BINS)
    observed = outcomes[1::2]
    totals = observed + outcomes[::2]
    sizes = totals if design.is_simple else design.effective_sizes(codes, BINS)
    filled = []
    for index in np.flatnonzero(totals).tolist():
        total = float(totals[index])
        rate = float(observed[index]) / total
        estimate = Estimate(rate, *wilson(rate, float(sizes[index])))
        filled.append(Bin(index, total / design.total, float(stated[index]) / total, estimate))
    gaps = (stated - observed) / design.total
    return Calibration("top_label" if top_label else "positive", float(np.abs(gaps).sum()), float(gaps.sum()), filled)
