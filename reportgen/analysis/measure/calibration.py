"""Whether stated probabilities come true."""

import numpy as np

from reportgen.arrays import Floats, blocks, sums_by
from reportgen.results.records import Bin, Calibration, Estimate
from reportgen.statistics import rates
from reportgen.statistics.design import Design
from reportgen.statistics.intervals import wilson
from reportgen.tasks.task import Forecast

BINS = 10


def calibrate(runs: list[Forecast], design: Design) -> Calibration:
    """Of a mean run. Runs answer the same cases, so more of them do not narrow a bin's interval."""
    totals, observed, stated, sizes = np.mean([_binned(forecast, design) for forecast in runs], axis=0)
    filled, chance_error = [], 0.0
    # Each bin is tested, and so are all the cases together, which shows a small lean that they share.
    tests = [rates.departs(observed.sum() / design.total, design.effective_size, stated.sum() / design.total)]
    for index in np.flatnonzero(totals).tolist():
        total, size = float(totals[index]), float(sizes[index])
        rate, mean_stated = float(observed[index]) / total, float(stated[index]) / total
        filled.append(Bin(index, total / design.total, mean_stated, Estimate(rate, *wilson(rate, size))))
        chance_error += total / design.total * rates.usual_departure(size, mean_stated)
        tests.append(rates.departs(rate, size, mean_stated))
    gaps, p = (stated - observed) / design.total, min(min(tests) * len(tests), 1.0)
    return Calibration(runs[0].of, float(np.abs(gaps).sum()), float(gaps.sum()), filled, chance_error, p)


def _binned(forecast: Forecast, design: Design) -> Floats:
    """For each bin: its cases, those that came true, the sum of what was stated, and its effective size."""
    codes = np.empty(design.size, np.int8)
    outcomes, stated = np.zeros(2 * BINS), np.zeros(BINS)
    for rows in blocks(design.size):
        probability = forecast.scores[rows] + forecast.offset
        mass = None if design.mass is None else design.mass[rows]
        # Bins hold their upper edge, as scikit-learn's do.
        codes[rows] = bins = (probability * BINS - 1e-9).astype(np.intp)
        outcomes += sums_by(2 * bins + forecast.came_true[rows], mass, 2 * BINS)
        stated += sums_by(bins, probability if mass is None else probability * mass, BINS)
    totals = outcomes[1::2] + outcomes[::2]
    sizes = totals if design.is_simple else design.effective_sizes(codes, BINS)
    return np.stack([totals, outcomes[1::2], stated, sizes])
