"""Where a model is weak by more than chance, allowing for the number of places looked at."""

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
    place: int  # a class's code, or a slice's position
    error_rate: float
    elsewhere: float
    may_be_class_mix: bool = False


def hard_class(model: Measured) -> WeakSpot | None:
    (codes, design), missed = model.truth.cells.members, [Hits.of(~answers.found) for answers in model.answers]
    if not (missed and len(codes)):
        return None
    found = contrast(codes, model.truth.cells.classes, missed, design)
    return _weakest([_against_the_rest(found, code) for code in np.flatnonzero(found.cases).tolist()])


def weak_slice(task: Task, model: Measured, parts: list[Subset], samples: list[Sample]) -> WeakSpot | None:
    design, wrong = (
        model.truth.design,
        [Hits.of(task.loss(model.truth.actual, labels)) for labels in model.entrant.labels],
    )
    if not wrong:
        return None
    classes, start, tests = strata(task, model.truth.actual), 0, []
    for own, codes in codes_by_column(parts, place_of(model.name, samples), design.size):
        across = design.across(codes)
        found, mix = contrast(codes, len(own), wrong, across), ClassMix.of(codes, len(own), classes, across)
        alike = mix.in_place_of_the_rest(found, wrong)
        for code in np.flatnonzero(found.cases >= MIN_ROWS).tolist() if len(own) > 1 else []:
            spot, p = _against_the_rest(found, code)
            may_be_class_mix = alike.p_of_excess(code) >= SIGNIFICANCE
            tests.append((replace(spot, place=start + code, may_be_class_mix=may_be_class_mix), p))
        start += len(own)
    return _weakest(tests)


def _against_the_rest(found: Contrast, code: int) -> tuple[WeakSpot, float]:
    """The excess must show in every run, so that one run's quirk is not put down to the model."""
    own, others = found.inside[:, code], found.outside[:, code]
    spot, size, other_size = WeakSpot(code, own.mean(), others.mean()), found.sizes[code], found.other_sizes[code]
    if not other_size:
        return spot, 1.0
    return spot, max(intervals.exceeds(a, size, b, other_size) for a, b in zip(own, others, strict=True))


def _weakest(tests: list[tuple[WeakSpot, float]]) -> WeakSpot | None:
    adjusted = holm([p for _, p in tests])
    real = [spot for (spot, _), p in zip(tests, adjusted, strict=True) if p < SIGNIFICANCE]
    return max(real, key=lambda spot: spot.error_rate, default=None)
