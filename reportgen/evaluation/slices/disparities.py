"""Fairness gaps between the slices of each column: in recall, false positive rate, precision and selection rate.

Bonferroni's correction keeps the chance that any of them is wrongly significant to one in twenty.
"""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.arrays import Codes, Floats, Mask
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.slices.partition import MIN_CASES, SliceRows, codes_by_column
from reportgen.evaluation.slices.slice_rates import Hits, SliceRates, p_of_excess, rates_by_slice, sample_index_of
from reportgen.results.base import SIGNIFICANCE, RateName
from reportgen.results.records import Gap, GapSide
from reportgen.statistics.intervals import Z, wilson_interval
from reportgen.statistics.sampling_design import SamplingDesign

PREVALENCE_DEPENDENT_RATES = ("precision", "called_positive")
MAX_EXACT_TESTS = 200  # pairs that get the exact test, the likeliest first


class _Rates(Struct, frozen=True):
    """One rate of one model, in the slices that have enough cases to give it."""

    model: str
    rate: RateName
    parts: list[SliceRows]
    values: Floats  # runs by slices
    sizes: Floats
    positives: Floats
    whole_sizes: Floats


def find_gaps(evaluation: Evaluation, names: list[str]) -> list[Gap]:
    """Return the gap between slices for each of these models, each column and each rate that two slices can give."""
    tables = [table for name in names for table in _rates_of(evaluation, name) if len(table.parts) > 1]
    return [_gap(table, SIGNIFICANCE / len(tables)) for table in tables]


def _rates_of(evaluation: Evaluation, name: str) -> Iterator[_Rates]:
    """Yield one model's rates by slice, for each column and each kind of rate."""
    model, positive = evaluation.measurements.models[name], evaluation.measurements.task.positive
    sample_index = sample_index_of(name, evaluation.test_set.samples)
    sample = evaluation.test_set.samples[sample_index]
    is_positive = sample.actual == positive
    runs = [_definitions(is_positive, labels == positive) for labels in model.model_runs.labels]
    for parts, codes in codes_by_column(evaluation.slices, sample_index, len(sample.actual)):
        design = model.truth.design.for_slices(codes)
        truth = rates_by_slice(codes, len(parts), [Hits.of(is_positive)], design)
        for rate in runs[0]:
            by_run = [run_rates for run in runs if (run_rates := _rates_among(design, codes, len(parts), *run[rate]))]
            if len(by_run) == len(runs):
                kept = np.flatnonzero(np.min([rates.cases for rates in by_run], axis=0) >= MIN_CASES)
                values = np.array([rates.inside[0, kept] for rates in by_run])
                sizes = np.mean([rates.sizes[kept] for rates in by_run], axis=0)
                kept_parts = [parts[code] for code in kept]
                yield _Rates(name, rate, kept_parts, values, sizes, truth.inside[0, kept], truth.sizes[kept])


def _definitions(is_positive: Mask, is_called: Mask) -> dict[RateName, tuple[Mask, Mask]]:
    """Return, for each rate, the rows of its denominator and the rows that it counts among those."""
    return {
        "recall": (is_positive, is_called),
        "false_positive_rate": (~is_positive, is_called),
        "precision": (is_called, is_positive),
        "called_positive": (np.ones_like(is_called), is_called),
    }


def _rates_among(design: SamplingDesign, codes: Codes, size: int, among: Mask, counted: Mask) -> SliceRates | None:
    """Return the share of the rows `among` that are `counted` in each slice, or None if there are no such rows."""
    rows = np.flatnonzero(among)
    return rates_by_slice(codes[rows], size, [Hits.of(counted[rows])], design.take(rows)) if len(rows) else None


def _gap(rates: _Rates, level: float) -> Gap:
    """Return the clearest gap between two slices or, if none is significant, a bound on the largest.

    Every pair gets Newcombe's interval. That is too sure of rare events in few cases, so Fisher's test must agree.
    """
    level /= 2 * math.comb(len(rates.parts), 2)  # for one pair, one way round
    shares = np.clip(rates.values.mean(axis=0), 0, 1)
    widening = (special.ndtri(level) / Z) ** 2  # a stricter Wilson's interval is that of fewer cases
    lows, highs = np.transpose(
        [wilson_interval(share, size / widening) for share, size in zip(shares, rates.sizes, strict=True)]
    )
    differences = shares[:, None] - shares
    lower_limits = differences - np.hypot((shares - lows)[:, None], highs - shares)
    upper_limits = np.minimum(differences + np.hypot((highs - shares)[:, None], shares - lows), 1)
    np.fill_diagonal(upper_limits, 0)
    column = rates.parts[0].column
    for pair in np.argsort(-lower_limits, axis=None, kind="stable")[
        : min(np.count_nonzero(lower_limits > 0), MAX_EXACT_TESTS)
    ]:
        high, low = divmod(int(pair), len(shares))
        if p_of_excess(rates.values[:, high], rates.sizes[high], rates.values[:, low], rates.sizes[low]) < level:
            a, b = (
                GapSide(rates.parts[at].value, float(shares[at]), min(float(rates.positives[at]), 1))
                for at in (low, high)
            )
            p = p_of_excess(
                rates.positives[[high]], rates.whole_sizes[high], rates.positives[[low]], rates.whole_sizes[low]
            )
            follows_truth = rates.rate in PREVALENCE_DEPENDENT_RATES and bool(p < SIGNIFICANCE)
            ends = float(lower_limits[high, low]), float(upper_limits[high, low])
            return Gap(column, rates.model, rates.rate, *ends, (a, b), follows_truth)
    return Gap(column, rates.model, rates.rate, 0.0, float(upper_limits.max()))
