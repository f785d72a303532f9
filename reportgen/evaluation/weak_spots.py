"""The class or slice in which a model's error rate is significantly high, after Holm's correction."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.evaluation.measurements import Measured
from reportgen.evaluation.slices.partition import Subset, codes_by_column
from reportgen.evaluation.slices.slice_rates import MIN_ROWS, ClassMix, Contrast, Hits, contrast, place_of, strata
from reportgen.results.records import SIGNIFICANCE
from reportgen.statistics import intervals
from reportgen.statistics.differences import holm
from reportgen.tasks.task import Task
from reportgen.testset import Sample


class WeakSpot(Struct, frozen=True):
    """A class or slice with its error rate, and the error rate on all the other cases."""

    place: int  # a class's code, or a slice's position
    error_rate: float
    elsewhere: float
    may_be_class_mix: bool = False


def hard_class(model: Measured) -> WeakSpot | None:
    """Return the class that the model misses most, among those that it misses significantly more than the rest."""
    (codes, design), missed = model.truth.cells.members, [Hits.of(~answers.found) for answers in model.answers]
    if not (missed and len(codes)):
        return None
    rates = contrast(codes, model.truth.cells.classes, missed, design)
    return _weakest([_against_the_rest(rates, code) for code in np.flatnonzero(rates.cases).tolist()])


def weak_slice(task: Task, model: Measured, parts: list[Subset], samples: list[Sample]) -> WeakSpot | None:
    """Return the slice with the highest error rate, among those significantly worse than the rest of their column."""
    design, wrong = (
        model.truth.design,
        [Hits.of(task.loss(model.truth.actual, labels)) for labels in model.entrant.labels],
    )
    if not wrong:
        return None
    classes, start, tests = strata(task, model.truth.actual), 0, []
    for slices, codes in codes_by_column(parts, place_of(model.name, samples), design.size):
        across = design.across(codes)
        rates, mix = contrast(codes, len(slices), wrong, across), ClassMix.of(codes, len(slices), classes, across)
        adjusted_for_mix = mix.in_place_of_the_rest(rates, wrong)
        for code in np.flatnonzero(rates.cases >= MIN_ROWS).tolist() if len(slices) > 1 else []:
            spot, p = _against_the_rest(rates, code)
            may_be_class_mix = adjusted_for_mix.p_of_excess(code) >= SIGNIFICANCE
            tests.append((replace(spot, place=start + code, may_be_class_mix=may_be_class_mix), p))
        start += len(slices)
    return _weakest(tests)


def _against_the_rest(rates: Contrast, code: int) -> tuple[WeakSpot, float]:
    """Return one class or slice, with the p-value of Fisher's test that its error rate exceeds that of the rest.

    The excess must show in every run, so that one run's quirk is not put down to the model.
    """
    inside, outside = rates.inside[:, code], rates.outside[:, code]
    spot, size, other_size = WeakSpot(code, inside.mean(), outside.mean()), rates.sizes[code], rates.other_sizes[code]
    if not other_size:
        return spot, 1.0
    return spot, max(intervals.exceeds(a, size, b, other_size) for a, b in zip(inside, outside, strict=True))


def _weakest(tests: list[tuple[WeakSpot, float]]) -> WeakSpot | None:
    """Return the spot with the highest error rate, among those that are significant after Holm's correction."""
    adjusted = holm([p for _, p in tests])
    significant = [spot for (spot, _), p in zip(tests, adjusted, strict=True) if p < SIGNIFICANCE]
    return max(significant, key=lambda spot: spot.error_rate, default=None)
