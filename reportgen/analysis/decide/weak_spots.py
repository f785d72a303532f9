"""Where a model is weak by more than chance, allowing for the number of places looked at."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from reportgen.analysis.measure.evaluation import Measured
from reportgen.analysis.measure.slices import Subset
from reportgen.arrays import Codes, Mask, ratio, sums_by
from reportgen.results.records import SIGNIFICANCE, Model
from reportgen.statistics import rates
from reportgen.statistics.design import Design
from reportgen.statistics.differences import holm
from reportgen.tasks.task import Task
from reportgen.testset import Sample

FEWEST_SLICE_ROWS = 30


class WeakSpot(Struct, frozen=True):
    place: int  # a class's code, or a slice's position
    error_rate: float
    elsewhere: float


def hard_class(model: Measured) -> WeakSpot | None:
    (codes, design), missed = model.truth.cells.members, [~answers.found for answers in model.answers]
    return _weakest(_against_the_rest(codes, model.truth.cells.classes, missed, design))


def weak_slice(task: Task, model: Measured, parts: list[Subset], samples: list[Sample]) -> WeakSpot | None:
    design, wrong = model.truth.design, [task.wrong(model.truth.actual, labels) for labels in model.entrant.labels]
    sample = next(place for place, own in enumerate(samples) if any(run.name == model.name for run in own.runs))
    tests = []
    for column in dict.fromkeys(part.column for part in parts):
        codes = np.full(design.size, len(parts), np.int32)
        for place, part in enumerate(parts):
            if part.column == column:
                codes[part.rows[sample]] = place
        is_candidate = np.append(sums_by(codes, design.count, len(parts))[: len(parts)] >= FEWEST_SLICE_ROWS, False)
        tests += [
            test for test in _against_the_rest(codes, len(parts) + 1, wrong, design) if is_candidate[test[0].place]
        ]
    return _weakest(tests)


def _against_the_rest(codes: Codes, size: int, runs: Sequence[Mask], design: Design) -> list[tuple[WeakSpot, float]]:
    """Each code's errors against those of all the other rows, with a p-value.

    Rows count at their effective number, as if a group's rows were all alike. The excess must show in every run, so
    that one run's quirk is not put down to the model.
    """
    totals, mass = sums_by(codes, design.mass, size), 1.0 if design.mass is None else design.mass
    if not runs or np.count_nonzero(totals) < 2:
        return []
    errors = np.array([sums_by(codes, np.where(wrong, mass, 0.0), size) for wrong in runs])
    sizes, other_sizes = design.effective_sizes(codes, size), design.effective_sizes_without(codes, size)
    inside, outside = ratio(errors, totals), ratio(errors.sum(axis=1, keepdims=True) - errors, design.total - totals)
    tests = []
    for code in np.flatnonzero(totals).tolist():
        own, others = inside[:, code], outside[:, code]
        p = max(rates.exceeds(a, sizes[code], b, other_sizes[code]) for a, b in zip(own, others, strict=True))
        tests.append((WeakSpot(code, float(own.mean()), float(others.mean())), p))
    return tests


def _weakest(tests: list[tuple[WeakSpot, float]]) -> WeakSpot | None:
    adjusted = holm([p for _, p in tests])
    real = [spot for (spot, _), p in zip(tests, adjusted, strict=True) if p < SIGNIFICANCE]
    return max(real, key=lambda spot: spot.error_rate, default=None)


def miscalibrated(models: Mapping[str, Model]) -> list[str]:
    found = {name: own.p for name, model in models.items() if (own := model.calibration) and own.p is not None}
    return [name for name, p in zip(found, holm(list(found.values())), strict=True) if p < SIGNIFICANCE]
