"""Whether stated probabilities come true."""

import numpy as np

from reportgen.arrays import blocks, sums_by
from reportgen.results.records import Bin, Calibration, Estimate
from reportgen.statistics.design import Design
from reportgen.statistics.intervals import wilson
from reportgen.tasks.task import Forecast

BINS = 10


def calibrate(forecast: Forecast, design: Design) -> Calibration:
    codes = np.empty(design.size, np.int8)
    outcomes, stated = np.zeros(2 * BINS), np.zeros(BINS)
    for rows in blocks(design.size):
        probability = forecast.scores[rows] + forecast.offset
        mass = None if design.mass is None else design.mass[rows]
        # Bins hold their upper edge, as scikit-learn's do.
        codes[rows] = bins = (probability * BINS - 1e-9).astype(np.intp)
        outcomes += sums_by(2 * bins + forecast.came_true[rows], mass, 2 * BINS)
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
    return Calibration(forecast.of, float(np.abs(gaps).sum()), float(gaps.sum()), filled)
