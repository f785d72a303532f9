"""Gaps in four rates between the slices of each column. All of them together are wrongly clear one time in twenty."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.arrays import Codes, Floats, Mask
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.slices.partition import MIN_CASES, Subset, codes_by_column
from reportgen.evaluation.slices.slice_rates import Contrast, Hits, contrast, p_of_excess, place_of
from reportgen.results.base import Rate
from reportgen.results.records import SIGNIFICANCE, Gap, Side
from reportgen.statistics.intervals import Z, wilson
from reportgen.statistics.sampling_design import SamplingDesign

MOVED_BY_THE_TRUTH = ("precision", "called_positive")
MAX_TRIED = 200  # pairs that get the exact test, the likeliest first


class _Rates(Struct, frozen=True):
    """One rate of one model, in the slices that have enough cases to give it."""

    model: str
    rate: Rate
    parts: list[Subset]
    values: Floats  # runs by slices
    sizes: Floats
    positives: Floats
    whole_sizes: Floats


def find_gaps(trial: Evaluation, names: list[str]) -> list[Gap]:
    tables = [own for name in names for own in _rates_of(trial, name) if len(own.parts) > 1]
    return [_gap(own, SIGNIFICANCE / len(tables)) for own in tables]


def _rates_of(trial: Evaluation, name: str) -> Iterator[_Rates]:
    model, positive = trial.measurements.models[name], trial.measurements.task.positive
    place = place_of(name, trial.test_set.samples)
    sample = trial.test_set.samples[place]
    is_positive = sample.actual == positive
    runs = [_definitions(is_positive, labels == positive) for labels in model.entrant.labels]
    for parts, codes in codes_by_column(trial.parts, place, len(sample.actual)):
        design = model.truth.design.across(codes)
        truth = contrast(codes, len(parts), [Hits.of(is_positive)], design)
        for rate in runs[0]:
            found = [own for run in runs if (own := _among(design, codes, len(parts), *run[rate]))]
            if len(found) == len(runs):
                kept = np.flatnonzero(np.min([own.cases for own in found], axis=0) >= MIN_CASES)
                values = np.array([own.inside[0, kept] for own in found])
                sizes = np.mean([own.sizes[kept] for own in found], axis=0)
                own_parts = [parts[code] for code in kept]
                yield _Rates(name, rate, own_parts, values, sizes, truth.inside[0, kept], truth.sizes[kept])


def _definitions(is_positive: Mask, is_called: Mask) -> dict[Rate, tuple[Mask, Mask]]:
    """The rows that each rate is among, and those that it counts."""
    return {
        "recall": (is_positive, is_called),
        "false_positive_rate": (~is_positive, is_called),
        "precision": (is_called, is_positive),
        "called_positive": (np.ones_like(is_called), is_called),
    }


def _among(design: SamplingDesign, codes: Codes, size: int, among: Mask, counted: Mask) -> Contrast | None:
    rows = np.flatnonzero(among)
    return contrast(codes[rows], size, [Hits.of(counted[rows])], design.take(rows)) if len(rows) else None


def _gap(own: _Rates, level: float) -> Gap:
    """Newcombe's interval for every pair. It is too sure of rare events in few cases, so Fisher's test must agree."""
    level /= 2 * math.comb(len(own.parts), 2)  # for one pair, one way round
    shares = np.clip(own.values.mean(axis=0), 0, 1)
    widening = (special.ndtri(level) / Z) ** 2  # a stricter Wilson's interval is that of fewer cases
    lows, highs = np.transpose([wilson(share, size / widening) for share, size in zip(shares, own.sizes, strict=True)])
    differences = shares[:, None] - shares
    least = differences - np.hypot((shares - lows)[:, None], highs - shares)
    most = np.minimum(differences + np.hypot((highs - shares)[:, None], shares - lows), 1)
    np.fill_diagonal(most, 0)
    column = own.parts[0].column
    for pair in np.argsort(-least, axis=None, kind="stable")[: min(np.count_nonzero(least > 0), MAX_TRIED)]:
        high, low = divmod(int(pair), len(shares))
        if p_of_excess(own.values[:, high], own.sizes[high], own.values[:, low], own.sizes[low]) < level:
            a, b = (
                Side(own.parts[at].value, float(shares[at]), min(float(own.positives[at]), 1)) for at in (low, high)
            )
            p = p_of_excess(own.positives[[high]], own.whole_sizes[high], own.positives[[low]], own.whole_sizes[low])
            follows_truth = own.rate in MOVED_BY_THE_TRUTH and bool(p < SIGNIFICANCE)
            ends = float(least[high, low]), float(most[high, low])
            return Gap(column, own.model, own.rate, *ends, (a, b), follows_truth)
    return Gap(column, own.model, own.rate, 0.0, float(most.max()))
