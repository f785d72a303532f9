"""The class or slice in which a model's error rate is significantly high, after Holm's correction."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.evaluation.measurements import MeasuredModel
from reportgen.evaluation.slices.partition import SliceRows, codes_by_column
from reportgen.evaluation.slices.slice_rates import (
    MIN_SLICE_ROWS,
    ClassMix,
    Hits,
    SliceRates,
    class_strata,
    rates_by_slice,
    sample_index_of,
)
from reportgen.results.base import SIGNIFICANCE
from reportgen.statistics import exact_tests
from reportgen.statistics.differences import holm
from reportgen.tasks.task import Task
from reportgen.testset import Sample


class WeakSpot(Struct, frozen=True):
    """A class or slice with its error rate, and the error rate on all the other cases."""

    index: int  # a class's code, or a slice's position
    error_rate: float
    error_rate_elsewhere: float
    may_be_class_mix: bool = False


def hard_class(model: MeasuredModel) -> WeakSpot | None:
    """Return the class that the model misses most, among those that it misses significantly more than the rest."""
    (codes, design) = model.truth.cells.members
    missed = [Hits.of(~answers.is_recalled) for answers in model.predictions]
    if not (missed and len(codes)):
        return None
    rates = rates_by_slice(codes, model.truth.cells.classes, missed, design)
    return _weakest([_against_the_rest(rates, code) for code in np.flatnonzero(rates.cases).tolist()])


def weak_slice(task: Task, model: MeasuredModel, parts: list[SliceRows], samples: list[Sample]) -> WeakSpot | None:
    """Return the slice with the highest error rate, among those significantly worse than the rest of their column."""
    design = model.truth.design
    wrong = [Hits.of(task.loss(model.truth.actual, labels)) for labels in model.model_runs.labels]
    if not wrong:
        return None
    classes, start, tests = class_strata(task, model.truth.actual), 0, []
    for slices, codes in codes_by_column(parts, sample_index_of(model.name, samples), design.size):
        across = design.for_slices(codes)
        rates, mix = rates_by_slice(codes, len(slices), wrong, across), ClassMix.of(codes, len(slices), classes, across)
        adjusted_for_mix = mix.adjust(rates, wrong)
        for code in np.flatnonzero(rates.cases >= MIN_SLICE_ROWS).tolist() if len(slices) > 1 else []:
            spot, p = _against_the_rest(rates, code)
            may_be_class_mix = adjusted_for_mix.p_of_excess(code) >= SIGNIFICANCE
            tests.append((replace(spot, index=start + code, may_be_class_mix=may_be_class_mix), p))
        start += len(slices)
    return _weakest(tests)


def _against_the_rest(rates: SliceRates, code: int) -> tuple[WeakSpot, float]:
    """Return one class or slice, with the p-value of Fisher's test that its error rate exceeds that of the rest.

    The excess must show in every run, so that one run's quirk is not put down to the model.
    """
    inside, outside = rates.inside[:, code], rates.outside[:, code]
    spot, size, other_size = WeakSpot(code, inside.mean(), outside.mean()), rates.sizes[code], rates.other_sizes[code]
    if not other_size:
        return spot, 1.0
    return spot, max(exact_tests.fisher_exact_p(a, size, b, other_size) for a, b in zip(inside, outside, strict=True))


def _weakest(tests: list[tuple[WeakSpot, float]]) -> WeakSpot | None:
    """Return the spot with the highest error rate, among those that are significant after Holm's correction."""
    adjusted = holm([p for _, p in tests])
    significant = [spot for (spot, _), p in zip(tests, adjusted, strict=True) if p < SIGNIFICANCE]
    return max(significant, key=lambda spot: spot.error_rate, default=None)
